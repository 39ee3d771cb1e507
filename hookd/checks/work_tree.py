"""Finds what a shell command has done to a project's files, by comparing one look at them with the last.

Git says which files differ from the last commit. The text of those is kept from one look to the next, and
any other file's earlier text is in that commit. Nothing is written, and git's index is never locked. In
doubt a change is left out, since blaming an agent for the work of others is worse than missing it.

The watcher is not used, because watching all source folders would pass the system's limits.
"""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hookd import paths
from hookd.checks.change import is_only_layout, read_text, text_of, with_renames
from hookd.events import Change
from hookd.files import Stamp, read_start, stamp_of
from hookd.git import GitError, ask_git, blob_ids, blob_sizes, raw_diff, read_blobs, run_git

LARGEST_FILE = 2 * 2**20
MOST_KEPT_CHARACTERS = 32 * 2**20

_MOST_READ_BYTES = 128 * 2**20
_MOST_FOLDERS_NAMED = 500
_COARSEST_CLOCK_NS = 2_000_000_000
_STATUS = (
    *("--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"),
    *("--no-renames", "--untracked-files=normal", "--ignore-submodules=all"),
)
# A new folder of one of these names is taken for build output, even if git does not ignore it.
_BUILD_FOLDERS = (
    *("node_modules", "dist", "build", "target", "out", "coverage", "htmlcov", "__pycache__"),
    *(".venv", "venv", ".tox", ".next", ".gradle", ".terraform", "_build", "_site"),
)
# Git writes one of these whenever it brings files without leaving HEAD somewhere new.
_SIGNS_OF_GIT = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "ORIG_HEAD", "SQUASH_MSG", "index.lock")

IsPrivate = Callable[[str], object]


class _Known(NamedTuple):
    """A file that differed from the last commit."""

    stamp: Stamp  # None if it was deleted.
    text: str | None  # None if it is deleted, binary or private, or there was no room.


class _Status(NamedTuple):
    head: str  # Empty before the first commit.
    changed: dict[str, str]  # For each file that differs, its id in that commit, or "" if it has none.
    staged: dict[str, str]  # The id of each file that is staged, or "" if a merge has left it in conflict.


