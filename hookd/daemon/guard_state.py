"""What the daemon keeps for one project's guards: their files, and what they have found."""

import os
import threading
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from hookd.checks.change import text_before, without_layout
from hookd.checks.guards.engine import Breach
from hookd.checks.guards.files import GuardFile, guard_files_in, read_guard_file, without_repeated_ids
from hookd.checks.guards.guard import Guard, UnusablePatternError, compiled, file_of, selects
from hookd.checks.work_tree import WorkTree
from hookd.events import Change
from hookd.files import Stamp, stamp_of
from hookd.lru import LruCache

_MOST_CONVERSATIONS = 64
_MOST_UNTOLD = 2000  # Pairs of a guard and a file.
_MOST_FILES = 500
_MOST_FILES_WITHOUT_CONFLICT = 100


class LiveGuardFiles:
    """A project's guard files, which are read again when they change. Each call to `current` stats them."""

    def __init__(self, root: Path) -> None:
        self.files: Sequence[GuardFile] = ()  # As they were at the last call.
        self.sources: frozenset[str] = frozenset()  # Those that have a guard.
        self._root = root
        self._stamps: list[tuple[str, Stamp]] = []
        self._prepared: Sequence[GuardFile] = ()

    def current(self) -> Sequence[GuardFile]:
        stamps = [(path, stamp_of(f"{self._root}/{path}")) for path in guard_files_in(self._root)]
        if stamps != self._stamps:
            files = without_repeated_ids(read_guard_file(self._root, path) for path, _ in stamps)
            self.files, self._stamps = files, stamps
            self.sources = frozenset(file_of(file.source) for file in files if file.guards)
        return self.files

    def prepare(self) -> None:
        """Compile the patterns, which the first edit would otherwise wait for."""
        if (files := self.current()) is not self._prepared:
            self._prepared = files
            for guard in (guard for file in files for guard in file.guards):
                with suppress(UnusablePatternError):
                    for pattern in guard.patterns.values():
                        compiled(pattern)
                for globs in (guard.files, guard.except_):
                    selects(globs, "")


@dataclass(frozen=True)
class FileHistory:
    """What one conversation has done to one file."""

    original: str | None  # Its text before the first change, or None if it did not exist.
    latest: int | None  # The hash of the text that the last change left, or None if it left no file.
    # Each is a guard's id, and the line that broke it without its layout.
    conflicts: set[tuple[str, bytes]]

    def has_caused(self, breach: Breach) -> bool:
        """The line may have been formatted since, and so wrapped or joined to others."""
        name, line = _mark_of(breach)
        return (name, line) in self.conflicts or any(
            guard == name and (line in own or own in line) for guard, own in self.conflicts
        )

    def leads_to(self, change: Change) -> bool:
        """Tell whether a change starts from the text that the conversation left."""
        before = text_before(change)
        return before is not None and not change.is_new_file and self.latest == hash(before)


