"""Moves memories in and out of a scope: export, import, and adopting those of another project."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from hookd.errors import HookdError
from hookd.memories.checkpoints import checkpoints_dir
from hookd.memories.identity import ProjectRegistry
from hookd.memories.known_projects import last_path
from hookd.memories.recognition import is_present
from hookd.memories.scope import MemoryScope
from hookd.memories.storage import USER_KEY, MemoryStore, backup_dir
from hookd.memory_format import file_format
from hookd.memory_format.model import Memory, timestamp
from hookd.memory_format.sanitize import sanitize
from hookd.paths import printable
from hookd.protocol.memories import Exported, Imported, OtherProject
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.store.memory_table import store_dir

_MARKDOWN_NAME = re.compile(r"[^.].*\.(?:md|markdown)", re.IGNORECASE | re.DOTALL)


def export(memories: Iterable[Memory], folder: Path) -> Exported:
    """Write each live memory's file and remove each forgotten one's. Any other file is left as it is."""
    folder = folder.resolve()
    _check_export_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    outcome, to_write = Exported(), []
    for memory in sorted(memories, key=lambda each: each.id):
        if not os.path.lexists(f"{folder}/{memory.id}.md"):
            to_write += [] if memory.forgotten else [memory]
            continue
        path = folder / f"{memory.id}.md"
        on_disk = memory if file_format.is_file_of(memory, path) else file_format.read_if_valid(path)
        is_outdated = on_disk is not None and on_disk.id == memory.id and on_disk.updated < memory.updated
        if memory.forgotten:
            if is_outdated:
                path.unlink()
                outcome.removed += 1
        elif on_disk == memory:
            outcome.unchanged += 1
        elif is_outdated:
            to_write.append(memory)
        elif on_disk and on_disk.id == memory.id:
            outcome.problems.append(
                f"{printable(path)} has changes that hookd lacks; import it, or delete it"
            )
        else:
            outcome.problems.append(f"{printable(path)} is in the way of {memory.source}; move it")
    file_format.write_files(folder, to_write)
    outcome.written = len(to_write)
    return outcome


def read_files(source: Path, other_scopes: Iterable[MemoryScope]) -> tuple[list[Memory], Imported]:
    """Read the memories to import from a file or folder, and report the files that were passed over.

    An id that one of `other_scopes` holds is refused, because a project would then see that id twice.
    """
    outcome = Imported()
    taken = {memory.id: scope.name for scope in other_scopes for memory in scope.live()}
    found = []
    for path in _markdown_files(source):
        try:
            memory = file_format.read_file(path, outcome.warnings.append)
            if not memory or memory.forgotten:
                outcome.skipped.append(printable(path))
            elif memory.id in taken:
                raise HookdError(f"it is a {taken[memory.id]} memory already; forget that one first")
            else:
                found.append(sanitize(memory).memory)
        except HookdError as error:
            outcome.problems.append(printable(f"{path}: {error}"))
    return found, outcome


def merge_into(scope: MemoryScope, memories: list[Memory], outcome: Imported) -> None:
    """Add memories to a scope in one write, and count them in `outcome`. The caller holds the write lock.

    A stored memory that was edited later than its copy is kept. A forgotten one is brought back.
    """
    latest = {memory.id: memory for memory in sorted(memories, key=lambda each: each.updated)}
    outcome.older += len(memories) - len(latest)
    batch = []
    for memory in latest.values():
        stored = scope.memories.get(memory.id)
        if not stored or stored.forgotten:
            outcome.added += 1
            batch.append(_with_times(memory, timestamp()))
        elif structs.replace(_with_times(memory, stored.created), updated=stored.updated) == stored:
            outcome.unchanged += 1
        elif "" < memory.updated < stored.updated:
            outcome.older += 1
        else:
            outcome.updated += 1
            batch.append(_with_times(memory, stored.created))
    scope.write(batch)


def other_projects(store: MemoryStore, registry: ProjectRegistry, own_key: str) -> list[OtherProject]:
    """List the other projects that have memories. Projects whose folder has moved or gone come first."""
    found = []
    for key, memories in store.by_scope().items():
        count = sum(not memory.forgotten for memory in memories)
        if count and key not in (USER_KEY, own_key):
            known = registry.known.get(key)
            path = printable(last_path(known)) if known else ""
            found.append(
                OtherProject(key=key, path=path, present=bool(known and is_present(known)), memories=count)
            )
    return sorted(found, key=lambda project: (project.present, project.path))


def _check_export_folder(folder: Path) -> None:
    if any(folder.is_relative_to(own.resolve()) for own in (backup_dir(), store_dir(), checkpoints_dir())):
        raise HookdError(f"{folder} is hookd's own; export to another folder")
    if f"/{SHARED_MEMORIES}" in f"{folder}/":
        raise HookdError(
            f"files in {SHARED_MEMORIES} are indexed, so each would count twice; export elsewhere"
        )
    if folder.exists() and not folder.is_dir():
        raise HookdError(f"{folder} is not a folder; name one, or a path that does not exist yet")


def _markdown_files(source: Path) -> Iterator[Path]:
    """Yield the one file, or the markdown files in and below a folder. Hidden ones are left out."""
    if source.is_file():
        yield source
        return
    if not source.is_dir():
        raise HookdError(f"{source} is not a folder; name one that hookd export wrote")
    for folder, folders, names in os.walk(source, onerror=_refuse_unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found = (Path(folder, name) for name in sorted(names) if _MARKDOWN_NAME.fullmatch(name))
        yield from filter(Path.is_file, found)


def _refuse_unreadable(error: OSError) -> None:
    raise HookdError(f"cannot read {error.filename}: {error.strerror}; correct its permissions")


def _with_times(memory: Memory, created: str) -> Memory:
    """Fill in the times, which a file that was written by hand may leave out."""
    return structs.replace(memory, created=memory.created or created, updated=memory.updated or timestamp())
