"""The one entry point to captured memories. The daemon calls nothing else in this package.

Every change takes the same three steps:

1. With no lock held, do whatever may be slow: ask git, read the user's files, wait for the model.
2. With the write lock held, decide what to write from the current memories, and write it.
3. With no lock held, embed what was written, unless it is a whole import, and call `on_change`.

Readers never take the write lock, so a prompt does not wait for a write.
"""

import getpass
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.index.record_index import RecordIndex
from hookd.memories import checkpoints, purge, shared_files, transfer
from hookd.memories.checkpoints import Checkpoints
from hookd.memories.duplicates import exact_repeat, merge_repeat, near_duplicate
from hookd.memories.identity import ProjectRegistry
from hookd.memories.project_folder import ProjectFolder
from hookd.memories.scope import LocalScope, MemoryScope
from hookd.memories.storage import USER_KEY, MemoryStore
from hookd.memories.team.membership import Team
from hookd.memory_format import file_format
from hookd.memory_format.model import Memory, ScopeName, ids_matching, new_id, timestamp
from hookd.memory_format.sanitize import Sanitized, amend, sanitize
from hookd.protocol.memories import (
    CheckpointInfo,
    Edit,
    Exported,
    Imported,
    MemoryInfo,
    OtherProject,
    Outcome,
    Remember,
    Remembered,
    Restored,
    Similar,
)
from hookd.records import MEMORY_PREFIX, Tier
from hookd.settings import TeamSettings
from hookd.sources.families.memory import title_of, with_comments_escaped


class UnknownMemoryError(HookdError):
    """No memory that the project sees has this id."""


