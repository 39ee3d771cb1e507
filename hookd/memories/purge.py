"""Erases every copy of a memory that hookd keeps on this machine.

The copies of a local memory are in its project's checkpoints, in damaged tables that were set aside, in the
table and its old versions, and in the markdown backup. Those of a team memory are in the team's local copy
and queue. Both kinds have stored vectors. Only a tombstone with the id and the time remains.
"""

import shutil
from collections.abc import Iterable

import numpy as np

from hookd.index.embedder import Embedder, tolerating_faults
from hookd.memories.checkpoints import Checkpoints, vector_keys_of
from hookd.memories.model import Memory
from hookd.memories.scope import LocalScope, MemoryScope
from hookd.memories.team.scope import TeamScope
from hookd.store.index_tables import Vectors, vectors_dir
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


def _erase_local(scope: LocalScope, memory: Memory) -> None:
    # Erase the copies before writing the tombstone. An interrupted purge needs the text to find the rest.
    Checkpoints(scope.key).erase(memory)
    erase_from_set_aside(memory.id, memory.text)
    scope.write([memory.purged()])
    scope.store.erase_history()
    erase_from_set_aside(memory.id, memory.text)  # Those two writes may have set another table aside.
