"""The records of one folder or one scope of memories, held in memory with the lookups that find them."""

import threading
from collections.abc import Callable, Collection, Iterable, Sequence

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
        self.topics = TopicIndex()
        self._on_change = on_change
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
                _copy_vectors(self.segments, segment)
            kept = [segment.without(gone) for segment in self.segments] if gone else self.segments
            self.segments = _merged([*kept, *added])
            for record_id in gone:
                self._remove_from_lookups(self._by_id[record_id])
            for entry in add:
                self._add_to_lookups(entry.record)
        self._on_change()

    def without(self, is_hidden: Callable[[Record], bool]) -> "RecordIndex":
        """Return a snapshot that lacks some records, for reading only, or this index if none is hidden."""
        segments = self.segments
        hidden = {record.id for segment in segments for record in segment.live_records if is_hidden(record)}
        if not hidden:
            return self
        view = RecordIndex(self.purpose)
        view.segments = tuple(kept for segment in segments if (kept := segment.without(hidden)).size)
        for record in view.records():
            view._add_to_lookups(record)
        return view

    def refresh_topics(self) -> None:
        with self._lock:
            self.topics = TopicIndex(self._by_id.values())

    def pending_embeddings(self, model: str) -> int:
        return sum(len(segment.unembedded(model)) for segment in self.segments)

    def fill(self, model: str, vectors: Vectors) -> None:
        with self._lock:
            for segment in self.segments:
                segment.fill(model, *vectors)

    def _add_to_lookups(self, record: Record) -> None:
        self._by_id[record.id] = record
        self._by_source.setdefault(record.source, {})[record.id] = record
        self._by_spec_folder.setdefault(record.spec_folder, {})[record.id] = record
        self.topics.add(record)

    def _remove_from_lookups(self, record: Record) -> None:
        del self._by_id[record.id]
        for lookup, key in ((self._by_source, record.source), (self._by_spec_folder, record.spec_folder)):
            del lookup[key][record.id]
            if not lookup[key]:
                del lookup[key]
        self.topics.remove(record)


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


class TopicIndex:
    """Finds the records that are filed under a topic."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._records: dict[str, dict[str, Record]] = {}
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        for topic in topics_of(record):
            self._records.setdefault(topic, {})[record.id] = record

    def remove(self, record: Record) -> None:
        for topic in topics_of(record):
            del self._records[topic][record.id]
            if not self._records[topic]:
                del self._records[topic]

    def lookup(self, topic: str, namespace: str | None = None) -> list[Record]:
        records = list(self._records.get(normalise_topic(topic), {}).values())
        return [record for record in records if namespace in (None, record.namespace)]

    def counts(self, namespace: str | None = None) -> dict[str, int]:
        counts = {topic: len(self.lookup(topic, namespace)) for topic in list(self._records)}
        return {topic: count for topic, count in counts.items() if count}
