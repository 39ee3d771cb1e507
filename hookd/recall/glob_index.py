"""Finds which of thousands of globs match a path, without trying each.

A glob can match only a path that contains its literal texts. So each glob gets a signature, a Bloom filter of
the short runs of characters in those texts. One array operation rules out the globs that have a run which the
path lacks, and the few that are left are matched properly.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from hookd.recall.globs import Glob, read_globs
from hookd.records import Record
from hookd.sources.discovery.walk import MAX_DOCUMENTS

_SIGNATURE_WORDS = 8  # Of 64 bits each. An ordinary path sets about a quarter of the bits.
_RUN_LENGTHS = (1, 2, 3)


class GlobIndex:
    """It is built after every change, so the work on each record's globs is kept from one to the next."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = [record for record in records if record.governs]
        read = [_read(record.governs) for record in self._records]
        self._globs = [globs for globs, _ in read]
        self._starts = np.cumsum([0, *map(len, self._globs)])  # The row of each record's first glob.
        joined = b"".join(signatures for _, signatures in read)
        self._signatures = np.frombuffer(joined, np.uint64).reshape(-1, _SIGNATURE_WORDS)

    def matching(self, path: Sequence[str]) -> Iterator[tuple[Glob, str, Record]]:
        """Yield each glob that matches, with the pattern and the record that it comes from."""
        lacking = ~np.frombuffer(_signature([f"/{'/'.join(path)}/"]), np.uint64)
        rows = np.arange(len(self._signatures))
        for word, bits in enumerate(lacking):
            rows = rows[self._signatures[rows, word] & bits == 0]
        owners = self._starts.searchsorted(rows, "right") - 1
        for owner, position in zip(owners.tolist(), (rows - self._starts[owners]).tolist(), strict=True):
            glob, pattern = self._globs[owner][position]
            if glob.matches(path):
                yield glob, pattern, self._records[owner]


@lru_cache(maxsize=MAX_DOCUMENTS)
def _read(patterns: tuple[str, ...]) -> tuple[list[tuple[Glob, str]], bytes]:
    """Return the globs of some patterns, and their signatures one after another."""
    globs = [(glob, pattern) for pattern in patterns for glob in read_globs(pattern)]
    return globs, b"".join(_signature(glob.literals) for glob, _ in globs)


def _signature(texts: Iterable[str]) -> bytes:
    runs = {text[at : at + n] for text in texts for n in _RUN_LENGTHS for at in range(len(text) - n + 1)}
    bits = {hash(run) % (64 * _SIGNATURE_WORDS) for run in runs}
    return sum(1 << bit for bit in bits).to_bytes(8 * _SIGNATURE_WORDS)
