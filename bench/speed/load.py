"""Latency while the daemon is busy, and how fast it catches up."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, takewhile
from pathlib import Path

import numpy as np

from bench.speed import rig, workload
from bench.speed.results import Row, at_most
from hookd import client, paths
from hookd.index.record_index import RecordIndex
from hookd.index.segment import make_entry, row_texts
from hookd.models.embedding import EmbeddingModel, embedding_files
from hookd.protocol.records import ListRecords
from hookd.records import Record
from hookd.settings import load_configuration
from hookd.sources.reader import read_document

_GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.org"]


def measure_load(home: Path) -> Iterator[Row]:
    root = rig.make_project(home, "load", 100)
    rig.sync(root)
    yield _eight_conversations(root)
    yield _save_to_surfaced(root)
    yield from _while_indexing(home)


def measure_embedding(home: Path) -> Iterator[Row]:
    """On text that is new to the store, with the bare model timed before and after."""
    numbers = range(900_000, 900_250)
    texts = [text for record in _records(numbers[:20]) for text in row_texts(record)]
    rig.sync(rig.make_project(home, "warm", 1))
    root = rig.make_project(home, "embedding", 0)
    before = _bare_throughput(texts)
    workload.write_documents(root, numbers)
    client.call(ListRecords(folder=bytes(root)))  # returns when the files have been read
    started, backlog = time.monotonic(), rig.project_status(root).pending_embeddings
    rig.sync(root)
    ours = backlog / (time.monotonic() - started)
    bare = (before + _bare_throughput(texts)) / 2
    measured = f"{ours / bare:.0%} ({ours:.0f} against {bare:.0f} passages a second)"
    yield Row("Embedding, against the bare model's best", "90%", measured, ours >= 0.9 * bare)


def measure_topics(home: Path) -> Iterator[Row]:
    *entries, extra = map(make_entry, _records(range(501)))
    index = RecordIndex("documents")
    index.update(entries)
    yield at_most("Topic lookup, 500 records", _median_ms(lambda: index.on_topic("decisions")), 1, "ms")
    yield at_most("Topic add", _median_ms(lambda: index.update([extra])), 10, "ms")
    yield at_most("Topic rebuild", _median_ms(lambda: RecordIndex("documents").update(entries)), 200, "ms")


def _eight_conversations(root: Path) -> Row:
    """They prompt at the same instant, 50 times."""
    signal = threading.Barrier(8)

    def converse(seed: int) -> list[tuple[float, bytes]]:
        runs = []
        for prompt in islice(workload.typed_prompts(100, seed), 50):
            signal.wait()
            runs.append(rig.ask(root, prompt))
        return runs

    with rig.counting(rig.Series()) as series, ThreadPoolExecutor(8) as pool:
        runs = [run for runs in pool.map(converse, range(8)) for run in runs]
    for run in runs:
        rig.record(series, run)
    whole = rig.share_in_full(runs, series.late, series.degraded)
    measured = f"{whole:.1%} (p99 {series.ms(99):.0f} ms; {series.outcomes()})"
    return Row("8 conversations at the same instant, answered in full", "99%", measured, whole >= 0.99)


def _save_to_surfaced(root: Path) -> Row:
    times = []
    for number in range(500_000, 500_040):
        path, prompt = workload.path_of(number).encode(), workload.question_about(number)
        started = time.monotonic()
        workload.write_documents(root, range(number, number + 1))
        rig.wait_until(lambda path=path, prompt=prompt: path in rig.ask(root, prompt)[1], seconds=30)
        times.append((time.monotonic() - started) * 1000)
        rig.sync(root)
    return at_most("Saved file to shown, p95", float(np.percentile(times, 95)), 500, "ms")


def _while_indexing(home: Path) -> Iterator[Row]:
    root = rig.make_project(home, "busy", 1000)
    for command in (["add", "."], ["commit", "-qm", "before"], ["checkout", "-qb", "other"]):
        subprocess.run([*_GIT, *command], cwd=root, check=True)
    workload.write_documents(root, range(1000), revision=1)
    subprocess.run([*_GIT, "commit", "-qam", "after"], cwd=root, check=True)
    floor = [rig.timed(rig.FLOOR)[0] for _ in range(50)]  # taken at rest, or our own load would flatter us

    yield _busy_row("Hook p95 during a first index of 1,000 files", root, floor)
    subprocess.run([*_GIT, "checkout", "-q", "-"], cwd=root, check=True)
    yield _busy_row("Hook p95 during a 1,000-file branch switch", root, floor)
    client.stop_daemon()


def _busy_row(measure: str, root: Path, floor: list[float], seconds: float = 15) -> Row:
    """For long enough to take in both the reading and the embedding."""
    end = time.monotonic() + seconds
    series = rig.time_prompts(
        root, takewhile(lambda _: time.monotonic() < end, workload.typed_prompts(1000, measure))
    )
    series.floor = floor
    rig.wait_until(lambda: not rig.project_status(root).indexing)
    return at_most(measure, series.floors(95), 8, "x floor", f"{series.ms(95):.0f} ms; {series.outcomes()}")


def _bare_throughput(texts: list[str]) -> float:
    """The best of fastembed's own batching, and of single texts on every core."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    settings = load_configuration().settings.model
    model, snapshot = EmbeddingModel(settings), str(embedding_files(settings).snapshot())
    if not any(each["model"] == model.identity for each in TextEmbedding.list_supported_models()):
        source = ModelSource(hf=settings.name)
        TextEmbedding.add_custom_model(model.identity, PoolingType.MEAN, True, source, 0, settings.file)
    threaded = TextEmbedding(model.identity, str(paths.model_dir()), specific_model_path=snapshot)
    with ThreadPoolExecutor(2) as pool:
        ways = [lambda size=size: list(threaded.embed(texts, batch_size=size)) for size in (1, 8, 32)]
        ways.append(lambda: list(pool.map(model.embed, texts)))
        return len(texts) / min(_median_ms(way, repeats=1) for way in ways) * 1000


def _records(numbers: range) -> list[Record]:
    return [read_document(workload.path_of(n), workload.document(n).encode()).records[0] for n in numbers]


def _median_ms(work: Callable[[], object], repeats: int = 21) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    return float(np.median(times))
