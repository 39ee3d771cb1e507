"""The globs by which a record says what files it governs.

They come from a clone, so they are matched a part at a time: one regular expression could take for ever.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

import bracex

MOST_ALTERNATIVES = 64
LONGEST_GLOB = 400

_ANY_FOLDERS = "**"
_WILD = re.compile(r"[*?\[]")


class Glob(NamedTuple):
    parts: tuple[str, ...]
    ending: str  # of every matching file's name, which rules most files out at once

    @property
    def first_folder(self) -> str:
        """What every matching path starts with; empty if that varies."""
        return "" if _WILD.search(self.parts[0]) else self.parts[0]

    @property
    def named_parts(self) -> int:
        """How specific it is. A bare extension names nothing."""
        return sum(bool(re.search(r"\w", re.sub(r"\*\.\w+$", "", part))) for part in self.parts)

    @property
    def is_literal(self) -> bool:
        return not any(map(_WILD.search, self.parts))

    def matches(self, path: Sequence[str]) -> bool:
        """A glob that ends in a plain name also matches all that lies below a folder of that name."""
        if not path[-1].endswith(self.ending):
            return False
        reached = {0}
        for part in self.parts:
            if part == _ANY_FOLDERS:
                reached = set(range(min(reached), len(path) + 1))
            else:
                # Brackets are also how web frameworks name folders, as in `app/[id]`.
                reached = {
                    at + 1
                    for at in reached
                    if at < len(path) and (path[at] == part or fnmatchcase(path[at], part))
                }
            if not reached:
                return False
        return len(path) in reached or not _WILD.search(self.parts[-1])


@lru_cache(maxsize=2048)
def read_globs(pattern: str) -> list[Glob]:
    """One for each alternative in braces, and none for a pattern that is past the limits."""
    if len(pattern) > LONGEST_GLOB:
        return []
    try:
        alternatives = bracex.expand(pattern, limit=MOST_ALTERNATIVES) if "{" in pattern else [pattern]
    except (bracex.ExpansionLimitException, RecursionError):
        return []
    globs = []
    for text in alternatives:
        if parts := tuple(part for part in text.strip().split("/") if part not in ("", ".")):
            ending = re.split(r"[*?\]]", parts[-1])[-1] if "*" in parts[-1] else ""
            globs.append(Glob(parts if "/" in text else (_ANY_FOLDERS, *parts), ending))
    return globs
