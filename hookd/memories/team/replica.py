"""One team's memories on this machine: a copy of what the table holds, and a queue of what it lacks."""

import logging
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import pyarrow as pa

from hookd import paths
from hookd.files import replace_file
from hookd.memories.places import make_private
from hookd.memories.team.bucket import Address
from hookd.memories.team.revision import Revision, covers, merge
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError, Table

_QUEUE, _ADDRESS, _LAST_READ, _SET_ASIDE = "queue.jsonl", "address", "last-read", "damaged-queue-"
_COPY_SCHEMA = pa.schema([("id", pa.string()), ("revision", pa.binary()), ("checksum", pa.int64())])

log = logging.getLogger(__name__)


class Replica:
    """The copy can be fetched again, so only the queue is flushed to the disk. Its caller takes turns."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._folder = _teams_dir() / address.key
        self._copy = Table(self._folder, "copy", _COPY_SCHEMA)
        self.revisions: dict[str, Revision] = {}  # by id, the queued ones included
        with self._refusing():
            self.queued = {revision.memory.id: revision for revision in self._load_queue()}
        self._take(self._load_copy())
        self._take(self.queued.values())

    @property
    def last_read(self) -> float | None:
        with suppress(OSError):
            return (self._folder / _LAST_READ).stat().st_mtime
        return None

    def note_read(self) -> None:
        with suppress(OSError):
            (self._prepared_folder() / _LAST_READ).touch()

    def enqueue(self, batch: Collection[Revision]) -> None:
        """All or none. When it returns, they outlast a power cut."""
        self._replace_queue(self.queued | {revision.memory.id: revision for revision in batch})
        self._take(batch)

    def keep(self, batch: Collection[Revision]) -> None:
        """Merge in revisions that the table holds. Queued ones that they cover have been delivered."""
        arrived = {revision.memory.id: revision for revision in batch}
        waiting = {name: own for name, own in self.queued.items() if not covers(arrived.get(name), own)}
        self._write_copy([self.merged(revision) for revision in batch])
        if len(waiting) < len(self.queued):
            self._replace_queue(waiting)
        self._take(batch)

    def merged(self, revision: Revision) -> Revision:
        return merge(self.revisions.get(revision.memory.id, revision), revision)

    def erase_history(self) -> None:
        """Leave nothing on the disk of the memories that have been purged."""
        purged = [name.encode() for name, revision in self.revisions.items() if revision.memory.is_purged]
        self._replace_queue({name: self.revisions[name] for name in self.queued})
        with self._refusing():
            for path in (*self._folder.glob(".hookd-*.tmp"), *self._folder.glob(f"{_SET_ASIDE}*")):
                if any(map(path.read_bytes().__contains__, purged)):
                    path.unlink()
        with self._mending():
            with self._copy.use() as table:
                table.add(_rows(self.revisions.values()), mode="overwrite")
            self._copy.compact(after_writes=0)

    def _take(self, batch: Iterable[Revision]) -> None:
        for revision in batch:
            self.revisions[revision.memory.id] = self.merged(revision)

    def _replace_queue(self, queued: dict[str, Revision]) -> None:
        with self._refusing():
            replace_file(
                self._prepared_folder() / _QUEUE, msgspec.json.Encoder().encode_lines(queued.values())
            )
        self.queued = queued

    def _load_queue(self) -> list[Revision]:
        path = self._folder / _QUEUE
        content = path.read_bytes() if path.exists() else b""
        found = [_decoded(line) for line in content.splitlines()]
        if None in found:
            aside = path.with_name(f"{_SET_ASIDE}{zlib.crc32(content):08x}")
            replace_file(aside, content)
            log.warning("%d queued team writes cannot be read; they are kept in %s", found.count(None), aside)
        return list(filter(None, found))

    def _load_copy(self) -> list[Revision]:
        """A row that is not as it was written is left out: from here it would spread to the whole team."""
        try:
            rows = [(row["revision"] or b"", row["checksum"]) for row in self._copy.rows()]
        except (DamagedTableError, ValueError, pa.ArrowException):
            log.warning("the copy of %s was damaged; it is fetched again", self._address)
            self._copy.discard()
            return []
        return list(filter(None, (_decoded(data) for data, checksum in rows if zlib.crc32(data) == checksum)))

    def _write_copy(self, batch: Collection[Revision]) -> None:
        if batch:
            with self._refusing():
                self._prepared_folder()
            with self._mending(batch):
                self._copy.upsert("id", _rows(batch).to_pylist())
                self._copy.compact(COMPACT_AFTER_WRITES)

    @contextmanager
    def _mending(self, batch: Collection[Revision] = ()) -> Iterator[None]:
        try:
            yield
        except DamagedTableError:
            self._copy.discard()
            self._copy.append(_rows((self.revisions | {each.memory.id: each for each in batch}).values()))

    def _prepared_folder(self) -> Path:
        if not (self._folder / _ADDRESS).exists():
            replace_file(make_private(self._folder) / _ADDRESS, str(self._address).encode())
        return self._folder

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"cannot keep team memories in {self._folder}: {error.strerror}; "
                "free some space or correct its permissions"
            ) from error


def queues_elsewhere(current: Address | None) -> dict[str, int]:
    """How many writes wait for each of the teams that were set before."""
    found = {}
    for queue in _teams_dir().glob(f"*/{_QUEUE}"):
        if current and current.key == queue.parent.name:
            continue
        with suppress(OSError, ValueError):
            if count := queue.read_bytes().count(b"\n"):
                found[queue.with_name(_ADDRESS).read_text()] = count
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