class MemoryService:
    """All memories on this machine. `root` is always the root folder of the project that is asking."""

    def __init__(self, embedder: Embedder, team_settings: Callable[[], TeamSettings]) -> None:
        self._embedder = embedder
        self._on_change: Callable[[], None] = lambda: None
        self._on_purge: Callable[[], None] = lambda: None
        # Guards every write to the store, the checkpoints, the project registry and the team's local copy.
        self._write_lock = threading.Lock()
        # Guards the loading of a project's scope. It is never held with the other.
        self._loading_lock = threading.Lock()
        self._store = MemoryStore()
        self._registry = ProjectRegistry(self._write_lock, self._copy_memories)
        self._local_scopes = {USER_KEY: LocalScope(USER_KEY, self._store, embedder)}
        self.team = Team(
            team_settings, embedder, self._write_lock, lambda: self._on_change(), self._erase_derived_copies
        )

    def start(self, on_change: Callable[[], None], on_purge: Callable[[], None]) -> None:
        """Say whom to tell of changes, a teammate's too, and join the team.

        After `on_purge` the caller must hold no text of memories. No lock is held during either call.
        """
        self._on_change, self._on_purge = on_change, on_purge
        self.team.follow_settings()

    # Reading

    def indexes_for(self, root: Path) -> list[RecordIndex]:
        """Return the indexes that a project sees, without touching a disk. Its own needs `identify` first."""
        own = self._local_scopes.get(self._registry.last_key(root) or "")
        return [scope.index for scope in (own, self._local_scopes[USER_KEY], self.team.scope) if scope]

    def is_identified(self, root: Path) -> bool:
        """Tell whether `identify` has seen this folder as it is now. It takes a few stats, and no git."""
        return self._registry.is_current(root) and self._registry.last_key(root) in self._local_scopes

    def identify(self, root: Path) -> None:
        """Work out which project a folder is, and load its memories. This may run git."""
        self.project_scope(root)

    def scopes(self, root: Path) -> list[MemoryScope]:
        """Return the scopes that a project sees: its own, the user's, and the team's if there is one."""
        team = self.team.scope
        return [self.project_scope(root), self._local_scopes[USER_KEY], *([team] if team else [])]

    def project_scope(self, root: Path) -> LocalScope:
        key = self._registry.key_of(root)
        if key not in self._local_scopes:
            with self._loading_lock:
                if key not in self._local_scopes:
                    self._local_scopes[key] = LocalScope(key, self._store, self._embedder)
        return self._local_scopes[key]

    def get(self, root: Path, memory_id: str) -> Memory | None:
        """Return the memory with exactly this id, unless it is forgotten."""
        found = (scope.memories.get(memory_id.removeprefix(MEMORY_PREFIX)) for scope in self.scopes(root))
        return next((memory for memory in found if memory and not memory.forgotten), None)

    def find(self, root: Path, name: str) -> MemoryInfo:
        """Return the memory that a person means by an id or its start, even if it is forgotten."""
        return _info(*self._find(root, name))

    def list_forgotten(self, root: Path) -> list[MemoryInfo]:
        """List the forgotten memories that can be brought back, the most recently forgotten first."""
        found = [
            _info(scope, memory)
            for scope in self.scopes(root)
            for memory in scope.memories.values()
            if memory.forgotten and not memory.is_purged
        ]
        return sorted(found, key=lambda each: each.memory.updated, reverse=True)

    def purged_sources(self) -> set[str]:
        """Return the sources of the purged memories, but for those of which another project has a copy."""
        memories = self._all_memories()
        return {m.source for m in memories if m.is_purged} - {m.source for m in memories if not m.is_purged}

    # Writing one memory

    def remember(self, root: Path, request: Remember) -> Remembered:
        """Store a memory, or merge it into the one that it repeats word for word."""
        scope = self._scope_named(root, request.scope)
        if scope.name != "project" and not all(s.startswith(MEMORY_PREFIX) for s in request.supersedes):
            raise HookdError(
                f"a {scope.name} memory cannot supersede one project's file; use the project scope"
            )
        memory, notes = _new_memory(root, request)
        with self._writing(root, scope):
            if earlier := exact_repeat(memory.text, scope.live()):
                memory = merge_repeat(earlier, memory, request)
            if memory != earlier:
                scope.write([memory])
        self._publish(scope.index, [memory.source])
        similar = None if earlier else self._similar(root, scope.index, memory)
        outcome: Outcome = "merged" if earlier else "stored"
        return Remembered(memory.id, memory.source, scope.name, outcome, memory, similar, notes)

    def share(self, root: Path, request: Remember, rescan: Callable[[], RecordIndex]) -> Remembered:
        """Write a memory as a file in the project, for git to carry, and not to the store.

        `rescan` reads the project's files again and returns the index of its documents. No lock is taken,
        because the project's disk may hang. So two calls with the same text at the same instant may each
        write a file, as two teammates may.
        """
        memory, notes = _new_memory(root, request)
        memory = with_comments_escaped(memory)
        folder = shared_files.prepare_folder(root)
        files = shared_files.memories_in(folder)
        if earlier := exact_repeat(memory.text, files):
            memory = merge_repeat(earlier, memory, request)
        path = files[earlier] if earlier else folder / shared_files.file_name(memory)
        if memory != earlier:
            file_format.write_file(path, memory)
        source, documents = str(path.relative_to(root)), rescan()
        self._publish(documents, [source])
        similar = self._similar(root, documents, memory, source)
        outcome: Outcome = "merged" if earlier else "shared"
        return Remembered(memory.id, source, "project", outcome, memory, similar, notes)

    def edit(self, root: Path, request: Edit) -> Remembered:
        scope, found = self._find(root, request.id)
        scopes = self.scopes(root)
        with self._writing(root, scope):
            before = scope.memories[found.id]
            if before.forgotten:
                raise _forgotten_error(before)
            if request.old_text not in (None, before.text):
                raise HookdError(
                    f"{before.source} was changed while you were editing it; "
                    f"run hookd edit {before.id} again, and add your changes"
                )
            memory, notes = amend(before, _stated_fields(request))
            if request.supersedes:
                _refuse_cycle(memory, scopes)
            if memory != before:
                memory = memory.changed()
                scope.write([memory])
        self._publish(scope.index, [memory.source])
        return Remembered(memory.id, memory.source, scope.name, "edited", memory, notes=notes)

    def forget(self, root: Path, name: str, *, erase: bool = False) -> MemoryInfo:
        """Take a memory out of use. With `erase`, also purge every copy of it, which cannot be undone."""
        scope, found = self._find(root, name)
        with self._writing(root, scope):
            if not (before := scope.memories[found.id]).forgotten:
                scope.write([before.changed(forgotten=True)])
            if erase:
                purge.erase_memory(scope, found.id)
            memory = scope.memories[found.id]
        if erase:
            self._erase_derived_copies()
        self._on_change()
        return _info(scope, memory)

    def undo_forget(self, root: Path, name: str = "") -> MemoryInfo:
        """Bring back a forgotten memory, by default the one that was forgotten last."""
        if not name and not (name := next((found.id for found in self.list_forgotten(root)), "")):
            raise HookdError("nothing here has been forgotten that can be brought back")
        scope, found = self._find(root, name)
        with self._writing(root, scope):
            memory = scope.memories[found.id]
            if memory.is_purged:
                raise _forgotten_error(memory)
            if memory.forgotten:
                memory = memory.changed(forgotten=False)
                scope.write([memory])
        self._publish(scope.index, [memory.source])
        return _info(scope, memory)

    # Export, import and adopt

    def export(self, root: Path, scope_name: ScopeName, folder: Path) -> Exported:
        return transfer.export(self._scope_named(root, scope_name).memories.values(), folder)

    def import_files(self, root: Path, scope_name: ScopeName, path: Path) -> Imported:
        """Import one memory file, or all of those in and below a folder."""
        scope = self._scope_named(root, scope_name)
        others = [other for other in self.scopes(root) if other is not scope]
        return self._import(root, scope, *transfer.read_files(path, others))

    def other_projects(self, root: Path) -> list[OtherProject]:
        return transfer.other_projects(self._store, self._registry, self._registry.key_of(root))

    def adopt(self, root: Path, key: str) -> Imported:
        """Copy another project's memories into this one."""
        if key not in {project.key for project in self.other_projects(root)}:
            raise HookdError(f"no other project has the key {key[:80]!r}; run hookd adopt to list them")
        memories = [memory for memory in self._store.by_scope()[key] if not memory.forgotten]
        return self._import(root, self.project_scope(root), memories, Imported())

    # Checkpoints

    def create_checkpoint(self, root: Path, name: str) -> CheckpointInfo:
        scope = self.project_scope(root)
        files = Checkpoints(scope.key)
        self._embedder.embed_now(scope.index)
        with self._writing(root, scope):
            files.write(name, checkpoints.capture(scope, self._embedder.loader.model))
            return files.describe(name)

    def restore_checkpoint(self, root: Path, name: str) -> Restored:
        scope = self.project_scope(root)
        Checkpoints(scope.key).read(name)  # Refuse a missing or damaged one before anything is written.
        self._embedder.loader.wait()
        with self._writing(root, scope):
            restored = checkpoints.restore(scope, name, self._embedder)
        self._publish(scope.index)
        return restored

    def delete_checkpoint(self, root: Path, name: str) -> CheckpointInfo:
        files = Checkpoints(self._registry.key_of(root))
        with self._write_lock:
            info = files.describe(name)
            files.delete(name)
        return info

    def list_checkpoints(self, root: Path) -> list[CheckpointInfo]:
        files = Checkpoints(self._registry.key_of(root))
        with self._write_lock:
            return files.describe_all()

    # Upkeep

    def update_record(self, root: Path, *, always: bool = False) -> None:
        """Note a project's move, to recognise it later. With `always`, note its other changes too."""
        self._registry.update(root, always=always)

    def maintain(self) -> None:
        """Repair the table and the backup from each other, and the records of projects likewise."""
        with self._write_lock:
            self._store.reconcile()
            recovered = [scope.load_from_store() for scope in list(self._local_scopes.values())]
        self._registry.reload()
        self._registry.save_all()
        if any(recovered):
            self._on_change()

    def close(self) -> None:
        self._registry.save_all()
        with self._write_lock:
            self._store.close()
        self.team.close()

    def _find(self, root: Path, name: str) -> tuple[MemoryScope, Memory]:
        self.team.follow_settings()
        scopes = self.scopes(root)
        ids = ids_matching(name, (memory_id for scope in scopes for memory_id in scope.memories))
        if not ids:
            raise UnknownMemoryError(f"no memory here has the id {name[:80]!r}; see hookd list")
        if len(ids) > 1:
            raise HookdError(
                f"{name!r} could be {len(ids)} memories; give more of the id, such as {min(ids)}"
            )
        # After an import, one scope may hold the memory while another holds its tombstone.
        found = [(scope, memory) for scope in scopes if (memory := scope.memories.get(min(ids)))]
        return min(found, key=lambda pair: pair[1].forgotten)

    def _scope_named(self, root: Path, name: ScopeName) -> MemoryScope:
        if name == "team":
            return self.team.require_scope()
        return self._local_scopes[USER_KEY] if name == "user" else self.project_scope(root)

    @contextmanager
    def _writing(self, root: Path, scope: MemoryScope) -> Iterator[None]:
        """Hold the write lock. First record which folder a project's scope belongs to, which may run git."""
        if isinstance(scope, LocalScope) and scope.name == "project":
            self._registry.register(scope.key, root)
        with self._write_lock:
            yield

    def _copy_memories(self, from_key: str, to_key: str) -> None:
        if live := [m for m in self._store.by_scope().get(from_key, []) if not m.forgotten]:
            self._store.write(to_key, live)

    def _publish(self, index: RecordIndex, record_ids: Collection[str] | None = None) -> None:
        """Wait until these records, by default all, can be found by meaning. Then announce the change."""
        self._embedder.embed_now(index, record_ids)
        self._on_change()

    def _similar(self, root: Path, index: RecordIndex, memory: Memory, source: str = "") -> Similar | None:
        """Find a near-duplicate of a memory that has just been indexed, under `source` if it is a file."""
        model = self._embedder.loader.model
        record = near_duplicate(memory, index, source or memory.source, self.scopes(root), model)
        return Similar(record.id.removeprefix(MEMORY_PREFIX), record.title) if record else None

    def _import(self, root: Path, scope: MemoryScope, memories: list[Memory], outcome: Imported) -> Imported:
        if memories:
            with self._writing(root, scope):
                transfer.merge_into(scope, memories, outcome)
            self._on_change()  # Keywords find them at once. Their vectors are left to the background.
        return outcome

    def _all_memories(self) -> list[Memory]:
        memories = [memory for stored in self._store.by_scope().values() for memory in stored]
        return memories + list(team.memories.values() if (team := self.team.scope) else ())

    def _erase_derived_copies(self) -> None:
        """Finish a purge, by erasing what was made from the memory's text."""
        memories = self._all_memories()
        self._on_purge()
        purge.erase_reports(memory.id for memory in memories if memory.is_purged)
        purge.erase_vectors(self._embedder, keep=(memory for memory in memories if not memory.forgotten))


