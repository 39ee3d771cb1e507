"""The team's memories as a scope. It reads and writes this machine's replica, and never the network."""

import logging
import threading
from collections.abc import Callable, Collection

from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.memories.scope import MemoryScope
from hookd.memories.team.replica import Replica
from hookd.memories.team.revision import Revision, conflict_copy, covers, revise
from hookd.memory_format.model import Memory
from hookd.records import MEMORY_PREFIX
from hookd.store.team_bucket import Address

_RECEIVED_AT_ONCE = 500  # The write lock is released between batches, for a `remember` that may be waiting.

log = logging.getLogger(__name__)


class TeamScope(MemoryScope):
    """The team's thread calls `snapshot` and `receive`, which take the service's write lock themselves."""

    def __init__(
        self,
        address: Address,
        origin: str,
        embedder: Embedder,
        write_lock: threading.Lock,
        on_change: Callable[[], None],
        on_purge: Callable[[], None],
    ) -> None:
        super().__init__("team", embedder, origin)
        self.replica = Replica(address)
        self.sync_wanted = threading.Event()  # A write sets it, to wake the team's thread.
        self._write_lock = write_lock
        self._on_change = on_change
        self._on_purge = on_purge
        self._update_index([revision.memory for revision in self.replica.revisions.values()])

    def rename(self, origin: str) -> None:
        """Show the memories under another team name. The caller holds the write lock."""
        if origin != self.origin:
            self.origin = origin
            self._update_index(self.live())

    def snapshot(self) -> tuple[list[Revision], list[str]]:
        """Return every revision on this machine, and the ids of those that are queued."""
        with self._write_lock:
            return list(self.replica.revisions.values()), list(self.replica.queued)

    def receive(self, revisions: Collection[Revision]) -> None:
        """Take in what the table holds: for each memory, one revision merged from all of its rows."""
        with self._write_lock:
            new = [
                revision
                for revision in revisions
                if revision.memory.id in self.replica.queued
                or not covers(self.replica.revisions.get(revision.memory.id), revision)
            ]
        # Purges go first and all together, because the whole replica is rewritten for them.
        if purges := [revision for revision in new if self._is_new_purge(revision)]:
            with self._write_lock:
                self._merge(purges)
                self.replica.erase_history()
            self._on_purge()
        for start in range(0, len(new), _RECEIVED_AT_ONCE):
            with self._write_lock:
                self._merge(new[start : start + _RECEIVED_AT_ONCE])
        if new:
            self._on_change()

    def _save(self, batch: Collection[Memory]) -> None:
        held = self.replica.revisions
        for memory in batch:
            if memory.id in held and held[memory.id].memory.is_purged and not memory.is_purged:
                raise HookdError(f"{memory.source} was purged for the whole team; remember it anew")
            if not all(source.startswith(MEMORY_PREFIX) for source in memory.supersedes):
                raise HookdError("a team memory cannot supersede one project's file; use the project scope")
        self.replica.enqueue([revise(held.get(memory.id), memory) for memory in batch])
        self.sync_wanted.set()

    def _is_new_purge(self, revision: Revision) -> bool:
        held = self.memories.get(revision.memory.id)
        return bool(revision.memory.is_purged and held and not held.is_purged)

    def _merge(self, batch: Collection[Revision]) -> None:
        self._save_conflict_copies(batch)  # This comes first, so that a crash cannot lose a replaced text.
        self.replica.receive(batch)
        merged = (self.replica.revisions[revision.memory.id].memory for revision in batch)
        if changed := [memory for memory in merged if memory != self.memories.get(memory.id)]:
            self._update_index(changed)

    def _save_conflict_copies(self, batch: Collection[Revision]) -> None:
        for revision in batch:
            held = self.replica.revisions.get(revision.memory.id)
            copy = conflict_copy(held, self.replica.merged(revision)) if held else None
            if copy and copy.memory.id not in self.replica.revisions:
                self.replica.enqueue([copy])
                self._update_index([copy.memory])
                log.warning(
                    "%s was reworded on two machines at once; the other wording is kept as %s",
                    revision.memory.source,
                    copy.memory.source,
                )
