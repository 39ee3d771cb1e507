"""What the meaning of a query says for each record."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Floats, Mask
from hookd.recall.relevance.calibration import Mode, everyday_vectors
from hookd.recall.relevance.matching import Table, best_by_record
from hookd.recall.relevance.query import Query

_REQUEST_WEIGHT = 0.5  # of the request alone, on top of its part in the text that has the paste
_NEIGHBOURS = 5
_SPREAD_ROWS = 30  # a spread that was measured on this many rows is half believed
_USUAL_SPREAD = 0.1  # of the calibrated model's cosines


@dataclass(frozen=True)
class Meaning:
    model: str  # `Model.identity`
    vectors: Sequence[Floats]  # one for each of `Query.texts`


@dataclass(frozen=True)
class Closeness:
    mode: Mode
    rows: Floats  # cosines, on about the calibrated model's scale
    embedded: Mask  # by record
    records: Table
    prompt: dict[str, float]


def measure(corpus: Corpus, query: Query, meaning: Meaning, mode: Mode) -> Closeness | None:
    """None if no record is wholly embedded yet."""
    request, vector = meaning.vectors[0], meaning.vectors[-1]
    if query.has_paste:
        vector = vector + np.float32(_REQUEST_WEIGHT) * request
        vector /= np.linalg.norm(vector)
    found = corpus.similarities(meaning.model, vector)
    embedded = np.logical_and.reduceat(found.embedded, corpus.starts[:-1])
    if not embedded.any():
        return None
    if mode is Mode.MEANING:
        records = {"passage meaning": best_by_record(corpus, found.rows), "record meaning": found.records}
        likeness = float(np.sort(everyday_vectors() @ request)[-_NEIGHBOURS:].mean())
        return Closeness(mode, found.rows, embedded, records, {"everyday meaning": likeness})
    known = found.rows[found.embedded]
    trust = len(known) / (len(known) + _SPREAD_ROWS)
    rows = (found.rows - known.mean()) * np.float32(trust * _USUAL_SPREAD / (known.std() + 1e-6))
    return Closeness(mode, rows, embedded, {"stands out": best_by_record(corpus, rows)}, {})
