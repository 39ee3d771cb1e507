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
from dataclasses import dataclass, field

from hookd import paths
from hookd.errors import HookdError
from hookd.index.location import Location
from hookd.index.reconcile import Reconciler
from hookd.index.record_index import RecordIndex
from hookd.index.watcher import Watch, folders_to_watch
from hookd.sources.discovery.access import Access
from hookd.sources.discovery.conventions import is_markup
from hookd.sources.discovery.walk import affects_discovery
from hookd.store.index_rows import register_folder

POLL_SECONDS = 0.5
_POLL_COST_FACTOR = 20  # Polling a large tree takes a twentieth of a core at most.
_MOST_HINTS = 2000  # With more, one walk of the whole folder is cheaper.
_EVENT_DELAY_SECONDS = 2.0
_GIT_SETTINGS_SECONDS = 1.0  # How often to look at git's settings, which lie outside the watched folders.

log = logging.getLogger(__name__)


@dataclass
class _Work:
    """All that has been asked for since the thread last began to work."""

    hints: set[str] = field(default_factory=set)
    newly_watched: set[str] = field(default_factory=set)  # A change in these may have preceded the watch.
    reason: str = ""  # Why the whole folder is to be scanned; empty if only the hints are.
    force: bool = False
    retry_failed: bool = False
    done: Future[None] = field(default_factory=Future)

    def is_due(self) -> bool:
        return bool(self.reason or self.hints or self.newly_watched)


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
        self.watcher_state = "starting"
        self.last_scan = 0.0
        self.last_scan_reason = ""
        self._access = access
        self._on_change = on_change
        self._watch: Watch | None = None
        self._watch_is_lost = False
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

    def close(self) -> None:
        self.reconciler.cancelled = True
        self.rescan("closing")
        self._thread.join(timeout=5)

    def _hint(self, changed: set[str]) -> None:
        if not changed or "." in changed:  # The root may have been replaced, which ends its watch.
            self._watch_is_lost = True
            self.rescan("watcher restarted")
        elif any(map(affects_discovery, changed)):
            self.rescan("rules changed")
        if relevant := set(filter(self._may_hold_documents, changed - {"."})):
            with self._woken:
                self._work.hints |= relevant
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
            if self._watch:
                self._watch.stop()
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
        with self._woken:
            self.is_busy = self._work.is_due()
        reason = self._wait_for_work()
        with self._woken:
            self._work.reason = self._work.reason or reason
            work, self._work, self.is_busy = self._work, _Work(), True
        if len(work.hints) > _MOST_HINTS:
            work.reason = work.reason or "many changes"
        return work

    def _wait_for_work(self) -> str:
        """Return "" once work is asked for, or else a reason to scan that no watcher reports."""
        is_polling = self.watcher_state == "polling"
        seconds = self._pause(POLL_SECONDS) if is_polling else _GIT_SETTINGS_SECONDS
        while True:
            with self._woken:
                if self._woken.wait_for(self._work.is_due, seconds):
                    return ""
            if is_polling:
                return "poll"
            if self._access.git.is_outdated():
                return "rules changed"

    def _do(self, work: _Work) -> None:
        folders_before, started = self.reconciler.folders, time.monotonic()
        within = () if work.reason else work.hints | work.newly_watched
        force = (work.retry_failed and self.reconciler.discard_table_if_behind()) or work.force
        changed = self.reconciler.reconcile(self._access, within, force)
        if work.reason:
            register_folder(self.location.root)
            self.last_scan, self.last_scan_reason = time.time(), work.reason
            self._scan_seconds = self._scan_seconds if changed else time.monotonic() - started
        self.changes += len(changed)
        if changed or force or not self.scanned.is_set():
            self._on_change()
        self.scanned.set()

        if work.reason == "timer" and not (work.hints or force) and self._were_missed(changed):
            log.warning("the watcher missed changes in %s; polling until it speaks again", self.location.root)
            self.watcher_state = "polling"
            self._rewatch(work)
        elif self._needs_new_watch(work, folders_before):
            self.watcher_state = "watching" if self._rewatch(work) else "polling"
        elif work.hints and self._watch:
            self.watcher_state = "watching"

    def _were_missed(self, changed: Collection[str]) -> bool:
        """Tell whether the watcher should have reported any of these changes by now."""
        watched = self._watch.folders if self._watch and self.watcher_state == "watching" else frozenset()
        files = (self.location.root / path for path in changed if path.rpartition("/")[0] in watched)
        return any(f.exists() and f.stat().st_ctime < time.time() - _EVENT_DELAY_SECONDS for f in files)

    def _needs_new_watch(self, work: _Work, folders_before: set[str]) -> bool:
        if self._watch is None:
            return work.retry_failed or self.reconciler.folders != folders_before
        # A hinted folder may have been deleted and made again, which silently ends its watch.
        touched = not work.hints.isdisjoint(self.reconciler.folders)
        return self._watch_is_lost or touched or self.reconciler.folders != folders_before

    def _rewatch(self, work: _Work) -> bool:
        old, self._watch, self._watch_is_lost = self._watch, None, False
        if self.location.root.is_dir() and not paths.contains_home(self.location.root):
            self._watch = self._place_watches(old)
        if old:
            old.stop_soon()
        if self._watch and old and not old.failure and not work.reason:
            with self._woken:
                self._work.newly_watched |= self._watch.folders - (old.folders - work.hints)
        elif self._watch:
            self.rescan("watcher started")
        return self._watch is not None

    def _place_watches(self, old: Watch | None) -> Watch | None:
        for folders in folders_to_watch(self.reconciler.folders, self.reconciler.files):
            watch = Watch(self.location.root, folders, self._hint)
            if not watch.failure:
                return watch
            if old:
                old.stop()  # Its watches count against the same limit.
                self.rescan("watcher restarted")
        if all((self.location.root / folder).is_dir() for folder in folders):
            log.warning("cannot watch %s (%s); polling instead", self.location.root, watch.failure)
        return None
