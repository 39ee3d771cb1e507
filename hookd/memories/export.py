"""Folders of memory files that belong to the user: exports, imports and shared memories."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hookd.errors import HookdError
from hookd.files import replace_file
from hookd.memories import file_format
from hookd.memories.file_format import MemoryFileError
from hookd.memories.model import Memory
from hookd.paths import printable
from hookd.protocol.memories import Exported

_MOST_BYTES_READ = 1 << 20  # more than the largest memory, in any encoding
_READABLE = 0o644
_IS_MARKDOWN = re.compile(r"[^.].*\.(?:md|markdown)", re.IGNORECASE | re.DOTALL)


def export(memories: Iterable[Memory], folder: Path) -> Exported:
    """Write each live memory's file and remove each forgotten one's. Any other file is left as it is."""
    if folder.exists() and not folder.is_dir():
        raise HookdError(f"{folder} is not a folder; name one, or a path that does not exist yet")
    folder.mkdir(parents=True, exist_ok=True)
    outcome = Exported()
    for memory in sorted(memories, key=lambda each: each.id):
        path = folder / f"{memory.id}.md"
        there = _memory_at(path)
        if memory.forgotten:
            if there and _is_earlier(there, memory):
                path.unlink()
                outcome.removed += 1
        elif there == memory:
            outcome.unchanged += 1
        elif not os.path.lexists(path) or (there and _is_earlier(there, memory)):
            write_memory(path, memory)
            outcome.written += 1
        elif there and there.id == memory.id:
            outcome.problems.append(
                f"{printable(path)} has changes that hookd lacks; import it, or delete it"
            )
        else:
            outcome.problems.append(f"{printable(path)} is in the way of {memory.source}; move it")
    return outcome


def write_memory(path: Path, memory: Memory) -> None:
    replace_file(path, file_format.render(memory), mode=_READABLE)


def read_memory(path: Path) -> Memory | None:
    """None for markdown that does not claim to be a memory."""
    try:
        with path.open("rb") as file:
            found = file_format.parse(file.read(_MOST_BYTES_READ))
    except OSError as error:
        raise MemoryFileError(f"it cannot be read ({error.strerror}); correct its permissions") from None
    return found.memory if found else None


def markdown_files(place: Path) -> Iterator[Path]:
    """The one file, or those in and below a folder, hidden ones apart."""
    if place.is_file():
        yield place
        return
    if not place.is_dir():
        raise HookdError(f"{place} is not a folder; name one that hookd export wrote")
    for folder, folders, names in os.walk(place, onerror=_refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found = (Path(folder, name) for name in sorted(names) if _IS_MARKDOWN.fullmatch(name))
        yield from filter(Path.is_file, found)


def memories_in(folder: Path) -> dict[Path, Memory]:
    """The sound memory files directly in a folder."""
    return {path: memory for path in sorted(folder.glob("*.md")) if (memory := _memory_at(path))}


def _memory_at(path: Path) -> Memory | None:
    with suppress(MemoryFileError):
        return read_memory(path) if path.is_file() and not path.is_symlink() else None
    return None


def _is_earlier(there: Memory, memory: Memory) -> bool:
    return there.id == memory.id and there.updated < memory.updated


def _refuse(error: OSError) -> None:
    raise HookdError(f"cannot read {error.filename}: {error.strerror}; correct its permissions")
