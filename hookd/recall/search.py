"""Explicit search: no gate, and nothing remembered.

A slower search that reads more closely: query expansion, then reranking by a cross-encoder.

The records whose trigger phrases occur in a text.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hookd.index.segment import row_texts
from hookd.recall.catalog import Catalog
from hookd.recall.precedence import weight
from hookd.recall.ranking.features import QueryVectors
from hookd.recall.ranking.gate import rank
from hookd.records import Record
from hookd.text.terms import terms, words

LEAST_POOL = 30

# The full-text ranking knows whole files only, so it settles close calls and adds what the other missed.
_FULL_TEXT_WEIGHT = 0.15
_RANK_OFFSET = 5
_MOST_FULL_TEXT_WORDS = 64

RERANKED = 10
RERANKER_WEIGHT = 0.25  # alone, it ranks worse than the search it follows

_FEEDBACK_RECORDS = 3
_ADDED_WORDS = 5
_EXPANSION_WEIGHT = 0.15
_LONGEST_QUERY = 400
_LONGEST_PASSAGE = 1000
_LOGIT_SCALE = 3.0

Rerank = Callable[[str, Sequence[str]], Sequence[float]]

LONGEST_TEXT = 100_000


@dataclass(frozen=True)
class SearchMatch:
    record: Record
    passage: int | None
    score: float  # from 0 to 1
    replaces: Record | None = None


@dataclass(frozen=True)
class Searcher:
    catalog: Catalog
    meaning_of: Callable[[str], Callable[[], QueryVectors | None]]  # begins to embed a text
    full_text: Callable[[str, int], Sequence[str]]  # sources, best first
    namespace: str | None = None

    def matches(self, query: str, limit: int) -> list[SearchMatch]:
        """By the fusion of both rankings, whatever their status."""
        corpus, pool = self.catalog.corpus, max(limit, LEAST_POOL)
        meaning = self.meaning_of(query)
        # Plain words only: quotes and operators would be read as query syntax.
        plain = " ".join(list(dict.fromkeys(words(query)))[:_MOST_FULL_TEXT_WORDS])
        places = {source: place for place, source in enumerate(self.full_text(plain, pool))}
        allowed = np.array([self._allows(record) for record in corpus.records], np.bool_)
        ranked = scaled(
            [
                SearchMatch(c.record, c.passage, c.relevance)
                for c in rank(corpus, query, meaning, pool, allowed)
            ]
        )
        missed = places.keys() - {each.record.source for each in ranked}
        ranked += [
            SearchMatch(r, None, 0.0) for r in corpus.records if r.source in missed and self._allows(r)
        ]
        return scaled([_fused(each, places) for each in ranked])

    def as_they_stand(self, matches: Sequence[SearchMatch]) -> list[SearchMatch]:
        """A replaced record stays in the list, below what replaced it."""
        weighed = [
            replace(each, score=each.score * weight(self.catalog, each.record, {})) for each in matches
        ]
        passages = {each.record.id: each.passage for each in matches}
        standing: dict[str, SearchMatch] = {}
        for each in scaled(weighed):
            successors = self.catalog.lineage.successors(each.record)
            for later in filter(self._allows, successors):
                standing.setdefault(
                    later.id, SearchMatch(later, passages.get(later.id), each.score, each.record)
                )
            standing.setdefault(each.record.id, replace(each, score=each.score / (2 if successors else 1)))
        return scaled(list(standing.values()))

    def _allows(self, record: Record) -> bool:
        return self.namespace in (None, record.namespace) and not self.catalog.why_withdrawn(record)


def scaled(found: Sequence[SearchMatch]) -> list[SearchMatch]:
    """Best first, with the best at 1."""
    best = max((each.score for each in found), default=0.0) or 1.0
    return sorted((replace(each, score=each.score / best) for each in found), key=lambda each: -each.score)


def _fused(found: SearchMatch, places: dict[str, int]) -> SearchMatch:
    if found.record.is_captured or found.record.origin:  # only the project's files are in the table
        return found
    place = places.get(found.record.source)
    by_text = 0.0 if place is None else _RANK_OFFSET / (_RANK_OFFSET + place)
    return replace(found, score=found.score * (1 - _FULL_TEXT_WEIGHT) + by_text * _FULL_TEXT_WEIGHT)


def deep_matches(searcher: Searcher, query: str, limit: int, rerank: Rerank) -> list[SearchMatch]:
    return reranked(expanded(searcher, query, limit), query, rerank)


def expanded(searcher: Searcher, query: str, limit: int) -> list[SearchMatch]:
    """The query's matches, fused with those of the query in the project's own words."""
    direct = searcher.matches(query, limit)
    added = _feedback_words(searcher, query, direct[:_FEEDBACK_RECORDS])
    if not added:
        return direct
    fused = {each.record.id: replace(each, score=each.score * (1 - _EXPANSION_WEIGHT)) for each in direct}
    for each in searcher.matches(f"{query} {' '.join(added)}", limit):
        before = fused.get(each.record.id) or replace(each, score=0.0)
        fused[each.record.id] = replace(before, score=before.score + each.score * _EXPANSION_WEIGHT)
    return scaled(list(fused.values()))


def reranked(matches: Sequence[SearchMatch], query: str, rerank: Rerank) -> list[SearchMatch]:
    """The cross-encoder sees one passage of each record, so the first ranking keeps a say."""
    logits = rerank(query[:_LONGEST_QUERY], [_text(each) for each in matches[:RERANKED]])
    best = max(logits, default=0.0)
    closeness = [math.exp((logit - best) / _LOGIT_SCALE) for logit in logits]
    closeness += [0.0] * (len(matches) - len(closeness))
    return scaled(
        [
            replace(each, score=each.score * (1 - RERANKER_WEIGHT) + close * RERANKER_WEIGHT)
            for each, close in zip(matches, closeness, strict=True)
        ]
    )


def _feedback_words(searcher: Searcher, query: str, best: Sequence[SearchMatch]) -> list[str]:
    """Words that the best passages share, and that the rest of the corpus seldom uses."""
    asked = set(terms(query))
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for each in best:
        own = {term: word for word in words(_text(each)) if word.isalpha() for term in terms(word)}
        spellings |= own
        counts.update(term for term in own if term not in asked)
    shared = [term for term, count in counts.items() if count > 1]
    corpus = searcher.catalog.corpus
    rows = np.bincount(corpus.postings(shared).term, minlength=len(shared))
    scores = [
        counts[term] * math.log(len(corpus.row_lengths) / (n or 1))
        for term, n in zip(shared, rows, strict=True)
    ]
    return [
        spellings[term] for _, term in sorted(zip(scores, shared, strict=True), reverse=True)[:_ADDED_WORDS]
    ]


def _text(found: SearchMatch) -> str:
    texts = row_texts(found.record)
    return texts[0 if found.passage is None else min(found.passage + 1, len(texts) - 1)][:_LONGEST_PASSAGE]


def matching_triggers(catalog: Catalog, text: str) -> list[tuple[Record, list[str]]]:
    """Each with its phrases. Those that an author declared come first, then those with the most words."""
    found = words(text[:LONGEST_TEXT])
    vocabulary, spaced = set(found), f" {' '.join(found)} "

    def occurs(phrase: str) -> bool:
        parts = words(phrase)
        return bool(parts) and vocabulary.issuperset(parts) and f" {' '.join(parts)} " in spaced

    matches = [(record, list(filter(occurs, record.triggers))) for record in catalog.corpus.records]
    matches = [(record, phrases) for record, phrases in matches if phrases]
    matches.sort(key=lambda match: (match[0].declares_triggers, len(words(" ".join(match[1])))), reverse=True)
    current: dict[str, tuple[Record, list[str]]] = {}
    for matched, phrases in matches:
        for record in catalog.in_place_of(matched):
            if not catalog.why_withdrawn(record):
                current.setdefault(record.id, (record, phrases))
    return list(current.values())
