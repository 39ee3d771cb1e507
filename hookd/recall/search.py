"""Explicit search. Unlike recall for a prompt, it has no gate and does not track what was shown.

`Searcher` fuses hookd's own ranking with the store's full-text ranking. The slower `--deep` search adds
words to the query (`expanded`), and then reranks with a cross-encoder (`reranked`). `matching_triggers` finds
the records whose trigger phrases occur in a text.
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

_LEAST_CANDIDATES = 30
_LONGEST_TRIGGER_TEXT = 100_000

# The full-text ranking sees only whole files. It gets just enough weight to settle close calls and to add
# files that the other ranking missed.
_FULL_TEXT_WEIGHT = 0.15
_RANK_OFFSET = 5
_MOST_FULL_TEXT_WORDS = 64

_FEEDBACK_RECORDS = 3
_ADDED_WORDS = 5
_EXPANSION_WEIGHT = 0.15

_MOST_RERANKED = 10
_RERANKER_WEIGHT = 0.25  # Used alone, the reranker ranks worse than the search before it.
_LONGEST_RERANKED_QUERY = 400
_LONGEST_PASSAGE = 1000
_LOGIT_SCALE = 3.0

Rerank = Callable[[str, Sequence[str]], Sequence[float]]


@dataclass(frozen=True)
class SearchMatch:
    record: Record
    passage: int | None
    score: float  # From 0 to 1.
    replaces: Record | None = None


@dataclass(frozen=True)
class Searcher:
    catalog: Catalog
    # Starts to embed a text, and returns a function that waits for the vectors.
    begin_embedding: Callable[[str], Callable[[], QueryVectors | None]]
    # Takes a query and a limit, and returns sources, best first.
    full_text: Callable[[str, int], Sequence[str]]
    namespace: str | None = None

    def matches(self, query: str, limit: int) -> list[SearchMatch]:
        """Return the matches of both rankings, fused and best first. A record's status is ignored here."""
        corpus, pool = self.catalog.corpus, max(limit, _LEAST_CANDIDATES)
        vectors = self.begin_embedding(query)
        # Pass only plain words, because quotes and operators would be read as query syntax.
        plain = " ".join(list(dict.fromkeys(words(query)))[:_MOST_FULL_TEXT_WORDS])
        text_ranks = {source: text_rank for text_rank, source in enumerate(self.full_text(plain, pool))}
        allowed = np.array([self._allows(record) for record in corpus.records], np.bool_)
        candidates = rank(corpus, query, vectors, pool, allowed)
        ranked = _normalized([SearchMatch(each.record, each.passage, each.relevance) for each in candidates])
        missed = text_ranks.keys() - {each.record.source for each in ranked}
        ranked += [
            SearchMatch(r, None, 0.0) for r in corpus.records if r.source in missed and self._allows(r)
        ]
        return _normalized([_fused(each, text_ranks) for each in ranked])

    def apply_precedence(self, matches: Sequence[SearchMatch]) -> list[SearchMatch]:
        """Reorder matches by tier, age and status. A superseded record stays, below its successor."""
        weighed = [
            replace(each, score=each.score * weight(self.catalog, each.record, {})) for each in matches
        ]
        passages = {each.record.id: each.passage for each in matches}
        results: dict[str, SearchMatch] = {}
        for each in _normalized(weighed):
            successors = self.catalog.lineage.successors(each.record)
            for later in filter(self._allows, successors):
                results.setdefault(
                    later.id, SearchMatch(later, passages.get(later.id), each.score, each.record)
                )
            results.setdefault(each.record.id, replace(each, score=each.score / (2 if successors else 1)))
        return _normalized(list(results.values()))

    def _allows(self, record: Record) -> bool:
        return self.namespace in (None, record.namespace) and not self.catalog.why_withdrawn(record)


