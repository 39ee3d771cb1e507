"""The automatic export: a second copy of every memory, as markdown, that is as current as the table.

Every captured memory, held three times: in the table, in the automatic export and in memory.
"""

import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hookd import paths
from hookd.files import flush_to_disk
from hookd.memories import file_format, migrations
from hookd.memories.model import Memory
from hookd.memories.places import exports_dir, make_private
from hookd.store.memory_table import MemoryTable, Stored
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError

_DRAFT_SUFFIX = ".draft"


log = logging.getLogger(__name__)


class MarkdownBackup:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, int, int]] = {}  # by key: size, time and revision when last checked

    @contextmanager
    def writing(self, batch: Collection[Stored], *, durable: bool = True) -> Iterator[None]:
        """The files take their room on the disk before the block, and their places only if it succeeds."""
        drafts: dict[Path, Path] = {}
        try:
            for stored in batch:
                path = _path_of(stored)
                descriptor, draft = tempfile.mkstemp(_DRAFT_SUFFIX, ".", make_private(path.parent))
                drafts[Path(draft)] = path
                with open(descriptor, "wb") as file:
                    file.write(file_format.render(stored.memory, stored.revision))
                    if durable:
                        file.flush()
                        os.fsync(descriptor)
            yield
            for draft_path, path in drafts.items():
                draft_path.replace(path)
            for folder in {path.parent for path in drafts.values()}:
                flush_to_disk(folder)
        finally:
            for draft_path in drafts:
                draft_path.unlink(missing_ok=True)

    def write(self, batch: Collection[Stored], *, durable: bool = True) -> None:
        with self.writing(batch, durable=durable):
            pass

    def compare(self, known: Mapping[str, Stored]) -> tuple[list[Stored], list[Stored]]:
        """What the files have that is newer than `known`, and what they lack of it."""
        newer, behind = [], dict(known)
        for path in exports_dir().glob("*/*.md"):
            key = f"{path.parent.name}/{path.stem}"
            ours = known.get(key)
            with suppress(OSError):
                status = path.stat()
                stamp = status.st_size, status.st_mtime_ns, ours.revision if ours else 0
                theirs = ours if self._seen.get(key) == stamp else _read(path, ours)
                if theirs == ours:
                    self._seen[key] = stamp
                    behind.pop(key, None)
                elif theirs and theirs.revision > stamp[2]:
                    newer.append(theirs)
                    behind.pop(key, None)
        return newer, list(behind.values())

    def remove_drafts(self) -> None:
        """Those that a crash left."""
        for draft in exports_dir().glob(f"*/.*{_DRAFT_SUFFIX}"):
            draft.unlink(missing_ok=True)


def _path_of(stored: Stored) -> Path:
    return exports_dir() / f"{stored.key}.md"


def _read(path: Path, expected: Stored | None) -> Stored | None:
    content = path.read_bytes()
    if expected and content == file_format.render(expected.memory, expected.revision):
        return expected
    with suppress(file_format.MemoryFileError):
        found = file_format.parse(content)
        if found and found.memory.id == path.stem and (found.memory.text or found.memory.forgotten):
            return Stored(path.parent.name, *found)
    if not expected:
        log.warning(
            "%s cannot be read as a memory; correct it and run hookd import on it, or delete it", path
        )
    return None


class MemoryStore:
    """Where the copies differ, the highest revision is right. A tombstone is a revision like any other."""

    def __init__(self) -> None:
        migrations.refuse_newer()
        self._table = MemoryTable()
        self._mirror = MarkdownBackup()
        self._rows: dict[str, Stored] = {}
        self._revision = 0
        self._lock = threading.RLock()
        self._closed = False
        self._loaded = False
        self.reconcile()

    def scopes(self) -> dict[str, list[Memory]]:
        """Tombstones included. It does not wait for a write."""
        scopes: dict[str, list[Memory]] = {}
        for stored in list(self._rows.values()):
            scopes.setdefault(stored.scope, []).append(stored.memory)
        return scopes

    def write(self, scope: str, memories: Collection[Memory], before: Callable[[], None]) -> None:
        """All or none. When it returns, both copies are on the disk, and whatever `before` writes."""
        with self._lock, _refusing():
            if self._closed:
                raise StoreError("the daemon is stopping, so nothing was changed; try again")
            self._load()
            before()
            revision = max(time.time_ns(), self._revision + 1)
            batch = [Stored(scope, memory, revision) for memory in memories]
            with self._mirror.writing(batch):
                try:
                    self._table.upsert(batch)
                except DamagedTableError as damage:
                    self._rebuild(damage)
                    self._table.upsert(batch)
                self._take(batch)
            with _only_warning(), self._mending():
                self._table.compact(COMPACT_AFTER_WRITES)

    def erase_history(self) -> None:
        """Leave nothing on the disk of any version but the current one."""
        with self._lock, self._mending():
            self._load()
            self._mirror.remove_drafts()
            self._table.rewrite(self._rows.values())

    def reconcile(self) -> None:
        """Bring the table and the export up to each other."""
        with self._lock:
            with _only_warning():
                self._load()
            newer, behind = self._mirror.compare(self._rows)
            self._take(newer)
            with _only_warning():
                self._mirror.write(behind)
            with _only_warning(), self._mending():
                if self._loaded and self._rows and (newer or not self._table.path.exists()):
                    self._table.upsert(self._rows.values())
                    log.warning("the store lacked memories; recovered them, and it holds %d", self._count())
                self._table.compact(COMPACT_AFTER_WRITES)

    def close(self) -> None:
        """Complete the export, which is all there will be if the state folder has been deleted."""
        with self._lock, _only_warning():
            self._closed = True
            # Not flushed one by one: the next daemon may be starting, and should find them all.
            self._mirror.write(self._mirror.compare(self._rows)[1], durable=False)

    def _load(self) -> None:
        """Once. While the disk refuses, the export is what answers."""
        if self._loaded:
            return
        try:
            self._take(self._table.load())
        except DamagedTableError as damage:
            self._take(self._table.salvage())
            self._rebuild(damage)
        self._loaded = True

    def _take(self, batch: Iterable[Stored]) -> None:
        for stored in batch:
            if stored.key not in self._rows or stored.revision > self._rows[stored.key].revision:
                self._rows[stored.key] = stored
                self._revision = max(self._revision, stored.revision)

    @contextmanager
    def _mending(self) -> Iterator[None]:
        try:
            yield
        except DamagedTableError as damage:
            self._rebuild(damage)

    def _rebuild(self, damage: DamagedTableError) -> None:
        # The export first: once the table is set aside, it is the only copy that a restart would read.
        newer, behind = self._mirror.compare(self._rows)
        self._take(newer)
        self._mirror.write(behind)
        folder = self._table.set_aside()
        if self._rows:
            self._table.upsert(self._rows.values())
        log.warning("%s; set it aside in %s and recovered %d memories", damage, folder, self._count())

    def _count(self) -> int:
        return sum(not stored.memory.forgotten for stored in self._rows.values())


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"cannot write memories in {paths.state_dir()}: {error.strerror}; "
            "free some space or correct its permissions, then try again"
        ) from error


@contextmanager
def _only_warning() -> Iterator[None]:
    """For upkeep, which the next round repeats."""
    try:
        with _refusing():
            yield
    except StoreError as error:
        log.warning("%s", error)
