"""Makes a folder's index and table match its files.

Each step is taken only if the cheaper one before it shows a difference: stat, then SHA-256, then parse.
"""

import hashlib
import logging
import os
import shutil
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from hookd.access.policy import Access
from hookd.agents.interface import Agent
from hookd.index.location import Location
from hookd.index.reading import parsed, read_stamped, reader_with, stamp_from, with_metadata_hash
from hookd.index.record_index import RecordIndex
from hookd.priority import PROMPTS, READING
from hookd.settings import StatusWords
from hookd.sources.discovery.walk import Discovery, discover
from hookd.sources.reader import MetadataFile
from hookd.store.index_rows import StoredFile
from hookd.store.index_tables import DocumentTable
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError

_FIRST_READ_BATCH = 10  # It is small because prompts wait while there is nothing to answer from.
_READ_BATCH = 100
_LOAD_BATCH = 1000
_LOAD_ATTEMPTS = 2
_LEAST_FREE_BYTES = 1_000_000

Item = TypeVar("Item")

log = logging.getLogger(__name__)


class Changes(NamedTuple):
    """What one call of `reconcile` found."""

    files: list[str]  # Those that were added, changed or removed.
    walked_folders: Collection[str]
    gone_folders: Collection[str]
    are_folders_different: bool


