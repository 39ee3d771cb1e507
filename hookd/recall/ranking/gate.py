"""From evidence to verdicts. A ranker orders the records, then a gate asks if the first is worth showing.

Ranks a corpus for a query, and decides what is worth the model's attention.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Mask
from hookd.models.embedding import Floats
from hookd.recall.ranking.calibration import Mode, Weights, calibration
from hookd.recall.ranking.features import Closeness, Evidence, QueryVectors, gather, match, measure
from hookd.recall.ranking.query import Query, read_search
from hookd.recall.ranking.vocabulary import common_rates
from hookd.records import Record

# All in log-odds, from the bar.
EAGERNESS_RANGE = 8.0  # how far the bar moves between the setting's ends
QUOTE_MARGIN = 0.5  # a record that clears the bar by less gets a pointer
_UNIQUE = 1.0  # at least, for a prompt on a word that only one record has, however large the project
_CERTAIN = 5.0  # clear of the bar at any eagerness

# In the ranker's log-odds, behind the first record.
_QUOTED_GAP = 1.0
_SHOWN_GAP = 2.5
_GAP_COST = 2.0  # every record shown counts against precision, so a runner-up needs more than the first
_LAST = -1000.0

_ABOUT = 0.6  # the share of a prompt's words that the passage with such a word must have
_SOFTNESS = 3.0  # keeps strong matches apart on the scale of relevance


CANDIDATES = 20

AwaitMeaning = Callable[[], QueryVectors | None]  # None leaves it to the keywords


class Verdict(StrEnum):
    QUOTE = "quote"
    POINT = "point"
    HOLD = "hold"


@dataclass(frozen=True)
class Candidate:
    record: Record
    passage: int  # the one that matches best
    relevance: float  # from 0 to 1; the default bar is at 0.5
    verdict: Verdict
    evidence: dict[str, float]


def weigh(evidence: Evidence, weights: Weights, eagerness: float, *, unasked: bool = True) -> list[Candidate]:
    """Best first. A manual rule is not a candidate `unasked`, unless the prompt names it."""
    if not evidence.records:
        return []
    is_called = (evidence.table["label"] + evidence.table["trigger"]) > 0
    is_manual = np.array([unasked and record.only_when_named for record in evidence.records])
    scores = np.where(is_manual, _LAST, ranker_scores(evidence, weights.ranker))  # so as to eclipse no other
    facts = gate_facts(evidence, scores)
    first = weights.bias + sum(weight * facts[name] for name, weight in weights.gate.items())
    if _is_about_a_unique_word(facts):
        first = max(first, _UNIQUE)
    gaps = scores.max() - scores
    odds = first - _GAP_COST * gaps
    if evidence.mode is Mode.OTHER_MODEL:  # its word alone is not enough
        odds = np.where(evidence.table["passage words"] > 0, odds, odds.clip(max=-_CERTAIN))
    odds = np.where(is_called, odds.clip(_CERTAIN), odds)

    def candidate(place: int) -> Candidate:
        known = evidence.prompt | {name: float(values[place]) for name, values in evidence.table.items()}
        known["lead"] = facts["lead"] * math.exp(-gaps[place])
        return Candidate(
            evidence.records[place],
            evidence.passages[place],
            relevance(odds[place]),
            _verdict(odds[place] - bar(eagerness), 0 if is_called[place] else gaps[place]),
            {name: known[name] for name in (*weights.ranker, *weights.gate, "trigger") if known[name]},
        )

    order = np.lexsort((gaps, -odds))
    return [candidate(place) for place in order[(is_called | ~is_manual)[order]].tolist()]


def ranker_scores(evidence: Evidence, ranker: dict[str, float]) -> Floats:
    return np.asarray(np.array([*ranker.values()], np.float32) @ [evidence.table[name] for name in ranker])


def gate_facts(evidence: Evidence, scores: Floats) -> dict[str, float]:
    """About the prompt and the first record. Its lead is the ranker's belief in it, among the others."""
    first = scores.argmax()
    facts = evidence.prompt | {name: float(values[first]) for name, values in evidence.table.items()}
    return facts | {"lead": float(1 / np.exp(scores - scores[first]).sum())}


