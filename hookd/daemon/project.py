"""What a person has switched off in one project.

One open project: its settings, and the shelves that it recalls from.
"""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hookd import paths
from hookd.daemon.usage import Activity
from hookd.errors import HookdError
from hookd.files import replace_file
from hookd.index.corpus import Corpus
from hookd.index.folder import IndexedFolder
from hookd.index.location import Location, outside_locations, without_state
from hookd.index.record_index import RecordIndex
from hookd.lru import LruCache
from hookd.recall.catalog import Catalog
from hookd.recall.prompt import PromptResult
from hookd.recall.subagent_tasks import SubagentTasks
from hookd.records import MEMORY_PREFIX, Record
from hookd.settings import Configuration, IndexSettings, LiveConfiguration, Settings
from hookd.sources.families.notes import AUTO_MEMORY
from hookd.text.terms import fold

_OUTSIDE_SETTINGS = IndexSettings(include=(), exclude=(), auto_memory=False)  # no one project's globs apply
_MOST_CONVERSATIONS = 64
_SCAN_SECONDS = 100.0  # within the time that a command waits for its reply
_SHORTEST_ID_PREFIX = 4


class Controls(Struct, frozen=True):
    paused: bool = False
    muted: frozenset[str] = frozenset()  # sources


def read_controls(root: Path) -> Controls:
    try:
        return msgspec.json.decode(_file(root).read_bytes(), type=Controls)
    except (OSError, ValueError, msgspec.DecodeError):
        return Controls()


def write_controls(root: Path, controls: Controls) -> None:
    replace_file(_file(root), msgspec.json.encode(controls, order="deterministic"))


def _file(root: Path) -> Path:
    return paths.state_dir() / "controls" / f"{paths.folder_key(root)}.json"


class LastPrompt(NamedTuple):
    """The latest prompt and what came of it, for `hookd why`. It is never written to disk."""

    text: str
    result: PromptResult | None  # None if the prompt had nothing to search for.
    was_late: bool = False


class Project:
    def __init__(
        self,
        root: Path,
        folder_at: Callable[[Location, IndexSettings], IndexedFolder],
        memory_indexes: Callable[[Path], list[RecordIndex]],
    ) -> None:
        self.root = root
        self.opened = self.last_used = time.monotonic()
        self.activity = Activity(root)
        self.last_surfaced: LruCache[str, tuple[str, ...]] = LruCache(_MOST_CONVERSATIONS)  # record ids
        self.subagent_tasks = SubagentTasks()
        self.last_prompt: LastPrompt | None = None
        self.controls = read_controls(root)
        self._controls_lock = threading.Lock()
        self._live_configuration = LiveConfiguration(root)
        self._folder_at = folder_at
        self._memory_indexes = memory_indexes
        self._clients: set[int] = set()
        self._corpus = self._prepared = Corpus(())
        self._adopt(self._live_configuration.current())

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    @property
    def documents(self) -> IndexedFolder:
        """The project's own files. The other `folders` are shared with other projects."""
        return self.folders[0]

    def follow_settings(self) -> None:
        if (configuration := self._live_configuration.current()) is not self.configuration:
            self._adopt(configuration)

    def indexes(self) -> list[RecordIndex]:
        return [*(folder.index for folder in self.folders), *self._memory_indexes(self.root)]

    def corpus(self) -> Corpus:
        segments = tuple(segment for index in self.indexes() for segment in index.segments)
        corpus = self._corpus
        if segments != corpus.segments:
            corpus = self._corpus = Corpus(segments)
        return corpus

    def catalog(self) -> Catalog:
        return Catalog(self.root, self.corpus(), self.settings.recall, self.controls.muted)

    def prepare(self) -> None:
        """After a change, do the work that the next prompt would otherwise have to."""
        corpus = self.corpus()
        corpus.prepare_like(self._prepared)
        self._prepared = corpus

    def wait_until_scanned(self, seconds: float = _SCAN_SECONDS) -> bool:
        deadline = time.monotonic() + seconds
        return all(folder.scanned.wait(max(0, deadline - time.monotonic())) for folder in self.folders)

    def find(self, name: str, near: bytes) -> list[Record]:
        """The records that a person means by an id, a source, a label such as ADR-7, or a content hash."""
        indexes = self.indexes()
        from_here = os.path.join(os.path.realpath(os.fsdecode(near)), name)
        for source in (name, os.path.relpath(from_here, self.root)):
            if records := next(filter(None, (index.from_source(source) for index in indexes)), None):
                return records
        if record := next(filter(None, (index.get(name) for index in indexes)), None):
            return [record]
        if copies := self.documents.reconciler.paths_by_hash.get(name):
            return self.documents.index.from_source(min(copies))
        return self._find_loosely(name)

    def warnings(self) -> list[str]:
        """One line for each file or folder that its owner should look at."""
        missing = [folder.location for folder in self.folders if not folder.location.root.is_dir()]
        lines = [
            f"{p.root} is not a folder; correct its [[shared]] path"
            for p in missing
            if p.origin != AUTO_MEMORY
        ]
        for folder in self.folders:
            lines += [
                f"{folder.location.source(path)}: {why}" for path, why in folder.reconciler.warnings().items()
            ]
        return lines

    def change_controls(self, change: Callable[[Controls], Controls]) -> None:
        with self._controls_lock:
            write_controls(self.root, changed := change(self.controls))
            self.controls = changed

    def note_client(self, pid: str) -> None:
        if pid.isdecimal() and len(pid) < 10 and int(pid) > 0:
            self._clients.add(int(pid))

    def has_client(self) -> bool:
        """Whether a Claude Code process that has used it is still alive."""
        self._clients.difference_update([pid for pid in list(self._clients) if not _is_alive(pid)])
        return bool(self._clients)

    def _adopt(self, configuration: Configuration) -> None:
        settings = without_state(self.root, configuration.settings.index)
        own = self._folder_at(Location(self.root), settings)
        own.configure(settings)
        outside = outside_locations(self.root, configuration.settings)
        self.folders = [own, *(self._folder_at(location, _OUTSIDE_SETTINGS) for location in outside)]
        self.configuration = configuration

    def _find_loosely(self, name: str) -> list[Record]:
        wanted = fold(name)
        memory = MEMORY_PREFIX + wanted.removeprefix(MEMORY_PREFIX)
        found = [
            record
            for record in (self.corpus().records if wanted else [])
            if wanted == fold(record.label)
            or f"/{fold(record.source)}".endswith(f"/{wanted}")
            or (len(memory) >= len(MEMORY_PREFIX) + _SHORTEST_ID_PREFIX and record.source.startswith(memory))
        ]
        sources = sorted({record.source for record in found})
        if not sources:
            raise HookdError(f"no record is called {name!r}; see hookd list, or hookd list --skipped")
        if len(sources) > 1:
            raise HookdError(f"{name!r} could be {len(sources)} records; name one, such as {sources[0]}")
        return found


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:  # gone, or the number is now another user's
        return False
    return True
