"""Decides whether a file may be read.

    access = Access.of(root, reader)
    access.allows("src/cart.py")
    for path in access.files(): ...

`Access.of` runs git. In the daemon, use the project's `access`, which starts no process.

A *forbidden* path is never read. These rules hold for everyone, and decide what is indexed:

- `index.exclude`, of the project and of every project around it;
- the rules that the default agent has when it is started at the root of any of those.

A reader's own rules hold besides, for that reader alone. If any settings that may hold a rule cannot be read,
every path is forbidden. An *ignored* path is one that git ignores, unless `index.include` names it.
"""

import os
import posixpath
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from hookd import paths
from hookd.access.git_ignore import GitIgnore
from hookd.agents import agent_named, all_agents
from hookd.files import Stamp, inside, stamp_of
from hookd.lru import LruCache
from hookd.restrictions import Reader, Restrictions, Rule, RuleSource, exclusion
from hookd.settings import UNKNOWN_EXCLUSIONS, IndexSettings, configuration_files, load_configuration
from hookd.text.wildcards import Patterns, compile_patterns

_EXCLUDED = "excluded by index.exclude"
_MOST_REMEMBERED = 200_000
_MOST_SOURCES = 64


@dataclass(frozen=True)
class Access:
    """What may be read in one folder. Paths are relative to it, and a folder's path ends in "/"."""

    root: Path  # Resolved.
    settings: IndexSettings
    git: GitIgnore = field(compare=False)
    restrictions: Restrictions = field(default_factory=Restrictions)
    # For one reader's access, this is everyone's. Its answers are reused.
    _wider: "Access | None" = field(default=None, compare=False, repr=False)
    _reasons: dict[str, str] = field(default_factory=dict, init=False, compare=False, repr=False)

    @staticmethod
    def of(root: Path, reader: Reader | None = None, settings: IndexSettings | None = None) -> "Access":
        """Read the rules as they are now. Without a reader, only those that hold for everyone count."""
        live = LiveAccess(root)
        access = live.current(settings or load_configuration(root).settings.index)
        access.git.refresh()
        return access.narrowed(live.restrictions_of(reader)) if reader else access

    def narrowed(self, more: Restrictions) -> "Access":
        """Return the access of a reader with these restrictions. If they add nothing, that is this one."""
        restrictions = self.restrictions + more
        return (
            self
            if restrictions == self.restrictions
            else replace(self, restrictions=restrictions, _wider=self)
        )

    def allows(self, path: str, known_folder: str = "") -> bool:
        """Tell whether a file of any kind may be read. It need not exist, and its path may be absolute.

        `known_folder` is a folder of decisions or specs, which is read even if git ignores all of it.
        """
        location = os.path.join(self.root, path)
        real = inside(self.root, location)
        if not real:
            return False
        written = posixpath.relpath(location, self.root)
        names = {real} if written.startswith("../") else {real, written}
        return not any(self.why_forbidden(name) or self.is_ignored(name, known_folder) for name in names)

    def files(self, skip_folder: Callable[[str], bool] = lambda folder: False) -> Iterator[str]:
        """Yield every regular file that may be read, shallowest first. No symlink or nested work tree is.

        `skip_folder` is given paths such as "web/vendor", to leave out more.
        """
        queue = deque([] if paths.contains_home(self.root) else [""])
        while queue:
            folder = queue.popleft()
            entries = _listing(f"{self.root}/{folder}")
            if folder and ".git" in entries:
                continue
            for name, is_folder in entries.items():
                path = folder + name + "/" * bool(is_folder)
                if is_folder is None or self._find_reason(path):
                    continue
                if not is_folder and not self.is_ignored(path):
                    yield path
                elif is_folder and not skip_folder(path[:-1]) and self._may_hold_files(path):
                    queue.append(path)

    def why_forbidden(self, path: str) -> str:
        """Return why a path must never be read, or "". It may be absolute. Symlinks are not followed."""
        if (reason := self._reasons.get(path)) is None:
            if len(self._reasons) > _MOST_REMEMBERED:
                self._reasons.clear()
            reason = self._reasons[path] = self._find_reason(path)
        return reason

    def why_private(self, path: str) -> str:
        """Like `why_forbidden`, but a symlink is also forbidden if what it leads to is."""
        return self.why_forbidden(path) or self.why_forbidden(inside(self.root, self.root / path) or path)

    def is_ignored(self, path: str, known_folder: str = "") -> bool:
        return self.git.ignores(path, known_folder) and not self.included.selects(path)

    @property
    def problems(self) -> tuple[str, ...]:
        """Return what is wrong in the settings files of others, such as Claude Code, that hookd obeys."""
        return self.restrictions.problems

    @property
    def is_closed(self) -> bool:
        """Tell whether a broken settings file leaves it unknown what is private."""
        return self.restrictions.are_unknown or self.settings.exclude == UNKNOWN_EXCLUSIONS

    @cached_property
    def included(self) -> Patterns:
        return compile_patterns("\n".join(self.settings.include))

    @cached_property
    def _own_rules(self) -> tuple[Rule, ...]:
        """Return the rules that the wider access, if there is one, does not have."""
        if self._wider:
            return tuple(
                rule for rule in self.restrictions.rules if rule not in self._wider.restrictions.rules
            )
        return (exclusion(self.root, self.settings.exclude, _EXCLUDED), *self.restrictions.rules)

    @cached_property
    def _state_folders(self) -> tuple[str, ...]:
        """Return hookd's own state and the agents' transcripts, should they lie inside the project."""
        folders = map(os.path.realpath, [paths.state_dir(), *(a.transcripts_dir() for a in all_agents())])
        return tuple(f"{folder}/" for folder in folders if folder.startswith(f"{self.root}/"))

    def _may_hold_files(self, folder: str) -> bool:
        return not self.git.ignores(folder) or self.included.may_match_under(folder[:-1])

    def _find_reason(self, path: str) -> str:
        if self.is_closed:
            return "a settings file that may exclude it cannot be read; see hookd doctor"
        if self._wider and (reason := self._wider.why_forbidden(path)):
            return reason
        absolute = os.path.join(self.root, path)
        is_state = "/.git/" in f"/{path.lower()}/" or absolute.startswith(self._state_folders)
        if is_state and not os.path.isabs(path):
            return "the state of git, hookd or an agent"
        return next((rule.reason for rule in self._own_rules if rule.covers(absolute)), "")


