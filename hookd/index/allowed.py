"""Shows a project only those records of a folder that it may read.

A folder's index can hold others: it lags a moment behind a change of the settings, it starts from what the
last daemon stored, and a shared folder serves projects that have different rules.
"""

from hookd.index.folder import IndexedFolder
from hookd.index.record_index import RecordIndex
from hookd.sources.discovery.access import Access


class AllowedRecords:
    """Filters one folder's index, and keeps the result until the index or the rules change."""

    def __init__(self, folder: IndexedFolder, access: Access) -> None:
        self._index = folder.index
        self._is_current = folder.is_current
        self._access = access
        self._last: tuple[object, RecordIndex] = (None, folder.index)

    def current(self) -> RecordIndex:
        if not self._is_current.is_set():  # Only the scan that is under way can tell what git ignores now.
            return RecordIndex("documents")
        state = [(segment, segment.vectors) for segment in self._index.segments]
        known, view = self._last
        if state != known:
            view = self._index.without(lambda record: bool(self._access.why_forbidden(record.source)))
            self._last = state, view
        return view
