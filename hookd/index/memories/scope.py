"""One set of memories: a project's, the user's or a team's."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection

from hookd.index.embedder import Embedder
from hookd.index.memories.record import to_record
from hookd.index.segment import make_entry
from hookd.index.shelf import Shelf
from hookd.memory import Memory, ScopeName


class Scope(ABC):
    """A subclass says how a batch is kept. Hold `lock` from reading `memories` to writing what follows."""

    def __init__(self, name: ScopeName, embedder: Embedder, origin: str = "") -> None:
        self.name: ScopeName = name
        self.shelf = Shelf("memories")
        # By id, with tombstones. It is replaced whole, so readers need no lock.
        self.memories: dict[str, Memory] = {}
        self.lock = threading.RLock()
        self.origin = origin
        self._embedder = embedder
        embedder.follow(self.shelf)

    @abstractmethod
    def save(self, batch: Collection[Memory]) -> None:
        """Make all of the batch durable, or none of it."""

    @abstractmethod
    def erase(self, memory: Memory) -> None:
        """Write `memory.purged()` over a forgotten memory, and leave no other trace of it on this disk."""

    def live(self) -> list[Memory]:
        return [memory for memory in self.memories.values() if not memory.forgotten]

    def write(self, batch: Collection[Memory]) -> None:
        """When it returns, the batch is durable, and found by keyword and topic."""
        if batch:
            with self.lock:
                self.save(batch)
                self.show(batch)

    def show(self, batch: Collection[Memory]) -> None:
        """Bring the views up to memories that are already saved."""
        with self.lock:
            self.memories = self.memories | {memory.id: memory for memory in batch}
            self.shelf.update(
                [make_entry(to_record(memory, self.origin)) for memory in batch if not memory.forgotten],
                [memory.source for memory in batch if memory.forgotten],
            )

    def embed(self) -> None:
        """When it returns, everything is found by meaning too. Call it without the lock."""
        self._embedder.embed_now(self.shelf)

    def embed_one(self, memory: Memory) -> None:
        """The same for one memory, which should not wait behind an import or a change of model."""
        alone = Shelf("memories")
        alone.update([make_entry(to_record(memory, self.origin))])
        self._embedder.embed_now(alone)
        if (block := alone.segments[0].vectors) and (vectors := alone.segments[0].embedded(block.model)):
            self.shelf.fill(block.model, vectors)
