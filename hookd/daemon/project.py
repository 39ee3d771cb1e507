"""One open project: its settings, what a person has switched off in it, and the indexes it recalls from."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path

import msgspec

from hookd import paths
from hookd.daemon.controls import Controls
from hookd.daemon.monitor import ProjectMonitor
from hookd.daemon.reception import Reception
from hookd.daemon.usage import Activity
from hookd.disks import DISKS
from hookd.errors import HookdError
from hookd.files import replace_file
from hookd.index.allowed import AllowedRecords
from hookd.index.corpus import Corpus
from hookd.index.folder import IndexedFolder
from hookd.index.record_index import RecordIndex
from hookd.lru import LruCache
from hookd.memories.model import ids_matching
from hookd.memories.service import MemoryService
from hookd.protocol.recall import Explanation
from hookd.recall.catalog import Catalog
from hookd.recall.globs import glob_in_project, is_glob, matches
from hookd.records import MEMORY_PREFIX, Record
from hookd.settings import Configuration, LiveConfiguration, Settings
from hookd.sources.discovery.access import Access, LiveAccess
from hookd.text.terms import fold

_MOST_CONVERSATIONS = 64
_SCAN_SECONDS = 100.0  # This is within the time that a command waits for its reply.

Explain = Callable[[], Explanation]


class Project:
    """Making one reads nothing from disk. `OpenProjects` does that, and keeps it up to its settings."""

    def __init__(
        self,
        root: Path,
        live_configuration: LiveConfiguration,
        configuration: Configuration,
        live_access: LiveAccess,
        access: Access,
        controls: Controls,
        reception: Reception,
        folders: list[IndexedFolder],
        memories: MemoryService,
    ) -> None:
        self.root = root
        self.live_configuration = live_configuration
        self.live_access = live_access
        self.controls = controls
        self.reception = reception
        self.opened = self.last_used = time.monotonic()
        self.activity = Activity(root)
        # For `hookd why`: these explain the latest prompt, the latest change that was checked, and the latest
        # answer that showed a record.
        self.last_prompt: Explain | None = None
        self.last_change: Explain | None = None
        self.last_shown: Explain | None = None
        # The ids of the records that each conversation was shown last, for the status line.
        self.last_surfaced: LruCache[str, tuple[str, ...]] = LruCache(_MOST_CONVERSATIONS)
        self.monitor = ProjectMonitor(root, memories)
        self._memories = memories
        self._controls_lock = threading.Lock()
        self._client_pids: set[int] = set()
        self._corpus = self._prepared = Corpus(())
        self.reconfigure(configuration, access, folders)

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    @property
    def documents(self) -> IndexedFolder:
        """The project's own files. The other `folders` lie outside it, and other projects may use them."""
        return self.folders[0]

    def reconfigure(self, configuration: Configuration, access: Access, folders: list[IndexedFolder]) -> None:
        """`folders` are those that these settings choose. What `access` forbids is hidden at once."""
        self.forget_explanations()  # They may quote what is forbidden now.
        self._allowed = [AllowedRecords(folder, access) for folder in folders]
        self.folders, self.configuration, self.access = folders, configuration, access

    def git_rules_may_have_changed(self) -> bool:
        """Look at the git rules that lie outside the watched folders. This takes a few stats."""
        return any(each.git_rules.may_have_changed() for each in self.folders if not each.location.is_shared)

    def follow_git_rules(self, wait_seconds: float) -> None:
        """Scan each folder whose git rules have changed. Until that is done, its records are hidden."""
        for folder in self.folders:
            location = folder.location
            if DISKS.ask(location.root, folder.git_rules.have_changed, default=not location.is_shared):
                folder.obey_new_git_rules()
                self.forget_explanations()
        _wait_for([folder.is_current for folder in self.folders], wait_seconds)

    def forget_explanations(self) -> None:
        self.last_prompt = self.last_change = self.last_shown = None

    def problems(self) -> list[str]:
        """Return what is wrong in hookd's settings files, and in those of Claude Code that hookd obeys."""
        return [*self.configuration.problems, *self.access.problems]

    def refuse_if_closed(self) -> None:
        """Raise if a broken settings file hides every document, since an empty answer would mislead."""
        if self.access.is_closed:
            cause = [*self.configuration.urgent_problems, *self.access.problems][0]
            raise HookdError(f"no document can be read until the settings are mended: {cause}")

    def indexes(self) -> list[RecordIndex]:
        return [*(allowed.current() for allowed in self._allowed), *self._memories.indexes_for(self.root)]

    def corpus(self) -> Corpus:
        """Return a snapshot of all its records. The same one is returned until something changes."""
        segments = tuple(segment for index in self.indexes() for segment in index.segments)
        corpus = self._corpus
        if segments != corpus.segments:
            corpus = self._corpus = Corpus(segments)
        return corpus

    def catalog(self) -> Catalog:
        return Catalog(
            self.root,
            self.corpus(),
            self.settings.recall,
            self.muted_by(self.controls),
            self.reception.feedback,
        )

    def prepare(self) -> None:
        """After a change, build the lookups that the next prompt would otherwise have to wait for."""
        corpus = self.corpus()
        if corpus is not self._prepared:
            corpus.prepare_like(self._prepared)
            self._prepared = corpus

    def wait_until_scanned(self, seconds: float = _SCAN_SECONDS) -> bool:
        return _wait_for(
            [event for each in self.folders for event in (each.scanned, each.is_current)], seconds
        )

    def get(self, record_id: str) -> Record | None:
        return next(filter(None, (index.get(record_id) for index in self.indexes())), None)

    def find(self, name: str, near: bytes) -> list[Record]:
        """Return the records that a person means by an id, a path, a label such as ADR-7, or a content hash.

        A path may be relative to the project, or to the folder `near` in which the command was run.
        """
        indexes = self.indexes()
        from_here = os.path.join(os.path.realpath(os.fsdecode(near)), name)
        for source in (name, os.path.relpath(from_here, self.root)):
            if records := next(filter(None, (index.from_source(source) for index in indexes)), None):
                return records
        if record := self.get(name):
            return [record]
        if copies := self.documents.reconciler.paths_by_hash.get(name):
            return indexes[0].from_source(min(copies)) or self._find_by_part(name)
        return self._find_by_part(name)

    def warnings(self) -> list[str]:
        """Return a line for each file or folder that its owner should look at."""
        shared = [each.location.root for each in self.folders if each.location.is_shared]
        lines = [
            f"{root} is not a folder; correct its [[shared]] path"
            for root in shared
            if not DISKS.ask(root, root.is_dir, default=False)
        ]
        for folder in self.folders:
            lines += [
                f"{folder.location.source(path)}: {why}" for path, why in folder.reconciler.warnings().items()
            ]
        return lines

    def change_controls(self, change: Callable[[Controls], Controls]) -> None:
        with self._controls_lock:
            changed = change(self.controls)
            replace_file(paths.controls_file(self.root), msgspec.json.encode(changed, order="deterministic"))
            self.controls = changed

    def set_muted(self, names: Sequence[str], near: bytes, is_muted: bool) -> None:
        """Mute or unmute all that a person names, or nothing: files, single records in a file, and globs."""
        changes = [self._muting(name, near, is_muted) for name in names]
        self.change_controls(
            lambda controls: reduce(lambda so_far, change: change(so_far), changes, controls)
        )

    def muted_by(self, controls: Controls) -> frozenset[str]:
        """Return the sources and ids that are muted, with the globs matched against the present records."""
        if not controls.muted_globs:
            return controls.muted
        corpus = self.corpus()
        known = corpus.derived(_muted_by_controls)
        if controls not in known:
            known[controls] = controls.muted_among(corpus.records)
        return known[controls]

    def note_client(self, pid: str) -> None:
        if pid.isdecimal() and len(pid) < 10 and int(pid) > 0:
            self._client_pids.add(int(pid))

    def has_client(self) -> bool:
        """Tell whether a Claude Code process that has used the project is still alive."""
        self._client_pids.difference_update([pid for pid in list(self._client_pids) if not _is_alive(pid)])
        return bool(self._client_pids)

    def _muting(self, name: str, near: bytes, is_muted: bool) -> Callable[[Controls], Controls]:
        """Return the change that muting or unmuting a name makes. A record's name is never read as a glob."""
        records, controls = self.corpus().records, self.controls
        if name in controls.muted:  # It may have been deleted since, and can still be unmuted.
            source, named = name, {name}
        else:
            try:
                found = self.find(name, near)
            except HookdError:
                if not is_glob(name):
                    raise
                sources = {record.source for record in records} | controls.muted
                glob = self._known_glob(name, near, sources)
                return lambda controls: controls.with_glob(glob, is_muted, sources)
            source = found[0].source
            named = {r.id for r in found if fold(name) in (fold(r.label), fold(r.id))} or {source}
        parts = {record.id for record in records if record.source == source} - {source}
        return lambda controls: controls.with_records(source, parts, named, is_muted)

    def _known_glob(self, pattern: str, near: bytes, sources: set[str]) -> str:
        """Return a glob as it is kept. One that matches no record is most likely mistyped."""
        if pattern.startswith("/") and any(s.startswith("/") and matches(pattern, s) for s in sources):
            return pattern  # It is for a shared folder.
        glob = glob_in_project(pattern, self.root, Path(os.path.realpath(os.fsdecode(near))))
        if glob not in self.controls.muted_globs and not any(matches(glob, source) for source in sources):
            raise HookdError(f"no record matches {pattern!r}; see hookd list")
        return glob

    def _find_by_part(self, name: str) -> list[Record]:
        """Match a label, the end of a path, or the start of a memory's id."""
        wanted = fold(name)
        records = self.corpus().records if wanted else []
        memory_ids = (record.id.removeprefix(MEMORY_PREFIX) for record in records if record.is_captured)
        memories = {MEMORY_PREFIX + each for each in ids_matching(name, memory_ids)}
        found = [
            record
            for record in records
            if wanted == fold(record.label)
            or f"/{fold(record.source)}".endswith(f"/{wanted}")
            or record.id in memories
        ]
        sources = sorted({record.source for record in found})
        if not sources:
            raise HookdError(f"no record is called {name!r}; see hookd list, or hookd list --skipped")
        if len(sources) > 1:
            raise HookdError(f"{name!r} could be {len(sources)} records; name one, such as {sources[0]}")
        return found


def _muted_by_controls(corpus: Corpus) -> dict[Controls, frozenset[str]]:
    """Return a cache that lasts as long as the corpus."""
    return {}


def _wait_for(events: list[threading.Event], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    return all(event.wait(max(0, deadline - time.monotonic())) for event in events)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:  # The process is gone, or its number now belongs to another user.
        return False
    return True
