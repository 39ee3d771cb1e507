"""Matches paths against patterns in .gitignore syntax, which git, Claude Code and hookd's settings share.

The libraries for this take exponential time on a pattern with many wildcards. A clone can supply such a
pattern, and dropping it would expose the files that it hides. Here no wildcard is ever tried twice.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

_MOST_ALTERNATIVES = 256

_TOKEN = re.compile(r"\*+|\\.|\[[!^]?+\]?+(?:\[:[a-z]{5,6}:\]|\\.|[^\]\[\\]|\[){0,200}+\]|.", re.S)
_CLASS_MEMBER = re.compile(r"\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", re.S)
_NAMED_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class _Pattern(NamedTuple):
    line: str
    regex: re.Pattern[str]  # It is matched against the whole path with a "/" at its end.
    literal: str  # Every path that matches contains this, in lower case.
    is_negated: bool
    folders_only: bool

    def matches(self, path: str) -> bool:
        if path.endswith("/"):
            return self.regex.fullmatch(path) is not None
        return not self.folders_only and self.regex.fullmatch(f"{path}/") is not None


class Patterns:
    """The patterns of one ignore file or one setting. In every method, a folder's path ends in "/"."""

    def __init__(self, lines: Iterable[str], ignore_case: bool = False) -> None:
        trimmed = (_trimmed(unicodedata.normalize("NFC", line)) for line in lines)
        self._patterns = [_compile(line, ignore_case) for line in trimmed if line.strip("!/")]
        # One search for the literal parts rules out most paths.
        self._prefilter = re.compile("|".join({re.escape(p.literal) for p in self._patterns}))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, path: str, unless_it_matches: Collection[str] = ()) -> bool | None:
        """Return True for a match, False if a `!` pattern takes it back, and None if no pattern applies.

        The folders above the path are not considered. Nor is a pattern that also matches one of the paths in
        `unless_it_matches`.
        """
        path = unicodedata.normalize("NFC", path)
        if self._patterns and self._prefilter.search(lower := path.casefold()):
            for pattern in reversed(self._patterns):
                applies = pattern.literal in lower and pattern.matches(path)
                if applies and not any(map(pattern.matches, unless_it_matches)):
                    return not pattern.is_negated
        return None

    def covers(self, path: str) -> bool:
        """Tell whether the path or a folder above it matches. As in git, `!` cannot reopen such a folder."""
        return bool(self._patterns) and any(map(self.match, from_the_top(path)))

    def selects(self, path: str) -> bool:
        """Like `covers`, except that the deepest match decides, so `!` works inside a matching folder."""
        if not self._prefilter.search(unicodedata.normalize("NFC", path).casefold()):
            return False
        matches = [match for step in from_the_top(path) if (match := self.match(step)) is not None]
        return bool(matches) and matches[-1]

    def names_folder(self, folder: str) -> bool:
        """Tell whether a pattern spells out this folder's name, as "vendor/ours/**" does for vendor."""
        name = folder.rpartition("/")[2]
        return any(name in p.line.split("/") and not p.is_negated for p in self._patterns)

    def may_match_under(self, folder: str) -> bool:
        """Tell whether a pattern could match anything inside this folder."""
        names = folder.split("/")
        return any(_may_match_under(p.line, names) for p in self._patterns if not p.is_negated)


@lru_cache(maxsize=512)
def compile_patterns(text: str, ignore_case: bool = False) -> Patterns:
    return Patterns(text.split("\n"), ignore_case)


def fits(text: str, pattern: str) -> bool:
    """Match a whole text, such as a name, against wildcards. Here "*" matches a slash too."""
    return _text_regex(pattern).fullmatch(text) is not None


def from_the_top(path: str) -> Iterator[str]:
    """Yield the folders that lead to a path, and then the path: "a/", "a/b/", "a/b/c.md"."""
    end = 0
    while end < len(path):
        end = path.find("/", end) + 1 or len(path)
        yield path[:end]


def _trimmed(line: str) -> str:
    """Drop a comment, and the spaces at the end that no backslash protects."""
    if line.startswith("#"):
        return ""
    bare = line.rstrip(" ")
    return line[: len(bare) + 1] if bare.endswith("\\") else bare


def _compile(line: str, ignore_case: bool) -> _Pattern:
    body = line.removeprefix("!").removesuffix("/")
    names = body.removeprefix("/").split("/") if "/" in body else ["**", body]
    if names[-1] == "**":  # "docs/**" matches everything in docs, but not docs itself.
        names.append("*")
    runs = [""]  # The regexes for the names between one "**" and the next.
    for name in names:
        if len(name) > 1 and not name.strip("*"):
            runs.append("")
        else:
            runs[-1] += _joined(_pieces(name), gap="[^/]") + "/"
    regex = re.compile(_joined(runs, gap="(?:[^/]++/)"), re.I if ignore_case else 0)
    plain = "".join(token if len(token) == 1 else "*" for token in _TOKEN.findall(body))
    literal = max(re.split(r"[*?/]", plain), key=len).casefold()
    return _Pattern(line, regex, literal, line.startswith("!"), line.endswith("/"))


@lru_cache(maxsize=512)
def _text_regex(pattern: str) -> re.Pattern[str]:
    return re.compile(_joined(_pieces(pattern), gap="."), re.S)


def _pieces(name: str) -> list[str]:
    """Return the regexes for the parts of a name between one "*" and the next."""
    pieces = [""]
    for token in _TOKEN.findall(name):
        if token.startswith("*"):
            pieces.append("")
        elif token == "?":
            pieces[-1] += "[^/]"
        elif token.startswith("[") and len(token) > 1:
            pieces[-1] += _character_class(token[1:-1])
        else:
            pieces[-1] += re.escape(token[-1])
    return pieces


def _joined(pieces: list[str], gap: str) -> str:
    """Join regexes with any number of `gap` between them.

    The earliest place for a piece in the middle is never worse than a later one. An atomic group keeps the
    search from trying the later ones.
    """
    if len(pieces) == 1:
        return pieces[0]
    first, *middle, last = pieces
    return first + "".join(f"(?>{gap}*?{piece})" for piece in middle) + f"{gap}*{last}"


def _character_class(inside: str) -> str:
    negation = "^" if inside[0] in "!^" else ""
    members = ""
    for name, low, high in _CLASS_MEMBER.findall(inside[len(negation) :]):
        members += _NAMED_CLASSES.get(name, "") + re.escape(low)
        if high > low:
            members += f"-{re.escape(high)}"
    return f"(?!/)[{negation}{members}]" if members else "(?!)"


def _may_match_under(pattern: str, names: list[str]) -> bool:
    if "/" not in pattern.rstrip("/"):
        return True
    for part, name in zip(pattern.strip("/").split("/"), names, strict=False):
        if part == "**":
            return True
        if not fits(name, part):
            return False
    return True


def without_braces(pattern: str) -> list[str]:
    """Return the patterns that one such as `*.{ts,tsx}` stands for, or itself if they would be too many."""
    if "{" not in pattern:
        return [pattern]
    import bracex  # Imported late, because few patterns have braces.

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=_MOST_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        return [pattern]
