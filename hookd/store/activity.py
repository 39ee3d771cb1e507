"""What a project's records were used for. It holds no prompt text."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import pyarrow as pa

from hookd.store import layout
from hookd.store.table import Table
from hookd.usage import Surfacing, Usage

_USAGE = pa.schema([("id", pa.string()), ("times", pa.int64()), ("last_access", pa.float64())])
_JOURNAL = pa.schema(
    [
        ("time", pa.float64()),
        ("occasion", pa.string()),
        ("ids", pa.list_(pa.string())),
        ("characters", pa.int64()),
    ]
)


class ActivityTables:
    def __init__(self, root: Path) -> None:
        self._usage = Table(layout.folder_dir(root), "usage", _USAGE)
        self._journal = Table(layout.folder_dir(root), "journal", _JOURNAL)
        self.tables = (self._usage, self._journal)

    def load(self) -> tuple[list[Usage], list[Surfacing]]:
        """Both oldest first."""
        usage = msgspec.convert(list(self._usage.rows()), list[Usage])
        journal = msgspec.convert(list(self._journal.rows()), list[Surfacing])
        return sorted(usage, key=lambda u: u.last_access), sorted(journal, key=lambda s: s.time)

    def save(self, usage: Sequence[Usage], journal: Sequence[Surfacing], keep_from: float) -> None:
        self._usage.upsert("id", msgspec.to_builtins(usage))
        self._journal.append(pa.Table.from_pylist(msgspec.to_builtins(journal), _JOURNAL))
        self._journal.delete(f"time < {keep_from!r}")