def _new_memory(root: Path, request: Remember) -> Sanitized:
    now, author = timestamp(), request.author or _default_author(root)
    return sanitize(Memory(id=new_id(), author=author, created=now, updated=now, **_stated_fields(request)))


def _stated_fields(request: Remember | Edit) -> dict[str, Any]:
    names = ("text", "type", "tier", "namespace", "tags", "supersedes", "applies_to")
    fields = {name: value for name in names if (value := getattr(request, name)) is not None}
    # The defaults look the same whether or not they were stated, so that has to be noted.
    return fields | {"ranked": True} if request.type == "fact" or request.tier is Tier.NORMAL else fields


def _default_author(root: Path) -> str:
    with suppress(KeyError, OSError):  # The system may have no name for this user.
        return ProjectFolder(root).ask_git("config", "user.name") or getpass.getuser()
    return ""


def _refuse_cycle(memory: Memory, scopes: Iterable[MemoryScope]) -> None:
    """If A superseded B and B superseded A, neither would be left in force."""
    older = {each.source: each.supersedes for scope in scopes for each in scope.live()}
    reached = list(memory.supersedes)
    for source in reached:
        if source == memory.source:
            raise HookdError(f"{memory.source} would supersede itself; name another record")
        reached += older.pop(source, ())


def _forgotten_error(memory: Memory) -> HookdError:
    undo = f"run hookd forget --undo {memory.id}"
    remedy = "it was purged, so remember it anew" if memory.is_purged else undo
    return HookdError(f"{memory.source} is forgotten; {remedy}")


def _info(scope: MemoryScope, memory: Memory) -> MemoryInfo:
    return MemoryInfo(id=memory.id, title=title_of(memory), scope=scope.name, memory=memory)
