"""Keeps the user's and every project's memories on this machine.

Each memory is held three times: in the LanceDB table, in a markdown backup (the manual's "automatic export")
and in RAM. Either copy on the disk can be rebuilt from the others. Where they differ, the highest revision
wins. A tombstone is a revision like any other, so recovery never brings back a forgotten memory.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hookd import paths
from hookd.files import remove_drafts, replacing_files
from hookd.memory_format import file_format
from hookd.memory_format.model import Memory, from_row, to_row
from hookd.store.memory_table import MemoryTable, Row, make_private, refuse_newer_format
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError

USER_KEY = "user"  # The key of the user's scope. Every other scope has a project's key.

log = logging.getLogger(__name__)


class StoredMemory(NamedTuple):
    scope_key: str
    memory: Memory
    revision: int  # It rises with every write. `Memory.updated` does not, because a restore puts it back.

    @property
    def key(self) -> str:
        return f"{self.scope_key}/{self.memory.id}"


def backup_dir() -> Path:
    return paths.state_dir() / "exports"


class MemoryStore:
    """Anyone may call `by_scope`. For every other method, the caller holds the service's write lock."""

    def __init__(self) -> None:
        refuse_newer_format()
        self._table = MemoryTable()
        self._backup = MarkdownBackup()
        self._stored: dict[str, StoredMemory] = {}  # By key.
        self._revision = 0
        self._closed = False
        self._loaded = False
        with _logging_failure():
            self._backup.remove_drafts()
        self.reconcile()

    def by_scope(self) -> dict[str, list[Memory]]:
        """Return every memory, forgotten ones included, by the key of its scope."""
        scopes: dict[str, list[Memory]] = {}
        for stored in list(self._stored.values()):
            scopes.setdefault(stored.scope_key, []).append(stored.memory)
        return scopes

    def write(self, scope_key: str, memories: Collection[Memory]) -> None:
        """Write all of the memories or none. When this returns, both copies are on the disk."""
        if self._closed:
            raise StoreError("the daemon is stopping, so nothing was changed; try again")
        with explaining_disk_errors():
            self._load_once()
            revision = max(time.time_ns(), self._revision + 1)
            batch = [StoredMemory(scope_key, memory, revision) for memory in memories]
            with self._backup.writing(batch):
                try:
                    self._table.upsert(_to_rows(batch))
                except DamagedTableError as damage:
                    self._rebuild(damage)
                    self._table.upsert(_to_rows(batch))
                self._keep_newest(batch)
        with _logging_failure(), self._rebuilding_if_damaged():
            self._table.compact(COMPACT_AFTER_WRITES)

    def erase_history(self) -> None:
        """Leave nothing on the disk of any version of a memory but the current one."""
        with self._rebuilding_if_damaged():
            self._load_once()
            self._backup.remove_drafts()
            self._table.rewrite(_to_rows(self._stored.values()))

    def reconcile(self) -> None:
        """Give the table and the backup whatever the other has that is newer."""
        with _logging_failure():
            self._load_once()
        newer, missing = self._backup.compare(self._stored)
        self._keep_newest(newer)
        with _logging_failure():
            self._backup.write(missing)
        with _logging_failure(), self._rebuilding_if_damaged():
            if self._loaded and self._stored and (newer or not self._table.path.exists()):
                self._table.upsert(_to_rows(self._stored.values()))
                log.warning("the store lacked memories; recovered them, and it holds %d", self._count())
            self._table.compact(COMPACT_AFTER_WRITES)

    def close(self) -> None:
        """Complete the backup. If the state folder has been deleted, it is the only copy there will be."""
        self._closed = True
        with _logging_failure():
            # The files are not flushed one by one: the next daemon may be starting, and should find them all.
            self._backup.write(self._backup.compare(self._stored)[1], durable=False)

    def _load_once(self) -> None:
        """Read the table. While a disk fault prevents that, memories come from the backup alone."""
        if self._loaded:
            return
        try:
            found = [_from_row(row) for row in self._table.load()]
            if None in found:
                raise DamagedTableError(f"{self._table.path} is damaged (a row is not a memory)")
            self._keep_newest(filter(None, found))
        except DamagedTableError as damage:
            self._keep_newest(filter(None, map(_from_row, self._table.salvage())))
            self._rebuild(damage)
        self._loaded = True

    def _keep_newest(self, batch: Iterable[StoredMemory]) -> None:
        for stored in batch:
            if stored.key not in self._stored or stored.revision > self._stored[stored.key].revision:
                self._stored[stored.key] = stored
                self._revision = max(self._revision, stored.revision)

    @contextmanager
    def _rebuilding_if_damaged(self) -> Iterator[None]:
        try:
            yield
        except DamagedTableError as damage:
            self._rebuild(damage)

    def _rebuild(self, damage: DamagedTableError) -> None:
        # Complete the backup first. Once the table is set aside, it is all that a restart would read.
        newer, missing = self._backup.compare(self._stored)
        self._keep_newest(newer)
        self._backup.write(missing)
        folder = self._table.set_aside()
        if self._stored:
            self._table.upsert(_to_rows(self._stored.values()))
        log.warning("%s; set it aside in %s and recovered %d memories", damage, folder, self._count())

    def _count(self) -> int:
        return sum(not stored.memory.forgotten for stored in self._stored.values())


