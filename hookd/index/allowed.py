"""Shows a reader only those records of a folder that it may read, and does not load by itself.

A folder's index can hold others: it lags a moment behind a change of the settings, it starts from what the
last daemon stored, and it serves readers and projects that have different rules.
"""

from hookd.access.policy import Access
from hookd.agents.interface import Agent
from hookd.index.folder import IndexedFolder
from hookd.index.record_index import RecordIndex
from hookd.records import Record


class AllowedRecords:
    """Filters one folder's index, and keeps the result until the index changes."""

    def __init__(self, folder: IndexedFolder, access: Access, agent: Agent) -> None:
        self._folder = folder
        self._access = access
        self._agent = agent
        self._last: tuple[object, RecordIndex] = (None, folder.index)

    def current(self) -> RecordIndex:
        folder = self._folder
        if not folder.is_current.is_set():  # Only the scan that is under way can tell what git ignores now.
            return RecordIndex("documents")
        segments = [(each, each.vectors) for each in folder.index.segments]
        state = folder.reconciler.link_targets, folder.reconciler.loaded_by, segments
        known, view = self._last
        if state != known:
            view = folder.index.without(self._is_hidden)
            self._last = state, view
        return view

    def _is_hidden(self, record: Record) -> bool:
        reconciler, source = self._folder.reconciler, record.source
        files = {source, reconciler.link_targets.get(source, source), record.metadata_source or source}
        if any(map(self._access.why_forbidden, files)):
            return True
        return reconciler.is_loaded_by(self._agent, source.removeprefix(reconciler.location.source("")))
