"""Vectors by the hash of their text, shared by all projects, so that no text is embedded twice."""

import hashlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hookd.store import layout
from hookd.store.table import Table, one_of

Keys = NDArray[np.int64]
# Apart, because only the vectors of documents are swept when no file needs them any more.
Purpose = Literal["documents", "memories"]

_ROWS_AT_ONCE = 4096
_LENGTH_TOLERANCE = 0.01  # all are stored with length 1, so any other has been damaged


class Vectors(NamedTuple):
    keys: Keys
    matrix: NDArray[np.float32]


class VectorTable:
    def __init__(self, model: str, dimensions: int, purpose: Purpose) -> None:
        name = f"{purpose}-{hashlib.sha256(f'{model} {dimensions}'.encode()).hexdigest()[:12]}"
        schema = pa.schema([("key", pa.int64()), ("vector", pa.list_(pa.float32(), dimensions))])
        self.table = Table(layout.vectors_dir(), name, schema)
        self._dimensions = dimensions

    def find(self, keys: Keys) -> Iterator[Vectors]:
        """By position: a filter that lists thousands of keys is many times slower."""
        if not len(keys) or not self.table.path.exists():
            return
        with self.table.use() as table:
            stored = table.search().select(["key"]).with_row_id(True).limit(None).to_arrow()
            positions = stored["_rowid"].to_numpy()[np.isin(stored["key"].to_numpy(), keys)]
            for piece in _pieces(positions):
                found = table.take_row_ids(piece).to_arrow()
                flat = found["vector"].combine_chunks().flatten().to_numpy()
                matrix = flat.reshape(-1, self._dimensions)
                with np.errstate(all="ignore"):
                    intact = np.abs(np.einsum("ij,ij->i", matrix, matrix) - 1) < _LENGTH_TOLERANCE
                yield Vectors(found["key"].to_numpy()[intact], matrix[intact])

    def add(self, vectors: Vectors) -> None:
        column = pa.FixedSizeListArray.from_arrays(vectors.matrix.ravel(), self._dimensions)
        self.table.append(pa.table([vectors.keys, column], schema=self.table.schema))

    def keys(self) -> Keys:
        batches = [batch["key"].to_numpy() for batch in self.table.scan(columns=["key"])]
        return np.concatenate([np.empty(0, np.int64), *batches])

    def delete(self, keys: Keys) -> None:
        for piece in _pieces(keys):
            self.table.delete(one_of("key", piece))


def _pieces(numbers: NDArray[np.integer]) -> Iterator[list[int]]:
    for start in range(0, len(numbers), _ROWS_AT_ONCE):
        yield numbers[start : start + _ROWS_AT_ONCE].tolist()
