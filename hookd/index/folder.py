"""Keeps one folder indexed, with a thread that reconciles it with the disk.

The thread works when the watcher reports a change, when a command asks, and on a timer. A watcher's event is
only a hint of where to look, because events get lost. Where watching fails, the folder is polled.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from hookd.access.git_ignore import OuterRules
from hookd.access.policy import Access, LiveAccess
from hookd.errors import HookdError
from hookd.index.location import Location
from hookd.index.reconcile import Reconciler
from hookd.index.record_index import RecordIndex
from hookd.index.watcher import Watch
from hookd.sources.discovery.conventions import is_markup
from hookd.sources.discovery.walk import affects_discovery
from hookd.store.index_rows import register_folder

POLL_SECONDS = 0.5
_POLL_COST_FACTOR = 20  # Polling a large tree takes a twentieth of a core at most.
_MOST_HINTS = 2000  # With more, one walk of the whole folder is cheaper.
_EVENT_DELAY_SECONDS = 2.0
_RULES_SECONDS = 1.0  # How often a shared folder looks at the rules that no watch reports on.

log = logging.getLogger(__name__)


@dataclass
class _Work:
    """All that has been asked for since the thread last began to work."""

    hints: set[str] = field(default_factory=set)
    reason: str = ""  # Why the whole folder is to be scanned; empty if only the hints are.
    force: bool = False
    retry_failed: bool = False
    has_new_git_rules: bool = False
    done: Future[None] = field(default_factory=Future)

    def is_due(self) -> bool:
        return bool(self.reason or self.hints)


class IndexedFolder:
    def __init__(
        self, location: Location, access: Access, index: RecordIndex, on_change: Callable[[], None]
    ) -> None:
        self.location = location
        self.index = index
        self.reconciler = Reconciler(location, self.index, access.settings.status_words)
        self.scanned = threading.Event()
        self.is_busy = True
        self.changes = 0
        self.watch = Watch(location.root, self._hint)
        self.last_scan = 0.0
        self.last_scan_reason = ""
        self.git_rules = OuterRules(location.root)  # Those that the last whole scan obeyed.
        self.is_current = threading.Event()  # It is clear while the index may hold what git now ignores.
        self.is_current.set()
        self._access = access
        # A project follows the rules of its own folders. It must not wait on the disk of a shared one.
        self._shared_access: LiveAccess | None = None
        self._obeyed = access  # By the last scan.
        self._on_change = on_change
        self._scan_seconds = 0.0
        self._work = _Work(reason="start", retry_failed=True)
        self._woken = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)
        self._thread.start()

    def rescan(self, reason: str, *, force: bool = False, retry_failed: bool = False) -> Future[None]:
        """Ask for a scan. The future resolves when every earlier change can be found by keyword.

        `force` reads every file again. `retry_failed` tries again to place the watch and to write the table.
        """
        with self._woken:
            self._work.reason = self._work.reason or reason
            self._work.force |= force
            self._work.retry_failed |= retry_failed
            self._woken.notify()
            return self._work.done

    def rescan_if_older(self, seconds: float) -> None:
        if not self.is_busy and not 0 <= time.time() - self.last_scan < self._pause(seconds):
            self.rescan("timer", retry_failed=True)

    def configure(self, access: Access) -> None:
        if access != self._access:
            self._access = access
            self.rescan("settings changed")

    def obey_new_git_rules(self) -> None:
        """Ask for a scan, and clear `is_current` until it is done."""
        with self._woken:
            self.is_current.clear()
            self._work.has_new_git_rules = True
            self.rescan("rules changed")

    def close(self) -> None:
        self.reconciler.cancelled = True
        self.rescan("closing")
        self._thread.join(timeout=5)

    def _hint(self, changed: set[str]) -> None:
        """Note where to look. This runs on the thread that all folders share, so it never reads the disk."""
        with self._woken:
            if "" in changed:
                self.rescan("watcher started" if self.watch.state == "watching" else "poll")
            elif any(map(affects_discovery, changed)):
                self.rescan("rules changed")
            self._work.hints |= changed
            self._woken.notify()

    def _may_hold_documents(self, path: str) -> bool:
        return is_markup(path) or path in self.reconciler.folders or os.path.isdir(self.location.root / path)

    def _run(self) -> None:
        try:
            with self._surviving("loading the index of"):
                self.reconciler.load()
            while not self.reconciler.cancelled:
                self._attempt(self._next_work())
                with self._surviving("compacting the index of"):
                    self.reconciler.compact()
        finally:
            self.reconciler.cancelled = True
            self.watch.stop()
            self.scanned.set()
            self._work.done.set_exception(self._closed_error())

    @contextmanager
    def _surviving(self, doing: str) -> Iterator[None]:
        """Log an unexpected error and go on. Nothing would start this thread again."""
        try:
            yield
        except Exception as error:
            log.exception("%s %s failed with %s", doing, self.location.root, type(error).__name__)

    def _attempt(self, work: _Work) -> None:
        try:
            if not self.reconciler.cancelled:
                self._do(work)
        except Exception as error:
            log.exception("indexing %s failed; it is tried again at the next change", self.location.root)
            work.done.set_exception(error)
        else:
            if self.reconciler.cancelled:
                work.done.set_exception(self._closed_error())
            else:
                work.done.set_result(None)
        self.scanned.set()

    def _closed_error(self) -> HookdError:
        return HookdError(
            f"{self.location.root} was moved, deleted or closed while it was being read; try again"
        )

    def _pause(self, least_seconds: float) -> float:
        """Return the time between automatic scans, which is longer for a tree that is slow to walk."""
        return max(least_seconds, self._scan_seconds * _POLL_COST_FACTOR)

    def _next_work(self) -> _Work:
        while True:
            with self._woken:
                self.is_busy = self._work.is_due()
                was_asked = self._woken.wait_for(self._work.is_due, self._longest_wait())
                work, self._work, self.is_busy = self._work, _Work(), was_asked
            work.hints = set(filter(self._may_hold_documents, work.hints))
            work.reason = work.reason or self._reason_to_scan(work, was_asked)
            if work.is_due():
                self.is_busy = True
                return work

    def _longest_wait(self) -> float | None:
        if self.watch.state == "polling":
            return self._pause(POLL_SECONDS)
        return _RULES_SECONDS if self.location.is_shared else None

    def _reason_to_scan(self, work: _Work, was_asked: bool) -> str:
        """Return why the whole folder needs a scan that nobody has asked for, or "" if it does not."""
        if len(work.hints) > _MOST_HINTS:
            return "many changes"
        if self.watch.state == "polling" and not was_asked:
            return "poll"
        if self.location.is_shared and (
            self.git_rules.have_changed() or self._current_access() != self._obeyed
        ):
            return "rules changed"
        return ""

    def _current_access(self) -> Access:
        if not self.location.is_shared:
            return self._access
        self._shared_access = self._shared_access or LiveAccess(self.location.root, is_shared=True)
        return self._shared_access.current(self._access.settings)

    def _do(self, work: _Work) -> None:
        access, started = self._current_access(), time.monotonic()
        within = () if work.reason else work.hints
        force = (work.retry_failed and self.reconciler.discard_table_if_behind()) or work.force
        changes = self.reconciler.reconcile(access, within, force)
        if work.reason:
            self._obeyed = access
            self._note_git_rules(access.git.outer)
            register_folder(self.location.root)
            self.last_scan, self.last_scan_reason = time.time(), work.reason
            self._scan_seconds = self._scan_seconds if changes.files else time.monotonic() - started
        self.changes += len(changes.files)
        if changes.files or force or work.has_new_git_rules or not self.scanned.is_set():
            self._on_change()
        self.scanned.set()

        if work.reason == "timer" and not (work.hints or force) and self._were_missed(changes.files):
            log.warning("the watcher missed changes in %s; polling until it reports one", self.location.root)
            self.watch.distrust()
        if work.reason or changes.walked_folders or changes.gone_folders:
            self.watch.follow(self.reconciler.folders, self.reconciler.files, retry=work.retry_failed)

    def _note_git_rules(self, obeyed: OuterRules) -> None:
        with self._woken:
            self.git_rules = replace(obeyed)  # A copy, because `have_changed` updates its stamps.
            if not self._work.has_new_git_rules:
                self.is_current.set()

    def _were_missed(self, changed: Collection[str]) -> bool:
        """Tell whether the watcher should have reported any of these changes by now."""
        watched = self.watch.folders if self.watch.state == "watching" else frozenset()
        files = (self.location.root / path for path in changed if path.rpartition("/")[0] in watched)
        return any(f.exists() and f.stat().st_ctime < time.time() - _EVENT_DELAY_SECONDS for f in files)