def bar(eagerness: float) -> float:
    return (0.5 - eagerness) * EAGERNESS_RANGE


def relevance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds / _SOFTNESS))


def _is_about_a_unique_word(facts: dict[str, float]) -> bool:
    return facts["rare word"] == 1 and facts["share of words"] >= _ABOUT and not facts["chore"]


def _verdict(margin: float, gap: float) -> Verdict:
    if margin < 0 or gap > _SHOWN_GAP:
        return Verdict.HOLD
    return Verdict.QUOTE if margin >= QUOTE_MARGIN and gap <= _QUOTED_GAP else Verdict.POINT


@dataclass(frozen=True)
class Judgement:
    candidates: list[Candidate]  # best first, whatever their verdict
    reason: str
    used_meaning: bool


def judge(corpus: Corpus, query: Query, meaning: AwaitMeaning, eagerness: float) -> Judgement:
    everything = np.ones(len(corpus.records), np.bool_)
    candidates, used_meaning = _candidates(corpus, query, meaning, CANDIDATES, everything, eagerness)
    return Judgement(candidates, _reason(candidates, eagerness), used_meaning)


def rank(
    corpus: Corpus, text: str, meaning: AwaitMeaning, limit: int, allowed: Mask | None = None
) -> list[Candidate]:
    """Explicit search, with no gate. `meaning` embeds `text`, and `allowed` is by record."""
    allowed = np.ones(len(corpus.records), np.bool_) if allowed is None else allowed
    most = max(limit, CANDIDATES)
    return _candidates(corpus, read_search(text), meaning, most, allowed, 1.0, unasked=False)[0][:limit]


def _candidates(
    corpus: Corpus,
    query: Query,
    meaning: AwaitMeaning,
    most: int,
    allowed: Mask,
    eagerness: float,
    *,
    unasked: bool = True,
) -> tuple[list[Candidate], bool]:
    if not corpus.records:
        return [], False
    matches = match(corpus, query, common_rates())

    def by(closeness: Closeness | None) -> list[Candidate]:
        evidence = gather(corpus, query, matches, closeness, most, allowed)
        return weigh(evidence, calibration().modes[evidence.mode], eagerness, unasked=unasked)

    closeness = _closeness(corpus, query, meaning())
    found = by(closeness)
    if closeness and not closeness.embedded.all():
        found = _with_waiting(
            found, by(None), lambda each: not closeness.embedded[corpus.numbers[each.record.id]]
        )
    return found[:most], closeness is not None


def _with_waiting(
    by_meaning: list[Candidate], by_words: list[Candidate], is_waiting: Callable[[Candidate], bool]
) -> list[Candidate]:
    """A record that waits for its vectors has only its words to speak for it."""
    merged = sorted([*by_meaning, *filter(is_waiting, by_words)], key=lambda each: -each.relevance)
    if not merged or not is_waiting(merged[0]):
        return merged
    # The others passed only for want of this rival, so they must now pass beside it.
    known = {each.record.id for each in by_words}
    held = [replace(each, verdict=Verdict.HOLD) for each in by_meaning if each.record.id not in known]
    return sorted(by_words + held, key=lambda each: -each.relevance)


def _closeness(corpus: Corpus, query: Query, meaning: QueryVectors | None) -> Closeness | None:
    if meaning is None:
        return None
    if meaning.model != calibration().model:
        return measure(corpus, query, meaning, Mode.OTHER_MODEL)
    # To an English model, any two texts in another language are alike.
    return measure(corpus, query, meaning, Mode.MEANING) if query.is_english else None


def _reason(candidates: list[Candidate], eagerness: float) -> str:
    if not candidates:
        return "no record matches it"
    best = candidates[0]
    if "label" in best.evidence or "trigger" in best.evidence:
        return f"it calls for a record by its {'label' if 'label' in best.evidence else 'trigger phrase'}"
    side = "below" if best.verdict is Verdict.HOLD else "above"
    needed = relevance(bar(eagerness))
    return f"the best record's relevance is {best.relevance:.2f}, {side} the bar of {needed:.2f}"
