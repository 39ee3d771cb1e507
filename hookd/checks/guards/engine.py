"""Runs guards on changes and on commands. It reads no file, and knows nothing of records."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from hookd.checks.change import Line, changed_lines, lines_of, without_layout
from hookd.checks.comments import lines_in_long_strings, without_comments
from hookd.checks.guards.files import is_guard_file
from hookd.checks.guards.forbids import counts_in_strings, holds_code, lines_naming
from hookd.checks.guards.guard import Guard, UnusablePatternError, compiled, selects
from hookd.checks.packages.added import added_by
from hookd.checks.packages.commands import installed_by, programs_run_by
from hookd.checks.packages.dependency import Dependency
from hookd.checks.packages.manifests import is_manifest
from hookd.checks.shell import without_mentions
from hookd.events import Change
from hookd.text.clean import one_line
from hookd.text.format import shorten
from hookd.text.globs import governs
from hookd.text.redact import redact_ends

# A pattern has this long for each search, and as long again for every 100,000 characters of text.
SECONDS_IN_A_COMMAND = 1.0
_CHARACTERS_PER_ALLOWANCE = 100_000
# A search that may take longer lets other threads run. For a short one, that costs more than it saves.
_LONGEST_HOLD_SECONDS = 0.02

_LONGEST_QUOTE = 200
_WAIVER = re.compile(r"(?:(?:#|//)[^\"'#]{0,200}?|--|/\*|\*|;|%)\s*hookd: allow ([a-z0-9-]+)[ \t:,]+(.*)")
_COMMENT_END = re.compile(r"(?:\*/|-->|#\}).*")


class Breach(NamedTuple):
    """One place where a guard has fired."""

    guard: Guard
    path: str = ""  # It is empty for a command.
    line: int = 0  # It is 0 if that is not known, or the guard is about the file as a whole.
    text: str = ""  # The lines that it matched, or those of the command.
    is_removed: bool = False  # The text is one that the change removes.
    waiver: str = ""  # The reason that a comment gives for allowing it.

    @property
    def is_conflict(self) -> bool:
        return self.guard.level == "conflict" and not self.waiver

    @property
    def has_invalid_waiver(self) -> bool:
        """Whether its text tries to waive the guard, but outside a comment or without a reason."""
        return self.is_conflict and f"hookd: allow {self.guard.id}" in self.text

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def quoted(self) -> str:
        """The text as it may be shown: short, and without credentials."""
        return shorten(one_line(redact_ends(self.text.strip(), _LONGEST_QUOTE)), _LONGEST_QUOTE)


@dataclass
class GuardRun:
    """Runs guards on any number of changes, and gathers what they find."""

    guards: Sequence[Guard]
    seconds: float = SECONDS_IN_A_COMMAND
    breaches: list[Breach] = field(default_factory=list)
    too_slow: dict[str, Guard] = field(default_factory=dict)  # By id. These are not tried again.

    def on_changes(self, changes: Iterable[Change], changed: Collection[str] = ()) -> "GuardRun":
        """`changed` has the paths of all the files that change together."""
        for change in changes:
            file = _ChangedFile(change, changed, self.seconds)
            self._run(
                (guard, file.breaches(guard)) for guard in self.guards if applies_to(guard, change.path)
            )
        return self

    def on_command(self, command: str) -> "GuardRun":
        packages = installed_by(command)
        text = _Text([Line(0, line) for line in lines_of(without_mentions(command))], self.seconds)
        self._run((guard, _command_breaches(guard, command, text, packages)) for guard in self.guards)
        return self

    def _run(self, searches: Iterable[tuple[Guard, Iterator[Breach]]]) -> None:
        for guard, search in searches:
            try:
                self.breaches += [] if guard.id in self.too_slow else list(search)
            except (TimeoutError, MemoryError, UnusablePatternError):
                self.too_slow[guard.id] = guard


def applies_to(guard: Guard, path: str) -> bool:
    """Tell from a file's path whether a guard may fire on it."""
    if guard.command or (guard.files and not _is_among_files(guard, path)):
        return False
    # A rule and its examples show what is wrong, and do not do it.
    if guard.reads_lines and (is_guard_file(path) or path == guard.source_file):
        return False
    if guard.forbidden_name and not holds_code(path):
        return False
    return not (guard.except_ and selects(guard.except_, path))


def _is_among_files(guard: Guard, path: str) -> bool:
    if guard.forbidden_name:  # Its files are a record's `applies_to`, which has a syntax of its own.
        return governs(guard.files, path)
    return selects(guard.files, path)


