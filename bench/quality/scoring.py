"""Scores a way of choosing candidates, through the product's own precedence, quoting and scoring."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.quality.cases import Case
from bench.quality.observing import Observation, Turn
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.evaluation import LEAST_QUOTED_CHARACTERS, Trial, run_trial
from hookd.recall.precedence import shortlist
from hookd.recall.prompt import detect_intent
from hookd.recall.ranking.calibration import Mode, Weights
from hookd.recall.ranking.gate import Candidate, score_candidates
from hookd.recall.render.block import Citation, render
from hookd.recall.render.budget import quote
from hookd.settings import RecallSettings

Choose = Callable[[Case, Turn], list[Candidate]]


class Figures(NamedTuple):
    hit: float | None
    quoted: float | None
    silence: float | None
    precision: float | None
    characters: float


def by_weights(held_out: Mapping[str, Weights], mode: Mode, eagerness: float = 0.5) -> Choose:
    """Return a chooser that judges each case by the weights that were fitted without its corpus."""
    return lambda case, turn: score_candidates(turn.evidence[mode], held_out[case.group], eagerness)


def trial(observation: Observation, choose: Choose, settings: RecallSettings) -> Trial:
    catalog = Catalog(Path(), observation.case.corpus, settings)
    turns = iter(observation.turns)

    def ask(prompt: str, conversation: Conversation) -> list[Citation]:
        if (turn := next(turns)) is None:
            return []
        request = turn.query.request
        intent_weights = settings.intent_weights.get(detect_intent(request), {})
        listed = shortlist(catalog, choose(observation.case, turn), request, intent_weights)
        return quote(catalog, listed.choices, set(turn.query.terms), conversation, listed.held)

    return run_trial(catalog, observation.case.label, ask)


def figures(trials: Sequence[Trial]) -> Figures:
    positives = [each for each in trials if each.label.relevant]
    return Figures(
        _share(each.is_right for each in positives),
        _share(any(len(hit.body) >= LEAST_QUOTED_CHARACTERS for hit in each.hits) for each in positives),
        _share(each.is_right for each in trials if not each.label.relevant),
        _share(each.welcomes(source) for each in trials for source in each.sources),
        statistics.fmean(len(render(each.shown)) for each in trials),
    )


def _share(outcomes: Iterable[bool]) -> float | None:
    counted = list(outcomes)
    return statistics.fmean(counted) if counted else None
