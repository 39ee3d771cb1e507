"""The team's table: a log of revisions, to which every machine appends. No row is ever changed."""

import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import lancedb
import msgspec
import pyarrow as pa

from hookd.memories.team.bucket import Bucket, Listed, RefusedError
from hookd.memories.team.revision import Revision
from hookd.store.memory_table import MEMORY_SCHEMA, from_row, to_row
from hookd.store.table import one_of

NAME = "memories"
SCHEMA = pa.schema([("key", pa.string()), ("history", pa.string()), *MEMORY_SCHEMA])
MAX_ROWS = 500_000
MOST_FRAGMENTS = 16  # each write adds one, and a reader fetches them all
RETENTION = timedelta(hours=1)  # of old versions, for those who are still reading or writing them

_BATCH_ROWS = 1000
_CACHE_BYTES = 2 << 20
_MAX_HISTORY_CHARACTERS = 1_000_000


class _History(msgspec.Struct):
    wordings: tuple[str, ...]
    changes: dict[str, int]


class Log:
    """It reads one version of the table, from `refresh` to `refresh`; so what it reads fits together."""

    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket
        self._versions: list[Listed] | None = None
        self._table: Any = None
        self._columns = set(SCHEMA.names)

    def refresh(self) -> bool:
        """Whether anything has changed. If not, this was one request."""
        versions = self.bucket.listing(f"{NAME}.lance/_versions")
        if versions == self._versions:
            return False
        with self.bucket.explaining():
            self._table = self._connect().open_table(NAME) if versions else None
            self._columns = set((self._table.schema if versions else SCHEMA).names)
        if not self._columns.issuperset(SCHEMA.names):
            raise RefusedError(
                f"the table in {self.bucket.address} is not one that this release knows; "
                "upgrade hookd, or correct team.uri"
            )
        self._versions = versions
        return True

    def distrust(self) -> None:
        """After a failure: have the next `refresh` open the table again, changed or not."""
        self._versions = None

    def keys(self) -> set[str]:
        if self._table is None:
            return set()
        with self.bucket.explaining():
            if self._table.count_rows() > MAX_ROWS:
                raise RefusedError(
                    f"{self.bucket.address} holds over {MAX_ROWS:,} rows; start a new team.uri"
                )
            found = self._table.search().select(["key"]).limit(None).to_arrow()["key"].to_pylist()
        return {key for key in found if isinstance(key, str)}

    def read(self, keys: Collection[str]) -> Iterator[tuple[str, Revision | None]]:
        """None stands for a row that is no revision."""
        for chosen in _filters(keys):
            with self.bucket.explaining():
                rows = self._table.search().where(chosen).select(SCHEMA.names).limit(None).to_arrow()
            for row in rows.to_pylist():
                yield row["key"], _revision_in(row)

    def refuse_newer(self) -> None:
        """Columns are only ever added, so a newer table can be read. A write from here would drop them."""
        if self._columns != set(SCHEMA.names):
            raise RefusedError(
                f"{self.bucket.address} was written by a newer release, so it is only read; upgrade hookd"
            )

    def append(self, revisions: Mapping[str, Revision]) -> None:
        """By key, in one commit."""
        self._check_writable()
        rows = pa.Table.from_pylist([as_row(*each) for each in revisions.items()], SCHEMA)
        with self.bucket.explaining():
            if self._table is None:
                self._table = self._connect().create_table(NAME, schema=SCHEMA, exist_ok=True)
            self._table.add(rows)

    def is_untidy(self) -> bool:
        """Whether it is in too many pieces, or keeps old versions that it could let go."""
        if not self._versions:
            return False
        oldest = min(version.written for version in self._versions)
        if len(self._versions) > 1 and datetime.now(UTC) - oldest > 2 * RETENTION:
            return True
        with self.bucket.explaining():
            return bool(self._table.stats()["fragment_stats"]["num_fragments"] > MOST_FRAGMENTS)

    def compact(self, obsolete: Collection[str]) -> None:
        """Rows go by key, so one that is appended meanwhile is not touched."""
        self._check_writable()
        with self.bucket.explaining():
            for chosen in _filters(obsolete):
                self._table.delete(chosen)
            self._table.optimize(cleanup_older_than=RETENTION)

    def _check_writable(self) -> None:
        self.refuse_newer()
        self.bucket.check_conditional_writes()

    def _connect(self) -> Any:
        # A new cache each time: a table that was wiped and made again uses the same version numbers.
        session = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_CACHE_BYTES)
        return lancedb.connect(
            self.bucket.address.uri, storage_options=self.bucket.storage_options, session=session
        )


def new_key() -> str:
    return secrets.token_hex(16)


def as_row(key: str, revision: Revision) -> dict[str, Any]:
    history = msgspec.json.encode(_History(revision.wordings, revision.changes)).decode()
    return {"key": key, "history": history, **to_row(revision.memory)}


def _revision_in(row: dict[str, Any]) -> Revision | None:
    with suppress(ValueError, TypeError, RecursionError):
        if len(row["history"]) <= _MAX_HISTORY_CHARACTERS:
            history = msgspec.json.decode(row["history"], type=_History)
            return Revision(from_row(row), history.wordings, history.changes)
    return None


def _filters(keys: Collection[str]) -> Iterator[str]:
    listed = list(keys)
    for start in range(0, len(listed), _BATCH_ROWS):
        yield one_of("key", listed[start : start + _BATCH_ROWS])
