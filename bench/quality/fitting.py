"""Fits the weights that hookd ships to the tables in `examples`, and writes them.

For each mode it fits a softmax ranker, then a logistic gate, then the bars.
"""

import argparse
from collections.abc import Callable, Collection

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from bench.quality.cases import Setting
from bench.quality.examples import TYPED, WRITTEN, Array, Examples, Label
from hookd.recall.ranking.calibration import WEIGHTS_FILE, Calibration, Mode, Weights, calibration

# There are two bars. The one for a prompt that is judged alone is set to give this much silence on the
# model-written prompts. Silence varies most between corpora, so the figures include a margin.
SILENCE = {Mode.MEANING: 0.955, Mode.KEYWORDS: 0.925}
# The bar for a prompt that goes on from earlier turns is set in the same way on the real conversations. This
# silence is counted before repeats are dropped, so the one that users get is higher.
LATER_SILENCE = 0.92
LATER = "in conversation"  # This feature's weight is the distance between the two bars.
_FURTHEST_BARS = 1.5  # In log-odds. The second bar is never the lower one.

GENRE = ("decision or rule", "task list", "guide", "readme", "working paper", "log")
WORDING = ("obligations", "finished work", "listing")
_NAMES = ("rare word", "identifier", "label")
_RANKER = ("passage words", "record words", *_NAMES, "record size", *GENRE, *WORDING)
_GATE = ("score", *_NAMES, "share of words", "chore", "project size")
RANKER_EVIDENCE = {
    Mode.MEANING: ("passage meaning", "record meaning", *_RANKER),
    Mode.KEYWORDS: (*_RANKER, "share of title"),
}
GATE_EVIDENCE = {
    Mode.MEANING: ("passage meaning", *_GATE, "everyday meaning", LATER),
    Mode.KEYWORDS: (*_GATE, "request length", "everyday words", "says we", LATER),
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


def fit_stored(model: str) -> Calibration:
    """Fit every mode to the stored tables, whose cosines are those of this model."""
    return Calibration(
        model, {mode: fit(Examples.load(WRITTEN, mode) + Examples.load(TYPED, mode), mode) for mode in Mode}
    )


def write_weights(model: str) -> None:
    WEIGHTS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fit_stored(model))) + b"\n")


def fit(examples: Examples, mode: Mode, without: Collection[str] = ()) -> Weights:
    ranker = _fit_ranker(examples, [name for name in RANKER_EVIDENCE[mode] if name not in without])
    scores = np.sum([weight * examples.values(name) for name, weight in ranker.items()], axis=0)
    order = np.argsort(np.where(examples.labels == Label.ABSENT, np.inf, -scores), kind="stable")
    labels = np.take_along_axis(examples.labels, order, axis=1)  # Best first.
    first = np.arange(len(order)), order[:, 0]

    names = [name for name in GATE_EVIDENCE[mode] if name not in without]
    features = np.column_stack(
        [(scores if name == "score" else examples.values(name))[first] for name in names]
    )
    gate = _fit_gate(examples, labels, features, names) | {LATER: 0.0}
    odds = features @ [gate[name] for name in names]

    def bar(setting: Setting, silence: float, odds: Array) -> float:
        negatives = (examples.setting == setting) & ~examples.needs_record
        noise = np.sort(odds[negatives & (labels[:, 0] == Label.UNWANTED)])[::-1]
        return float(noise[min(round((1 - silence) * negatives.sum()), len(noise) - 1)])

    alone = bar(Setting.AS_LABELLED, SILENCE[mode], odds)
    # The prompts that are judged alone keep their verdicts, wherever the second bar is put.
    settled = np.where(examples.values(LATER)[first], odds, np.where(odds > alone, np.inf, -np.inf))
    later = bar(Setting.TYPED, LATER_SILENCE, settled)
    gate[LATER] = round(float(np.clip(alone - later, -_FURTHEST_BARS, 0)), 2)
    return Weights(ranker, gate, round(-alone, 2))


def _importance(examples: Examples) -> Array:
    return np.array([_IMPORTANCE.get(setting, _OTHER_IMPORTANCE) for setting in examples.setting.tolist()])


def _fit_ranker(examples: Examples, names: list[str]) -> dict[str, float]:
    """Maximise the summed probability of the relevant records, since showing any one of them is a hit."""
    relevant, welcome = examples.labels == Label.RELEVANT, examples.labels >= Label.WELCOME
    answered = np.flatnonzero(relevant.any(axis=1))
    welcomed = np.flatnonzero(welcome.any(axis=1) & (examples.setting == Setting.TYPED))
    rows = np.concatenate([answered, welcomed])
    wanted = np.concatenate([relevant[answered], welcome[welcomed]])
    importance = _importance(examples)[rows, None]
    importance[len(answered) :] *= _WELCOME_CREDIT
    present = examples.labels[rows] != Label.ABSENT
    values = np.stack([examples.values(name)[rows] for name in names], axis=2)
    scale = values[present].std(axis=0) + 1e-9
    flat = (values / scale).reshape(-1, len(names))

    def loss(weights: Array) -> tuple[float, Array]:
        beliefs = softmax(np.where(present, (flat @ weights).reshape(present.shape), -np.inf), axis=1)
        right = (beliefs * wanted).sum(axis=1, keepdims=True) + 1e-12
        slope = importance * (beliefs - beliefs * wanted / right)
        return -float((importance * np.log(right)).sum()), slope.ravel() @ flat

    return _minimised(loss, names, scale, _RANKER_PENALTY)


def _fit_gate(examples: Examples, labels: Array, features: Array, names: list[str]) -> dict[str, float]:
    """Fit the gate to whether the first record should be shown."""
    speak = _gate_targets(examples, labels)
    known = ~np.isnan(speak) & (labels[:, 0] != Label.ABSENT)
    speak, importance, features = speak[known], _importance(examples)[known], features[known]
    scale = features.std(axis=0) + 1e-9
    values = np.column_stack([(features - features.mean(axis=0)) / scale, np.ones(len(features))])

    def loss(weights: Array) -> tuple[float, Array]:
        odds = values @ weights
        misfit = importance @ (np.logaddexp(0, odds) - speak * odds)
        return float(misfit), (importance * (expit(odds) - speak)) @ values

    return _minimised(loss, names, scale, _GATE_PENALTY, unbounded=1)


def _gate_targets(examples: Examples, labels: Array) -> Array:
    """Say for each prompt how right it is to speak, from 0 to 1. It is NaN if the labels leave that open."""
    is_welcome, needs_record = labels[:, 0] >= Label.WELCOME, examples.needs_record
    typed = is_welcome * np.where(needs_record, 1, _WELCOME_CREDIT)
    is_found = (labels[:, :2] == Label.RELEVANT).any(axis=1)
    written = np.where(is_found, 1, np.where(needs_record | is_welcome, np.nan, 0))
    return np.where(examples.setting == Setting.TYPED, typed, written)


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
    found = minimize(penalised, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10)
    return dict(zip(names, (found.x[: len(names)] / scale).round(2).tolist(), strict=True))


if __name__ == "__main__":
    argparse.ArgumentParser(prog="python -m bench.quality.fitting", description=__doc__).parse_args()
    write_weights(calibration().model)
