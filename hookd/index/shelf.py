"""The records from one place (a folder, a scope of memories) and their views in memory."""

import threading
from collections.abc import Callable, Collection, Sequence

from hookd.index.segment import Segment
from hookd.index.topics import TopicIndex
from hookd.records import Record
from hookd.store.documents import Entry
from hookd.store.vectors import Purpose, Vectors

_MOST_DEAD_SHARE = 0.25
_LARGEST_MERGE_ROWS = 32_768  # a merge holds two copies, and holds up the change that set it off


class Shelf:
    """When `update` returns, every view has the change."""

    def __init__(self, purpose: Purpose) -> None:
        self.purpose: Purpose = purpose
        self.segments: tuple[Segment, ...] = ()
        self.topics = TopicIndex()
        self.on_change: Callable[[], None] = lambda: None
        self._by_id: dict[str, Record] = {}
        self._by_source: dict[str, dict[str, Record]] = {}
        self._by_spec_folder: dict[str, dict[str, Record]] = {}
        self._lock = threading.Lock()

    def records(self) -> list[Record]:
        return [record for segment in self.segments for record in segment.live_records]

    def get(self, record_id: str) -> Record | None:
        return self._by_id.get(record_id)

    def from_source(self, source: str) -> list[Record]:
        return list(self._by_source.get(source, {}).values())

    def in_spec_folder(self, folder: str) -> list[Record]:
        return list(self._by_spec_folder.get(folder, {}).values())

    def update(self, add: Sequence[Entry] = (), remove: Collection[str] = ()) -> None:
        """Remove records by id, and add others, which replace any of the same id."""
        add = list({entry.record.id: entry for entry in add}.values())
        added = [Segment.of(add)] if add else []
        with self._lock:
            gone = {*remove, *(entry.record.id for entry in add)} & self._by_id.keys()
            for segment in added:
                _hand_down_vectors(self.segments, segment)
            kept = [segment.without(gone) for segment in self.segments] if gone else self.segments
            self.segments = _tidied([*kept, *added])
            for record_id in gone:
                self._unlist(self._by_id[record_id])
            for entry in add:
                self._list(entry.record)
        self.on_change()

    def refresh_topics(self) -> None:
        with self._lock:
            self.topics = TopicIndex(self._by_id.values())

    def pending_embeddings(self, model: str) -> int:
        return sum(len(segment.unembedded(model)) for segment in self.segments)

    def fill(self, model: str, vectors: Vectors) -> None:
        with self._lock:
            for segment in self.segments:
                segment.fill(model, *vectors)

    def _list(self, record: Record) -> None:
        self._by_id[record.id] = record
        self._by_source.setdefault(record.source, {})[record.id] = record
        self._by_spec_folder.setdefault(record.spec_folder, {})[record.id] = record
        self.topics.add(record)

    def _unlist(self, record: Record) -> None:
        del self._by_id[record.id]
        for lookup, key in ((self._by_source, record.source), (self._by_spec_folder, record.spec_folder)):
            del lookup[key][record.id]
            if not lookup[key]:
                del lookup[key]
        self.topics.remove(record)


def _tidied(segments: list[Segment]) -> tuple[Segment, ...]:
    """Merge neighbours of like size, so that there are few segments and an edit rewrites a small one."""
    tidy: list[Segment] = []
    for segment in segments:
        if not segment.size:
            continue
        group = [segment]
        while tidy and tidy[-1].size <= min(
            2 * (size := sum(s.size for s in group)), _LARGEST_MERGE_ROWS - size
        ):
            group.insert(0, tidy.pop())
        if len(group) > 1 or segment.size < len(segment.keys) * (1 - _MOST_DEAD_SHARE):
            segment = Segment.merged(group)
            _hand_down_vectors(group, segment)
        tidy.append(segment)
    return tuple(tidy)


def _hand_down_vectors(donors: Sequence[Segment], heir: Segment) -> None:
    for donor in donors:
        block = donor.vectors
        if block and (heir.vectors is None or heir.vectors.model == block.model):
            heir.fill(block.model, donor.keys, block.matrix, block.filled)
