"""Compares hookd's scan of 8-bit vectors in memory with LanceDB's own vector indexes, on the same vectors."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from lancedb.index import IvfPq, IvfSq

from bench.speed.results import Row
from hookd.index.segment import VectorBlock
from hookd.models.embedding import Floats
from hookd.store.index_rows import Keys
from hookd.store.index_tables import VectorTable

_NEAREST = 20  # As many as the ranker sees.


def compare_searches(table: VectorTable, queries: Sequence[Floats]) -> Iterator[Row]:
    """Time each search, and count how many of the truly nearest rows it finds. This indexes the table."""
    batches = table.find(table.keys())
    keys, matrix = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    block = VectorBlock("", matrix.shape[1], np.array([0, len(keys)]))
    block.fill(np.arange(len(keys)), matrix)

    def nearest(cosines: Floats) -> Keys:
        found: Keys = keys[np.argpartition(-cosines, _NEAREST)[:_NEAREST]]
        return found

    truth = [set(nearest(matrix @ query)) for query in queries]

    def row(name: str, search: Callable[[Floats], Keys], remark: str) -> Row:
        times, shares = [], []
        for query, wanted in zip(queries, truth, strict=True):
            started = time.perf_counter()
            found = search(query)
            times.append((time.perf_counter() - started) * 1000)
            shares.append(len(wanted.intersection(found)) / _NEAREST)
        measured = f"{statistics.median(times):.0f} ms, {statistics.fmean(shares):.0%} found; {remark}"
        return Row(f"The {_NEAREST} nearest of {len(keys):,} vectors: {name}", "", measured)

    yield row("floats in memory", lambda query: nearest(matrix @ query), f"{matrix.nbytes / 1e6:.0f} MB")
    yield row("bytes in memory", lambda query: nearest(block.cosines(query)), f"{matrix.size / 1e6:.0f} MB")
    with table.table.use() as lance:
        for config in (IvfPq(distance_type="dot"), IvfSq(distance_type="dot")):
            started = time.monotonic()
            lance.create_index("vector", config=config, replace=True)
            built = f"{time.monotonic() - started:.0f} s to build"
            yield row(f"LanceDB's {type(config).__name__}", partial(_search, lance), built)


def _search(lance: Any, query: Floats) -> Keys:
    search = lance.search(query).distance_type("dot").select(["key", "_distance"]).limit(_NEAREST)
    found: Keys = search.to_arrow()["key"].to_numpy()
    return found
