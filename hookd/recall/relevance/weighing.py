"""From evidence to verdicts. A ranker orders the records, then a gate asks if the first is worth showing."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hookd.index.segment import Floats
from hookd.recall.relevance.calibration import Weights
from hookd.recall.relevance.evidence import Evidence
from hookd.records import Record

# All in log-odds, from the bar.
EAGERNESS_RANGE = 8.0  # how far the bar moves between the setting's ends
QUOTE_MARGIN = 0.5  # a record that clears the bar by less gets a pointer
_CALLED_FOR = 5.0  # for a label or a declared trigger: clear of the bar at any eagerness

# In the ranker's log-odds, behind the first record.
_QUOTED_GAP = 1.0
_SHOWN_GAP = 2.5
_GAP_COST = 2.0  # every record shown counts against precision, so a runner-up needs more than the first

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
    scores = np.where(is_manual, -1e3, ranker_scores(evidence, weights.ranker))  # it must not eclipse others
    facts = gate_facts(evidence, scores)
    lead = weights.bias + sum(weight * facts[name] for name, weight in weights.gate.items())
    candidates = []
    for place in np.argsort(-scores, kind="stable").tolist():
        gap = float(scores.max() - scores[place])
        odds = lead - _GAP_COST * gap
        if is_called[place]:
            odds, gap = max(odds, _CALLED_FOR), 0.0
        elif is_manual[place]:
            continue
        known = facts | {name: float(values[place]) for name, values in evidence.table.items()}
        known["lead"] *= math.exp(-gap)
        shown = {name: known[name] for name in (*weights.ranker, *weights.gate, "trigger") if known[name]}
        verdict = _verdict(odds - bar(eagerness), gap)
        candidates.append(
            Candidate(evidence.records[place], evidence.passages[place], relevance(odds), verdict, shown)
        )
    return sorted(candidates, key=lambda candidate: -candidate.relevance)


def ranker_scores(evidence: Evidence, ranker: dict[str, float]) -> Floats:
    return np.array(list(ranker.values()), np.float32) @ np.array([evidence.table[name] for name in ranker])


def gate_facts(evidence: Evidence, scores: Floats) -> dict[str, float]:
    """About the prompt and the first record. Its lead is the ranker's belief in it, among the others."""
    first = scores.argmax()
    facts = evidence.prompt | {name: float(values[first]) for name, values in evidence.table.items()}
    return facts | {"lead": float(1 / np.exp(scores - scores[first]).sum())}


def bar(eagerness: float) -> float:
    return (0.5 - eagerness) * EAGERNESS_RANGE


def relevance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds / _SOFTNESS))


def _verdict(margin: float, gap: float) -> Verdict:
    if margin < 0 or gap > _SHOWN_GAP:
        return Verdict.HOLD
    return Verdict.QUOTE if margin >= QUOTE_MARGIN and gap <= _QUOTED_GAP else Verdict.POINT
