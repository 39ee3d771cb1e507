"""Remembering, editing and forgetting."""

import getpass
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from hookd.errors import HookdError
from hookd.memories.duplicates import exact_repeat, near_duplicate
from hookd.memories.identity import Site
from hookd.memories.model import Memory, new_id, timestamp
from hookd.memories.sanitize import Sanitized, default_namespace, sanitize
from hookd.memories.scope import MemoryScope, title_of, to_record
from hookd.memories.service import MemoryService
from hookd.memories.vectors import erase_vectors
from hookd.protocol.memories import Edit, MemoryInfo, Remember, Remembered, Similar
from hookd.records import MEMORY_PREFIX


def draft(root: Path, request: Remember) -> Sanitized:
    now = timestamp()
    author = request.author or _author_in(root)
    fields = _given(request, "type", "tier", "namespace", "tags", "supersedes")
    return sanitize(Memory(id=new_id(), text=request.text, author=author, created=now, updated=now, **fields))


def remember(bank: MemoryService, root: Path, request: Remember) -> Remembered:
    scope = bank.scope(root, request.scope)
    memory, notes = draft(root, request)
    with scope.lock:
        if earlier := exact_repeat(memory.text, scope.live()):
            memory = merged(earlier, memory, request)
        if memory != earlier:
            scope.write([memory])
    return _acknowledge(bank, root, scope, Sanitized(memory, notes), "merged" if earlier else "stored")


def edit(bank: MemoryService, root: Path, request: Edit) -> Remembered:
    scope, found = bank.find(root, request.id)
    changes = _given(request, "text", "type", "tier", "namespace", "tags", "supersedes")
    with scope.lock:
        before = scope.memories[found.id]
        if before.forgotten:
            raise HookdError(f"{before.source} is forgotten; {_way_back(before)}")
        memory, notes = _amended(before, changes)
        if request.supersedes:
            _refuse_circle(memory, bank.scopes(root))
        if memory != before:
            memory = memory.changed()
            scope.write([memory])
    return _acknowledge(bank, root, scope, Sanitized(memory, notes), "edited")


def forget(bank: MemoryService, root: Path, name: str, purge: bool) -> MemoryInfo:
    scope, found = bank.find(root, name)
    with scope.lock:
        memory = scope.memories[found.id]
        if not memory.forgotten:
            memory = memory.changed(forgotten=True)
            scope.write([memory])
        if purge:
            twins = [m for m in scope.memories.values() if m.forgotten and m.text and m.text == memory.text]
            for each in twins or [memory]:  # the same words may have been remembered and forgotten before
                scope.erase(each)
            memory = scope.memories[found.id]
    if purge:
        erase_unused_vectors(bank)
    return described(scope, memory)


def erase_unused_vectors(bank: MemoryService) -> None:
    live = [memory for stored in bank.store.scopes().values() for memory in stored if not memory.forgotten]
    erase_vectors(bank.embedder, keep=[*live, *(bank.team.live() if bank.team else [])])


def undo_forget(bank: MemoryService, root: Path, name: str) -> MemoryInfo:
    if not name and not (name := next((found.id for found in forgotten(bank, root)), "")):
        raise HookdError("nothing here has been forgotten that can be brought back")
    scope, found = bank.find(root, name)
    with scope.lock:
        memory = scope.memories[found.id]
        if memory.is_purged:
            raise HookdError(f"{memory.source} is forgotten; {_way_back(memory)}")
        if memory.forgotten:
            memory = memory.changed(forgotten=False)
            scope.write([memory])
    scope.embed_one(memory)
    return described(scope, memory)


def forgotten(bank: MemoryService, root: Path) -> list[MemoryInfo]:
    """Those that can be brought back, the latest first."""
    found = [
        described(scope, memory)
        for scope in bank.scopes(root)
        for memory in scope.memories.values()
        if memory.forgotten and not memory.is_purged
    ]
    return sorted(found, key=lambda each: each.memory.updated, reverse=True)


def merged(earlier: Memory, repeat: Memory, request: Remember) -> Memory:
    """The earlier memory, with whatever its repeat adds or states."""
    changes = {name: getattr(repeat, name) for name in _given(request, "type", "tier", "namespace")}
    changes["tags"] = earlier.tags + repeat.tags
    changes["supersedes"] = earlier.supersedes + tuple(s for s in repeat.supersedes if s != earlier.source)
    memory = _amended(earlier, changes).memory
    return earlier if memory == earlier else memory.changed()


def described(scope: MemoryScope, memory: Memory) -> MemoryInfo:
    return MemoryInfo(id=memory.id, title=title_of(memory), scope=scope.name, memory=memory)


def similar_to(bank: MemoryService, root: Path, memory: Memory) -> Similar | None:
    record = near_duplicate(to_record(memory), bank.scopes(root), bank.embedder.loader.model)
    return Similar(record.id.removeprefix(MEMORY_PREFIX), record.title) if record else None


def _acknowledge(
    bank: MemoryService,
    root: Path,
    scope: MemoryScope,
    admitted: Sanitized,
    outcome: Literal["stored", "merged", "edited"],
) -> Remembered:
    memory = admitted.memory
    scope.embed_one(memory)
    return Remembered(
        id=memory.id,
        source=memory.source,
        scope=scope.name,
        outcome=outcome,
        memory=memory,
        similar=similar_to(bank, root, memory) if outcome == "stored" else None,
        notes=admitted.notes,
    )


def _amended(before: Memory, changes: dict[str, Any]) -> Sanitized:
    if before.namespace == default_namespace(before):  # it follows the type, unless it was chosen
        changes = {"namespace": ""} | changes
    return sanitize(structs.replace(before, **changes))


def _refuse_circle(memory: Memory, scopes: Iterable[MemoryScope]) -> None:
    """Each memory in a circle would retire the next, and none would be left in force."""
    older = {each.source: each.supersedes for scope in scopes for each in scope.live()}
    reached = list(memory.supersedes)
    for source in reached:
        if source == memory.source:
            raise HookdError(f"{memory.source} would supersede itself; name another record")
        reached += older.pop(source, ())


def _given(request: Remember | Edit, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(request, name)) is not None}


def _way_back(memory: Memory) -> str:
    return (
        "it was purged, so remember it anew" if memory.is_purged else f"run hookd forget --undo {memory.id}"
    )


def _author_in(root: Path) -> str:
    with suppress(KeyError, OSError):  # a user that the system has no name for
        return Site(root).ask_git("config", "user.name") or getpass.getuser()
    return ""
