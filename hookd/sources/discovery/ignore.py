"""Matches paths against patterns in .gitignore syntax, from git's own files and from hookd's settings."""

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

# Matching time grows exponentially with a pattern's wildcards, so a pattern with more than this is dropped.
# Real patterns have three or four at most.
_MAX_WILDCARDS = 6
_WILDCARDS = re.compile(r"\*+")
_NOT_LITERAL = re.compile(r"\[.*\]|\\.|[*?/!\s]")


class Patterns:
    """The patterns of one ignore file or one setting."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines: list[str] = []
        patterns: list[Any] = []
        for line in (unicodedata.normalize("NFC", line) for line in lines):
            if line.strip() and not line.startswith("#") and len(_WILDCARDS.findall(line)) <= _MAX_WILDCARDS:
                with suppress(ValueError, re.error):  # Git skips a malformed pattern too.
                    patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
                    self._lines.append(line)
        self._spec = GitIgnoreSpec(patterns, backend="simple")
        # A path can match only if it contains the longest literal part of some pattern. One search for those
        # parts rules out most paths.
        literals = {max(_NOT_LITERAL.split(line), key=len) for line in self._lines}
        self._prefilter = re.compile("|".join(map(re.escape, literals)) if literals else "(?!)")

    def match(self, path: str) -> bool | None:
        """Return True for a match, False if a `!` pattern takes it back, and None if no pattern applies.

        A folder's path must end in "/".
        """
        path = unicodedata.normalize("NFC", path)
        return self._spec.check_file(path).include if self._prefilter.search(path) else None

    def names_folder(self, folder: str) -> bool:
        """Tell whether a pattern spells out this folder's name, as "vendor/ours/**" does for vendor."""
        name = folder.rpartition("/")[2]
        return any(name in line.split("/") and not line.startswith("!") for line in self._lines)

    def may_match_under(self, folder: str) -> bool:
        """Tell whether a pattern could match anything inside this folder."""
        names = folder.split("/")
        return any(_may_match_under(line, names) for line in self._lines if not line.startswith("!"))


# The ignore files in effect, outermost first. Each is paired with its folder, which is "" or ends in "/".
Ignores = tuple[tuple[str, Patterns], ...]


@lru_cache(maxsize=512)
def compile_patterns(text: str) -> Patterns:
    return Patterns(text.split("\n"))


def repository_ignores(root: Path) -> Ignores:
    """Return the patterns of .git/info/exclude."""
    return (("", compile_patterns(read_small(common_git_dir(root) / "info" / "exclude"))),)


def is_ignored(ignores: Ignores, path: str) -> bool:
    """Tell whether git ignores a path. The innermost file with a matching pattern decides."""
    for folder, patterns in reversed(ignores):
        if (match := patterns.match(path[len(folder) :])) is not None:
            return match
    return False


def _may_match_under(pattern: str, names: list[str]) -> bool:
    if "/" not in pattern.rstrip("/"):
        return True
    for part, name in zip(pattern.strip("/").split("/"), names, strict=False):
        if part == "**":
            return True
        if not fnmatchcase(name, part):
            return False
    return True
