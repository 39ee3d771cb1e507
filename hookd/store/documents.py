"""What was read from one folder's files. A file is one row, so a crash never leaves half of one."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from lancedb.index import FTS
from msgspec import Struct

from hookd.records import Record
from hookd.store import layout
from hookd.store.table import DamagedTableError, Table, one_of
from hookd.store.vectors import Keys

_SCHEMA = pa.schema(
    [
        ("path", pa.string()),
        ("stamp", pa.string()),
        ("sha256", pa.string()),
        ("reader", pa.string()),
        ("skipped", pa.string()),
        ("warning", pa.string()),
        ("text", pa.string()),
        ("entries", pa.binary()),
        ("checksum", pa.uint32()),  # of the entries: LanceDB does not notice altered bytes
        ("vector_keys", pa.binary()),
    ]
)


class Entry(Struct, array_like=True, gc=False):
    """A record with its terms worked out, so that a restart need not read it again."""

    record: Record
    vector_keys: bytes  # an int64 for each row
    postings: bytes  # uint64s, packed by `index.segment`


class StoredFile(Struct, kw_only=True):
    path: str
    stamp: str  # from stat: while it stays the same, the file is not read
    sha256: str
    reader: str  # the code that made `entries`
    skipped: str = ""
    warning: str = ""
    entries: list[Entry] = []


class DocumentTable:
    """A folder has one as a project, and one for each origin that it is shared under."""

    def __init__(self, root: Path, origin: str = "") -> None:
        name = f"documents-{zlib.crc32(origin.encode()):x}" if origin else "documents"
        self.table = Table(layout.folder_dir(root), name, _SCHEMA)

    def load(self, reader: str) -> Iterator[StoredFile]:
        """Every file. One that another reader made comes without its entries."""
        decoder = msgspec.msgpack.Decoder(list[Entry])
        with_entries = [name for name in _SCHEMA.names if name not in ("text", "vector_keys")]
        for row in self.table.rows(columns=with_entries):
            if row.pop("checksum") != _checksum(row["path"], row["entries"]):
                raise DamagedTableError(f"{self.table.path} is damaged (a checksum does not match)")
            row["entries"] = decoder.decode(row["entries"]) if row["reader"] == reader else []
            yield StoredFile(**row)

    def save(self, files: Sequence[StoredFile], removed: Collection[str]) -> None:
        if files:
            self.table.upsert("path", [_row(file) for file in files])
        if removed:
            self.table.delete(one_of("path", removed))

    def search(self, query: str, limit: int) -> list[str]:
        """Paths by LanceDB's full-text search, best first. Its index is built when first needed."""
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
    """The keys of every vector that a folder's stored documents need."""
    tables = (
        Table(path.parent, path.stem, _SCHEMA) for path in layout.folder_dir(root).glob("documents*.lance")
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
        "text": "\n".join(lines) or None,  # full-text search has panicked on empty strings
        "entries": entries,
        "checksum": _checksum(file.path, entries),
        "vector_keys": b"".join(entry.vector_keys for entry in file.entries),
    }
