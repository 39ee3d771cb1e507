"""The tables under `index/` in the state folder: documents, vectors and usage counts.

Any of them may be discarded. Documents and vectors are rebuilt from the files, and the counts start again.
A file is one row, so a crash cannot leave half a document. The index notes a hash of hookd's code, so files
are read again after an upgrade, with no version number to forget.
"""

import hashlib
import zlib
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from lancedb.index import FTS
from numpy.typing import NDArray

from hookd import paths
from hookd.records import Surfacing, Usage
from hookd.store.index_rows import (
    Entry,
    Keys,
    Purpose,
    StoredFile,
    Vectors,
    vectors_dir,
)
from hookd.store.table import DamagedTableError, Table, one_of

_ROWS_AT_ONCE = 4096
_LENGTH_TOLERANCE = 0.01  # Vectors are stored with length 1, so any other length means damage.

_DOCUMENTS = pa.schema(
    [
        ("path", pa.string()),
        ("stamp", pa.string()),
        ("sha256", pa.string()),
        ("reader", pa.string()),
        ("skipped", pa.string()),
        ("warning", pa.string()),
        ("text", pa.string()),
        ("entries", pa.binary()),
        ("checksum", pa.uint32()),  # Of the entries, since LanceDB does not notice altered bytes.
        ("vector_keys", pa.binary()),
    ]
)

_USAGE = pa.schema([("id", pa.string()), ("times", pa.int64()), ("last_access", pa.float64())])
_JOURNAL = pa.schema(
    [
        ("time", pa.float64()),
        ("occasion", pa.string()),
        ("ids", pa.list_(pa.string())),
        ("characters", pa.int64()),
        ("agent", pa.string()),
    ]
)


class VectorTable:
    """Vectors by the hash of their text. All projects share it, so that no text is embedded twice."""

    def __init__(self, model: str, dimensions: int, purpose: Purpose) -> None:
        name = f"{purpose}-{hashlib.sha256(f'{model} {dimensions}'.encode()).hexdigest()[:12]}"
        schema = pa.schema([("key", pa.int64()), ("vector", pa.list_(pa.float32(), dimensions))])
        self.table = Table(vectors_dir(), name, schema)
        self._dimensions = dimensions

    def find(self, keys: Keys) -> list[Vectors]:
        """Return the stored vectors that have these keys, in batches."""
        if not len(keys) or not self.table.path.exists():
            return []
        # Rows are taken by position, because a filter that lists thousands of keys is many times slower.
        with self.table.use() as table:
            stored = table.search().select(["key"]).with_row_id(True).limit(None).to_arrow()
            positions = stored["_rowid"].to_numpy()[np.isin(stored["key"].to_numpy(), keys)]
            return [self._intact(table.take_row_ids(piece).to_arrow()) for piece in _pieces(positions)]

    def add(self, vectors: Vectors) -> None:
        column = pa.FixedSizeListArray.from_arrays(vectors.matrix.ravel(), self._dimensions)
        self.table.append(pa.table([vectors.keys, column], schema=self.table.schema))

    def keys(self) -> Keys:
        if not self.table.path.exists():
            return np.empty(0, np.int64)
        with self.table.use() as table:
            keys: Keys = table.search().select(["key"]).limit(None).to_arrow()["key"].to_numpy()
            return keys

    def delete(self, keys: Keys) -> None:
        for piece in _pieces(keys):
            self.table.delete(one_of("key", piece))

    def _intact(self, rows: pa.Table) -> Vectors:
        matrix = rows["vector"].combine_chunks().flatten().to_numpy().reshape(-1, self._dimensions)
        with np.errstate(all="ignore"):
            intact = np.abs(np.einsum("ij,ij->i", matrix, matrix) - 1) < _LENGTH_TOLERANCE
        return Vectors(rows["key"].to_numpy()[intact], matrix[intact])


def _pieces(numbers: NDArray[np.integer]) -> Iterator[list[int]]:
    for start in range(0, len(numbers), _ROWS_AT_ONCE):
        yield numbers[start : start + _ROWS_AT_ONCE].tolist()