def _command_breaches(
    guard: Guard, command: str, text: "_Text", packages: list[Dependency]
) -> Iterator[Breach]:
    is_about_files = guard.files or guard.path or guard.adds or guard.removes or guard.new_file is not None
    if is_about_files or not (guard.command or guard.reads_lines):
        return
    if name := guard.forbidden_name:
        if not (any(package.is_called(name) for package in packages) or name in programs_run_by(command)):
            return
    elif guard.packages and not any(
        package.is_called(each) for package in packages for each in guard.packages
    ):
        return
    found = text.matches(guard.command) if guard.command else [text.lines]
    if found and not (guard.unless and text.matches(guard.unless)):
        yield Breach(guard, text="\n".join(line.text for line in found[0]))


class _Text:
    """Some lines, joined with newlines so that a pattern can span them."""

    def __init__(self, lines: list[Line], seconds: float) -> None:
        self.lines = lines
        self._text = "\n".join(line.text for line in lines)
        self._seconds = seconds * (1 + len(self._text) / _CHARACTERS_PER_ALLOWANCE)

    def matches(self, pattern: str) -> list[list[Line]]:
        """Return the lines of each match, or raise TimeoutError. A line starts one match at most."""
        if not self.lines:
            return []
        spans: dict[int, int] = {}
        shares = self._seconds > _LONGEST_HOLD_SECONDS
        for found in compiled(pattern).finditer(self._text, concurrent=shares, timeout=self._seconds):
            # A match of `^\s*import` may start on a blank line above.
            start = found.end() - len(found[0].lstrip()) if found[0].strip() else found.start()
            end = start + max(len(found[0].strip()) - 1, 0)
            spans.setdefault(bisect_right(self._ends, start), bisect_right(self._ends, end))
        return [self.lines[first : last + 1] for first, last in spans.items()]

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(line.text) + 1 for line in self.lines))


