"""From evidence to verdicts. A ranker orders the records, then a gate asks if the first is worth showing."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hookd.index.segment import Floats
from hookd.recall.relevance.calibration import Mode, Weights
from hookd.recall.relevance.evidence import Evidence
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
