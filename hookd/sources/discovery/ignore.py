"""Patterns in .gitignore syntax."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from hookd.files import read_small
from hookd.paths import common_git_dir

# Matching takes time exponential in the wildcards of one pattern; real ones have three or four.
_MOST_WILDCARDS = 6
_WILDCARDS = re.compile(r"\*+")
_NOT_LITERAL = re.compile(r"\[.*\]|\\.|[*?/!\s]")


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines: list[str] = []
        patterns: list[Any] = []
        for line in (unicodedata.normalize("NFC", line) for line in lines):
            if line.strip() and not line.startswith("#") and len(_WILDCARDS.findall(line)) <= _MOST_WILDCARDS:
                with suppress(ValueError, re.error):  # git passes over a malformed pattern too
                    patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
                    self._lines.append(line)
        self._spec = GitIgnoreSpec(patterns, backend="simple")
        # Most paths hold no pattern's longest literal part, and are turned away by one search.
        literals = {max(_NOT_LITERAL.split(line), key=len) for line in self._lines}
        self._hint = re.compile("|".join(map(re.escape, literals)) if literals else "(?!)")

    def verdict(self, path: str) -> bool | None:
        """True if matched, False if taken back with `!`, None if not spoken of. A folder ends in "/"."""
        path = unicodedata.normalize("NFC", path)
        return self._spec.check_file(path).include if self._hint.search(path) else None

    def names_a_way_through(self, folder: str) -> bool:
        """Whether a pattern spells out this folder, on the way to what it matches."""
        name = folder.rpartition("/")[2]
        return any(name in line.split("/") and not line.startswith("!") for line in self._lines)

    def may_match_under(self, folder: str) -> bool:
        names = folder.split("/")
        return any(_may_match_under(line, names) for line in self._lines if not line.startswith("!"))


def _may_match_under(pattern: str, names: list[str]) -> bool:
    if "/" not in pattern.rstrip("/"):
        return True
    for part, name in zip(pattern.strip("/").split("/"), names, strict=False):
        if part == "**":
            return True
        if not fnmatchcase(name, part):
            return False
    return True


# Each set of patterns, with the folder it applies from ("" or ending in "/"), outermost first.
Ignores = tuple[tuple[str, Patterns], ...]


@lru_cache(maxsize=512)
def compiled(text: str) -> Patterns:
    return Patterns(text.split("\n"))


def repository_ignores(root: Path) -> Ignores:
    return (("", compiled(read_small(common_git_dir(root) / "info" / "exclude"))),)


def is_ignored(ignores: Ignores, path: str) -> bool:
    for folder, patterns in reversed(ignores):
        if (verdict := patterns.verdict(path[len(folder) :])) is not None:
            return verdict
    return False
