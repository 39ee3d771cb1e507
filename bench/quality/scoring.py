"""Scores a way of choosing candidates, through the product's own precedence, quoting and scoring."""

import itertools
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.quality.cases import Case
from bench.quality.conversations import Exchange
from bench.quality.observing import Observation, Turn
from hookd.daemon.hooks.tools import quote_for_file
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.evaluation import LEAST_QUOTED_CHARACTERS, Trial, run_trial
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.ids import with_named_items
from hookd.recall.prompt import cite, detect_intent
from hookd.recall.ranking.calibration import Mode, Weights
from hookd.recall.ranking.gate import Candidate, Judgement, score_candidates
from hookd.recall.render.block import Citation, render
from hookd.recall.session_start import always_on_rules
from hookd.settings import RecallSettings

Choose = Callable[[Case, Turn], list[Candidate]]


class Figures(NamedTuple):
    hit: float | None
    quoted: float | None
    silence: float | None
    strict: float | None
    precision: float | None
    characters: float | None


def by_weights(held_out: Mapping[str, Weights], mode: Mode, eagerness: float = 0.5) -> Choose:
    """Return a chooser that judges each case by the weights that were fitted without its corpus."""
    return lambda case, turn: score_candidates(turn.evidence[mode], held_out[case.group], eagerness)


def trials_of(observations: Sequence[Observation], choose: Choose, settings: RecallSettings) -> list[Trial]:
    """Return a trial for each observation. Those of a real conversation are replayed together, in order."""
    trials = []
    for name, run in itertools.groupby(observations, _conversation_of):
        if name:
            trials += _replay(list(run), choose, settings)
        else:
            trials += [_trial(observation, choose, settings) for observation in run]
    return trials


def figures(trials: Sequence[Trial]) -> Figures:
    positives = [each for each in trials if each.label.relevant]
    negatives = [each for each in trials if not each.label.relevant]
    return Figures(
        _mean(each.is_right for each in positives),
        _mean(any(len(hit.body) >= LEAST_QUOTED_CHARACTERS for hit in each.hits) for each in positives),
        _mean(each.is_right for each in negatives),
        _mean(not each.shown for each in negatives),
        _mean(each.welcomes(source) for each in trials for source in each.sources),
        _mean(len(render(each.shown)) for each in trials),
    )


def _conversation_of(observation: Observation) -> tuple[str, str] | None:
    label = observation.case.label
    return (observation.case.group, label.conversation) if isinstance(label, Exchange) else None


def _trial(observation: Observation, choose: Choose, settings: RecallSettings) -> Trial:
    case, turns = observation.case, iter(observation.turns)
    catalog = Catalog(Path(), case.corpus, settings)
    return run_trial(catalog, case.label, lambda _, held: _shown(catalog, case, next(turns), choose, held))


def _replay(observations: list[Observation], choose: Choose, settings: RecallSettings) -> Iterator[Trial]:
    """Play one conversation as the hooks would see it: its start, then each turn's files and prompt."""
    catalog, conversation = Catalog(Path(), observations[0].case.corpus, settings), Conversation()
    given = always_on_rules(catalog, conversation, catalog.room())
    conversation.mark_shown(given)
    for observation in observations:
        case, label = observation.case, observation.case.label
        assert isinstance(label, Exchange)
        for path in label.touched:
            conversation.opened.note_read(catalog, path, range(1, sys.maxsize))
            listed = records_for_file(catalog, claims_on(catalog.corpus, path), path)
            conversation.mark_shown(for_file := quote_for_file(catalog, listed, path, conversation))
            given = given + for_file
        conversation.opened.note_prompt(catalog, label.prompt)
        conversation.mark_shown(shown := _shown(catalog, case, observation.turns[-1], choose, conversation))
        yield Trial(label, shown, given, 0)
        given = given + shown


def _shown(
    catalog: Catalog, case: Case, turn: Turn | None, choose: Choose, conversation: Conversation
) -> list[Citation]:
    if turn is None:
        return []
    judgement = with_named_items(catalog, turn.query, Judgement(choose(case, turn), "", used_meaning=True))
    return cite(catalog, turn.query, judgement.candidates, detect_intent(turn.query.request), conversation)[1]


def _mean(outcomes: Iterable[float]) -> float | None:
    counted = list(outcomes)
    return statistics.fmean(counted) if counted else None
