"""Fits one mode's weights: a softmax ranker, then a logistic gate, then the bar."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax

from bench.quality.cases import Setting
from bench.quality.observing import Observation
from hookd.recall.ranking.calibration import Mode, Weights
from hookd.recall.ranking.features import RankingFeatures
from hookd.recall.ranking.gate import CANDIDATES, gate_features, ranker_scores

Array = NDArray[Any]

# There are two bars. The one for a conversation's first prompt is set to give this much silence on the
# model-written prompts. Silence varies most between corpora, so the figures include a margin.
SILENCE = {Mode.MEANING: 0.955, Mode.OTHER_MODEL: 0.925, Mode.KEYWORDS: 0.925}
# The bar for later prompts is set in the same way on the real conversations. This silence is counted before
# repeats are dropped, so the one that users get is higher.
LATER_SILENCE = 0.905
LATER = "in conversation"  # This feature's weight is the distance between the two bars.

GENRE = ("decision or rule", "task list", "guide", "readme", "working paper", "log")
WORDING = ("obligations", "finished work", "listing")
_NAMES = ("rare word", "identifier", "label")
_RANKER = ("passage words", "record words", *_NAMES, "record size", *GENRE, *WORDING, "linked to")
_GATE = ("score", "lead", *_NAMES, "share of words", "chore", "project size")
# These features add nothing when the calibrated model is there. Without it, they make up for part of the
# loss.
_WITHOUT_MEANING = ("words together", "request length", "share of title", "everyday words", "says we")
RANKER_EVIDENCE = {
    Mode.MEANING: ("passage meaning", "record meaning", *_RANKER),
    Mode.OTHER_MODEL: ("stands out", *_RANKER),
    Mode.KEYWORDS: (*_RANKER, "share of title"),
}
GATE_EVIDENCE = {
    Mode.MEANING: ("passage meaning", *_GATE, "everyday meaning", LATER),
    Mode.OTHER_MODEL: ("stands out", *_GATE, *_WITHOUT_MEANING, LATER),
    Mode.KEYWORDS: (*_GATE, *_WITHOUT_MEANING, LATER),
}
# The sign of every weight is fixed, so that a better match can never count against a record.
_AGAINST = {
    *("record size", "project size", "chore", "everyday words", "everyday meaning"),
    *("task list", "readme", "working paper", "log", "finished work", "listing"),
}
_IMPORTANCE = {Setting.TYPED: 1.0, Setting.AS_LABELLED: 1.0, Setting.FOREIGN: 0.8}
_OTHER_IMPORTANCE = 0.4
# In real conversations, a record that is welcome but not needed counts this much as a right answer.
_WELCOME_CREDIT = 0.35
# L2 penalties on the weights of the standardised features.
_RANKER_PENALTY = 16.0
_GATE_PENALTY = 0.5


@dataclass(frozen=True)
class _Example:
    evidence: RankingFeatures
    relevant: Array  # One flag for each candidate.
    welcome: Array
    is_positive: bool
    setting: Setting

    @property
    def importance(self) -> float:
        return _IMPORTANCE.get(self.setting, _OTHER_IMPORTANCE)


class Fitter:
    def __init__(self, observations: Sequence[Observation], mode: Mode) -> None:
        self._mode = mode
        self._examples = [(each.case.group, e) for each in observations if (e := _example(each, mode))]
        self._negatives = [each.case for each in observations if not each.case.label.relevant]

    def fit(self, held_out: str = "", without: Collection[str] = ()) -> Weights:
        examples = [example for group, example in self._examples if group != held_out]
        ranker = _fit_ranker(examples, [name for name in RANKER_EVIDENCE[self._mode] if name not in without])
        names = [name for name in GATE_EVIDENCE[self._mode] if name not in without]
        scores = [ranker_scores(example.evidence, ranker) for example in examples]
        rows = [gate_features(e.evidence, own) for e, own in zip(examples, scores, strict=True)]
        features = np.array([[row[name] for name in names] for row in rows])
        gate = _fit_gate(examples, scores, features, names) | {LATER: 0.0}
        odds = features @ [gate[name] for name in names]

        def bar(setting: Setting, silence: float) -> float:
            is_noise = [
                e.setting is setting and not e.is_positive and not e.welcome[own.argmax()]
                for e, own in zip(examples, scores, strict=True)
            ]
            negatives = sum(case.setting is setting and case.group != held_out for case in self._negatives)
            return float(np.sort(odds[is_noise])[::-1][round((1 - silence) * negatives)])

        first = bar(Setting.AS_LABELLED, SILENCE[self._mode])
        if LATER in names:
            gate[LATER] = round(first - bar(Setting.TYPED, LATER_SILENCE), 2)
        return Weights(ranker, gate, round(-first, 2))


def _example(observation: Observation, mode: Mode) -> _Example | None:
    turn, label = observation.turns[-1], observation.case.label
    if turn is None or not turn.evidence[mode].records:
        return None
    sources = [record.source for record in turn.evidence[mode].records]
    relevant = np.array([source in label.relevant for source in sources])
    welcome = relevant | [source in label.also_ok for source in sources]
    return _Example(turn.evidence[mode], relevant, welcome, bool(label.relevant), observation.case.setting)


def _fit_ranker(examples: Sequence[_Example], names: list[str]) -> dict[str, float]:
    """Maximise the summed probability of the relevant records, since showing any one of them is a hit."""
    targets = [(e, e.relevant, e.importance) for e in examples]
    targets += [
        (e, e.welcome, e.importance * _WELCOME_CREDIT) for e in examples if e.setting is Setting.TYPED
    ]
    targets = [target for target in targets if target[1].any()]
    values = np.zeros((len(targets), CANDIDATES, len(names)))
    present, relevant = np.zeros((2, len(targets), CANDIDATES), np.bool_)
    for row, (example, wanted, _) in enumerate(targets):
        size = len(example.relevant)
        values[row, :size] = np.array([example.evidence.table[name] for name in names]).T
        present[row, :size], relevant[row, :size] = True, wanted
    scale = values[present].std(axis=0) + 1e-9
    flat = (values / scale).reshape(-1, len(names))
    importance = np.array([[weight] for _, _, weight in targets])

    def loss(weights: Array) -> tuple[float, Array]:
        beliefs = softmax(np.where(present, (flat @ weights).reshape(present.shape), -np.inf), axis=1)
        right = (beliefs * relevant).sum(axis=1, keepdims=True) + 1e-12
        slope = importance * (beliefs - beliefs * relevant / right)
        return -float((importance * np.log(right)).sum()), slope.ravel() @ flat

    return _minimised(loss, names, scale, _RANKER_PENALTY)


def _fit_gate(
    examples: Sequence[_Example], scores: Sequence[Array], features: Array, names: list[str]
) -> dict[str, float]:
    """Fit the gate to whether the first record should be shown."""
    targets = [_gate_target(example, own) for example, own in zip(examples, scores, strict=True)]
    speak = np.array([target or 0.0 for target in targets])
    importance = np.array([example.importance for example in examples]) * [t is not None for t in targets]
    scale = features.std(axis=0) + 1e-9
    values = np.column_stack([(features - features.mean(axis=0)) / scale, np.ones(len(features))])

    def loss(weights: Array) -> tuple[float, Array]:
        odds = values @ weights
        misfit = importance @ (np.logaddexp(0, odds) - speak * odds)
        return float(misfit), (importance * (expit(odds) - speak)) @ values

    return _minimised(loss, names, scale, _GATE_PENALTY, unbounded=1)


def _gate_target(example: _Example, scores: Array) -> float | None:
    """Say how right it is to speak, from 0 to 1, or return None if the labels leave that open."""
    first, *_ = order = np.argsort(-scores)
    if example.setting is Setting.TYPED:
        if example.relevant[first] or (example.welcome[first] and example.is_positive):
            return 1.0
        return _WELCOME_CREDIT if example.welcome[first] else 0.0
    if example.relevant[order[:2]].any():
        return 1.0
    return None if example.is_positive or example.welcome[first] else 0.0


def _minimised(
    loss: Callable[[Array], tuple[float, Array]],
    names: list[str],
    scale: Array,
    penalty: float,
    unbounded: int = 0,
) -> dict[str, float]:
    """Return the weights that minimise the loss. `unbounded` more, of either sign, are fitted and dropped."""

    def penalised(weights: Array) -> tuple[float, Array]:
        value, slope = loss(weights)
        return value + penalty * float(weights @ weights), slope + 2 * penalty * weights

    bounds = [(None, 0) if name in _AGAINST else (0, None) for name in names] + [(None, None)] * unbounded
    found = minimize(penalised, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return dict(zip(names, (found.x[: len(names)] / scale).round(2).tolist(), strict=True))
