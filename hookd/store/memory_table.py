"""The table of captured memories: durable writes, its format version, and what can be saved from damage.

It takes and returns rows as dictionaries, and `hookd.memories.storage` gives them their meaning.

A migration only adds columns, which are null in the rows already there. To make one, append the field to
`Memory`, `MEMORY_SCHEMA` and `file_format.render`, and raise `FORMAT`.
"""

import shutil
import tempfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from hookd import paths
from hookd.errors import HookdError
from hookd.files import flush_to_disk, replace_file
from hookd.store.table import DamagedTableError, Table

Row = dict[str, Any]

FORMAT = 2

# The id and the text are not compressed, so that a purge can find them in a table too damaged to open.
_UNCOMPRESSED = {"lance-encoding:compression": "none"}
MEMORY_SCHEMA = pa.schema(
    [
        pa.field("id", pa.string(), metadata=_UNCOMPRESSED),
        pa.field("text", pa.string(), metadata=_UNCOMPRESSED),
        ("type", pa.string()),
        ("namespace", pa.string()),
        ("tier", pa.string()),
        ("tags", pa.list_(pa.string())),
        ("author", pa.string()),
        ("created", pa.string()),
        ("updated", pa.string()),
        ("supersedes", pa.list_(pa.string())),
        ("forgotten", pa.bool_()),
        ("applies_to", pa.list_(pa.string())),
        ("ranked", pa.bool_()),
    ]
)
STORED_SCHEMA = pa.schema(
    [("key", pa.string()), ("revision", pa.int64()), ("checksum", pa.int64()), *MEMORY_SCHEMA]
)

_TABLE_NAME = "memories"
_SET_ASIDE_PREFIX, _SCRATCH_PREFIX = "damaged-", "salvage-"


class NewerStoreError(HookdError):
    def __init__(self, found: str) -> None:
        super().__init__(
            f"the memories in {store_dir()} are from a newer release ({found}; this one reads format "
            f"{FORMAT}) and were left untouched; upgrade hookd"
        )


def store_dir() -> Path:
    return paths.state_dir() / "store"


def refuse_newer_format() -> None:
    if (found := _read_format()) > FORMAT:
        raise NewerStoreError(f"format {found}")


class MemoryTable:
    """A row is replaced but never deleted, so any version of the table has every key of those before it."""

    def __init__(self) -> None:
        self._table = _table_in(store_dir())
        self._flushed: set[Path] = set()
        self.path = self._table.path

    def load(self) -> list[Row]:
        """Migrate the table if it is from an older release, and return its rows."""
        for scratch in store_dir().glob(f"{_SCRATCH_PREFIX}*"):  # A crash during `salvage` leaves one.
            shutil.rmtree(scratch, ignore_errors=True)
        if not self.path.exists():
            return []
        rows, is_whole = _intact_rows(self._table)
        if not is_whole:
            raise DamagedTableError(f"{self.path} is damaged (a row does not match its checksum)")
        return rows

    def upsert(self, rows: Collection[Row]) -> None:
        """Add or replace rows in one commit, and flush it to the disk."""
        _write_format()
        self._table.upsert("key", _with_checksums(rows))
        self._flush()

    def rewrite(self, rows: Collection[Row]) -> None:
        """Leave no bytes but those of these rows. Compaction alone may keep replaced rows in its files."""
        _write_format()
        content = pa.Table.from_pylist(_with_checksums(rows), self._table.schema)
        with self._table.use() as table:
            table.add(content, mode="overwrite")
        self._flush()
        self.compact(after_writes=0)

    def compact(self, after_writes: int) -> None:
        if self.path.exists():
            self._table.compact(after_writes)
            self._flush()

    def salvage(self) -> list[Row]:
        """Return the intact rows of a damaged table, going back a version at a time until one is whole.

        It works on a copy, so the table stays as it was. A key may come more than once.
        """
        saved: list[Row] = []
        with (
            suppress(OSError),
            tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=store_dir()) as scratch,
        ):
            copy = shutil.copytree(self.path, Path(scratch, self.path.name))
            for manifest in sorted(copy.glob("_versions/*.manifest")):  # The newest sorts first.
                with suppress(DamagedTableError):
                    rows, is_whole = _intact_rows(_table_in(Path(scratch)))
                    saved += rows
                    if is_whole:
                        break
                manifest.unlink()
        return saved

    def set_aside(self) -> Path:
        """Move a damaged table out of the way and start an empty one. Return the folder that it went to."""
        folder = make_private(store_dir() / f"{_SET_ASIDE_PREFIX}{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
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


def erase_from_set_aside(*texts: str) -> None:
    """Delete each file of a set-aside table that contains one of the texts. Such a table cannot be edited."""
    traces = [text.encode() for text in texts if text]
    for path in list(store_dir().glob(f"{_SET_ASIDE_PREFIX}*/**/*")):
        if path.is_file() and any(map(path.read_bytes().__contains__, traces)):
            path.unlink()


def make_private(folder: Path) -> Path:
    """Create a folder and its missing parents for the owner alone, and flush them to the disk."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        flush_to_disk(folder.parent)
    return folder


def _table_in(folder: Path) -> Table:
    return Table(folder, _TABLE_NAME, STORED_SCHEMA)


def _intact_rows(table: Table) -> tuple[list[Row], bool]:
    """Return the rows that match their checksums, and whether all do. LanceDB itself misses changed bytes."""
    _migrate(table)
    try:
        rows = table.rows()
        intact = [row for row in rows if row["checksum"] == _checksum(row)]
    except (ValueError, pa.ArrowException) as error:
        raise DamagedTableError(f"{table.path} is damaged ({type(error).__name__})") from error
    return intact, len(intact) == len(rows)


def _with_checksums(rows: Collection[Row]) -> list[Row]:
    return [row | {"checksum": _checksum(row)} for row in rows]


def _checksum(row: Row) -> int:
    """Empty values are left out, so that adding a column does not change the checksum."""
    filled = {name: value for name, value in row.items() if value and name != "checksum"}
    return zlib.crc32(msgspec.json.encode(filled, order="sorted"))


def _migrate(table: Table) -> None:
    """Add the columns that the table lacks. It goes by the table itself, so it is safe to interrupt."""
    with table.use() as opened:
        present = set(opened.schema.names)
        if present > set(table.schema.names):  # A newer release wrote it, and the format file is lost.
            raise NewerStoreError("unknown columns")
        if missing := [field for field in table.schema if field.name not in present]:
            _write_format()  # This comes first, so that no older release writes to a table it does not know.
            opened.add_columns(missing)


def _read_format() -> int:
    with suppress(FileNotFoundError, ValueError):
        return int((store_dir() / "format").read_text())
    return 0


def _write_format() -> None:
    if _read_format() < FORMAT:
        replace_file(make_private(store_dir()) / "format", f"{FORMAT}\n".encode())
