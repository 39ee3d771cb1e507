"""A scope is one set of memories, a project's, the user's or a team's, with the index that searches it."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from hookd.index.embedder import Embedder
from hookd.index.segment import make_entry
from hookd.memories.storage import USER_KEY, MemoryStore
from hookd.memory_format.model import Memory, ScopeName
from hookd.sources.families.memory import to_record


class MemoryScope(ABC):
    """Anyone may read a scope. A writer holds the service's write lock from its reading to its `write`."""

    def __init__(self, name: ScopeName, embedder: Embedder, origin: str = "") -> None:
        self.name: ScopeName = name
        self.origin = origin  # The team's name. It is empty for a local scope.
        self.index = embedder.new_index("memories")
        # By id, forgotten ones included. The dictionary is replaced whole, so readers need no lock.
        self.memories: dict[str, Memory] = {}

    def live(self) -> list[Memory]:
        return [memory for memory in self.memories.values() if not memory.forgotten]

    def write(self, batch: Collection[Memory]) -> None:
        """Save a batch durably, and make it searchable by keyword and topic. Vectors come later."""
        if batch:
            self._save(batch)
            self._update_index(batch)

    @abstractmethod
    def _save(self, batch: Collection[Memory]) -> None:
        """Make all of the batch durable, or none of it."""

    def _update_index(self, batch: Collection[Memory]) -> None:
        """Let readers see memories that are already saved."""
        self.memories = self.memories | {memory.id: memory for memory in batch}
        self.index.update(
            [make_entry(to_record(memory, self.origin)) for memory in batch if not memory.forgotten],
            [memory.source for memory in batch if memory.forgotten],
        )


class LocalScope(MemoryScope):
    """The user's memories, or one project's. They are saved in this machine's store."""

    def __init__(self, key: str, store: MemoryStore, embedder: Embedder) -> None:
        super().__init__("user" if key == USER_KEY else "project", embedder)
        self.key = key
        self.store = store
        self.load_from_store()

    def load_from_store(self) -> bool:
        """Index what the store has that did not come through `write`, and tell whether there was any."""
        stored = self.store.by_scope().get(self.key, [])
        if changed := [memory for memory in stored if self.memories.get(memory.id) != memory]:
            self._update_index(changed)
        return bool(changed)

    def _save(self, batch: Collection[Memory]) -> None:
        self.store.write(self.key, batch)
