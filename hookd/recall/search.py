"""Explicit search: no gate, and nothing remembered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hookd.recall.library import Library
from hookd.recall.precedence import weight
from hookd.recall.relevance.judge import Meaning, rank
from hookd.records import Record
from hookd.text.terms import words

LEAST_POOL = 30

# The full-text ranking knows whole files only, so it settles close calls and adds what the other missed.
_FULL_TEXT_WEIGHT = 0.15
_RANK_OFFSET = 5
_MOST_FULL_TEXT_WORDS = 64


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
        # Plain words only: quotes and operators would be read as query syntax.
        plain = " ".join(list(dict.fromkeys(words(query)))[:_MOST_FULL_TEXT_WORDS])
        places = {source: place for place, source in enumerate(self.full_text(plain, pool))}
        allowed = np.array([self._allows(record) for record in corpus.records], np.bool_)
        ranked = scaled(
            [Found(c.record, c.passage, c.relevance) for c in rank(corpus, query, meaning, pool, allowed)]
        )
        missed = places.keys() - {each.record.source for each in ranked}
        ranked += [Found(r, None, 0.0) for r in corpus.records if r.source in missed and self._allows(r)]
        return scaled([_fused(each, places) for each in ranked])

    def as_they_stand(self, matches: Sequence[Found]) -> list[Found]:
        """A replaced record stays in the list, below what replaced it."""
        weighed = [
            replace(each, score=each.score * weight(self.library, each.record, {})) for each in matches
        ]
        passages = {each.record.id: each.passage for each in matches}
        standing: dict[str, Found] = {}
        for each in scaled(weighed):
            successors = self.library.lineage.successors(each.record)
            for later in filter(self._allows, successors):
                standing.setdefault(later.id, Found(later, passages.get(later.id), each.score, each.record))
            standing.setdefault(each.record.id, replace(each, score=each.score / (2 if successors else 1)))
        return scaled(list(standing.values()))

    def _allows(self, record: Record) -> bool:
        return self.namespace in (None, record.namespace) and not self.library.why_withdrawn(record)


def scaled(found: Sequence[Found]) -> list[Found]:
    """Best first, with the best at 1."""
    best = max((each.score for each in found), default=0.0) or 1.0
    return sorted((replace(each, score=each.score / best) for each in found), key=lambda each: -each.score)


def _fused(found: Found, places: dict[str, int]) -> Found:
    if found.record.is_captured or found.record.origin:  # only the project's files are in the table
        return found
    place = places.get(found.record.source)
    by_text = 0.0 if place is None else _RANK_OFFSET / (_RANK_OFFSET + place)
    return replace(found, score=found.score * (1 - _FULL_TEXT_WEIGHT) + by_text * _FULL_TEXT_WEIGHT)
