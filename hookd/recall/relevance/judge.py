"""Ranks a corpus for a query, and decides what is worth the model's attention."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Mask
from hookd.recall.relevance.calibration import Mode, calibration
from hookd.recall.relevance.closeness import Closeness, Meaning, measure
from hookd.recall.relevance.evidence import gather
from hookd.recall.relevance.matching import match
from hookd.recall.relevance.query import Query, read_search
from hookd.recall.relevance.vocabulary import common_rates
from hookd.recall.relevance.weighing import Candidate, Verdict, bar, relevance, weigh

__all__ = ["Candidate", "Judgement", "Meaning", "Verdict", "judge", "rank"]

CANDIDATES = 20

AwaitMeaning = Callable[[], Meaning | None]  # None leaves it to the keywords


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


def _closeness(corpus: Corpus, query: Query, meaning: Meaning | None) -> Closeness | None:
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
