"""Ranks a corpus for a query, and decides what is worth the model's attention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Floats, Mask
from hookd.recall.relevance.query import Query, read_search
from hookd.records import Record


class Verdict(StrEnum):
    QUOTE = "quote"
    POINT = "point"
    HOLD = "hold"


@dataclass(frozen=True)
class Meaning:
    model: str  # `Model.identity`
    vectors: Sequence[Floats]  # one for each of `Query.texts`


@dataclass(frozen=True)
class Candidate:
    record: Record
    passage: int  # the one that matches best
    relevance: float  # from 0 to 1
    verdict: Verdict
    evidence: dict[str, float]


@dataclass(frozen=True)
class Judgement:
    candidates: list[Candidate]  # best first, whatever their verdict
    reason: str
    used_meaning: bool


def judge(corpus: Corpus, query: Query, meaning: Callable[[], Meaning | None], eagerness: float) -> Judgement:
    found = meaning()
    candidates = _candidates(corpus, query, found, 20, None, 0.7 - 0.4 * eagerness)
    speaks = any(c.verdict is not Verdict.HOLD for c in candidates)
    return Judgement(
        candidates, "a record matches" if speaks else "nothing is close enough", found is not None
    )


def rank(
    corpus: Corpus, text: str, meaning: Callable[[], Meaning | None], limit: int, allowed: Mask | None = None
) -> list[Candidate]:
    """Explicit search, with no gate. `meaning` embeds `text`; `allowed` is by record."""
    return _candidates(corpus, read_search(text), meaning(), limit, allowed, 0)


def _candidates(
    corpus: Corpus, query: Query, meaning: Meaning | None, limit: int, allowed: Mask | None, bar: float
) -> list[Candidate]:
    if not corpus.records:
        return []
    postings = corpus.postings(query.terms)
    rows = np.bincount(postings.row, minlength=len(corpus.row_lengths)) / (len(query.terms) + 1)
    if meaning:
        rows = (rows + corpus.similarities(meaning.model, meaning.vectors[0]).rows) / 2
    scores = np.maximum.reduceat(rows, corpus.starts[:-1]) * (True if allowed is None else allowed)
    found = []
    for number in np.argsort(-scores)[:limit]:
        if (score := float(scores[number])) > 0:
            own = rows[corpus.starts[number] + 1 : corpus.starts[number + 1]]
            verdict = Verdict.QUOTE if score >= bar else Verdict.HOLD
            passage = int(own.argmax()) if len(own) else 0
            found.append(Candidate(corpus.records[number], passage, score, verdict, {"match": score}))
    return found
