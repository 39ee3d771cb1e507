"""Memories' vectors: into a checkpoint, out of one, and off the disk."""

import shutil
from collections.abc import Iterable

import numpy as np

from hookd.index.embedder import Embedder, tolerating_faults
from hookd.index.segment import row_texts, vector_key
from hookd.memories.checkpoints import Checkpoint, Item
from hookd.memories.model import Memory
from hookd.memories.scope import MemoryScope, to_record
from hookd.models.embedding import EmbeddingModel
from hookd.store.index_tables import Vectors, vectors_dir

_PACKED = np.dtype("<f4")


def with_vectors(scope: MemoryScope, model: EmbeddingModel | None) -> list[Item]:
    """Each live memory, with such vectors as it has."""
    found = (segment.embedded(model.identity) for segment in scope.index.segments) if model else ()
    packed = {
        int(key): vector.astype(_PACKED).tobytes()
        for vectors in filter(None, found)
        for key, vector in zip(*vectors, strict=True)
    }
    return [Item(m, {key: packed[key] for key in _keys_of(m) if key in packed}) for m in scope.live()]


def lend_vectors(checkpoint: Checkpoint, embedder: Embedder) -> None:
    """Store a checkpoint's vectors where the embedder looks first, if the model in use made them."""
    model = embedder.loader.wait()
    heading = checkpoint.heading
    if not model or (model.identity, model.dimensions) != (heading.model, heading.dimensions):
        return
    size = model.dimensions * _PACKED.itemsize
    table = embedder.table(model, "memories")
    with tolerating_faults(table):
        stored = set(table.keys().tolist())
        offered = (pair for item in checkpoint.items for pair in item.vectors.items())
        if new := {key: vector for key, vector in offered if key not in stored and len(vector) == size}:
            matrix = np.frombuffer(b"".join(new.values()), _PACKED).reshape(len(new), -1)
            table.add(Vectors(np.array(list(new), np.int64), matrix))


def erase_vectors(embedder: Embedder, keep: Iterable[Memory]) -> None:
    """Leave on the disk only these memories' vectors. Any that are missed are simply made again."""
    kept: list[Vectors] = []
    if model := embedder.loader.wait():
        table = embedder.table(model, "memories")
        with tolerating_faults(table):
            kept += table.find(np.array([key for memory in keep for key in _keys_of(memory)], np.int64))
        table.table.discard()
    for other in vectors_dir().glob("memories-*"):  # of models used before
        shutil.rmtree(other, ignore_errors=True)
    if model:
        with tolerating_faults(table):
            for vectors in kept:
                table.add(vectors)


def _keys_of(memory: Memory) -> list[int]:
    return [vector_key(text) for text in row_texts(to_record(memory))]
