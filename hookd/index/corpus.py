"""A snapshot of everything that one project can recall. A change makes a new one, so it needs no lock."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from hookd.index.segment import Mask, Postings, Segment, hash_terms
from hookd.models.embedding import Floats

Derived = TypeVar("Derived")


class Similarities(NamedTuple):
    """Cosines with one vector. They are 0 where nothing is embedded yet."""

    rows: Floats
    records: Floats  # The cosine with the mean of each record's rows.
    embedded: Mask  # Whether each row has its vector.


class Corpus:
    """Records and rows, numbered from 0. Record `r` has its card at row `starts[r]`, then its passages."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = tuple(segments)
        self.records = [record for segment in segments for record in segment.live_records]
        sizes = _joined([np.diff(segment.starts)[segment.live] for segment in segments], np.int64)
        self.starts = np.concatenate([[0], np.cumsum(sizes)])
        self.record_of_row = np.repeat(np.arange(len(sizes)), sizes)
        self.row_lengths: Floats = _joined([s.lengths[s.live_rows] for s in segments], np.float32)
        self._derived: dict[Callable[[Corpus], Any], Any] = {}

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each record's number, by its id."""
        return {record.id: number for number, record in enumerate(self.records)}

    def postings(self, terms: Sequence[str]) -> Postings:
        """Find where these terms occur. The rows of any one term come in rising order."""
        hashes = hash_terms(terms)
        found = [segment.find(hashes) for segment in self.segments]
        offsets = np.cumsum([0, *(segment.size for segment in self.segments)])
        return Postings(
            _joined([part.term for part in found], np.int64),
            _joined([part.row + offset for part, offset in zip(found, offsets, strict=False)], np.int64),
            _joined([part.times for part in found], np.float32),
        )

    def similarities(self, model: str, vector: Floats) -> Similarities:
        parts = [_similarities(segment, model, vector) for segment in self.segments]
        return Similarities(
            _joined([part.rows for part in parts], np.float32),
            _joined([part.records for part in parts], np.float32),
            _joined([part.embedded for part in parts], np.bool_),
        )

    def derived(self, build: Callable[["Corpus"], Derived]) -> Derived:
        """Return `build(self)`, computed once for this corpus."""
        if build not in self._derived:
            self._derived[build] = build(self)
        return cast(Derived, self._derived[build])

    def prepare_like(self, earlier: "Corpus") -> None:
        """Compute now whatever was derived from an earlier corpus, so that no prompt has to wait for it."""
        for build in list(earlier._derived):
            self.derived(build)


def sources_by_name(corpus: Corpus) -> dict[str, set[str]]:
    """Group the sources by their file names. Use it through `Corpus.derived`."""
    found: dict[str, set[str]] = {}
    for record in corpus.records:
        found.setdefault(record.source.rpartition("/")[2], set()).add(record.source)
    return found


def _similarities(segment: Segment, model: str, vector: Floats) -> Similarities:
    block = segment.vectors_of(model)
    if block is None:
        rows = np.zeros(segment.size, np.float32)
        return Similarities(rows, np.zeros(len(segment.live_records), np.float32), rows.astype(np.bool_))
    rows = block.cosines(vector)
    sums = np.add.reduceat(rows, segment.starts[:-1])
    records = np.divide(sums, block.sum_lengths, out=np.zeros_like(sums), where=block.sum_lengths > 0)
    return Similarities(rows[segment.live_rows], records[segment.live], block.filled[segment.live_rows])


def _joined(arrays: list[Any], dtype: type[np.generic]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty(0, dtype), *arrays])