class _ChangedFile:
    """One change, with what guards ask of it. Each answer is worked out once, and only if it is asked for."""

    def __init__(self, change: Change, changed: Collection[str], seconds: float) -> None:
        self._change, self._changed, self._seconds = change, changed, seconds
        self._texts: dict[tuple[str, bool], _Text] = {}

    def breaches(self, guard: Guard) -> Iterator[Breach]:
        change = self._change
        if guard.new_file is not None and guard.new_file != self._is_new_to(guard):
            return
        if guard.path:
            if not (found := compiled(guard.path).search(change.path, timeout=self._seconds)):
                return
            guard = _with_parts(guard, found.groupdict(""))
        if not (places := self._places(guard)) or self._is_excused(guard):
            return
        is_removed = bool(guard.removes and not (guard.adds or guard.packages))
        for lines in places:
            number, text = lines[0].number if lines else 0, "\n".join(line.text for line in lines)
            yield Breach(guard, change.path, number, text, is_removed, self._waiver(guard, lines, is_removed))

    def _is_new_to(self, guard: Guard) -> bool:
        """A file that is moved to where a guard applies is new to that guard. Its lines are not."""
        origin = self._change.moved_from
        return self._change.is_new_file or bool(origin and not applies_to(guard, origin))

    def _places(self, guard: Guard) -> list[list[Line]]:
        """Return the lines at which the first condition holds, or nothing if any does not hold."""
        found: list[list[list[Line]]] = []
        if guard.forbidden_name:
            found.append(self._naming(guard.forbidden_name))
        if guard.adds:
            found.append(self._new_matches(guard.adds, "added", "removed", guard.comments))
        if guard.packages:
            found.append(self._using(guard.packages))
        if guard.removes:
            found.append(self._new_matches(guard.removes, "removed", "added", guard.comments))
        if not found:
            return [[]]  # It is about the file as a whole.
        return found[0] if all(found) else []

    def _is_excused(self, guard: Guard) -> bool:
        has_text = not self._change.is_deleted and (self._change.hunks or self._change.content is not None)
        if (guard.unless or guard.unless_file) and not (has_text or guard.reads_lines):
            return True  # A file that is deleted, or cannot be read, is not known to lack anything.
        # A moved file may add no line, so a guard on the file as a whole looks for `unless` in all of it.
        side = "whole" if self._change.moved_from and not guard.reads_lines else "added"
        if guard.unless and self._text(side, guard.comments).matches(guard.unless):
            return True
        if guard.unless_file and self._text("whole", guard.comments).matches(guard.unless_file):
            return True
        others = (path for path in self._changed if path != self._change.path)
        return bool(guard.unless_changed) and any(selects(guard.unless_changed, path) for path in others)

    def _new_matches(self, pattern: str, side: str, other_side: str, comments: bool) -> list[list[Line]]:
        """Leave out a match that was only moved or formatted. One that the formatting has made stays."""
        found = self._text(side, comments).matches(pattern)
        if not any(line.is_moved for lines in found for line in lines):
            return found
        moved = [lines for lines in found if all(line.is_moved for line in lines)]
        earlier = self._text(other_side, comments).matches(pattern)
        before = [lines[0].text for lines in earlier if any(line.is_moved for line in lines)]
        if len(moved) > len(before):  # A line with several matches may have been wrapped.
            joined = b"\n".join(map(without_layout, before))
            moved = [lines for lines in moved if before and without_layout(lines[0].text) in joined]
        old = set(map(id, moved))
        return [lines for lines in found if id(lines) not in old]

    def _using(self, names: Sequence[str]) -> list[list[Line]]:
        used = [each for each in self._packages if any(map(each.is_called, names))]
        used = [each for each in used if not (each.is_import and each.line in self._in_long_strings)]
        by_number = {line.number: line for line in self._text("added", True).lines if used and line.number}
        return [[by_number.get(each.line) or Line(0, each.name)] for each in used]

    def _naming(self, name: str) -> list[list[Line]]:
        places = self._using([name])
        if not is_manifest(self._change.path):  # There, only a dependency counts, and a keyword does not.
            added = [line for line in self._text("added", False).lines if not line.is_moved]
            named = [
                [line]
                for line in lines_naming(name, added, self._change)
                if counts_in_strings(name, line.text) or line.number not in self._in_long_strings
            ]
            places = named + [
                lines for lines in places if lines not in named and (lines[0].number or not named)
            ]
        return places

    def _waiver(self, guard: Guard, lines: list[Line], is_removed: bool) -> str:
        """Look on the lines and on the one above. If the change adds no such line, any added one counts."""
        if is_removed or not (lines and lines[0].number):
            candidates = [line.text for line in self._text("added", True).lines]
        else:
            candidates = [self._by_number.get(lines[0].number - 1, ""), *(line.text for line in lines)]
        for found in filter(None, (_WAIVER.search(text) for text in candidates if "hookd:" in text)):
            reason = _COMMENT_END.sub("", found[2]).strip(" \t-")
            if found[1] == guard.id and re.search(r"\w", reason):
                return reason
        return ""

    def _text(self, side: str, comments: bool) -> _Text:
        if (side, comments) not in self._texts:
            lines: list[Line] = self._whole if side == "whole" else getattr(changed_lines(self._change), side)
            if not comments:
                lines = self._without_comments(side, lines)
            self._texts[side, comments] = _Text(lines, self._seconds)
        return self._texts[side, comments]

    def _without_comments(self, side: str, lines: list[Line]) -> list[Line]:
        """An added line may lie in a comment that begins above it, so the whole file decides if it can."""
        path, is_placed = self._change.path, self._change.content and all(line.number for line in lines)
        if side != "added" or not is_placed or len(lines) == len(self._whole):
            return without_comments(path, lines)
        above = self._whole[: max((line.number for line in lines), default=0)]
        code = {line.number for line in without_comments(path, above)}
        return [line for line in lines if line.number in code]

    @cached_property
    def _whole(self) -> list[Line]:
        """The file after the change or, if that is not known, as much of it as the change shows."""
        hunks, content = self._change.hunks, self._change.content
        parts = [(1, content)] if content is not None else [(hunk.first_line, hunk.new) for hunk in hunks]
        return [
            Line(first and n, text) for first, part in parts for n, text in enumerate(lines_of(part), first)
        ]

    @cached_property
    def _by_number(self) -> dict[int, str]:
        return {line.number: line.text for line in self._whole}

    @cached_property
    def _in_long_strings(self) -> set[int]:
        return lines_in_long_strings(self._change.path, self._change.content or "")

    @cached_property
    def _packages(self) -> list[Dependency]:
        return added_by(self._change)


def _with_parts(guard: Guard, parts: dict[str, str]) -> Guard:
    """Put the parts of a path that a guard's `path` has captured in the place of `{{name}}`."""

    def filled(text: str, is_pattern: bool) -> str:
        for name, part in parts.items():
            plain = re.escape(part) if is_pattern else re.sub(r"[*?\[\\{]", r"\\\g<0>", part)
            text = text.replace(f"{{{{{name}}}}}", plain)
        return text

    patterns = {key: filled(pattern, True) for key, pattern in guard.patterns.items() if key != "path"}
    return replace(
        guard, unless_changed=tuple(filled(glob, False) for glob in guard.unless_changed), **patterns
    )
