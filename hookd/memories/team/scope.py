"""The team's memories, as the bank sees them. Nothing here touches the network."""

import logging
from collections.abc import Callable, Collection

from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.memories.model import Memory
from hookd.memories.scope import MemoryScope
from hookd.memories.team.bucket import Address
from hookd.memories.team.replica import Replica
from hookd.memories.team.revision import Revision, covers, displaced, revise
from hookd.records import MEMORY_PREFIX

_BATCH = 500  # memories taken in while a `remember` may be waiting for the lock

log = logging.getLogger(__name__)


class TeamScope(MemoryScope):
    def __init__(self, address: Address, origin: str, embedder: Embedder) -> None:
        super().__init__("team", embedder, origin)
        self.replica = Replica(address)
        self.on_write: Callable[[], None] = lambda: None
        self.on_purge: Callable[[], None] = lambda: None  # by a teammate
        self.show([revision.memory for revision in self.replica.revisions.values()])

    def rename(self, origin: str) -> None:
        with self.lock:
            if origin != self.origin:
                self.origin = origin
                self.show(self.live())

    def save(self, batch: Collection[Memory]) -> None:
        held = self.replica.revisions
        for memory in batch:
            if memory.id in held and held[memory.id].memory.is_purged and not memory.is_purged:
                raise HookdError(f"{memory.source} was purged for the whole team; remember it anew")
            if not all(source.startswith(MEMORY_PREFIX) for source in memory.supersedes):
                raise HookdError("a team memory cannot supersede one project's file; use the project scope")
        self.replica.enqueue([revise(held.get(memory.id), memory) for memory in batch])
        self.on_write()

    def erase(self, memory: Memory) -> None:
        with self.lock:
            self.write([memory.purged()])
            self.replica.erase_history()

    def receive(self, revisions: Collection[Revision]) -> None:
        """Take in what the table holds: one revision, merged from all of its rows, for each memory."""
        with self.lock:
            news = [
                revision
                for revision in revisions
                if revision.memory.id in self.replica.queued
                or not covers(self.replica.revisions.get(revision.memory.id), revision)
            ]
        # Together, and apart from the rest: the copy is written anew for them.
        if purged := [revision for revision in news if self._purges(revision)]:
            with self.lock:
                self._take(purged)
                self.replica.erase_history()
            self.on_purge()
        for start in range(0, len(news), _BATCH):
            self._take(news[start : start + _BATCH])

    def _purges(self, revision: Revision) -> bool:
        held = self.memories.get(revision.memory.id)
        return bool(revision.memory.is_purged and held and not held.is_purged)

    def _take(self, batch: Collection[Revision]) -> None:
        with self.lock:
            self._keep_displaced(batch)  # first, so that no crash comes between losing a text and saving it
            self.replica.keep(batch)
            merged = (self.replica.revisions[revision.memory.id].memory for revision in batch)
            if changed := [memory for memory in merged if memory != self.memories.get(memory.id)]:
                self.show(changed)

    def _keep_displaced(self, batch: Collection[Revision]) -> None:
        for revision in batch:
            held = self.replica.revisions.get(revision.memory.id)
            loser = displaced(held, self.replica.merged(revision)) if held else None
            if loser and loser.memory.id not in self.replica.revisions:
                self.replica.enqueue([loser])
                self.show([loser.memory])
                log.warning(
                    "%s was reworded on two machines at once; the other wording is kept as %s",
                    revision.memory.source,
                    loser.memory.source,
                )
