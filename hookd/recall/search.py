"""Explicit search: no gate, and nothing remembered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hookd.recall.library import Library
from hookd.recall.precedence import weight
from hookd.recall.relevance.judge import Meaning, rank
from hookd.records import Record

LEAST_POOL = 30

# The full-text ranking knows whole files only, so it settles close calls and adds what the other missed.
_FULL_TEXT_WEIGHT = 0.15
_RANK_OFFSET = 5


@dataclass(frozen=True)
class Found:
    record: Record
    passage: int | None
    score: float  # from 0 to 1
    replaces: Record | None = None


@dataclass(frozen=True)
class Searcher:
    library: Library
    meaning_of: Callable[[str], Callable[[], Meaning | None]]  # begins to embed a text
    full_text: Callable[[str, int], Sequence[str]]  # sources, best first
    namespace: str | None = None

    def matches(self, query: str, limit: int) -> list[Found]:
        """By the fusion of both rankings, whatever their status."""
        corpus, pool = self.library.corpus, max(limit, LEAST_POOL)
        meaning = self.meaning_of(query)
        places = {source: place for place, source in enumerate(self.full_text(query, pool))}
        allowed = np.array([self._allows(record) for record in corpus.records], np.bool_)
        found = {
            candidate.record.id: Found(
                candidate.record, candidate.passage, _share(place, 1 - _FULL_TEXT_WEIGHT)
            )
            for place, candidate in enumerate(rank(corpus, query, meaning, pool, allowed))
        }
        ranked_sources = {each.record.source for each in found.values()}
        for record in corpus.records:
            if record.source in places and record.source not in ranked_sources and self._allows(record):
                found[record.id] = Found(record, None, 0.0)
        # Only the project's files are in the full-text table; any other record keeps the place it has.
        return best_first(
            [
                replace(each, score=each.score + _full_text_share(each.record, place, places))
                for place, each in enumerate(found.values())
            ]
        )

    def as_they_stand(self, matches: Sequence[Found]) -> list[Found]:
        """A replaced record stays in the list, below what replaced it."""
        weighed = [replace(each, score=self._weighed(each)) for each in matches]
        passages = {each.record.id: each.passage for each in matches}
        standing: dict[str, Found] = {}
        for each in best_first(weighed):
            successors = self.library.lineage.successors(each.record)
            for later in filter(self._allows, successors):
                standing.setdefault(later.id, Found(later, passages.get(later.id), each.score, each.record))
            standing.setdefault(each.record.id, replace(each, score=each.score / (2 if successors else 1)))
        return best_first(list(standing.values()))

    def _allows(self, record: Record) -> bool:
        return self.namespace in (None, record.namespace) and not self.library.why_withdrawn(record)

    def _weighed(self, found: Found) -> float:
        """As odds, so that a score stays below 1."""
        product = found.score * weight(self.library, found.record, {})
        return product / (product + 1 - found.score)


def best_first(found: Sequence[Found]) -> list[Found]:
    return sorted(found, key=lambda each: -each.score)


def _full_text_share(record: Record, place: int, places: dict[str, int]) -> float:
    if record.is_captured or record.origin or not places:
        return _share(place, _FULL_TEXT_WEIGHT)
    return _share(places[record.source], _FULL_TEXT_WEIGHT) if record.source in places else 0.0


def _share(place: int, of: float) -> float:
    return of * _RANK_OFFSET / (_RANK_OFFSET + 1 + place)