class Ledger:
    """What guards have found in one conversation and its subagents. It is kept in memory only.

    A breach stays here until an answer that tells of it has been delivered. So one that is found too late for
    its own hook comes with the next event.
    """

    def __init__(self) -> None:
        self.changed: set[str] = set()  # The paths of all that it has changed.
        # The person has been told of these. Each is a guard's id and a path.
        self.told_conflicts: set[tuple[str, str]] = set()
        self.told_waivers: set[tuple[str, str]] = set()
        self._untold: dict[tuple[str, str, str, bool], Breach] = {}
        self._files: dict[str, FileHistory] = {}
        self._lock = threading.Lock()

    def from_the_start(self, change: Change) -> Change | None:
        """Join a change to the conversation's earlier ones, if nobody else has changed the file since."""
        history = self._files.get(change.moved_from or change.path)
        if not (history and history.leads_to(change)):
            return None
        whole = Change.between(change.path, history.original, None if change.is_deleted else change.content)
        return whole if whole.is_new_file else replace(whole, moved_from=change.moved_from)

    def forget(self, committed: Collection[str]) -> None:
        """Once a file is committed, a change to it no longer revises the conversation's own work."""
        with self._lock:
            self._files = {p: each for p, each in self._files.items() if each.conflicts or p not in committed}

    def add(self, subagent: str, breaches: Sequence[Breach], changes: Sequence[Change] = ()) -> None:
        by_path = {change.path: change for change in changes}
        conflicts: dict[str, list[Breach]] = {}
        with self._lock:
            for key, breach in list(self._untold.items()):
                content = by_path[breach.path].content if breach.path in by_path else None
                if content is not None and not breach.is_removed and _first_line(breach) not in content:
                    del self._untold[key]  # It was mended before it could be told.
            for breach in breaches:
                if len(self._untold) < _MOST_UNTOLD:
                    self._untold.setdefault(
                        (subagent, breach.guard.id, breach.path, bool(breach.waiver)), breach
                    )
                if breach.is_conflict:
                    conflicts.setdefault(breach.path, []).append(breach)
            for change in sorted(changes, key=lambda each: each.is_deleted):  # A move precedes its origin.
                self._follow(change, conflicts.get(change.path, []))

    def _follow(self, change: Change, conflicts: list[Breach]) -> None:
        latest = None if change.is_deleted else hash(change.content or "")
        history = self._files.get(change.moved_from or change.path)
        if history and not (history.conflicts or history.latest == latest or history.leads_to(change)):
            history = None  # Someone else has changed the file, and that is where this change starts from.
        self._files.pop(change.path, None)
        has_room = len(self._files) < (_MOST_FILES if conflicts else _MOST_FILES_WITHOUT_CONFLICT)
        marks = set(map(_mark_of, conflicts))
        if history:
            self._files[change.path] = FileHistory(history.original, latest, history.conflicts | marks)
        elif has_room and (conflicts or change.content is not None):
            self._files[change.path] = FileHistory(_original(change, conflicts), latest, marks)

    def untold(self, subagent: str) -> list[Breach]:
        with self._lock:
            return [breach for key, breach in self._untold.items() if key[0] == subagent]

    def remove(self, subagent: str, breaches: Collection[Breach]) -> None:
        with self._lock:
            for breach in breaches:
                self._untold.pop((subagent, breach.guard.id, breach.path, bool(breach.waiver)), None)

    def files_with_conflicts(self) -> dict[str, FileHistory]:
        with self._lock:
            return {path: history for path, history in self._files.items() if history.conflicts}


class GuardState:
    def __init__(self, root: Path) -> None:
        self.files = LiveGuardFiles(root)
        self.timeouts: Counter[Guard] = Counter()
        self.work_tree = WorkTree(root) if os.path.lexists(root / ".git") else None
        self.is_following = False  # Whether a first look at the work tree has been asked for.
        # The look that was asked for last, with the conversation and the subagent that it is for.
        self.last_look: tuple[tuple[str, str], Future[list[Change] | None]] | None = None
        # The latest request to take the files for the person's own, unless a look has been queued behind it.
        self.last_acceptance: Future[None] | None = None
        self.worker = ThreadPoolExecutor(1, "guards")  # Only this thread uses the work tree.
        self._ledgers: LruCache[str, Ledger] = LruCache(_MOST_CONVERSATIONS)

    def ledger_of(self, conversation: str) -> Ledger:
        return self._ledgers.get(conversation) or self._ledgers.setdefault(conversation, Ledger())


def _original(change: Change, conflicts: list[Breach]) -> str | None:
    """Return a file's text before a change. If that is not known, any text without the conflicts will do."""
    if change.is_new_file:
        return None
    if (before := text_before(change)) is None:
        before = change.content or ""
        for conflict in conflicts:
            before = before.replace(_first_line(conflict), "")
    return before


def _mark_of(breach: Breach) -> tuple[str, bytes]:
    return breach.guard.id, without_layout(_first_line(breach))


def _first_line(breach: Breach) -> str:
    return breach.text.partition("\n")[0]
