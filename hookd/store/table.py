"""Wraps one local LanceDB table: opens it, serialises access, compacts it, and explains its failures."""

import logging
import shutil
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa

from hookd.errors import HookdError

COMPACT_AFTER_WRITES = 64
_BATCH_ROWS = 256
_DISK_FAULTS = (
    "no space left",
    "quota",
    "read-only file system",
    "permission denied",
    "too many open files",
    "file too large",
)
_MEMORY_FAULTS = ("cannot allocate memory", "out of memory", "resource temporarily unavailable")
# Damage shows as one of the first, or as a Rust panic. Some of the second are subclasses of the first.
_ENGINE_ERRORS = (RuntimeError, OSError, ValueError, pa.ArrowException)
_PROGRAM_ERRORS = (TypeError, MemoryError, RecursionError, UnicodeEncodeError)
# LanceDB's caches default to gigabytes. Prompts are answered from memory, so the caches can be small.
_SESSION = lancedb.Session(index_cache_size_bytes=8 << 20, metadata_cache_size_bytes=4 << 20)
# Keeping no old version is safe here: this process is the only one, and its threads take turns.
warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")

log = logging.getLogger(__name__)


class StoreError(HookdError):
    """A table could not be read or written."""


class DamagedTableError(StoreError):
    """The fault is in the table's files, not in the disk."""


def one_of(column: str, values: Iterable[str | int]) -> str:
    """Build an SQL `IN` filter, quoting each value so that it cannot be read as SQL."""
    literals = (str(v) if isinstance(v, int) else "'" + v.replace("'", "''") + "'" for v in values)
    return f"{column} IN ({', '.join(literals)})"


class Table:
    """Reads, writes and compaction take turns, so compaction never races a write or a reader's version.

    It is opened on first use and created on first write.
    """

    def __init__(self, folder: Path, name: str, schema: pa.Schema) -> None:
        self.path = folder / f"{name}.lance"
        self.schema = schema
        self._name = name
        self._opened: Any = None
        self._lock = threading.RLock()
        self._writes = 0

    @contextmanager
    def use(self) -> Iterator[Any]:
        """Lend LanceDB's own table to one thread at a time. Its failures are raised as `StoreError`."""
        with self._lock:
            try:
                self._opened = self._open() if self._opened is None else self._opened
                yield self._opened
            except (GeneratorExit, KeyboardInterrupt, SystemExit, HookdError):
                raise
            except BaseException as error:  # A Rust panic is not an Exception.
                self._opened = None
                raise self._explain(error) from error

    def rows(self, columns: Sequence[str] | None = None) -> list[dict[str, Any]]:
        if not self.path.exists():
            return []
        with self.use() as table:
            query = table.search().select(list(columns or self.schema.names)).limit(None)
            return [row for batch in query.to_batches(_BATCH_ROWS) for row in batch.to_pylist()]

    def add_missing_columns(self) -> None:
        """Give a table that an earlier release made the columns that it lacks, with null in each row."""
        if self.path.exists():
            with self.use() as table:
                if missing := [field for field in self.schema if field.name not in table.schema.names]:
                    table.add_columns(pa.schema(missing))

    def append(self, rows: pa.Table) -> None:
        with self._writing() as table:
            table.add(rows)

    def upsert(self, key: str, rows: Sequence[dict[str, Any]]) -> None:
        """Insert or replace rows in one commit. `key` has no scalar index, as one has made updates vanish."""
        with self._writing() as table:
            merge = table.merge_insert(key).when_matched_update_all().when_not_matched_insert_all()
            result = merge.execute(pa.Table.from_pylist(rows, self.schema))
            if result.num_inserted_rows + result.num_updated_rows != len(rows):
                raise DamagedTableError(f"{self.path} is damaged (a write changed the wrong number of rows)")

    def delete(self, where: str) -> None:
        with self._writing() as table:
            table.delete(where)

    def compact(self, after_writes: int = 1) -> None:
        """Merge small fragments and drop every old version, if that many writes have piled up."""
        with self._lock:
            if self._writes >= after_writes:
                self._writes = 0
                with self.use() as table:
                    table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True)

    def discard(self) -> None:
        """Delete the table. This is only for data that can be rebuilt."""
        with self._lock:
            self._opened, self._writes = None, 0
            shutil.rmtree(self.path, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        with self.use() as table:
            yield table
            self._writes += 1

    def _open(self) -> Any:
        database = lancedb.connect(self.path.parent, session=_SESSION)
        # A crash during creation leaves a folder with no version in it.
        if not any(self.path.glob("_versions/*.manifest")) and not any(self.path.glob("data/*")):
            shutil.rmtree(self.path, ignore_errors=True)
            return database.create_table(self._name, schema=self.schema)
        table = database.open_table(self._name)
        self._writes = max(self._writes, sum(1 for _ in self.path.glob("_versions/*.manifest")) - 2)
        return table

    def _explain(self, error: BaseException) -> StoreError:
        cause = " ".join(str(error).split())
        if fault := next((fault for fault in _DISK_FAULTS if fault in cause.lower()), None):
            return StoreError(f"cannot use {self.path}: {fault}; free some space or correct its permissions")
        if isinstance(error, MemoryError) or any(fault in cause.lower() for fault in _MEMORY_FAULTS):
            return StoreError(f"cannot use {self.path}: out of memory; close some programs and try again")
        if self._shows_damage(error, cause.lower()):
            return DamagedTableError(f"{self.path} is damaged ({cause[:160]})")
        log.error("a call on %s failed with %s", self.path, type(error).__name__, exc_info=error)
        return StoreError(f"cannot use {self.path}: unexpected {type(error).__name__}; please report it")

    def _shows_damage(self, error: BaseException, cause: str) -> bool:
        """A damaged table is thrown out, so a mistake in the call must not pass for damage."""
        is_panic = not isinstance(error, Exception)
        if isinstance(error, _PROGRAM_ERRORS) or not (is_panic or isinstance(error, _ENGINE_ERRORS)):
            return False
        # Reading the rows would not find damage to a search index, which only LanceDB's own errors reveal.
        is_from_lance = is_panic or ("lance" in cause and "invalid user input" not in cause)
        return is_from_lance or not self._can_be_read()

    def _can_be_read(self) -> bool:
        try:
            table = self._open()
            for batch in table.search().select(self.schema.names).limit(None).to_batches(_BATCH_ROWS):
                batch.validate(full=True)
            return bool(table.schema.types == self.schema.types)
        except BaseException:
            return False
