"""A memory as a table row.

The table of captured memories: durable writes, and what can be saved when it is damaged.
"""

import shutil
import tempfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from hookd.files import flush_to_disk
from hookd.memories import migrations
from hookd.memories.model import Memory
from hookd.memories.places import make_private, store_dir
from hookd.store.table import DamagedTableError, Table

# Left uncompressed, so that a purge can find them in the files of a table too damaged to open.
_AS_IS = {"lance-encoding:compression": "none"}

MEMORY_SCHEMA = pa.schema(
    [
        pa.field("id", pa.string(), metadata=_AS_IS),
        pa.field("text", pa.string(), metadata=_AS_IS),
        ("type", pa.string()),
        ("namespace", pa.string()),
        ("tier", pa.string()),
        ("tags", pa.list_(pa.string())),
        ("author", pa.string()),
        ("created", pa.string()),
        ("updated", pa.string()),
        ("supersedes", pa.list_(pa.string())),
        ("forgotten", pa.bool_()),
    ]
)
STORED_SCHEMA = pa.schema(
    [("key", pa.string()), ("revision", pa.int64()), ("checksum", pa.int64()), *MEMORY_SCHEMA]
)

_NAME = "memories"
_SET_ASIDE, _SCRATCH = "damaged-", "salvage-"


class Stored(NamedTuple):
    scope: str  # "user", or a project's key
    memory: Memory
    revision: int  # rises with every write; `updated` does not, as a restore puts it back

    @property
    def key(self) -> str:
        return f"{self.scope}/{self.memory.id}"


def to_row(memory: Memory) -> dict[str, Any]:
    row: dict[str, Any] = msgspec.to_builtins(memory)
    return row


def from_row(row: dict[str, Any]) -> Memory:
    """A null, as in a column that a migration added, stands for the default. Raises ValueError."""
    return msgspec.convert({name: value for name, value in row.items() if value is not None}, Memory)


def to_stored_row(stored: Stored) -> dict[str, Any]:
    row = {"key": stored.key, "revision": stored.revision, **to_row(stored.memory)}
    return row | {"checksum": _checksum(row)}


def from_stored_row(row: dict[str, Any]) -> Stored | None:
    """None if it is not as it was written: LanceDB itself does not notice changed bytes."""
    if row["checksum"] != _checksum(row):
        return None
    return Stored(row["key"].partition("/")[0], from_row(row), row["revision"])


def _checksum(row: dict[str, Any]) -> int:
    """Of the values that are not empty, so that adding a column leaves it as it is."""
    filled = {name: value for name, value in row.items() if value and name != "checksum"}
    return zlib.crc32(msgspec.json.encode(filled, order="sorted"))


class MemoryTable:
    """A row is never deleted, only replaced; so the newest version that can be read holds all before it."""

    def __init__(self) -> None:
        self._table = _table_in(store_dir())
        self._flushed: set[Path] = set()
        self.path = self._table.path

    def load(self) -> list[Stored]:
        for scratch in store_dir().glob(f"{_SCRATCH}*"):  # left by a crash
            shutil.rmtree(scratch, ignore_errors=True)
        if not self.path.exists():
            return []
        migrations.migrate(self._table)
        found = _read(self._table)
        if None in found:
            raise DamagedTableError(f"{self.path} is damaged (a row does not match its checksum)")
        return list(filter(None, found))

    def upsert(self, batch: Collection[Stored]) -> None:
        """One commit."""
        migrations.state_format()
        self._table.upsert("key", [to_stored_row(stored) for stored in batch])
        self._flush()

    def rewrite(self, everything: Collection[Stored]) -> None:
        """Leave no bytes but those of these rows. Compaction alone may keep replaced rows in its files."""
        migrations.state_format()
        content = pa.Table.from_pylist(list(map(to_stored_row, everything)), self._table.schema)
        with self._table.use() as table:
            table.add(content, mode="overwrite")
        self._flush()
        self.compact(after_writes=0)

    def compact(self, after_writes: int) -> None:
        if self.path.exists():
            self._table.compact(after_writes)
            self._flush()

    def salvage(self) -> list[Stored]:
        """The sound rows, going back a version at a time until one is whole. It works on a copy."""
        saved: list[Stored] = []
        with suppress(OSError), tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=store_dir()) as scratch:
            copy = shutil.copytree(self.path, Path(scratch, self.path.name))
            for manifest in sorted(copy.glob("_versions/*.manifest")):  # their names count down
                with suppress(DamagedTableError):
                    table = _table_in(Path(scratch))
                    migrations.migrate(table)
                    found = _read(table)
                    saved += filter(None, found)
                    if None not in found:
                        break
                manifest.unlink()
        return saved

    def set_aside(self) -> Path:
        folder = make_private(store_dir() / f"{_SET_ASIDE}{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
        with suppress(FileNotFoundError):
            self.path.rename(folder / self.path.name)
        self._table = _table_in(store_dir())
        self._flushed = set()
        return folder

    def _flush(self) -> None:
        """LanceDB leaves its files in the page cache. It never changes one, so each is flushed once."""
        present = set(self.path.rglob("*"))
        fresh = present - self._flushed
        for path in (*fresh, *{path.parent for path in fresh}, *([] if self._flushed else [store_dir()])):
            with suppress(FileNotFoundError):
                flush_to_disk(path)
        self._flushed = present


def erase_from_set_aside(memory: Memory) -> None:
    """A damaged table cannot be edited, so those of its files that hold a trace of the memory are removed."""
    traces = [trace.encode() for trace in (memory.id, memory.text) if trace]
    for path in list(store_dir().glob(f"{_SET_ASIDE}*/**/*")):
        if path.is_file() and any(map(path.read_bytes().__contains__, traces)):
            path.unlink()


def _table_in(folder: Path) -> Table:
    return Table(folder, _NAME, STORED_SCHEMA)


def _read(table: Table) -> list[Stored | None]:
    try:
        return [from_stored_row(row) for row in table.rows()]
    except (ValueError, pa.ArrowException) as error:
        raise DamagedTableError(f"{table.path} is damaged ({type(error).__name__})") from error