class MarkdownBackup:
    """One markdown file for each memory, written with every write to the table."""

    def __init__(self) -> None:
        # By key: the size, time and revision at which a file was last found to be right.
        self._verified: dict[str, tuple[int, int, int]] = {}

    @contextmanager
    def writing(self, batch: Collection[StoredMemory], *, durable: bool = True) -> Iterator[None]:
        """Write the files if the block succeeds. A full disk is found out before the table is changed."""
        contents: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for key, memory, revision in batch:
            contents[key][f"{memory.id}.md"] = file_format.render(memory, revision)
        with ExitStack() as stack:
            for key, files in contents.items():
                folder = make_private(backup_dir() / key)
                stack.enter_context(replacing_files(folder, files, lambda _: 0o600, durable=durable))
            yield

    def write(self, batch: Collection[StoredMemory], *, durable: bool = True) -> None:
        with self.writing(batch, durable=durable):
            pass

    def compare(self, known: Mapping[str, StoredMemory]) -> tuple[list[StoredMemory], list[StoredMemory]]:
        """Return the memories that are newer in the files, and those whose file is missing or wrong."""
        newer, missing = [], dict(known)
        for path in backup_dir().glob("*/*.md"):
            key = f"{path.parent.name}/{path.stem}"
            expected = known.get(key)
            revision = expected.revision if expected else 0
            with suppress(OSError):
                status = path.stat()
                stamp = status.st_size, status.st_mtime_ns, revision
                found = expected if self._verified.get(key) == stamp else _read_backup(path, expected)
                if found == expected:
                    self._verified[key] = stamp
                    missing.pop(key, None)
                elif found and found.revision > revision:
                    newer.append(found)
                    missing.pop(key, None)
        return newer, list(missing.values())

    def remove_drafts(self) -> None:
        """Remove the drafts that a crash left. Those of a daemon that is still closing are kept."""
        remove_drafts(backup_dir(), depth=1)
        for draft in backup_dir().glob("*/.*.draft"):  # Release 0.1.0 names its drafts in this way.
            draft.unlink(missing_ok=True)


@contextmanager
def explaining_disk_errors() -> Iterator[None]:
    """Turn an OSError into a message that says what to do."""
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"cannot write memories in {paths.state_dir()}: {error.strerror}; "
            "free some space or correct its permissions, then try again"
        ) from error


@contextmanager
def _logging_failure() -> Iterator[None]:
    """Log a failure of upkeep and go on. The next round tries again."""
    try:
        with explaining_disk_errors():
            yield
    except StoreError as error:
        log.warning("%s", error)


def _read_backup(path: Path, expected: StoredMemory | None) -> StoredMemory | None:
    """hookd wrote this file, so bytes that are not UTF-8 are damage and not another encoding."""
    content = path.read_bytes()
    if expected and content == file_format.render(expected.memory, expected.revision):
        return expected
    with suppress(UnicodeDecodeError, file_format.MemoryFileError):
        found = file_format.parse(content.decode("utf-8-sig"))
        if found and found.memory.id == path.stem and (found.memory.text or found.memory.forgotten):
            return StoredMemory(path.parent.name, *found)
    if not expected:
        log.warning(
            "%s cannot be read as a memory; correct it and run hookd import on it, or delete it", path
        )
    return None


def _to_rows(batch: Iterable[StoredMemory]) -> list[Row]:
    return [{"key": stored.key, "revision": stored.revision, **to_row(stored.memory)} for stored in batch]


def _from_row(row: Row) -> StoredMemory | None:
    with suppress(ValueError):
        return StoredMemory(row["key"].partition("/")[0], from_row(row), row["revision"])
    return None
