"""The rules that forbid a path, and the readers that they hold for.

`agents/` reads each agent's settings into these, and `access/` applies them. Paths are absolute, and a
folder's path ends in "/".
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from msgspec import Struct

from hookd.text.wildcards import compile_patterns


class Reader(Struct, frozen=True, forbid_unknown_fields=True):
    """An agent, or a person at a terminal. Paths are bytes, because they need not be valid Unicode."""

    folder: bytes  # Where it is working now.
    agent: str = ""  # Its name in `hookd.agents`. A person sees what the default agent would.
    started_in: bytes = b""  # Where the agent was started, if that is known.
    pid: int = 0  # The agent's process, if that is known.
    settings_folder: bytes = b""  # Where the agent keeps the user's settings, if that is not the usual place.
    rules: tuple[str, ...] = ()  # Those that are in none of its usual files. Only its package reads them.

    @property
    def is_agent(self) -> bool:
        return bool(self.started_in or self.pid)


class Rule(Protocol):
    @property
    def reason(self) -> str: ...
    def covers(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Denial:
    """Forbids what some patterns in .gitignore syntax match below one folder, in any letter case."""

    folder: str
    patterns: str  # One on each line.
    reason: str

    @classmethod
    def of(cls, folder: Path, patterns: Iterable[str], reason: str) -> Self:
        return cls(os.path.join(folder, ""), "\n".join(patterns), reason)

    def covers(self, path: str) -> bool:
        top, rest = path[: len(self.folder)], path[len(self.folder) :]
        return top.lower() == self.folder.lower() and compile_patterns(self.patterns, True).covers(rest)


@dataclass(frozen=True)
class Confinement:
    """Forbids everything but some folders, and the way to them."""

    folders: tuple[str, ...]
    reason: str

    def covers(self, path: str) -> bool:
        leads_to_one = path.endswith("/") and any(folder.startswith(path) for folder in self.folders)
        return not (path.startswith(self.folders) or leads_to_one)


@dataclass(frozen=True)
class Restrictions:
    """All that some settings files say of what is private."""

    rules: tuple[Rule, ...] = ()
    problems: tuple[str, ...] = ()  # One for each file that cannot be read.
    are_unknown: bool = False  # Such a file has no last good copy, so anything may be private.
    obeys_git: bool = False  # Whatever git's ignore rules match is private too.

    def __add__(self, other: "Restrictions") -> "Restrictions":
        return Restrictions(
            tuple(dict.fromkeys(self.rules + other.rules)),
            tuple(dict.fromkeys(self.problems + other.problems)),
            self.are_unknown or other.are_unknown,
            self.obeys_git or other.obeys_git,
        )


class RuleSource(Protocol):
    """Somewhere that rules come from. What it says changes only when one of its files does."""

    def watched_files(self) -> list[Path]: ...
    def restrictions(self) -> Restrictions: ...
    def __hash__(self) -> int: ...


def exclusion(root: Path, patterns: Iterable[str], reason: str) -> Denial:
    """Return the rule for `index.exclude`. In doubt, more is excluded.

    "./notes" means "/notes", and a backslash is read both as an escape and as the separator of Windows.
    """
    lines: list[str] = []
    for pattern in patterns:
        spellings = dict.fromkeys([pattern, pattern.replace("\\", "/")])
        lines += [re.sub(r"^\./", "/", spelling) for spelling in spellings]
    return Denial.of(root, lines, reason)
