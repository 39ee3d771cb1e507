"""The one place that decides whether a file may be read.

    access = Access.of(root, settings.index)
    access.allows("src/cart.py")
    for path in access.files(): ...

`Access.of` runs git. In the daemon, use the project's `access`, which starts no process.

A *forbidden* path is never read: `index.exclude` or a rule of Claude Code's names it. If those settings
cannot be read, every path is forbidden. An *ignored* path is one that git ignores, unless `index.include`
names it.
"""

import os
import posixpath
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hookd import last_good, paths
from hookd.files import inside, stamp_of
from hookd.settings import UNKNOWN_EXCLUSIONS, IndexSettings, StatusWords
from hookd.sources.discovery import claude_rules
from hookd.sources.discovery.claude_rules import ReadRule, SettingsFile
from hookd.sources.discovery.git_ignore import GitIgnore
from hookd.sources.discovery.patterns import Patterns, compile_patterns

_EXCLUDED = "excluded by index.exclude"
_MOST_REMEMBERED = 200_000


@dataclass(frozen=True)
class Access:
    """What may be read in one folder. Paths are relative to it, and a folder's path ends in "/"."""

    root: Path  # Resolved.
    settings: IndexSettings
    git: GitIgnore = field(compare=False)
    rules: tuple[ReadRule, ...] = ()
    problems: tuple[str, ...] = ()  # One for each of Claude Code's settings files that cannot be read.
    has_unknown_rules: bool = False
    _reasons: dict[str, str] = field(default_factory=dict, init=False, compare=False, repr=False)

    @staticmethod
    def of(root: Path, settings: IndexSettings, started_in: bytes | Path | None = None) -> "Access":
        """Read the rules as they are now. Claude Code's rules depend on the folder that it is started in."""
        live = LiveAccess(root)
        live.note_client(started_in or root)
        access = live.current(settings)
        access.git.refresh()
        return access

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

    def is_ignored(self, path: str, known_folder: str = "") -> bool:
        return self.git.ignores(path, known_folder) and not self.included.selects(path)

    @property
    def is_closed(self) -> bool:
        """Tell whether a broken settings file leaves it unknown what is private."""
        return self.has_unknown_rules or self.settings.exclude == UNKNOWN_EXCLUSIONS

    @cached_property
    def included(self) -> Patterns:
        return compile_patterns("\n".join(self.settings.include))

    @cached_property
    def _excluded(self) -> Patterns:
        """In doubt more is excluded: letter case is ignored, and "./notes" means "/notes"."""
        lines = (line[1:] if line.startswith("./") else line for line in self.settings.exclude)
        return compile_patterns("\n".join(lines), ignore_case=True)

    @cached_property
    def _state_folders(self) -> tuple[str, ...]:
        """Return hookd's own state and Claude Code's transcripts, should they lie inside the project."""
        folders = (os.path.realpath(path) for path in (paths.state_dir(), paths.claude_dir() / "projects"))
        return tuple(f"{folder}/" for folder in folders if folder.startswith(f"{self.root}/"))

    def _may_hold_files(self, folder: str) -> bool:
        return not self.git.ignores(folder) or self.included.may_match_under(folder[:-1])

    def _find_reason(self, path: str) -> str:
        if self.is_closed:
            return "a settings file that may exclude it cannot be read; see hookd doctor"
        absolute = os.path.join(self.root, path)
        if not os.path.isabs(path):
            if "/.git/" in f"/{path.lower()}/" or absolute.startswith(self._state_folders):
                return "the state of git, hookd or Claude Code"
            if self._excluded.covers(path):
                return _EXCLUDED
        rule = next((rule for rule in self.rules if rule.covers(absolute)), None)
        return f"denied by a Read rule in {paths.printable(rule.file)}" if rule else ""


class LiveAccess:
    """Follows Claude Code's settings for one folder. Each call to `current` stats them, and runs nothing."""

    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.realpath(root))
        self._git = GitIgnore(self._root)
        self._starts = frozenset({self._root})
        self._user_folders = frozenset({paths.claude_dir()})
        self._lock = threading.Lock()
        self._loaded: tuple[object, Access] | None = None

    def note_client(self, started_in: bytes | str | Path, transcript: str = "") -> bool:
        """From now on, also apply the rules of this client. Return True if it is unlike the earlier ones.

        Its rules depend on the folder that it was started in, and on its CLAUDE_CONFIG_DIR, which holds its
        transcripts.
        """
        start, transcripts = Path(os.path.realpath(os.fsdecode(started_in))), Path(transcript).parent.parent
        with self._lock:
            before = self._starts, self._user_folders
            self._starts |= {start}
            if transcripts.is_absolute() and transcripts.name == "projects":
                self._user_folders |= {transcripts.parent}
            return before != (self._starts, self._user_folders)

    def current(self, settings: IndexSettings) -> Access:
        """Return the same object for as long as nothing changes what may be read."""
        files = claude_rules.settings_files(self._root, sorted(self._starts), sorted(self._user_folders))
        stamps = {path: stamp_of(path) for path in {file.path for file in files}}
        state, loaded = (settings, files, stamps), self._loaded
        if loaded is None or loaded[0] != state:
            access = self._load(settings, files)
            loaded = self._loaded = state, loaded[1] if loaded and loaded[1] == access else access
        return loaded[1]

    def _load(self, settings: IndexSettings, files: Collection[SettingsFile]) -> Access:
        readings = {path: claude_rules.read_patterns(path) for path in dict.fromkeys(f.path for f in files)}
        rules = [rule for f in files for rule in claude_rules.rules_of(f, readings[f.path].value or [])]
        broken = [reading for reading in readings.values() if reading.error]
        return Access(
            self._root,
            settings,
            self._git,
            tuple(dict.fromkeys(rules)),
            tuple(last_good.explain(reading.error, reading.value is not None) for reading in broken),
            has_unknown_rules=any(reading.value is None for reading in broken),
        )


def outside_access(folder: Path, words: StatusWords) -> Access:
    """Return the rules for a folder that several projects share. Each adds its own in `AllowedRecords`."""
    root = Path(os.path.realpath(folder))
    settings = IndexSettings(include=(), exclude=(), auto_memory=False, status_words=words)
    return Access(root, settings, GitIgnore(root))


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
