"""Loads the fitted weights and vectors. CONTRIBUTING.md says how their files are made."""

from enum import StrEnum
from functools import cache

import msgspec
import numpy as np

from hookd.models.embedding import Floats
from hookd.recall.ranking.vocabulary import DATA

WEIGHTS_FILE = DATA / "weights.json"
EVERYDAY_VECTORS_FILE = DATA / "everyday.npy"


class Mode(StrEnum):
    """The kind of evidence that is available for a query. Each mode has its own weights."""

    MEANING = "meaning"  # Vectors from the model that the weights were fitted with.
    KEYWORDS = "keywords"  # No vectors, or those of another model, whose cosines have an unknown scale.


class Weights(msgspec.Struct, frozen=True):
    """The weights of one mode, by feature name."""

    ranker: dict[str, float]
    gate: dict[str, float]
    bias: float  # Puts the default bar at log-odds of 0.


class Calibration(msgspec.Struct, frozen=True):
    model: str  # The `EmbeddingModel.identity` of the model that the weights were fitted with.
    modes: dict[Mode, Weights]


@cache
def calibration() -> Calibration:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Calibration)


@cache
def everyday_vectors() -> Floats:
    """Return the calibrated model's unit vector for each everyday prompt. The file stores them in 8 bits."""
    matrix: Floats = np.load(EVERYDAY_VECTORS_FILE).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix
