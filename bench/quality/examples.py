"""The numbers that the weights are fitted to: each labelled prompt's candidates, with features and labels.

They are kept in the folder `examples`, and hold no word of any prompt or document.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bench.quality.observing import Observation
from hookd.recall.ranking.calibration import Mode
from hookd.recall.ranking.gate import CANDIDATES, left_out_unless_named

Array = NDArray[Any]

FOLDER = Path(__file__).with_name("examples")
# The prompts of the first kind are in this repository. Those of the second are not, so most contributors can
# make only the first table again.
WRITTEN, TYPED = "written", "typed"

_STEPS = 100  # A feature is kept as a whole number of hundredths.


class Label(IntEnum):
    ABSENT = 0  # The prompt has no candidate in this place.
    UNWANTED = 1
    WELCOME = 2
    RELEVANT = 3


@dataclass(frozen=True)
class Examples:
    """Each array has a row for each prompt. The labels and the features have a column for each candidate."""

    group: Array  # The corpus that it is held out with.
    setting: Array
    needs_record: Array
    labels: Array
    features: dict[str, Array]

    @classmethod
    def of(cls, observations: Sequence[Observation], mode: Mode) -> Self:
        labels = np.zeros((len(observations), CANDIDATES), np.int8)
        features: dict[str, Array] = {}
        for row, observation in enumerate(observations):
            if (turn := observation.turns[-1]) is None:
                continue
            evidence, label = turn.evidence[mode], observation.case.label
            kept = np.flatnonzero(~left_out_unless_named(evidence))
            sources = [evidence.records[index].source for index in kept]
            labels[row, : len(kept)] = [
                Label.RELEVANT
                if s in label.relevant
                else Label.WELCOME
                if s in label.also_ok
                else Label.UNWANTED
                for s in sources
            ]
            for name, values in ({n: v[kept] for n, v in evidence.table.items()} | evidence.prompt).items():
                if name not in features:
                    features[name] = np.zeros(labels.shape, np.int16)
                features[name][row, : len(kept)] = np.rint(values * _STEPS)
        cases = [each.case for each in observations]
        return cls(
            np.array([case.group for case in cases], str),
            np.array([case.setting for case in cases], str),
            np.array([bool(case.label.relevant) for case in cases], np.bool_),
            labels,
            features,
        )

    @classmethod
    def load(cls, kind: str, mode: Mode) -> Self:
        with np.load(FOLDER / f"{kind}-{mode}.npz") as file:
            arrays = dict(file)
        group, setting, needs_record, labels = map(arrays.pop, ("group", "setting", "needs_record", "labels"))
        return cls(group, setting, needs_record, labels, arrays)

    def save(self, kind: str, mode: Mode) -> None:
        arrays: dict[str, Any] = {name: each for name, each in vars(self).items() if name != "features"}
        np.savez_compressed(FOLDER / f"{kind}-{mode}.npz", **arrays | self.features)

    def __add__(self, other: "Examples") -> "Examples":
        """Join two tables. A feature that the second one lacks, because it is new, counts as 0 there."""
        zeros = np.zeros(other.labels.shape, np.int16)
        return Examples(
            np.concatenate([self.group, other.group]),
            np.concatenate([self.setting, other.setting]),
            np.concatenate([self.needs_record, other.needs_record]),
            np.concatenate([self.labels, other.labels]),
            {n: np.concatenate([each, other.features.get(n, zeros)]) for n, each in self.features.items()},
        )

    def without(self, group: str) -> "Examples":
        rows = self.group != group
        features = {name: values[rows] for name, values in self.features.items()}
        return Examples(
            self.group[rows], self.setting[rows], self.needs_record[rows], self.labels[rows], features
        )

    def values(self, name: str) -> Array:
        return self.features[name] / _STEPS
