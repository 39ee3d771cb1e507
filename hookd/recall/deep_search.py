"""A slower search that reads more closely: query expansion, then reranking by a cross-encoder."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hookd.index.analysis import row_texts
from hookd.recall.search import Found, Searcher, scaled
from hookd.text.terms import terms, words

RERANKED = 10
RERANKER_WEIGHT = 0.25  # alone, it ranks worse than the search it follows

_FEEDBACK_RECORDS = 3
_ADDED_WORDS = 5
_EXPANSION_WEIGHT = 0.15
_LONGEST_QUERY = 400
_LONGEST_PASSAGE = 1000
_LOGIT_SCALE = 3.0

Rerank = Callable[[str, Sequence[str]], Sequence[float]]


def deep_matches(searcher: Searcher, query: str, limit: int, rerank: Rerank) -> list[Found]:
    return reranked(expanded(searcher, query, limit), query, rerank)


def expanded(searcher: Searcher, query: str, limit: int) -> list[Found]:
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


def reranked(matches: Sequence[Found], query: str, rerank: Rerank) -> list[Found]:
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


def _feedback_words(searcher: Searcher, query: str, best: Sequence[Found]) -> list[str]:
    """Words that the best passages share, and that the rest of the corpus seldom uses."""
    asked = set(terms(query))
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for each in best:
        own = {term: word for word in words(_text(each)) if word.isalpha() for term in terms(word)}
        spellings |= own
        counts.update(term for term in own if term not in asked)
    shared = [term for term, count in counts.items() if count > 1]
    corpus = searcher.library.corpus
    rows = np.bincount(corpus.postings(shared).term, minlength=len(shared))
    scores = [
        counts[term] * math.log(len(corpus.row_lengths) / (n or 1))
        for term, n in zip(shared, rows, strict=True)
    ]
    return [
        spellings[term] for _, term in sorted(zip(scores, shared, strict=True), reverse=True)[:_ADDED_WORDS]
    ]


def _text(found: Found) -> str:
    texts = row_texts(found.record)
    return texts[0 if found.passage is None else min(found.passage + 1, len(texts) - 1)][:_LONGEST_PASSAGE]