class Reconciler:
    """Only the folder's own thread changes it. Other threads may read copies of its dictionaries."""

    def __init__(self, location: Location, index: RecordIndex, words: StatusWords | None = None) -> None:
        self.location = location
        self.table = DocumentTable(location.root, location.origin)
        self.files: dict[str, StoredFile] = {}  # Their records are in the index, and not here.
        self.paths_by_hash: dict[str, set[str]] = {}
        self.link_targets: dict[str, str] = {}  # For a linked file's source, that of its target.
        self.loaded_by: dict[str, frozenset[str]] | None = None  # As in `Discovery`, once there has been one.
        self.metadata: dict[str, str] = {}  # As in `Discovery`.
        self._skipped: dict[str, str] = {}  # Why each path was left out without being read.
        self._warnings: dict[str, str] = {}
        self.folders: dict[str, tuple[str, ...]] = {}  # As in `Discovery`.
        self._paths = _SortedPaths()  # The keys of `files`, `folders`, `_skipped` and `_warnings`.
        self.indexed_at: dict[str, float] = {}
        self.removed_at: deque[float] = deque(maxlen=100_000)
        self.progress = (0, 0)
        self.cancelled = False
        self._index = index
        self._words = words
        self._reader = reader_with(words)
        self._table_is_behind = False

    def load(self) -> None:
        """Fill the index from the table, as the last daemon left it. If that fails, the table is rebuilt."""
        root = self.location.root
        for _ in range(_LOAD_ATTEMPTS):
            try:
                for batch in _batches(self.table.load(self._reader), _LOAD_BATCH, first=_LOAD_BATCH):
                    self._update_index(batch, removed=())
                self._paths = _SortedPaths(self.files)
                return
            except DamagedTableError as error:
                log.warning("%s; the index of %s is being rebuilt from its files", error, root)
                break
            except StoreError as error:
                log.warning("%s", error)
            except Exception as error:
                log.exception("loading the index of %s failed with %s", root, type(error).__name__)
        self._table_is_behind = True

    def reconcile(self, access: Access, within: Collection[str] = (), force: bool = False) -> Changes:
        """Bring the whole folder up to date, or just some paths in it with no pass over the others."""
        self._words = access.settings.status_words
        self._reader = reader_with(self._words)
        found = discover(access, within, self.folders)
        earlier = self._replace_paths(within, found)
        gone_folders = [path for path in earlier if path in self.folders and path not in found.folders]
        are_folders_different = bool(gone_folders) or any(path not in self.folders for path in found.folders)
        _replace_entries(self.folders, earlier, found.folders)
        _replace_entries(self._skipped, earlier, found.skipped)
        _replace_entries(self._warnings, earlier, found.warnings)
        _replace_entries(self.metadata, earlier, found.metadata)
        self._note_links(earlier, found)
        loaded_by = dict(self.loaded_by or {})
        _replace_entries(loaded_by, earlier, found.loaded_by)
        self.loaded_by = loaded_by

        gone = [path for path in earlier if path in self.files and path not in found.files]
        suspects = [path for path, status in found.files.items() if force or self._may_differ(path, status)]
        changed = list(gone)
        # A file that is left out, but still there, may have been made private. It goes first, with no trace.
        withdrawn = {path for path in gone if os.path.lexists(self.location.root / path)}
        if withdrawn := withdrawn | set(filter(self._has_lost_metadata, suspects)):
            self._commit([], removed=withdrawn, erase=True)
            gone = [path for path in gone if path not in withdrawn]
        with READING.urgent():
            for batch in _batches(self._read_changed(suspects, force), _READ_BATCH, first=_FIRST_READ_BATCH):
                # Files are added before any is removed, so that a renamed file keeps its vectors.
                self._commit(batch, removed=())
                changed += [file.path for file in batch]
        if gone:
            self._commit([], removed=gone)
        return Changes(changed, found.folders.keys(), gone_folders, are_folders_different)

    def discard_table_if_behind(self) -> bool:
        """Discard a table that has missed writes. If this returns True, every file must be read again."""
        if not self._table_is_behind or not _has_room(self.table.table.path.parent):
            return False
        self.table.table.discard()
        self._table_is_behind = False
        return True

    def is_loaded_by(self, agent: Agent, path: str) -> bool:
        """Tell whether an agent loads a file by itself. Before the first walk, only its path can tell."""
        if self.loaded_by is None:
            return agent.is_instruction_path(path)
        return agent.name in self.loaded_by.get(path, ())

    def files_for(self, agent: Agent) -> list[StoredFile]:
        return [file for file in list(self.files.values()) if not self.is_loaded_by(agent, file.path)]

    def left_out(self, agent: Agent) -> dict[str, str]:
        """Return each file or folder that gives an agent no record, with the reason."""
        loaded = [path for path in self.loaded_by or () if self.is_loaded_by(agent, path)]
        unread = {file.path: file.skipped for file in self.files_for(agent) if file.skipped}
        return self._skipped | unread | dict.fromkeys(loaded, f"{agent.title} loads it by itself")

    def warnings(self, agent: Agent) -> dict[str, str]:
        return self._warnings | {file.path: file.warning for file in self.files_for(agent) if file.warning}

    def compact(self, after_writes: int = COMPACT_AFTER_WRITES) -> None:
        try:
            self.table.table.compact(after_writes)
        except StoreError as error:
            self.table_failed(error)

    def table_failed(self, error: StoreError) -> None:
        """Note that a search or a compaction failed. Unless the table is damaged, it is still right."""
        if isinstance(error, DamagedTableError):
            self._fall_behind(error)
        else:
            log.warning("%s", error)

    def _fall_behind(self, error: StoreError) -> None:
        """Carry on from memory. The table is written again from the start once that is possible."""
        log.warning("%s; answering from memory until the index can be written again", error)
        self._table_is_behind = True

    def _replace_paths(self, within: Collection[str], found: Discovery) -> list[str]:
        """Note the paths that a walk has found, and return those that were known in that part of the tree."""
        paths = {*found.files, *found.folders, *found.skipped, *found.warnings}
        if not within:
            self._paths = _SortedPaths(paths)
            return list({**self.files, **self.folders, **self._skipped, **self._warnings})
        earlier = [path for top in within for path in self._paths.pop_tree(top)]
        self._paths.add(paths)
        return earlier

    def _note_links(self, earlier: list[str], found: Discovery) -> None:
        """Replace `link_targets` whole, so that a reader can tell that it has changed."""
        source, targets = self.location.source, dict(self.link_targets)
        new = {source(link): source(target) for link, target in found.link_targets.items()}
        _replace_entries(targets, map(source, earlier if targets else ()), new)
        self.link_targets = targets

    def _may_differ(self, path: str, status: os.stat_result) -> bool:
        known = self.files.get(path)
        stamp = stamp_from(status)
        if path in self.metadata:
            with suppress(OSError):
                stamp += f" {stamp_from(os.stat(self.location.root / self.metadata[path]))}"
        return known is None or known.stamp != stamp or known.reader.partition("/")[0] != self._reader

    def _has_lost_metadata(self, path: str) -> bool:
        return path in self.files and "/" in self.files[path].reader and path not in self.metadata

    def _read_changed(self, paths: list[str], force: bool) -> Iterator[StoredFile]:
        for done, path in enumerate(paths):
            if self.cancelled:
                return
            self.progress = (done, len(paths))
            PROMPTS.give_way()
            if file := self._read(path, force):
                yield file

    def _read(self, path: str, force: bool) -> StoredFile | None:
        """Read and parse a file. Return None if its content has not changed."""
        try:
            content, stamp = read_stamped(self.location.root / path)
            metadata = None
            if name := self.metadata.get(path):
                fields, its_stamp = read_stamped(self.location.root / name)
                metadata, stamp = MetadataFile(name, fields), stamp and its_stamp and f"{stamp} {its_stamp}"
        except OSError as error:
            why = f"cannot be read: {error.strerror}"
            file = StoredFile(path=path, stamp="", sha256="", reader=self._reader, skipped=why, warning=why)
            return None if file == self.files.get(path) else file
        reader = with_metadata_hash(self._reader, metadata)
        file = StoredFile(path=path, stamp=stamp, sha256=hashlib.sha256(content).hexdigest(), reader=reader)
        known = self.files.get(path)
        if known and not force and (known.sha256, known.reader) == (file.sha256, file.reader):
            known.stamp = stamp
            return None
        return parsed(file, content, self.location, self._words, metadata)

    def _commit(self, files: list[StoredFile], removed: Collection[str], erase: bool = False) -> None:
        now = time.monotonic()
        self.removed_at.extend(now for path in removed if not self.files[path].skipped)
        self._update_index(files, removed)
        self.indexed_at.update((file.path, now) for file in files)
        if not self._table_is_behind:
            try:
                self.table.save(files, removed)
                if erase:
                    self.table.rewrite()
            except StoreError as error:
                self._fall_behind(error)
        if erase and self._table_is_behind:
            self.table.table.discard()

    def _update_index(self, files: list[StoredFile], removed: Collection[str]) -> None:
        paths = [*removed, *(file.path for file in files)]
        old = [record.id for path in paths for record in self._index.from_source(self.location.source(path))]
        self._index.update([entry for file in files for entry in file.entries], old)
        for path in removed:
            self._forget_hash(self.files.pop(path))
            self.indexed_at.pop(path, None)
        for file in files:
            if file.path in self.files:
                self._forget_hash(self.files[file.path])
            self.files[file.path] = replace(file, entries=[])
            self.paths_by_hash.setdefault(file.sha256, set()).add(file.path)

    def _forget_hash(self, file: StoredFile) -> None:
        self.paths_by_hash[file.sha256].discard(file.path)
        if not self.paths_by_hash[file.sha256]:
            del self.paths_by_hash[file.sha256]


class _SortedPaths:
    """A set of paths in which those below a folder are found without a pass over the others."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._paths = sorted(paths)

    def add(self, paths: Iterable[str]) -> None:
        for path in sorted(paths):
            self._paths[self._between(path, f"{path}\0")] = [path]

    def pop_tree(self, top: str) -> list[str]:
        """Remove a path and all below it, and return those that were there."""
        removed = []
        for first, end in ((top, f"{top}\0"), (f"{top}/", f"{top}0")):  # "0" is the character after "/".
            span = self._between(first, end)
            removed += self._paths[span]
            del self._paths[span]
        return removed

    def _between(self, first: str, end: str) -> slice:
        return slice(bisect_left(self._paths, first), bisect_left(self._paths, end))


def _replace_entries(entries: dict[str, Item], old: Iterable[str], new: dict[str, Item]) -> None:
    entries.update(new)
    for path in old:
        if path not in new:
            entries.pop(path, None)


def _has_room(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > _LEAST_FREE_BYTES
    except OSError:
        return False


def _batches(items: Iterable[Item], size: int, first: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, first)):
        yield batch
        first = size