class WorkTree:
    """One thread at a time may use it. `accept` and `changes` raise GitError if git fails."""

    def __init__(self, root: Path) -> None:
        self.seconds = 0.0  # How long git took to answer at the last look.
        self._root = root
        self._head: str | None = None  # None until the first look.
        self._known: dict[str, _Known] = {}
        self._staged: dict[str, str] = {}
        self._looked_ns = 0
        self._reflog_size = self._stash_size = 0
        self._signs: list[Stamp] = []
        self._filters: tuple[Stamp, list[str]] | None = None

    def accept(self, is_private: IsPrivate, until_ns: int) -> None:
        """Take the files as they were at a given time for nobody's change."""
        status = self._status()
        stamps = {path: stamp_of(self._root / path) for path in status.changed}
        earlier = {path: stamp for path, stamp in stamps.items() if not stamp or stamp[2] <= until_ns}
        later = {path: self._known[path] for path in stamps.keys() - earlier.keys() if path in self._known}
        self._remember(status, earlier, is_private, until_ns, {})
        self._known |= later
        if self.is_made_since(until_ns):
            self._signs = []  # Git may have brought any of the later files.

    def is_made_since(self, time_ns: int) -> bool:
        """Tell whether `git worktree add` has made it since a given time."""
        stamp = stamp_of(self._root / ".git")
        return bool(stamp and stamp[2] > time_ns) and paths.main_work_tree(self._root) != self._root

    def uncommitted(self) -> list[str]:
        """Return the paths of the files that differ from the last commit."""
        return sorted(self._status().changed)

    def last_uncommitted(self) -> list[str]:
        """Return the paths that were uncommitted at the last look. Any thread may call this."""
        return list(self._known)

    def accept_edit(self, path: str, stamp: Stamp, text: str | None) -> None:
        """Note a change that has been checked already."""
        self._known[path] = _Known(stamp, text if text is None or len(text) <= LARGEST_FILE else None)

    def earlier_text(self, path: str) -> str | None:
        """Return a file's text as of the last look or edit, or None if there was no such text."""
        if known := self._known.get(path):
            return known.text
        with suppress(GitError):
            return text_of(run_git(self._root, "cat-file", "blob", f"{self._head or 'HEAD'}:{path}"))
        return None

    def changes(self, is_private: IsPrivate, may_be_from_git: bool) -> list[Change] | None:
        """Return what has changed since the last look, or None if there has been none."""
        started = time.time_ns()
        if self._head is None:
            self.accept(is_private, started)
            return None
        status = self._status()
        committed = self._committed(status.head)
        may_be_from_git = may_be_from_git or committed is None or self._signs != self._signs_of_git()
        # An untracked file that has gone is no change. It is wanted only in case it has been moved.
        gone = {path: "" for path in self._known if not os.path.lexists(self._root / path)}
        old_ids = gone | status.changed | (committed or {})
        stamps = {path: stamp_of(self._root / path) for path in old_ids}
        touched = [
            path
            for path, stamp in stamps.items()
            if not (path in self._known and self._known[path].stamp == stamp) and not is_private(path)
        ]
        texts = {path: read_text(self._root, path, LARGEST_FILE) for path in touched}
        try:
            if may_be_from_git:
                touched = self._not_from_git([path for path in touched if stamps[path]], status)
            changes = with_renames(self._compared(touched, old_ids, stamps, texts))
            # A file may only have come into view, as when .gitignore changes.
            old = {
                p for p in touched if (stamp := stamps[p]) and stamp[2] < self._looked_ns - _COARSEST_CLOCK_NS
            }
            left_out = old | (gone.keys() - status.changed.keys() - (committed or {}).keys())
            return [
                change for change in changes if change.path not in left_out and not is_only_layout(change)
            ]
        finally:
            self._remember(
                status, {path: stamps[path] for path in status.changed}, is_private, started, texts
            )

    def _compared(
        self,
        touched: list[str],
        old_ids: dict[str, str],
        stamps: dict[str, Stamp],
        texts: dict[str, str | None],
    ) -> list[Change]:
        wanted = [p for p in touched if p not in self._known and (texts[p] is not None or not stamps[p])]
        blobs = read_blobs(self._root, {old_ids[path] for path in wanted} - {""}, most_bytes=_MOST_READ_BYTES)
        changes = []
        for path in touched:
            if known := self._known.get(path):
                existed, before = known.stamp is not None, known.text
            else:
                existed, blob = bool(old_ids[path]), blobs.get(old_ids[path])
                before = None if blob is None else text_of(blob)
            exists, after = stamps[path] is not None, texts[path]
            if (existed and before is None) or (exists and after is None):  # Only its path can be judged.
                changes.append(Change(paths.printable(path), (), not existed, is_deleted=not exists))
            elif existed or exists:
                changes.append(Change.between(paths.printable(path), before, after))
        return changes

    def _not_from_git(self, touched: list[str], status: _Status) -> list[str]:
        """Git stores whatever it puts in a file, even the result of a merge. An edit gives new content.

        An edit may also lie on top of what git has just brought. So a newly staged file is left out, and so
        is every file after a stash is popped.
        """
        if _size_of(self._stash_log) < self._stash_size:
            return []
        newly_staged = {path for path, _ in status.staged.items() - self._staged.items()}
        touched = [path for path in touched if path not in newly_staged]
        ids = {
            path: blob_ids(read_start(self._root / path, size=LARGEST_FILE + 1), like=status.head)
            for path in touched
        }
        stored = blob_sizes(self._root, {blob for own in ids.values() for blob in own})
        small = (path for path in touched if _size_of(self._root / path) <= LARGEST_FILE)
        return [path for path in small if stored.keys().isdisjoint(ids[path])]

    def _committed(self, head: str) -> dict[str, str] | None:
        """Return the earlier ids of the files in new commits, or None if HEAD has moved in another way."""
        if head == self._head:
            return {}
        added = read_start(self._reflog, self._reflog_size).splitlines()
        moves = [
            action for line in added if len(set(line.split()[:2])) > 1 for action in line.split(b"\t")[1:2]
        ]
        if not (head and moves and all(action.startswith(b"commit") for action in moves)):
            return None
        compared = [self._head, head] if self._head else ["--root", "--no-commit-id", head]
        listed = run_git(self._root, "diff-tree", "-r", "--raw", "-z", "--no-abbrev", *compared)
        return {entry.path: entry.old_id for entry in raw_diff(listed)}

    def _remember(
        self,
        status: _Status,
        stamps: dict[str, Stamp],
        is_private: IsPrivate,
        now_ns: int,
        read: dict[str, str | None],
    ) -> None:
        known, room = {}, MOST_KEPT_CHARACTERS
        for path, stamp in stamps.items():
            if path in self._known and self._known[path].stamp == stamp:
                text = self._known[path].text
            elif stamp and stamp[1] <= room and not is_private(path):
                text = read[path] if path in read else read_text(self._root, path, LARGEST_FILE)
            else:
                text = None
            known[path], room = _Known(stamp, text), room - len(text or "")
        self._head, self._staged, self._known = status.head, status.staged, known
        self._looked_ns, self._signs = now_ns, self._signs_of_git()
        self._reflog_size, self._stash_size = _size_of(self._reflog), _size_of(self._stash_log)

    def _status(self) -> _Status:
        started = time.monotonic()
        head, changed, folders = "", {}, []
        staged: dict[str, str] = {}
        for line in ask_git(self._root, *self._without_filters(), *_STATUS).split("\0"):
            match line[:1]:
                case "#" if line.startswith("# branch.oid ") and "(" not in line:
                    head = line.split()[-1]
                case "1":
                    *_, old_mode, _, new_mode, old_id, staged_id, path = line.split(" ", 8)
                    if staged_id != old_id:
                        staged[path] = staged_id
                    if {old_mode[:3], new_mode[:3]} <= {"100", "000"}:  # It is no symlink.
                        changed[path] = old_id if old_id.strip("0") else ""
                case "u":
                    path = line.split(" ", 10)[-1]
                    changed[path] = staged[path] = ""
                case "?" if line.endswith("/"):
                    folders.append(line[2:])
                case "?":
                    changed.setdefault(line[2:], "")
        changed = dict.fromkeys(self._files_in(folders), "") | changed
        self.seconds = time.monotonic() - started
        return _Status(head, changed, staged)

    def _files_in(self, new_folders: Collection[str]) -> list[str]:
        own = [folder for folder in new_folders if folder.split("/")[-2] not in _BUILD_FOLDERS]
        if not own:
            return []
        excluded = [f"--exclude={name}/" for name in _BUILD_FOLDERS]
        within = own if len(own) <= _MOST_FOLDERS_NAMED else []
        listed = ask_git(
            self._root, "ls-files", "-z", "--others", "--exclude-standard", *excluded, "--", *within
        )
        return [path for path in listed.split("\0") if path and not path.endswith("/")]

    def _without_filters(self) -> list[str]:
        """To compare a file, git would run the filter that the repository's settings name for it."""
        stamp = stamp_of(paths.common_git_dir(self._root) / "config")
        if self._filters is None or self._filters[0] != stamp:
            keys = ask_git(self._root, "config", "--list", "--name-only", "-z").split("\0")
            names = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
            if any("=" in name for name in names):
                raise GitError("a filter cannot be switched off")
            off = (
                f"{name}.{key}" for name in sorted(names) for key in ("clean=", "process=", "required=false")
            )
            self._filters = stamp, [word for setting in off for word in ("-c", setting)]
        return self._filters[1]

    def _signs_of_git(self) -> list[Stamp]:
        own = paths.git_dir(self._root)
        return [stamp_of(file) for file in (self._stash_log, *(own / name for name in _SIGNS_OF_GIT))]

    @property
    def _reflog(self) -> Path:
        return paths.git_dir(self._root) / "logs/HEAD"

    @property
    def _stash_log(self) -> Path:
        return paths.common_git_dir(self._root) / "logs/refs/stash"


def _size_of(file: Path) -> int:
    return stamp[1] if (stamp := stamp_of(file)) else 0
