"""One team's memories on this machine: a copy of what the table holds, and a queue of writes that it lacks.

The copy can be fetched again, so only the queue is flushed to the disk.
"""

import logging
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import pyarrow as pa

from hookd import paths
from hookd.files import replace_file
from hookd.memories.team.revision import Revision, covers, merge
from hookd.store.memory_table import make_private
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError, Table
from hookd.store.team_bucket import Address

_QUEUE_FILE = "queue.jsonl"
_ADDRESS_FILE = "address"
_LAST_READ_FILE = "last-read"
_SET_ASIDE_PREFIX = "damaged-queue-"
_COPY_SCHEMA = pa.schema([("id", pa.string()), ("revision", pa.binary()), ("checksum", pa.int64())])

log = logging.getLogger(__name__)


class Replica:
    """Whoever changes `revisions` or `queued` through these methods holds the service's write lock."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._folder = _teams_dir() / address.key
        self._copy = Table(self._folder, "copy", _COPY_SCHEMA)
        self.revisions: dict[str, Revision] = {}  # By id, the queued ones included.
        with self._explaining_disk_errors():
            self.queued = {revision.memory.id: revision for revision in self._load_queue()}
        self._merge_in(self._load_copy())
        self._merge_in(self.queued.values())

    @property
    def last_read(self) -> float | None:
        """When the team's table was last read, in seconds since the epoch."""
        with suppress(OSError):
            return (self._folder / _LAST_READ_FILE).stat().st_mtime
        return None

    def mark_read(self) -> None:
        with suppress(OSError):
            (self._prepared_folder() / _LAST_READ_FILE).touch()

    def enqueue(self, batch: Collection[Revision]) -> None:
        """Queue all of the revisions or none. When this returns, they would survive a power cut."""
        self._replace_queue(self.queued | {revision.memory.id: revision for revision in batch})
        self._merge_in(batch)

    def receive(self, batch: Collection[Revision]) -> None:
        """Merge in revisions from the table. A queued write that they cover has been delivered."""
        arrived = {revision.memory.id: revision for revision in batch}
        waiting = {name: own for name, own in self.queued.items() if not covers(arrived.get(name), own)}
        self._write_copy([self.merged(revision) for revision in batch])
        if len(waiting) < len(self.queued):
            self._replace_queue(waiting)
        self._merge_in(batch)

    def merged(self, revision: Revision) -> Revision:
        """Return a revision merged with the one that this machine holds of the same memory."""
        return merge(self.revisions.get(revision.memory.id, revision), revision)

    def erase_history(self) -> None:
        """Leave nothing on the disk of the memories that have been purged."""
        purged = [name.encode() for name, revision in self.revisions.items() if revision.memory.is_purged]
        self._replace_queue({name: self.revisions[name] for name in self.queued})
        with self._explaining_disk_errors():
            for path in (*self._folder.glob(".hookd-*.tmp"), *self._folder.glob(f"{_SET_ASIDE_PREFIX}*")):
                if any(map(path.read_bytes().__contains__, purged)):
                    path.unlink()
        with self._rebuilding_if_damaged():
            with self._copy.use() as table:
                table.add(_rows(self.revisions.values()), mode="overwrite")
            self._copy.compact(after_writes=0)

    def _merge_in(self, batch: Iterable[Revision]) -> None:
        for revision in batch:
            self.revisions[revision.memory.id] = self.merged(revision)

    def _replace_queue(self, queued: dict[str, Revision]) -> None:
        with self._explaining_disk_errors():
            replace_file(
                self._prepared_folder() / _QUEUE_FILE, msgspec.json.Encoder().encode_lines(queued.values())
            )
        self.queued = queued

    def _load_queue(self) -> list[Revision]:
        path = self._folder / _QUEUE_FILE
        content = path.read_bytes() if path.exists() else b""
        found = [_decoded(line) for line in content.splitlines()]
        if None in found:
            aside = path.with_name(f"{_SET_ASIDE_PREFIX}{zlib.crc32(content):08x}")
            replace_file(aside, content)
            log.warning("%d queued team writes cannot be read; they are kept in %s", found.count(None), aside)
        return list(filter(None, found))

    def _load_copy(self) -> list[Revision]:
        """A row that fails its checksum is left out, because from here it would spread to the whole team."""
        try:
            rows = [(row["revision"] or b"", row["checksum"]) for row in self._copy.rows()]
        except (DamagedTableError, ValueError, pa.ArrowException):
            log.warning("the copy of %s was damaged; it is fetched again", self._address)
            self._copy.discard()
            return []
        return list(filter(None, (_decoded(data) for data, checksum in rows if zlib.crc32(data) == checksum)))

    def _write_copy(self, batch: Collection[Revision]) -> None:
        if batch:
            with self._explaining_disk_errors():
                self._prepared_folder()
            with self._rebuilding_if_damaged(batch):
                self._copy.upsert("id", _rows(batch).to_pylist())
                self._copy.compact(COMPACT_AFTER_WRITES)

    @contextmanager
    def _rebuilding_if_damaged(self, batch: Collection[Revision] = ()) -> Iterator[None]:
        try:
            yield
        except DamagedTableError:
            self._copy.discard()
            self._copy.append(_rows((self.revisions | {each.memory.id: each for each in batch}).values()))

    def _prepared_folder(self) -> Path:
        if not (self._folder / _ADDRESS_FILE).exists():
            replace_file(make_private(self._folder) / _ADDRESS_FILE, str(self._address).encode())
        return self._folder

    @contextmanager
    def _explaining_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"cannot keep team memories in {self._folder}: {error.strerror}; "
                "free some space or correct its permissions"
            ) from error


def other_queues(current: Address | None) -> dict[str, int]:
    """Return how many writes are queued for each team that the settings named earlier."""
    found = {}
    for queue in _teams_dir().glob(f"*/{_QUEUE_FILE}"):
        if current and current.key == queue.parent.name:
            continue
        with suppress(OSError, ValueError):
            if count := queue.read_bytes().count(b"\n"):
                found[queue.with_name(_ADDRESS_FILE).read_text()] = count
    return found


def _teams_dir() -> Path:
    return paths.state_dir() / "team"


def _decoded(data: bytes) -> Revision | None:
    with suppress(ValueError):
        return msgspec.json.decode(data, type=Revision)
    return None


def _rows(batch: Iterable[Revision]) -> pa.Table:
    encoded = ((revision.memory.id, msgspec.json.encode(revision)) for revision in batch)
    rows = [{"id": name, "revision": data, "checksum": zlib.crc32(data)} for name, data in encoded]
    return pa.Table.from_pylist(rows, _COPY_SCHEMA)
