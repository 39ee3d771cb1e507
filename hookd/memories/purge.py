"""Erases every copy of a memory that hookd keeps on this machine.

This is the list of them. Whatever else comes to hold a memory's text must be added here.

| Copy                                                    | Erased by                                    |
| The table and its old versions; the markdown backup     | `erase_memory`                               |
| Its project's checkpoints; damaged tables set aside     | `erase_memory`                               |
| For a team memory, the team's local copy and queue      | `erase_memory`                               |
| Stored vectors, of every model                          | `erase_vectors`                              |
| Pages that `hookd report` wrote in the state folder     | `erase_reports`                              |
| The last prompt and change, in RAM for `hookd why`      | The daemon, when `MemoryService` calls it    |
| Feedback on it, and the hashes of what it was shown for | The same                                     |

What remains is a tombstone with the id and the time, and the id in the usage counts.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from hookd import paths
from hookd.index.embedder import Embedder, tolerating_faults
from hookd.memories.checkpoints import Checkpoints, vector_keys_of
from hookd.memories.scope import LocalScope, MemoryScope
from hookd.memories.team.scope import TeamScope
from hookd.memory_format.model import Memory
from hookd.records import MEMORY_PREFIX
from hookd.store.index_rows import Vectors, vectors_dir
from hookd.store.memory_table import erase_from_set_aside


def erase_memory(scope: MemoryScope, memory_id: str) -> None:
    """Erase a forgotten memory, apart from its vectors. The caller holds the write lock."""
    memory = scope.memories[memory_id]
    # The same text may have been remembered and forgotten before, under another id.
    same_text = [m for m in scope.memories.values() if m.forgotten and m.text and m.text == memory.text]
    for each in same_text or [memory]:
        if isinstance(scope, LocalScope):
            _erase_local(scope, each)
        elif isinstance(scope, TeamScope):
            scope.write([each.purged()])
            scope.replica.erase_history()


def erase_vectors(embedder: Embedder, keep: Iterable[Memory]) -> None:
    """Delete the stored vectors of all memories but these. One that is lost by mistake is made again."""
    kept: list[Vectors] = []
    if model := embedder.loader.wait():
        table = embedder.table(model, "memories")
        with tolerating_faults(table):
            kept += table.find(np.array([key for memory in keep for key in vector_keys_of(memory)], np.int64))
        table.table.discard()
    for other in vectors_dir().glob("memories-*"):  # These are from models that were used before.
        shutil.rmtree(other, ignore_errors=True)
    if model:
        with tolerating_faults(table):
            for vectors in kept:
                table.add(vectors)


def erase_reports(memory_ids: Iterable[str]) -> None:
    """Delete the reports that show any of these memories. `hookd report` makes a new one."""
    sources = [(MEMORY_PREFIX + memory_id).encode() for memory_id in memory_ids]
    for report in paths.reports_dir().glob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            page = report.read_bytes()
            if any(source in page for source in sources):
                report.unlink()


def _erase_local(scope: LocalScope, memory: Memory) -> None:
    # Erase the copies before writing the tombstone. An interrupted purge needs the text to find the rest.
    Checkpoints(scope.key).erase(memory)
    erase_from_set_aside(memory.id, memory.text)
    scope.write([memory.purged()])
    scope.store.erase_history()
    erase_from_set_aside(memory.id, memory.text)  # Those two writes may have set another table aside.