def expanded(searcher: Searcher, query: str, limit: int) -> list[SearchMatch]:
    """Search again with words from the best matches added to the query, and fuse the two results."""
    direct = searcher.matches(query, limit)
    added = _feedback_words(searcher, query, direct[:_FEEDBACK_RECORDS])
    if not added:
        return direct
    fused = {each.record.id: replace(each, score=each.score * (1 - _EXPANSION_WEIGHT)) for each in direct}
    for each in searcher.matches(f"{query} {' '.join(added)}", limit):
        before = fused.get(each.record.id) or replace(each, score=0.0)
        fused[each.record.id] = replace(before, score=before.score + each.score * _EXPANSION_WEIGHT)
    return _normalized(list(fused.values()))


def reranked(matches: Sequence[SearchMatch], query: str, rerank: Rerank) -> list[SearchMatch]:
    """Blend in the cross-encoder's scores. It sees only one passage of a record, so it does not overrule."""
    logits = rerank(
        query[:_LONGEST_RERANKED_QUERY], [_matched_text(each) for each in matches[:_MOST_RERANKED]]
    )
    best = max(logits, default=0.0)
    shares = [math.exp((logit - best) / _LOGIT_SCALE) for logit in logits]
    shares += [0.0] * (len(matches) - len(shares))
    return _normalized(
        [
            replace(each, score=each.score * (1 - _RERANKER_WEIGHT) + share * _RERANKER_WEIGHT)
            for each, share in zip(matches, shares, strict=True)
        ]
    )


def matching_triggers(catalog: Catalog, text: str) -> list[tuple[Record, list[str]]]:
    """Return the records whose trigger phrases occur in a text, each with those phrases.

    Records with phrases that an author declared come first, and then those with the most matching words.
    """
    found = words(text[:_LONGEST_TRIGGER_TEXT])
    vocabulary, spaced = set(found), f" {' '.join(found)} "

    def occurs(phrase: str) -> bool:
        parts = words(phrase)
        return bool(parts) and vocabulary.issuperset(parts) and f" {' '.join(parts)} " in spaced

    matches = [(record, list(filter(occurs, record.triggers))) for record in catalog.corpus.records]
    matches = [(record, phrases) for record, phrases in matches if phrases]
    matches.sort(key=lambda match: (match[0].declares_triggers, len(words(" ".join(match[1])))), reverse=True)
    current: dict[str, tuple[Record, list[str]]] = {}
    for matched, phrases in matches:
        for record in catalog.current_versions(matched):
            if not catalog.why_withdrawn(record):
                current.setdefault(record.id, (record, phrases))
    return list(current.values())


def _normalized(found: Sequence[SearchMatch]) -> list[SearchMatch]:
    """Sort matches best first, and scale their scores so that the best is 1."""
    best = max((each.score for each in found), default=0.0) or 1.0
    return sorted((replace(each, score=each.score / best) for each in found), key=lambda each: -each.score)


def _fused(found: SearchMatch, text_ranks: dict[str, int]) -> SearchMatch:
    if found.record.is_captured or found.record.origin:  # The full-text table has only the project's files.
        return found
    text_rank = text_ranks.get(found.record.source)
    by_text = 0.0 if text_rank is None else _RANK_OFFSET / (_RANK_OFFSET + text_rank)
    return replace(found, score=found.score * (1 - _FULL_TEXT_WEIGHT) + by_text * _FULL_TEXT_WEIGHT)


def _feedback_words(searcher: Searcher, query: str, best: Sequence[SearchMatch]) -> list[str]:
    """Return words that the best passages share and that the rest of the corpus seldom uses."""
    asked = set(terms(query))
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for each in best:
        own = {term: word for word in words(_matched_text(each)) if word.isalpha() for term in terms(word)}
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


def _matched_text(found: SearchMatch) -> str:
    texts = row_texts(found.record)
    return texts[0 if found.passage is None else min(found.passage + 1, len(texts) - 1)][:_LONGEST_PASSAGE]
