"""Shows a reader only those records of a folder that it may read.

A folder's index can hold others: it lags a moment behind a change of the settings, it starts from what the
last daemon stored, and it serves readers and projects that have different rules.
"""

from hookd.access.policy import Access
from hookd.index.folder import IndexedFolder
from hookd.index.record_index import RecordIndex
from hookd.records import Record


class AllowedRecords:
    """Filters one folder's index, and keeps the result until the index changes."""

    def __init__(self, folder: IndexedFolder, access: Access) -> None:
        self._folder = folder
        self._access = access
        self._last: tuple[object, RecordIndex] = (None, folder.index)

    def current(self) -> RecordIndex:
        folder = self._folder
        if not folder.is_current.is_set():  # Only the scan that is under way can tell what git ignores now.
            return RecordIndex("documents")
        state = folder.reconciler.link_targets, [(each, each.vectors) for each in folder.index.segments]
        known, view = self._last
        if state != known:
            view = folder.index.without(self._is_forbidden)
            self._last = state, view
        return view

    def _is_forbidden(self, record: Record) -> bool:
        target = self._folder.reconciler.link_targets.get(record.source)
        return bool(
            self._access.why_forbidden(record.source) or (target and self._access.why_forbidden(target))
        )
