"""Every captured memory, held three times: in the table, in the automatic export and in memory."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from hookd import paths
from hookd.memory import Memory
from hookd.store.memories import migrations
from hookd.store.memories.mirror import Mirror
from hookd.store.memories.rows import Stored
from hookd.store.memories.table import MemoryTable
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError

log = logging.getLogger(__name__)


class MemoryStore:
    """Where the copies differ, the highest revision is right. A tombstone is a revision like any other."""

    def __init__(self) -> None:
        migrations.refuse_newer()
        self._table = MemoryTable()
        self._mirror = Mirror()
        self._rows: dict[str, Stored] = {}
        self._revision = 0
        self._lock = threading.RLock()
        self._closed = False
        self._loaded = False
        self.reconcile()

    def scopes(self) -> dict[str, list[Memory]]:
        """Tombstones included. It does not wait for a write."""
        scopes: dict[str, list[Memory]] = {}
        for stored in list(self._rows.values()):
            scopes.setdefault(stored.scope, []).append(stored.memory)
        return scopes

    def write(self, scope: str, memories: Collection[Memory], before: Callable[[], None]) -> None:
        """All or none. When it returns, both copies are on the disk, and whatever `before` writes."""
        with self._lock, _refusing():
            if self._closed:
                raise StoreError("the daemon is stopping, so nothing was changed; try again")
            self._load()
            before()
            revision = max(time.time_ns(), self._revision + 1)
            batch = [Stored(scope, memory, revision) for memory in memories]
            with self._mirror.writing(batch):
                try:
                    self._table.upsert(batch)
                except DamagedTableError as damage:
                    self._rebuild(damage)
                    self._table.upsert(batch)
                self._take(batch)
            with _only_warning(), self._mending():
                self._table.compact(COMPACT_AFTER_WRITES)

    def erase_history(self) -> None:
        """Leave nothing on the disk of any version but the current one."""
        with self._lock, self._mending():
            self._load()
            self._mirror.remove_drafts()
            self._table.rewrite(self._rows.values())

    def reconcile(self) -> None:
        """Bring the table and the export up to each other."""
        with self._lock:
            with _only_warning():
                self._load()
            newer, behind = self._mirror.compare(self._rows)
            self._take(newer)
            with _only_warning():
                self._mirror.write(behind)
            with _only_warning(), self._mending():
                if self._loaded and self._rows and (newer or not self._table.path.exists()):
                    self._table.upsert(self._rows.values())
                    log.warning("the store lacked memories; recovered them, and it holds %d", self._count())
                self._table.compact(COMPACT_AFTER_WRITES)

    def close(self) -> None:
        """Complete the export, which is all there will be if the state folder has been deleted."""
        with self._lock, _only_warning():
            self._closed = True
            # Not flushed one by one: the next daemon may be starting, and should find them all.
            self._mirror.write(self._mirror.compare(self._rows)[1], durable=False)

    def _load(self) -> None:
        """Once. While the disk refuses, the export is what answers."""
        if self._loaded:
            return
        try:
            self._take(self._table.load())
        except DamagedTableError as damage:
            self._take(self._table.salvage())
            self._rebuild(damage)
        self._loaded = True

    def _take(self, batch: Iterable[Stored]) -> None:
        for stored in batch:
            if stored.key not in self._rows or stored.revision > self._rows[stored.key].revision:
                self._rows[stored.key] = stored
                self._revision = max(self._revision, stored.revision)

    @contextmanager
    def _mending(self) -> Iterator[None]:
        try:
            yield
        except DamagedTableError as damage:
            self._rebuild(damage)

    def _rebuild(self, damage: DamagedTableError) -> None:
        # The export first: once the table is set aside, it is the only copy that a restart would read.
        newer, behind = self._mirror.compare(self._rows)
        self._take(newer)
        self._mirror.write(behind)
        folder = self._table.set_aside()
        if self._rows:
            self._table.upsert(self._rows.values())
        log.warning("%s; set it aside in %s and recovered %d memories", damage, folder, self._count())

    def _count(self) -> int:
        return sum(not stored.memory.forgotten for stored in self._rows.values())


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"cannot write memories in {paths.state_dir()}: {error.strerror}; "
            "free some space or correct its permissions, then try again"
        ) from error


@contextmanager
def _only_warning() -> Iterator[None]:
    """For upkeep, which the next round repeats."""
    try:
        with _refusing():
            yield
    except StoreError as error:
        log.warning("%s", error)
