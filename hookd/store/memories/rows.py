"""A memory as a table row."""

import zlib
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from hookd.memory import Memory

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