class DocumentTable:
    """What was read from one folder. A file is one row, so a crash never leaves half of a document.

    A folder has one table as a project, and another for each name that it is shared under.
    """

    def __init__(self, root: Path, origin: str = "") -> None:
        name = f"documents-{zlib.crc32(origin.encode()):x}" if origin else "documents"
        self.table = Table(paths.index_dir(root), name, _DOCUMENTS)

    def load(self, reader: str) -> Iterator[StoredFile]:
        """Yield every file. Entries that another version of the code made are left out."""
        decoder = msgspec.msgpack.Decoder(list[Entry])
        with_entries = [name for name in _DOCUMENTS.names if name not in ("text", "vector_keys")]
        rows = deque(self.table.rows(columns=with_entries))
        while rows:
            row = rows.popleft()  # Its bytes are freed as it is decoded, so the index is never held twice.
            if row.pop("checksum") != _checksum(row["path"], row["entries"]):
                raise DamagedTableError(f"{self.table.path} is damaged (a checksum does not match)")
            is_current = row["reader"].partition("/")[0] == reader
            row["entries"] = decoder.decode(row["entries"]) if is_current else []
            yield StoredFile(**row)

    def save(self, files: Sequence[StoredFile], removed: Collection[str]) -> None:
        if files:
            self.table.upsert("path", [_row(file) for file in files])
        if removed:
            self.table.delete(one_of("path", removed))

    def rewrite(self) -> None:
        """Write the table afresh. Deleted rows stay in its files and its full-text index until then."""
        with self.table.use() as table:
            rows = table.search().select(_DOCUMENTS.names).limit(None).to_arrow()
            self.table.discard()
            self.table.append(rows)

    def search(self, query: str, limit: int) -> list[str]:
        """Return paths by LanceDB's full-text search, best first. Its index is built when first needed."""
        if not query.strip() or not self.table.path.exists():
            return []
        with self.table.use() as table:
            if not (rows := table.count_rows()):
                return []
            # An index that covers few of today's rows misses or misranks the rest.
            statistics = table.index_stats("text_idx")
            if statistics is None or statistics.num_unindexed_rows * 2 > rows:
                table.create_index("text", config=FTS(), replace=True)
            found = table.search(query, query_type="fts").select(["path", "_score"]).limit(limit)
            paths: list[str] = found.to_arrow()["path"].to_pylist()
            return paths


def vector_keys(root: Path) -> Keys:
    """Return the key of every vector that a folder's stored documents need."""
    tables = (
        Table(path.parent, path.stem, _DOCUMENTS) for path in paths.index_dir(root).glob("documents*.lance")
    )
    rows = (row for table in tables for row in table.rows(columns=["vector_keys"]))
    return np.frombuffer(b"".join(row["vector_keys"] for row in rows), np.int64)


def _checksum(path: str, entries: bytes) -> int:
    return zlib.crc32(entries, zlib.crc32(path.encode()))


def _row(file: StoredFile) -> dict[str, object]:
    records = [entry.record for entry in file.entries]
    lines = [line for r in records for line in (r.title, *(f"{p.heading}\n{p.text}" for p in r.passages))]
    entries = msgspec.msgpack.encode(file.entries)
    return msgspec.structs.asdict(file) | {
        "text": "\n".join(lines) or None,  # Full-text search has panicked on empty strings.
        "entries": entries,
        "checksum": _checksum(file.path, entries),
        "vector_keys": b"".join(entry.vector_keys for entry in file.entries),
    }


class ActivityTables:
    """How often each record was shown, and a log of when hookd spoke. They hold no prompt text."""

    def __init__(self, root: Path) -> None:
        self._usage = Table(paths.index_dir(root), "usage", _USAGE)
        self._journal = Table(paths.index_dir(root), "journal", _JOURNAL)
        self.tables = (self._usage, self._journal)

    def load(self) -> tuple[list[Usage], list[Surfacing]]:
        """Return both tables, oldest first."""
        usage = msgspec.convert(self._usage.rows(), list[Usage])
        self._journal.add_missing_columns()
        rows = [
            {name: value for name, value in row.items() if value is not None} for row in self._journal.rows()
        ]
        journal = msgspec.convert(rows, list[Surfacing])
        return sorted(usage, key=lambda u: u.last_access), sorted(journal, key=lambda s: s.time)

    def save(self, usage: Sequence[Usage], journal: Sequence[Surfacing], keep_from: float) -> None:
        self._usage.upsert("id", msgspec.to_builtins(usage))
        self._journal.append(pa.Table.from_pylist(msgspec.to_builtins(journal), _JOURNAL))
        self._journal.delete(f"time < {keep_from!r}")
