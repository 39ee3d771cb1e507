"""A project as one reader may see it, under the settings that were in force when a request came."""

import os
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path

from hookd.daemon.controls import Controls
from hookd.daemon.open_project import OpenProject, wait_for_all
from hookd.decisions.names import has_label, of_one_file, records_called
from hookd.disks import DISKS
from hookd.errors import HookdError
from hookd.files import inside
from hookd.index.corpus import Corpus
from hookd.index.record_index import RecordIndex
from hookd.memory_format.model import ids_matching
from hookd.recall.catalog import Catalog
from hookd.records import MEMORY_PREFIX, Record
from hookd.restrictions import Reader
from hookd.text.globs import glob_in_project, is_glob, matches
from hookd.text.terms import fold

_SCAN_SECONDS = 100.0  # This is within the time that a command waits for its reply.


class Project:
    """Every handler works with one of these, so none can reach a record that its reader may not see."""

    def __init__(self, shared: OpenProject, reader: Reader | None = None) -> None:
        """With no reader, only the rules that hold for everyone apply, and nothing is read from disk."""
        self._state = state = shared.state
        self._view = shared.view_for(reader, state) if reader else state.view
        self.shared = shared
        self.root, self.access, self.agent = shared.root, self._view.access, self._view.agent
        self.configuration, self.settings = state.configuration, state.configuration.settings
        self.folders = state.folders
        self.documents = state.folders[0]  # The project's own files. The other folders lie outside it.
        self.feedback, self.activity = shared.feedback, shared.activity
        self.last_answers = shared.last_answers

    @property
    def controls(self) -> Controls:
        return self.shared.controls

    def problems(self) -> list[str]:
        """Return what is wrong in hookd's settings files, and in those of the agents that hookd obeys."""
        return [*self.configuration.problems, *self.access.problems]

    def refuse_if_closed(self) -> None:
        """Raise if a broken settings file hides every document, since an empty answer would mislead."""
        if self.access.is_closed:
            cause = [*self.configuration.urgent_problems, *self.access.problems][0]
            raise HookdError(f"no document can be read until the settings are mended: {cause}")

    def indexes(self) -> list[RecordIndex]:
        return self._view.indexes()

    def corpus(self) -> Corpus:
        return self._view.corpus()

    def hidden_sources(self) -> set[str]:
        """Return the sources that other readers of the project may see, and this one may not."""
        everyones, own = self._state.view, self.corpus()
        hidden = {record.source for record in everyones.corpus().records if record.id not in own.numbers}
        # The default agent's view lacks its own instruction files, which another agent may have been shown.
        instructions = self.documents.reconciler.loaded_by or ()
        return hidden | {path for path in instructions if self.access.why_forbidden(path)}

    def may_name(self, record_id: str) -> bool:
        """Tell whether the reader may be told of a record, which need not exist any more."""
        sources = {record_id, record_id.rpartition("#")[0]} - {""}
        return record_id.startswith(MEMORY_PREFIX) or not any(map(self.access.why_forbidden, sources))

    def catalog(self) -> Catalog:
        return Catalog(
            self.root,
            self.corpus(),
            self.settings.recall,
            self.muted_by(self.controls),
            self.feedback.current,
            self.agent.context_limit,
            self.shared.guards.files.sources,
            self.agent.name,
        )

    def wait_until_scanned(self, seconds: float = _SCAN_SECONDS) -> bool:
        return wait_for_all(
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
            return indexes[0].from_source(min(copies)) or self._find_by_part(name, near)
        return self._find_by_part(name, near)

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
                f"{folder.location.source(path)}: {why}"
                for path, why in folder.reconciler.warnings(self.agent).items()
            ]
        return lines

    def set_muted(self, names: Sequence[str], near: bytes, is_muted: bool) -> None:
        """Mute or unmute all that a person names, or nothing: files, single records in a file, and globs."""
        changes = [self._muting(name, near, is_muted) for name in names]
        self.shared.change_controls(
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
            named = {r.id for r in found if has_label(r, name) or fold(name) == fold(r.id)} or {source}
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

    def _find_by_part(self, name: str, near: bytes) -> list[Record]:
        """Match a label, the end of a path, or the start of a memory's id."""
        records = self.corpus().records
        memory_ids = (record.id.removeprefix(MEMORY_PREFIX) for record in records if record.is_captured)
        memories = {MEMORY_PREFIX + each for each in ids_matching(name, memory_ids)}
        called = records_called(name, records, inside(self.root, os.fsdecode(near)) or "")
        found = [*called, *(record for record in records if record.id in memories and record not in called)]
        if not found:
            raise HookdError(f"no record is called {name!r}; see hookd list, or hookd list --skipped")
        return of_one_file(name, found)


def _muted_by_controls(corpus: Corpus) -> dict[Controls, frozenset[str]]:
    """Return a cache that lasts as long as the corpus."""
    return {}
