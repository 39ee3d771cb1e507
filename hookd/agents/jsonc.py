"""Reads JSON that may have comments and trailing commas, and changes it without disturbing the rest."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|(\Z))")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Where one entry of an object or an array lies in the text."""

    key: str | None
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_blanked(_blanked(text, _COMMENT), _TRAILING_COMMA))


def has_comments(text: str) -> bool:
    return _blanked(text, _COMMENT) != text


def rewritten(text: str, wanted: dict[str, Any]) -> str:
    """Return the text of an object, changed only as far as it must be to hold `wanted`."""
    indent = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    while (present := loads(text)) != wanted:
        editor = _Editor(text, indent[1] if indent else "  ")
        text = editor.one_step(editor.skip(0), present, wanted)
    return text


class _Editor:
    """Makes one change to a text. Positions are found in a copy that has spaces in place of the comments."""

    def __init__(self, text: str, indent: str) -> None:
        self._text, self._indent = text, indent
        self._code = _blanked(text, _COMMENT)
        self._plain = _blanked(self._code, _TRAILING_COMMA)

    def skip(self, position: int) -> int:
        return _end_of(_GAP, self._plain, position)

    def one_step(self, start: int, present: Any, wanted: Any) -> str:
        """Return the text with the value at `start` one change nearer to the wanted one."""
        if isinstance(present, dict) and isinstance(wanted, dict):
            members = self._members(start)
            by_key = {member.key: member for member in members}  # Of a repeated key, the last counts.
            for key in present:
                if key not in wanted:
                    return self._without(by_key[key], members)
                if present[key] != wanted[key]:
                    return self.one_step(by_key[key].value_start, present[key], wanted[key])
            key = next(key for key in wanted if key not in present)
            return self._with(start, members, f"{json.dumps(key, ensure_ascii=False)}: ", wanted[key])
        if isinstance(present, list) and isinstance(wanted, list):
            members = self._members(start)
            first = next(i for i in range(len(present) + 1) if present[i : i + 1] != wanted[i : i + 1])
            if len(present) > len(wanted):
                return self._without(members[first], members)
            if first < len(present):
                return self.one_step(members[first].start, present[first], wanted[first])
            return self._with(start, members, "", wanted[first])
        end = _DECODER.raw_decode(self._plain, start)[1]
        value = self._written(wanted, self._margin(start))
        return self._text[:start] + self._comments_in(start, end) + value + self._text[end:]

    def _members(self, start: int) -> list[_Member]:
        members, position = [], self.skip(start + 1)
        while self._plain[position] not in "]}":
            key, value_start = None, position
            if self._plain[start] == "{":
                key, key_end = _DECODER.raw_decode(self._plain, position)
                value_start = self.skip(key_end)
            end = _DECODER.raw_decode(self._plain, value_start)[1]
            members.append(_Member(key, position, value_start, end))
            position = self.skip(end)
        return members

    def _with(self, start: int, members: list[_Member], label: str, value: Any) -> str:
        """Add a last member, after any comments that follow the one before it."""
        text, end = self._text, members[-1].end if members else start + 1
        closing = self.skip(end)
        comma, trailing = ("", ",") if "," in self._code[end:closing] else ("," * bool(members), "")
        comments = text[end:closing].rstrip()
        space = text[end + len(comments) : closing]
        if members and "\n" not in text[start : members[0].start] + space:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            margin = self._margin(start) + self._indent
            if members and "\n" in text[start : members[0].start]:
                margin = self._margin(members[0].start)
            added = f"\n{margin}{label}{self._written(value, margin)}"
            space = space if members or "\n" in space else f"\n{self._margin(start)}"
        return f"{text[:end]}{comma}{comments}{added}{trailing}{space}{text[closing:]}"

    def _without(self, member: _Member, members: list[_Member]) -> str:
        """Remove a member and one comma. Any comments inside it stay, in its place."""
        text, start, end = self._text, member.start, member.end
        comments = self._comments_in(start, end)
        before, after = text[:start], text[end:]
        if (comma := self._code.find(",", end, self.skip(end))) >= 0:
            after = text[end:comma] + text[comma + 1 :]
        elif len(members) > 1:
            comma = self._code.rindex(",", 0, start)
            before = text[:comma] + text[comma + 1 : start]
        if comments:
            return before + comments + after
        # A comment before the member may end in a bracket too.
        if self._code[len(before.rstrip()) - 1] + after.lstrip()[0] in ("{}", "[]"):
            return before.rstrip() + after.lstrip()
        if after.startswith("\n"):
            return before.rstrip() + after
        return before + after.lstrip(" ") if member != members[-1] else before.rstrip(" ") + after

    def _comments_in(self, start: int, end: int) -> str:
        comments = (found[0] for found in _COMMENT.finditer(self._text, start, end) if not found[1])
        return "".join(f"{comment}\n{self._margin(start)}" for comment in comments)

    def _margin(self, position: int) -> str:
        line = self._text.rfind("\n", 0, position) + 1
        return self._text[line : _end_of(_INDENT, self._text, line)]

    def _written(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", f"\n{margin}")


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    """Put spaces in the place of what a pattern matches outside its groups, so that nothing moves."""
    return pattern.sub(lambda found: found[0] if found.lastindex else re.sub(".", " ", found[0]), text)
