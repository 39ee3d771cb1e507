"""The fitted numbers. `python -m bench.quality --write` makes their files."""

from enum import StrEnum
from functools import cache

import msgspec
import numpy as np

from hookd.models.embedding import Floats
from hookd.recall.ranking.vocabulary import DATA

WEIGHTS_FILE = DATA / "weights.json"
EVERYDAY_VECTORS_FILE = DATA / "everyday.npy"


class Mode(StrEnum):
    """What there is to judge by. Each has weights of its own."""

    MEANING = "meaning"  # the model that the weights were fitted with
    OTHER_MODEL = "other model"  # its cosines have an unknown scale
    KEYWORDS = "keywords"


class Weights(msgspec.Struct, frozen=True):
    """By the name of the evidence."""

    ranker: dict[str, float]
    gate: dict[str, float]
    bias: float  # puts the default bar at log-odds of 0


class Calibration(msgspec.Struct, frozen=True):
    model: str  # `Model.identity`
    modes: dict[Mode, Weights]


@cache
def calibration() -> Calibration:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Calibration)


@cache
def everyday_vectors() -> Floats:
    """The calibrated model's vector for each everyday prompt. The file has them in 8 bits."""
    matrix: Floats = np.load(EVERYDAY_VECTORS_FILE).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix
