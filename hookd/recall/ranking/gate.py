"""Ranks the records for a query, and decides which of them are worth showing.

Two weighted sums of the features do the work. The ranker orders the records. The gate then estimates the
log-odds that the first one is worth showing, and each other record gets those log-odds less a penalty for how
far it is behind. A record is shown if its log-odds reach the bar, a threshold that `recall.eagerness` moves.

`judge` does this for a prompt. `rank` serves an explicit search, which uses only the order.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Mask
from hookd.recall.ranking.calibration import Weights, calibration
from hookd.recall.ranking.features import (
    QueryVectors,
    RankingFeatures,
    VectorFeatures,
    collect_evidence,
    keyword_features,
    vector_features,
)
from hookd.recall.ranking.query import Query, read_search
from hookd.recall.ranking.vocabulary import common_rates
from hookd.records import Record
from hookd.text.items import Item

CANDIDATES = 20  # The ranker sees this many records for a prompt.

# These are in log-odds, where the default bar is 0.
EAGERNESS_RANGE = 4.0  # How far the bar moves between an eagerness of 0 and of 1.
QUOTE_MARGIN = 0.1  # A record that clears the bar by less gets only a pointer.
CERTAIN_ODDS = 5.0  # This clears the bar at any eagerness.

# Another model has no fitted weights. Its cosines move a record in the order by this weight, and words alone
# decide whether the first is shown.
_OTHER_MODEL_WEIGHT = 12.0

# A gap is how far a record's score from the ranker is behind the first record's. A second record is quoted or
# shown only if it scores almost as high as the first.
_QUOTED_GAP = 1.0
_SHOWN_GAP = 3.5
_GAP_COST = 1.3  # Each record that is shown risks precision, so a gap costs this many times its size.

_LOWEST_SCORE = -1000.0
_RELEVANCE_SCALE = 3.0  # Flattens the curve, so that strong matches do not all have a relevance near 1.

# Waits for the query's vectors. If it returns None, the records are judged by keywords alone.
AwaitVectors = Callable[[], QueryVectors | None]


class Verdict(StrEnum):
    """What to do with a record: quote it, only point to it, or hold it back."""

    QUOTE = "quote"
    POINT = "point"
    HOLD = "hold"


@dataclass(frozen=True)
class Candidate:
    record: Record
    passage: int  # The number of the passage that matches best.
    relevance: float  # From 0 to 1. The default bar is at 0.5.
    verdict: Verdict
    evidence: dict[str, float]  # The features that are not zero, for `hookd why`.
    margin: float = math.inf  # How far its log-odds are above the bar. It is infinite if the query names it.
    items: tuple[Item, ...] = ()  # Its requirements, tasks or sections that the prompt names by id.


@dataclass(frozen=True)
class Judgement:
    candidates: list[Candidate]  # Best first, including those that are held back.
    reason: str
    used_meaning: bool


def judge(corpus: Corpus, query: Query, await_vectors: AwaitVectors, eagerness: float) -> Judgement:
    """Rank the records for a prompt, and give each a verdict."""
    everything = np.ones(len(corpus.records), np.bool_)
    candidates, used_meaning = _candidates(corpus, query, await_vectors, CANDIDATES, everything, eagerness)
    return Judgement(candidates, _reason(candidates), used_meaning)


def rank(
    corpus: Corpus, text: str, await_vectors: AwaitVectors, limit: int, allowed: Mask | None = None
) -> list[Candidate]:
    """Rank the records for an explicit search. Callers ignore the verdicts.

    `await_vectors` gives the vector of `text`. `allowed` says for each record whether it may be returned.
    """
    allowed = np.ones(len(corpus.records), np.bool_) if allowed is None else allowed
    most = max(limit, CANDIDATES)
    candidates, _ = _candidates(corpus, read_search(text), await_vectors, most, allowed, 1.0, is_prompt=False)
    return candidates[:limit]


def score_candidates(
    evidence: RankingFeatures, weights: Weights, eagerness: float, *, is_prompt: bool = True
) -> list[Candidate]:
    """Apply the ranker and the gate, and return the candidates best first.

    A record that the query names by label or trigger phrase always passes.
    """
    if not evidence.records:
        return []
    is_named = (evidence.table["label"] + evidence.table["trigger"]) > 0
    is_left_out = is_prompt & left_out_unless_named(evidence)
    scores = np.array([*weights.ranker.values()]) @ [evidence.table[name] for name in weights.ranker]
    standing = scores + _OTHER_MODEL_WEIGHT * evidence.table.get("stands out", 0)
    # A record that is left out gets the lowest place, so that it cannot push the others below the bar.
    standing = np.where(is_left_out, _LOWEST_SCORE, standing)
    table = {name: values.tolist() for name, values in (evidence.table | {"score": scores}).items()}

    def features(index: int) -> dict[str, float]:
        return evidence.prompt | {name: values[index] for name, values in table.items()}

    first = features(int(standing.argmax()))
    gaps = standing.max() - standing
    odds = (
        weights.bias + sum(weight * first[name] for name, weight in weights.gate.items()) - _GAP_COST * gaps
    )
    if "stands out" in table:  # Another model is not trusted alone: a word must match too.
        odds = np.where(evidence.table["passage words"] > 0, odds, odds.clip(max=-CERTAIN_ODDS))
    odds = np.where(is_named, odds.clip(CERTAIN_ODDS), odds)

    shown_names = (*weights.ranker, *weights.gate, "trigger", "stands out")

    def candidate(index: int) -> Candidate:
        known = features(index)
        margin = math.inf if is_named[index] else float(odds[index] - bar(eagerness))
        return Candidate(
            evidence.records[index],
            evidence.passages[index],
            relevance(odds[index]),
            _verdict(margin, 0 if is_named[index] else gaps[index]),
            {name: known[name] for name in shown_names if known.get(name)},
            margin,
        )

    order = np.lexsort((gaps, -odds))
    return [candidate(index) for index in order[(is_named | ~is_left_out)[order]].tolist()]


def left_out_unless_named(evidence: RankingFeatures) -> Mask:
    """Mark the manual rules, and the changelogs and logs that have no identifier of the request."""
    return ~evidence.is_eligible | np.array([record.only_when_named for record in evidence.records], np.bool_)


def bar(eagerness: float) -> float:
    """Return the log-odds that a record needs in order to be shown."""
    return (0.5 - eagerness) * EAGERNESS_RANGE


def relevance(odds: float) -> float:
    """Map log-odds to the scale from 0 to 1 that users see."""
    return 1 / (1 + math.exp(-odds / _RELEVANCE_SCALE))


def _candidates(
    corpus: Corpus,
    query: Query,
    await_vectors: AwaitVectors,
    most: int,
    allowed: Mask,
    eagerness: float,
    *,
    is_prompt: bool = True,
) -> tuple[list[Candidate], bool]:
    """Return the candidates, and whether vectors were used. Keywords are matched while the model works."""
    if not corpus.records:
        return [], False
    by_keyword = keyword_features(corpus, query, common_rates())

    def score_with(by_vector: VectorFeatures | None) -> list[Candidate]:
        evidence = collect_evidence(corpus, query, by_keyword, by_vector, most, allowed)
        return score_candidates(evidence, calibration().modes[evidence.mode], eagerness, is_prompt=is_prompt)

    by_vector = _usable_vector_features(corpus, query, await_vectors())
    found = score_with(by_vector)
    if by_vector and not by_vector.embedded.all():
        found = _with_unembedded(
            found, score_with(None), lambda each: not by_vector.embedded[corpus.numbers[each.record.id]]
        )
    return found[:most], by_vector is not None


def _usable_vector_features(
    corpus: Corpus, query: Query, vectors: QueryVectors | None
) -> VectorFeatures | None:
    # The calibrated model knows only English, and finds any two texts in another language similar.
    if vectors is None or (vectors.model == calibration().model and not query.is_english):
        return None
    return vector_features(corpus, query, vectors)


def _with_unembedded(
    by_meaning: list[Candidate], by_words: list[Candidate], is_unembedded: Callable[[Candidate], bool]
) -> list[Candidate]:
    """Add the records that have no vectors yet, which can be judged only by keywords."""
    merged = sorted([*by_meaning, *filter(is_unembedded, by_words)], key=lambda each: -each.relevance)
    if not merged or not is_unembedded(merged[0]):
        return merged
    # The best record has no vectors, so the others passed without having to compete with it. Judge them all
    # by keywords, where they do compete.
    known = {each.record.id for each in by_words}
    held = [replace(each, verdict=Verdict.HOLD) for each in by_meaning if each.record.id not in known]
    return sorted(by_words + held, key=lambda each: -each.relevance)


def _verdict(margin: float, gap: float) -> Verdict:
    if margin < 0 or gap > _SHOWN_GAP:
        return Verdict.HOLD
    return Verdict.QUOTE if margin >= QUOTE_MARGIN and gap <= _QUOTED_GAP else Verdict.POINT


def _reason(candidates: list[Candidate]) -> str:
    if not candidates:
        return "no record matches it"
    best = candidates[0]
    if "label" in best.evidence or "trigger" in best.evidence:
        return f"it calls for a record by its {'label' if 'label' in best.evidence else 'trigger phrase'}"
    return f"{'no' if best.verdict is Verdict.HOLD else 'a'} record matches it well enough"
