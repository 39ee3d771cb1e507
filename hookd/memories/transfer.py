"""Memories in and out of a scope: export, import, and adopting another project's."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from hookd import paths
from hookd.errors import HookdError
from hookd.memories import export
from hookd.memories.identity import is_present, last_path
from hookd.memories.model import Memory, timestamp
from hookd.memories.places import USER_SCOPE, checkpoints_dir, exports_dir, store_dir
from hookd.memories.sanitize import sanitize
from hookd.memories.scope import MemoryScope
from hookd.memories.service import MemoryService
from hookd.protocol.memories import Exported, Imported, OtherProject
from hookd.sources.discovery.conventions import SHARED_MEMORIES


def export_to(folder: Path, scope: MemoryScope) -> Exported:
    folder = folder.resolve()
    if any(folder.is_relative_to(own.resolve()) for own in (exports_dir(), store_dir(), checkpoints_dir())):
        raise HookdError(f"{folder} is hookd's own; export to another folder")
    if f"/{SHARED_MEMORIES}" in f"{folder}/":
        raise HookdError(
            f"files in {SHARED_MEMORIES} are indexed, so each would count twice; export elsewhere"
        )
    return export.export(scope.memories.values(), folder)


def import_from(place: Path, scope: MemoryScope, beside: Iterable[MemoryScope]) -> Imported:
    """`beside` are the scopes that are searched with this one, where an id must not come twice."""
    outcome = Imported()
    taken = {memory.id: other.name for other in beside if other is not scope for memory in other.live()}
    found = []
    for path in export.markdown_files(place):
        try:
            memory = export.read_memory(path)
            if not memory or memory.forgotten:
                outcome.skipped.append(paths.printable(path))
            elif memory.id in taken:
                raise HookdError(f"it is a {taken[memory.id]} memory already; forget that one first")
            else:
                found.append(sanitize(memory).memory)
        except HookdError as error:
            outcome.problems.append(paths.printable(f"{path}: {error}"))
    return _take_in(found, scope, outcome)


def other_projects(bank: MemoryService, root: Path) -> list[OtherProject]:
    """Those with memories, the ones that are not where they were first."""
    found = []
    for key, memories in bank.store.scopes().items():
        count = sum(not memory.forgotten for memory in memories)
        if count and key not in (USER_SCOPE, bank.project(root).key):
            known = bank.identities.known.get(key)
            path = paths.printable(last_path(known)) if known else ""
            found.append(
                OtherProject(key=key, path=path, present=bool(known and is_present(known)), memories=count)
            )
    return sorted(found, key=lambda project: (project.present, project.path))


def adopt(bank: MemoryService, root: Path, key: str) -> Imported:
    if key not in {project.key for project in other_projects(bank, root)}:
        raise HookdError(f"no other project has the key {key[:80]!r}; run hookd adopt to list them")
    return _take_in([m for m in bank.store.scopes()[key] if not m.forgotten], bank.project(root), Imported())


def _take_in(memories: list[Memory], scope: MemoryScope, outcome: Imported) -> Imported:
    """One write. A later edit in the store is kept; asking for a forgotten memory brings it back."""
    latest = {memory.id: memory for memory in sorted(memories, key=lambda each: each.updated)}
    outcome.older += len(memories) - len(latest)
    batch = []
    with scope.lock:
        for memory in latest.values():
            stored = scope.memories.get(memory.id)
            if not stored or stored.forgotten:
                outcome.added += 1
                batch.append(_dated(memory, timestamp()))
            elif structs.replace(_dated(memory, stored.created), updated=stored.updated) == stored:
                outcome.unchanged += 1
            elif "" < memory.updated < stored.updated:
                outcome.older += 1
            else:
                outcome.updated += 1
                batch.append(_dated(memory, stored.created))
        scope.write(batch)
    scope.embed()
    return outcome


def _dated(memory: Memory, created: str) -> Memory:
    """A file that was written by hand may state no times."""
    return structs.replace(memory, created=memory.created or created, updated=memory.updated or timestamp())
