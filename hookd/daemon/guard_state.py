"""What the daemon keeps for one project's guards: their files, and what they have found."""

import os
import threading
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hookd.checks.change import text_before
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


class Ledger:
    """What guards have found in one conversation and its subagents. It is kept in memory only.

    A breach stays here until an answer that tells of it has been delivered. So one that is found too late for
    its own hook comes with the next event.
    """

    def __init__(self) -> None:
        self.changed: set[str] = set()  # The paths of all that it has changed.
        self.told_to_person: set[tuple[str, str]] = set()  # Each is a guard's id and a path.
        self._untold: dict[tuple[str, str, str, bool], Breach] = {}
        self._originals: dict[str, str | None] = {}  # Each file with a conflict, as it was before the first.
        self._lock = threading.Lock()

    def add(self, subagent: str, breaches: Sequence[Breach], changes: Sequence[Change] = ()) -> None:
        by_path = {change.path: change for change in changes}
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
                if breach.is_conflict and breach.path in by_path and len(self._originals) < _MOST_FILES:
                    self._originals.setdefault(breach.path, _original(by_path[breach.path], breach))

    def untold(self, subagent: str) -> list[Breach]:
        with self._lock:
            return [breach for key, breach in self._untold.items() if key[0] == subagent]

    def remove(self, subagent: str, breaches: Collection[Breach]) -> None:
        with self._lock:
            for breach in breaches:
                self._untold.pop((subagent, breach.guard.id, breach.path, bool(breach.waiver)), None)

    def originals(self) -> dict[str, str | None]:
        with self._lock:
            return dict(self._originals)


class GuardState:
    def __init__(self, root: Path) -> None:
        self.files = LiveGuardFiles(root)
        self.timeouts: Counter[Guard] = Counter()
        self.work_tree = WorkTree(root) if os.path.lexists(root / ".git") else None
        self.is_following = False  # Whether a first look at the work tree has been asked for.
        # The look that was asked for last, with the conversation and the subagent that it is for.
        self.last_look: tuple[tuple[str, str], Future[list[Change] | None]] | None = None
        self.worker = ThreadPoolExecutor(1, "guards")  # Only this thread uses the work tree.
        self._ledgers: LruCache[str, Ledger] = LruCache(_MOST_CONVERSATIONS)

    def ledger_of(self, conversation: str) -> Ledger:
        return self._ledgers.get(conversation) or self._ledgers.setdefault(conversation, Ledger())


def _original(change: Change, breach: Breach) -> str | None:
    """Return a file's text before a change. If that is not known, it is enough that it lacks the breach."""
    if change.is_new_file:
        return None
    before = text_before(change)
    return (change.content or "").replace(_first_line(breach), "") if before is None else before


def _first_line(breach: Breach) -> str:
    return breach.text.partition("\n")[0]
