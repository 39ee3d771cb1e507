"""Notices when the agent uses a record that it was shown, by opening its file or by naming it in a reply."""

import posixpath
import re
from collections.abc import Callable, Iterable

from hookd.index.corpus import Corpus
from hookd.records import Record

_MOST_RECORDS = 100
_LEAST_TITLE_WORDS = 4  # A shorter title may turn up in a reply by chance.
_NUMBERED_LABEL = re.compile(r"([a-z]+)-0*(\d+)")


class Uses:
    """One conversation's. Each use of a record is counted once. It holds only ids, and only in memory."""

    def __init__(self) -> None:
        self._uses: dict[str, set[str]] = {}  # By the id of each record shown.

    def note_shown(self, record_ids: Iterable[str]) -> None:
        uses = self._uses | {key: self._uses.get(key, set()) for key in record_ids}
        self._uses = dict(list(uses.items())[-_MOST_RECORDS:])

    def opened(self, corpus: Corpus, path: str) -> list[str]:
        """Return the ids of the records shown that reading this file opens for the first time."""
        return self._first("opened", corpus, lambda record: record.source == path)

    def cited(self, corpus: Corpus, reply: str) -> list[str]:
        """Return the ids of the records shown that this reply is the first to name."""
        text = reply.casefold()
        return self._first("cited", corpus, lambda record: _is_named(record, text)) if text else []

    def _first(self, use: str, corpus: Corpus, is_used: Callable[[Record], bool]) -> list[str]:
        found = []
        for key, uses in self._uses.items():
            if use not in uses and key in corpus.numbers and is_used(corpus.records[corpus.numbers[key]]):
                uses.add(use)
                found.append(key)
        return found


def _is_named(record: Record, text: str) -> bool:
    """Tell whether a text has the record's path, its numbered file name, its title, or a label like ADR 7."""
    title, name = record.title.casefold(), posixpath.basename(record.source).casefold()
    if record.id.casefold() in text or (name[:1].isdigit() and record.id == record.source and name in text):
        return True
    if title in text and len(title.split()) >= _LEAST_TITLE_WORDS:
        return True
    label = _NUMBERED_LABEL.fullmatch(record.label.casefold())
    return bool(label and re.search(rf"\b{label[1]}[- #]*0*{label[2]}\b", text))
