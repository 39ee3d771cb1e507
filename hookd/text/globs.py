"""Matches the globs with which a record declares the files that it governs, such as `src/**/*.{ts,tsx}`.

A glob is translated to .gitignore syntax for `text.wildcards`, which is safe against any clone's patterns.
"""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import bracex

from hookd.errors import HookdError
from hookd.text.wildcards import Patterns

MOST_ALTERNATIVES = 64
LONGEST_GLOB = 400

_ANY_FOLDERS = "**"
_WILD = re.compile(r"[*?\[]")
_WILDCARDS = re.compile(r"\[[^/]*\]|[*?\[]")  # In doubt, brackets reach as far as they can.


class Glob(NamedTuple):
    parts: tuple[str, ...]

    @property
    def literals(self) -> list[str]:
        """The texts that every matching path contains, once it has a slash at each end."""
        return _WILDCARDS.split(f"/{'/'.join(self.parts)}/")

    @property
    def named_parts(self) -> int:
        """The number of parts that name something, as a measure of specificity. `*.py` names nothing."""
        return sum(bool(re.search(r"\w", re.sub(r"\*\.\w+$", "", part))) for part in self.parts)

    @property
    def is_literal(self) -> bool:
        return not any(map(_WILD.search, self.parts))

    def matches(self, path: Sequence[str]) -> bool:
        """Tell whether a path matches. A glob that ends in a plain name also matches all below that name."""
        # Web frameworks use brackets in names, as in `app/[id]`. A part that the path spells out is literal.
        escaped = (re.sub(r"[\[\\]" if part in path else r"\\", r"\\\g<0>", part) for part in self.parts)
        is_plain_name = not _WILD.search(self.parts[-1])
        return bool(_compile("/".join(escaped), is_plain_name).match("/".join(path)))


@lru_cache(maxsize=2048)
def _compile(pattern: str, with_all_below: bool) -> Patterns:
    return Patterns([f"/{pattern}", f"/{pattern}/**"] if with_all_below else [f"/{pattern}"])


@lru_cache(maxsize=2048)
def read_globs(pattern: str) -> list[Glob]:
    """Return one glob for each alternative in braces, or none if the pattern is too long or has too many."""
    if len(pattern) > LONGEST_GLOB:
        return []
    try:
        alternatives = bracex.expand(pattern, limit=MOST_ALTERNATIVES) if "{" in pattern else [pattern]
    except (bracex.ExpansionLimitException, RecursionError):
        return []
    globs = []
    for text in alternatives:
        if parts := tuple(part for part in text.strip().split("/") if part not in ("", ".")):
            globs.append(Glob(parts if "/" in text else (_ANY_FOLDERS, *parts)))
    return globs


def is_glob(name: str) -> bool:
    """Tell whether a name stands for many files: it has a wildcard or braces, or ends in a slash."""
    return bool(_WILD.search(name)) or "{" in name or name.endswith("/")


def matches(pattern: str, path: str) -> bool:
    parts = path.removeprefix("/").split("/")
    return any(glob.matches(parts) for glob in read_globs(pattern))


def split_negated(patterns: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return a record's globs that take files in, and those that leave files out, without their "!".

    A record that only leaves files out takes in all the others.
    """
    left_out = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    taken = [pattern for pattern in patterns if not pattern.startswith("!")]
    return taken or ([_ANY_FOLDERS] if left_out else []), left_out


def governs(patterns: Sequence[str], path: str) -> bool:
    """Tell whether a record's globs take in a file. A negated one wins, wherever it stands in the list."""
    taken, left_out = split_negated(patterns)
    return any(matches(glob, path) for glob in taken) and not any(matches(glob, path) for glob in left_out)


def glob_in_project(pattern: str, root: Path, near: Path) -> str:
    """Return a glob that a person gave as one relative to the project, or raise if it can match no file.

    It is taken to start at the project's root, unless it is absolute or starts from `near` with a dot.
    """
    glob = pattern.strip()
    if glob.startswith(("/", "./", "../")) or glob == ".":
        glob = os.path.relpath(os.path.realpath(near / glob), root)
        glob = _ANY_FOLDERS if glob == "." else glob if "/" in glob else f"./{glob}"
    if ".." in glob.split("/") or glob.startswith("~"):
        raise HookdError(
            f"{pattern[:80]!r} is outside the project; give a glob from its root, such as 'src/**'"
        )
    if glob.startswith("!") or not read_globs(glob):
        raise HookdError(
            f"{pattern[:80]!r} can match no file; give a glob such as 'src/**', with no leading '!', "
            f"of at most {LONGEST_GLOB} characters and {MOST_ALTERNATIVES} alternatives"
        )
    return glob
