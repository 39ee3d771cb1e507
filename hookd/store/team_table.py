"""A team's table in its bucket: a log to which every machine appends. No row is ever changed.

It takes and returns rows as dictionaries, and `hookd.memories.team.revision` gives them their meaning.
"""

import secrets
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import lancedb
import pyarrow as pa

from hookd.store.memory_table import MEMORY_SCHEMA, Row
from hookd.store.table import one_of
from hookd.store.team_bucket import Bucket, ObjectInfo, RefusedError

NAME = "memories"
# A member whose release does not know a column may not write. So these fields travel inside `history`.
FIELDS_IN_HISTORY = ("applies_to", "ranked")
SCHEMA = pa.schema(
    [
        ("key", pa.string()),
        ("history", pa.string()),
        *(field for field in MEMORY_SCHEMA if field.name not in FIELDS_IN_HISTORY),
    ]
)
MAX_ROWS = 500_000
MOST_FRAGMENTS = 16  # Each write adds one, and a reader fetches them all.
RETENTION = timedelta(hours=1)  # Old versions are kept this long, for machines that still use them.

_BATCH_ROWS = 1000
_CACHE_BYTES = 2 << 20


class TeamTable:
    """Between two calls of `refresh` it reads one version of the table, so its reads are consistent."""

    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket
        self._versions: list[ObjectInfo] | None = None
        self._table: Any = None
        self._columns = set(SCHEMA.names)

    def refresh(self) -> bool:
        """Open the newest version, and tell whether it is a new one. If not, this costs one request."""
        versions = self.bucket.list_objects(f"{NAME}.lance/_versions")
        if versions == self._versions:
            return False
        with self.bucket.explaining_errors():
            self._table = self._connect().open_table(NAME) if versions else None
            self._columns = set((self._table.schema if versions else SCHEMA).names)
        if not self._columns.issuperset(SCHEMA.names):
            raise RefusedError(
                f"the table in {self.bucket.address} is not one that this release knows; "
                "upgrade hookd, or correct team.uri"
            )
        self._versions = versions
        return True

    def invalidate(self) -> None:
        """Make the next `refresh` open the table again even if it is unchanged. Call this after a failure."""
        self._versions = None

    def keys(self) -> set[str]:
        if self._table is None:
            return set()
        with self.bucket.explaining_errors():
            if self._table.count_rows() > MAX_ROWS:
                raise RefusedError(
                    f"{self.bucket.address} holds over {MAX_ROWS:,} rows; start a new team.uri"
                )
            found = self._table.search().select(["key"]).limit(None).to_arrow()["key"].to_pylist()
        return {key for key in found if isinstance(key, str)}

    def read(self, keys: Collection[str]) -> Iterator[Row]:
        for chosen in _filters(keys):
            with self.bucket.explaining_errors():
                rows = self._table.search().where(chosen).select(SCHEMA.names).limit(None).to_arrow()
            yield from rows.to_pylist()

    def refuse_newer_format(self) -> None:
        """Refuse a table with unknown columns. It can be read, but a write from here would drop them."""
        if self._columns != set(SCHEMA.names):
            raise RefusedError(
                f"{self.bucket.address} was written by a newer release, so it is only read; upgrade hookd"
            )

    def append(self, rows: list[Row]) -> None:
        """Add rows in one commit, and create the table if there is none."""
        self._check_writable()
        content = pa.Table.from_pylist(rows, SCHEMA)
        with self.bucket.explaining_errors():
            if self._table is None:
                self._table = self._connect().create_table(NAME, schema=SCHEMA, exist_ok=True)
            self._table.add(content)

    def needs_compaction(self) -> bool:
        """Tell whether the table has too many fragments, or old versions that could be dropped."""
        if not self._versions:
            return False
        oldest = min(version.written for version in self._versions)
        if len(self._versions) > 1 and datetime.now(UTC) - oldest > 2 * RETENTION:
            return True
        with self.bucket.explaining_errors():
            return bool(self._table.stats()["fragment_stats"]["num_fragments"] > MOST_FRAGMENTS)

    def compact(self, obsolete: Collection[str]) -> None:
        """Delete the rows with these keys and merge the rest. A row appended meanwhile is not touched."""
        self._check_writable()
        with self.bucket.explaining_errors():
            for chosen in _filters(obsolete):
                self._table.delete(chosen)
            self._table.optimize(cleanup_older_than=RETENTION)

    def _check_writable(self) -> None:
        self.refuse_newer_format()
        self.bucket.check_conditional_writes()

    def _connect(self) -> Any:
        # Use a new cache each time, because a table that was wiped and made again reuses version numbers.
        session = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_CACHE_BYTES)
        return lancedb.connect(
            self.bucket.address.uri, storage_options=self.bucket.storage_options, session=session
        )


def new_key() -> str:
    return secrets.token_hex(16)


def _filters(keys: Collection[str]) -> Iterator[str]:
    listed = list(keys)
    for start in range(0, len(listed), _BATCH_ROWS):
        yield one_of("key", listed[start : start + _BATCH_ROWS])
