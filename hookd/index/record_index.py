"""The records of one folder or one scope of memories, held in memory with the lookups that find them."""

import copy
import threading
from collections.abc import Callable, Collection, Iterator, Sequence

from hookd.index.segment import Segment
from hookd.records import Record
from hookd.store.index_rows import Entry, Purpose, Vectors
from hookd.text.terms import normalise_topic, topics_of

_MOST_DEAD_SHARE = 0.25
_LARGEST_MERGE_ROWS = 32_768  # A merge needs memory for two copies, and delays the change that began it.


class RecordIndex:
    """When `update` returns, every lookup has the change. Writers take the lock, and readers do not."""

    def __init__(self, purpose: Purpose, on_change: Callable[[], None] = lambda: None) -> None:
        self.purpose: Purpose = purpose
        self.segments: tuple[Segment, ...] = ()
        self._is_hidden: Callable[[Record], bool] = lambda record: False
        self._on_change = on_change
        self._by_id: dict[str, Record] = {}
        self._by_source: dict[str, dict[str, Record]] = {}
        self._by_spec_folder: dict[str, dict[str, Record]] = {}
        self._by_topic: dict[str, dict[str, Record]] = {}
        self._lock = threading.Lock()

    def records(self) -> list[Record]:
        return [record for segment in self.segments for record in segment.live_records]

    def get(self, record_id: str) -> Record | None:
        record = self._by_id.get(record_id)
        return None if record is None or self._is_hidden(record) else record

    def from_source(self, source: str) -> list[Record]:
        return self._shown(self._by_source.get(source, {}))

    def in_spec_folder(self, folder: str) -> list[Record]:
        return self._shown(self._by_spec_folder.get(folder, {}))

    def on_topic(self, topic: str, namespace: str | None = None) -> list[Record]:
        records = self._shown(self._by_topic.get(normalise_topic(topic), {}))
        return [record for record in records if namespace in (None, record.namespace)]

    def topic_counts(self, namespace: str | None = None) -> dict[str, int]:
        counts = {topic: len(self.on_topic(topic, namespace)) for topic in list(self._by_topic)}
        return {topic: count for topic, count in counts.items() if count}

    def update(self, add: Sequence[Entry] = (), remove: Collection[str] = ()) -> None:
        """Remove records by id, and add others, which replace any of the same id."""
        add = list({entry.record.id: entry for entry in add}.values())
        added = [Segment.of(add)] if add else []
        with self._lock:
            gone = {*remove, *(entry.record.id for entry in add)} & self._by_id.keys()
            for segment in added:
                _copy_vectors(self.segments, segment)
            kept = [segment.without(gone) for segment in self.segments] if gone else self.segments
            self.segments = _merged([*kept, *added])
            for record_id in gone:
                self._remove_from_lookups(self._by_id[record_id])
            for entry in add:
                self._add_to_lookups(entry.record)
        self._on_change()

    def without(self, is_hidden: Callable[[Record], bool]) -> "RecordIndex":
        """Return a view that lacks some records, for reading only, or this index if none is hidden."""
        segments = self.segments
        hidden = {record.id for segment in segments for record in segment.live_records if is_hidden(record)}
        if not hidden:
            return self
        view = copy.copy(self)  # It shares the lookups, and filters what they return.
        view.segments = tuple(kept for segment in segments if (kept := segment.without(hidden)).size)
        view._is_hidden = is_hidden
        return view

    def pending_embeddings(self, model: str) -> int:
        return sum(len(segment.unembedded(model)) for segment in self.segments)

    def fill(self, model: str, vectors: Vectors) -> None:
        with self._lock:
            for segment in self.segments:
                segment.fill(model, *vectors)

    def _shown(self, records: dict[str, Record]) -> list[Record]:
        return [record for record in list(records.values()) if not self._is_hidden(record)]

    def _places_of(self, record: Record) -> Iterator[tuple[dict[str, dict[str, Record]], str]]:
        """Yield each lookup that files a record, with the key."""
        yield self._by_source, record.source
        yield self._by_spec_folder, record.spec_folder
        yield from ((self._by_topic, topic) for topic in topics_of(record))

    def _add_to_lookups(self, record: Record) -> None:
        self._by_id[record.id] = record
        for lookup, key in self._places_of(record):
            lookup.setdefault(key, {})[record.id] = record

    def _remove_from_lookups(self, record: Record) -> None:
        del self._by_id[record.id]
        for lookup, key in self._places_of(record):
            del lookup[key][record.id]
            if not lookup[key]:
                del lookup[key]


def _merged(segments: list[Segment]) -> tuple[Segment, ...]:
    """Merge neighbours of like size, so that there are few segments and an edit rewrites a small one."""
    kept: list[Segment] = []
    for segment in segments:
        if not segment.size:
            continue
        group = [segment]
        while kept and kept[-1].size <= min(
            2 * (size := sum(s.size for s in group)), _LARGEST_MERGE_ROWS - size
        ):
            group.insert(0, kept.pop())
        if len(group) > 1 or segment.size < len(segment.keys) * (1 - _MOST_DEAD_SHARE):
            segment = Segment.merged(group)
            _copy_vectors(group, segment)
        kept.append(segment)
    return tuple(kept)


def _copy_vectors(old_segments: Sequence[Segment], new: Segment) -> None:
    """Give a new segment the vectors that older ones have for the same texts."""
    for old in old_segments:
        block = old.vectors
        if block and (new.vectors is None or new.vectors.model == block.model):
            new.fill(block.model, old.keys, block, block.filled)
