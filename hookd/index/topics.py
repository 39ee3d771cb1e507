"""Topic to records."""

from collections.abc import Iterable

from hookd.records import Record
from hookd.text.topics import normalise_topic, topics_of


class TopicIndex:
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
