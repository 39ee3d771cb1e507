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
from hookd.recall.ranking.features import Evidence
from hookd.recall.ranking.gate import CANDIDATES, gate_features, ranker_scores

Array = NDArray[Any]

# The bar is set to give this much silence on the training corpora. Silence varies most between corpora, so
# the figures include a margin.
SILENCE = {Mode.MEANING: 0.955, Mode.OTHER_MODEL: 0.925, Mode.KEYWORDS: 0.925}

_FOR_BOTH = ("passage words", "record words", "rare word", "identifier", "label", "record size")
_RANKER = (*_FOR_BOTH, "decision or rule", "task list")
_GATE = (*_FOR_BOTH, "words together", "share of words", "lead", "request length", "chore", "project size")
_BY_MEANING = ("passage meaning", "record meaning")
# These features add nothing when the calibrated model is there. Without it, they make up for part of the
# loss.
_BY_WORDING = ("share of title", "everyday words", "says we")
RANKER_EVIDENCE = {
    Mode.MEANING: _BY_MEANING + _RANKER,
    Mode.OTHER_MODEL: ("stands out", *_RANKER),
    Mode.KEYWORDS: (*_RANKER, "share of title"),
}
GATE_EVIDENCE = {
    Mode.MEANING: (*_BY_MEANING, *_GATE, "everyday meaning"),
    Mode.OTHER_MODEL: ("stands out", *_GATE, *_BY_WORDING),
    Mode.KEYWORDS: _GATE + _BY_WORDING,
}
# The sign of every weight is fixed, so that a better match can never count against a record.
_AGAINST = {"record size", "task list", "project size", "chore", "everyday words", "everyday meaning"}
_IMPORTANCE = {Setting.AS_LABELLED: 1.0, Setting.FOREIGN: 0.8}
_OTHER_IMPORTANCE = 0.4
_PENALTY = 0.5  # An L2 penalty on the weights of the standardised features.


@dataclass(frozen=True)
class _Example:
    evidence: Evidence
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
        labelled = [each.case for each in observations if each.case.setting is Setting.AS_LABELLED]
        self._negatives = [case.group for case in labelled if not case.label.relevant]

    def fit(self, held_out: str = "", without: Collection[str] = ()) -> Weights:
        examples = [example for group, example in self._examples if group != held_out]
        ranker = _fit_ranker(examples, [name for name in RANKER_EVIDENCE[self._mode] if name not in without])
        names = [name for name in GATE_EVIDENCE[self._mode] if name not in without]
        scores = [ranker_scores(example.evidence, ranker) for example in examples]
        rows = [gate_features(e.evidence, own) for e, own in zip(examples, scores, strict=True)]
        features = np.array([[row[name] for name in names] for row in rows])
        gate = _fit_gate(examples, scores, features, names)

        is_noise = [
            e.setting is Setting.AS_LABELLED and not e.is_positive and not e.welcome[own.argmax()]
            for e, own in zip(examples, scores, strict=True)
        ]
        allowed = round((1 - SILENCE[self._mode]) * sum(group != held_out for group in self._negatives))
        noise_scores = np.sort(features[is_noise] @ list(gate.values()))[::-1]
        return Weights(ranker, gate, round(-float(noise_scores[allowed]), 2))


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
    examples = [example for example in examples if example.relevant.any()]
    values = np.zeros((len(examples), CANDIDATES, len(names)))
    present, relevant = np.zeros((2, len(examples), CANDIDATES), np.bool_)
    for row, example in enumerate(examples):
        size = len(example.relevant)
        values[row, :size] = np.array([example.evidence.table[name] for name in names]).T
        present[row, :size], relevant[row, :size] = True, example.relevant
    scale = values[present].std(axis=0) + 1e-9
    flat = (values / scale).reshape(-1, len(names))
    importance = np.array([[example.importance] for example in examples])

    def loss(weights: Array) -> tuple[float, Array]:
        beliefs = softmax(np.where(present, (flat @ weights).reshape(present.shape), -np.inf), axis=1)
        right = (beliefs * relevant).sum(axis=1, keepdims=True) + 1e-12
        slope = importance * (beliefs - beliefs * relevant / right)
        return -float((importance * np.log(right)).sum()), slope.ravel() @ flat

    return _minimised(loss, names, scale)


def _fit_gate(
    examples: Sequence[_Example], scores: Sequence[Array], features: Array, names: list[str]
) -> dict[str, float]:
    """Fit the gate on the prompts that have a clear right answer.

    A prompt is left out if the ranker missed its record, or if it needs none and the first record is
    harmless.
    """
    pairs = list(zip(examples, scores, strict=True))
    speak = np.array([example.relevant[np.argsort(-own)[:2]].any() for example, own in pairs])
    stay_silent = np.array(
        [not (example.is_positive or example.welcome[own.argmax()]) for example, own in pairs]
    )
    importance = np.array([example.importance for example in examples]) * (speak | stay_silent)
    scale = features.std(axis=0) + 1e-9
    values = np.column_stack([(features - features.mean(axis=0)) / scale, np.ones(len(features))])

    def loss(weights: Array) -> tuple[float, Array]:
        odds = values @ weights
        misfit = importance @ np.logaddexp(0, np.where(speak, -odds, odds))
        return float(misfit), (importance * (expit(odds) - speak)) @ values

    return _minimised(loss, names, scale, unbounded=1)


def _minimised(
    loss: Callable[[Array], tuple[float, Array]], names: list[str], scale: Array, unbounded: int = 0
) -> dict[str, float]:
    """Return the weights that minimise the loss. `unbounded` more, of either sign, are fitted and dropped."""

    def penalised(weights: Array) -> tuple[float, Array]:
        value, slope = loss(weights)
        return value + _PENALTY * float(weights @ weights), slope + 2 * _PENALTY * weights

    bounds = [(None, 0) if name in _AGAINST else (0, None) for name in names] + [(None, None)] * unbounded
    found = minimize(penalised, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return dict(zip(names, (found.x[: len(names)] / scale).round(2).tolist(), strict=True))
