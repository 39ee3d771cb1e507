"""All captured memories, and which of them a project sees."""

import logging
import threading
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.index.record_index import RecordIndex
from hookd.memories.checkpoints import Checkpoints
from hookd.memories.identity import Identities
from hookd.memories.model import Memory, ScopeName
from hookd.memories.places import USER_SCOPE
from hookd.memories.scope import MemoryScope
from hookd.memories.storage import MemoryStore
from hookd.records import MEMORY_PREFIX
from hookd.store.memory_table import erase_from_set_aside

log = logging.getLogger(__name__)


class UnknownMemoryError(HookdError):
    pass


class LocalScope(MemoryScope):
    """The user's memories, or one project's."""

    def __init__(self, key: str, store: MemoryStore, embedder: Embedder) -> None:
        super().__init__("user" if key == USER_SCOPE else "project", embedder)
        self.key = key
        self.checkpoints = Checkpoints(key)
        self.register: Callable[[], None] = lambda: None  # puts on record whose memories these are
        self._store = store
        self.catch_up()

    def catch_up(self) -> None:
        """Show whatever the store has that did not come through `write`."""
        with self.lock:
            stored = self._store.scopes().get(self.key, [])
            if fresh := [memory for memory in stored if self.memories.get(memory.id) != memory]:
                self.show(fresh)

    def save(self, batch: Collection[Memory]) -> None:
        self._store.write(self.key, batch, before=self.register)

    def erase(self, memory: Memory) -> None:
        # The tombstone goes last but one: until then a purge that was cut short still knows what to look for.
        self.checkpoints.erase(memory)
        erase_from_set_aside(memory)
        self.write([memory.purged()])
        self._store.erase_history()
        erase_from_set_aside(memory)  # the table may have been found damaged just now


class MemoryService:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.store = MemoryStore()
        self.identities = Identities()
        self.team: MemoryScope | None = None
        self._user = LocalScope(USER_SCOPE, self.store, embedder)
        self._open = {USER_SCOPE: self._user}
        self._lock = threading.Lock()

    def indexes_for(self, root: Path) -> list[RecordIndex]:
        return [scope.index for scope in self.scopes(root)]

    def scopes(self, root: Path) -> list[MemoryScope]:
        """The narrowest first."""
        return [self.project(root), self._user, *([self.team] if self.team else [])]

    def scope(self, root: Path, name: ScopeName) -> MemoryScope:
        if found := next((scope for scope in self.scopes(root) if scope.name == name), None):
            return found
        raise HookdError("no team is set up; name one under [team] in your settings")

    def project(self, root: Path) -> LocalScope:
        key = self.identities.key_of(root)
        if key not in self._open:
            with self._lock:
                if key not in self._open:
                    self._open[key] = LocalScope(key, self.store, self.embedder)
        self._open[key].register = partial(self.identities.register, key, root)
        return self._open[key]

    def get(self, root: Path, memory_id: str) -> Memory | None:
        found = (scope.memories.get(memory_id.removeprefix(MEMORY_PREFIX)) for scope in self.scopes(root))
        return next((memory for memory in found if memory and not memory.forgotten), None)

    def find(self, root: Path, name: str) -> tuple[MemoryScope, Memory]:
        """By id or a unique prefix of one, forgotten or not."""
        wanted = name.strip().lower().removeprefix(MEMORY_PREFIX)
        found = [
            (scope, memory)
            for scope in self.scopes(root)
            for memory in scope.memories.values()
            if wanted and memory.id.startswith(wanted)
        ]
        found = [(scope, memory) for scope, memory in found if memory.id == wanted] or found
        if not found:
            raise UnknownMemoryError(f"no memory here has the id {name[:80]!r}; see hookd list")
        if len(ids := {memory.id for _, memory in found}) > 1:
            raise HookdError(
                f"{name!r} could be {len(ids)} memories; give more of the id, such as {min(ids)}"
            )
        return min(found, key=lambda pair: pair[1].forgotten)

    def maintain(self) -> None:
        self.store.reconcile()
        for scope in list(self._open.values()):
            scope.catch_up()
        self.identities.reload()
        _warning_on_failure(self.identities.save_all)
        _warning_on_failure(self.identities.update_those_in_use)

    def close(self) -> None:
        _warning_on_failure(self.identities.save_all)
        self.store.close()
        _warning_on_failure(self.identities.update_those_in_use)


def _warning_on_failure(upkeep: Callable[[], None]) -> None:
    try:
        upkeep()
    except OSError as error:
        log.warning("cannot note which project memories belong to: %s", error)