@dataclass(frozen=True)
class _Exclusions:
    """The `index.exclude` of a project that lies around the folder in question."""

    root: Path

    def watched_files(self) -> list[Path]:
        return configuration_files(self.root)

    def restrictions(self) -> Restrictions:
        configuration = load_configuration(self.root)
        patterns = configuration.settings.index.exclude
        rule = exclusion(self.root, patterns, f"{_EXCLUDED} in {paths.printable(self.root)}")
        return Restrictions((rule,), tuple(configuration.urgent_problems), patterns == UNKNOWN_EXCLUSIONS)


@dataclass(frozen=True)
class _MatchedByGit:
    """Forbids all that git's ignore rules match, even a tracked file or a folder of decisions."""

    folder: str
    git: GitIgnore
    revision: int  # A reader's answers are remembered for as long as its rules stay equal.
    reason: str = "ignored by git, so this agent refuses to read it"

    def covers(self, path: str) -> bool:
        return path.startswith(self.folder) and self.git.matches(path.removeprefix(self.folder))


class LiveAccess:
    """Follows the settings that bear on one folder. Each call stats them, and runs nothing."""

    def __init__(self, root: Path, *, is_shared: bool = False) -> None:
        """A shared folder has no settings in its own right. It obeys the projects that it is, or lies in."""
        self._root = Path(os.path.realpath(root))
        self._is_shared = is_shared
        self._git = GitIgnore(self._root)
        self._read: LruCache[RuleSource, tuple[list[Stamp], Restrictions]] = LruCache(_MOST_SOURCES)

    def current(self, settings: IndexSettings) -> Access:
        """Return what everyone may read."""
        around = self._projects_around()
        roots = around if self._is_shared else [self._root, *around]
        agents_rules = filter(None, (agent.rules_at(root) for agent in all_agents() for root in roots))
        restrictions = self._restrictions([*map(_Exclusions, around), *agents_rules])
        return Access(self._root, settings, self._git, restrictions)

    def restrictions_of(self, reader: Reader, shared_folders: Sequence[Path] = ()) -> Restrictions:
        agent = agent_named(reader.agent)
        sources = [agent.rules_of(reader, [self._root, *shared_folders])]
        # A plain folder of clones is a project too, for an agent that is started in it.
        if (start := agent.launch_folder(reader)) in self._folders_around():
            sources.append(_Exclusions(start))
        elif start != self._root and start.is_relative_to(self._root):  # A package may have settings too.
            sources += filter(None, (other.rules_at(start) for other in all_agents() if other is not agent))
        restrictions = self._restrictions(sources)
        if restrictions.obeys_git:
            restrictions += Restrictions((_MatchedByGit(f"{self._root}/", self._git, self._git.revision),))
        return restrictions

    def _projects_around(self) -> list[Path]:
        """Return the folders above that have settings, since their rules also hold inside them."""
        marks = [".git", paths.PROJECT_CONFIG, *(name for a in all_agents() for name in a.project_settings)]
        return [f for f in self._folders_around() if any(os.path.lexists(f"{f}/{mark}") for mark in marks)]

    def _folders_around(self) -> list[Path]:
        """A linked work tree stands in for its main one, so it is not inside that, wherever it is kept."""
        folders = [self._root, *self._root.parents] if self._is_shared else self._root.parents
        home, main = paths.real_home(), paths.main_work_tree(self._root)
        return [f for f in folders if not home.is_relative_to(f) and (f != main or f == self._root)]

    def _restrictions(self, sources: Sequence[RuleSource]) -> Restrictions:
        restrictions = Restrictions()
        for source in sources:
            stamps = [stamp_of(file) for file in source.watched_files()]  # Taken first, to miss no change.
            known = self._read.get(source)
            if known is None or known[0] != stamps:
                self._read.put(source, known := (stamps, source.restrictions()))
            restrictions += known[1]
        return restrictions


def _listing(folder: str) -> dict[str, bool | None]:
    """Map each name to True for a folder, False for a regular file, and None for anything else."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: _is_folder(entry) for entry in sorted(entries, key=lambda e: e.name)}
    except OSError:
        return {}


def _is_folder(entry: os.DirEntry[str]) -> bool | None:
    if entry.is_dir(follow_symlinks=False):
        return True
    return False if entry.is_file(follow_symlinks=False) else None
