"""What a guard is, and how its patterns are compiled."""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from hookd.sources.discovery.conventions import is_markup
from hookd.text.wildcards import Patterns, without_braces

if TYPE_CHECKING:
    from regex import Pattern

LONGEST_PATTERN = 4000
MOST_REPEATS = 20_000

Level = Literal["conflict", "remind"]

_ESCAPE_OR_BRACE = re.compile(r"\\N\{[^}]*\}|\\.|\{(?!\d*,?\d*\})", re.DOTALL)
_COUNTED_REPEAT = re.compile(r"(\)?)\{(\d+)[,}]")


class UnusablePatternError(ValueError):
    """The `regex` package has refused a pattern that `re` accepts."""


class Example(Struct, frozen=True, forbid_unknown_fields=True):
    """A change or a command that must, or must not, fire a guard."""

    path: str = ""
    text: str = ""
    before: str | None = None  # What the text replaces. With it, the file is not new.
    new: bool | None = None  # Whether the file is created. By default it is what the guard asks for.
    changed: tuple[str, ...] = ()  # The other files that change with it.
    command: str = ""


class Guard(Struct, frozen=True, kw_only=True, rename={"except_": "except"}):
    """docs/guards.md explains each key. The fields from `source` on are not written in a guard's table."""

    id: str
    say: str
    level: Level = "conflict"
    files: tuple[str, ...] = ()
    except_: tuple[str, ...] = ()
    path: str = ""
    adds: str = ""
    removes: str = ""
    unless: str = ""
    unless_file: str = ""
    unless_changed: tuple[str, ...] = ()
    new_file: bool | None = None
    packages: tuple[str, ...] = ()
    command: str = ""
    comments: bool = False
    bad: tuple[Example, ...] = ()
    good: tuple[Example, ...] = ()
    source: str = ""
    file: str = ""  # Where it is written.
    line: int = 0
    forbidden_name: str = ""  # It is set instead of any condition, for an entry of a record's `forbids`.

    @property
    def reads_lines(self) -> bool:
        """Whether it needs a file's text, and not just its path."""
        return bool(self.adds or self.removes or self.packages or self.forbidden_name)

    @property
    def source_file(self) -> str:
        """Its source, without the anchor that picks one of several records in a file."""
        return file_of(self.source)

    @property
    def patterns(self) -> dict[str, str]:
        keys = ("path", "adds", "removes", "unless", "unless_file", "command")
        return {key: pattern for key in keys if (pattern := getattr(self, key))}


def file_of(source: str) -> str:
    file, _, anchor = source.rpartition("#")
    return file if "." in file and "/" not in anchor and not is_markup(source) else source


def check_pattern(pattern: str) -> None:
    """Raise ValueError, with the remedy, if a pattern is not valid or passes a limit on its size."""
    if len(pattern) > LONGEST_PATTERN:
        raise ValueError(f"is longer than {LONGEST_PATTERN:,} characters; split it between several guards")
    if "\b" in pattern:
        raise ValueError("has a backspace, which is what \\b means in double quotes; use single quotes")
    # The engine writes a counted repeat out in full, so nested ones could fill the memory.
    repeats = [(bool(group), int(count[:10])) for group, count in _COUNTED_REPEAT.findall(pattern)]
    of_groups = math.prod(max(count, 1) for is_group, count in repeats if is_group)
    if of_groups * max((count for is_group, count in repeats if not is_group), default=1) > MOST_REPEATS:
        raise ValueError(f"repeats something over {MOST_REPEATS:,} times; use + or * instead of a count")
    try:
        re.compile(pattern, re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a valid pattern ({error}); write it for Python's re module") from None


@lru_cache(maxsize=8192)
def compiled(pattern: str) -> "Pattern[str]":
    """Compile a pattern for the `regex` package, which unlike `re` can be given a time limit."""
    import regex  # Imported late, because a change may meet no pattern at all.

    # To that package `{e}` asks for a fuzzy match. To `re` it is plain text.
    plain = _ESCAPE_OR_BRACE.sub(lambda found: r"\{" if found[0] == "{" else found[0], pattern)
    try:
        return regex.compile(plain, regex.MULTILINE, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise UnusablePatternError(str(error)) from None


@lru_cache(maxsize=16_384)
def selects(globs: tuple[str, ...], path: str) -> bool:
    """Tell whether paths in .gitignore syntax select a file. Braces work too, as in `*.{ts,tsx}`."""
    return _patterns(globs).selects(path)


@lru_cache(maxsize=4096)
def _patterns(globs: tuple[str, ...]) -> Patterns:
    anchored = (re.sub(r"^(!?)\./", r"\1/", glob) for glob in globs)
    return Patterns([line for glob in anchored for line in without_braces(glob)])
