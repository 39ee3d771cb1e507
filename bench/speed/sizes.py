"""Latency and memory against the size of the corpus."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from bench.speed import rig, vectors, workload
from bench.speed.results import Row, at_most
from hookd import client, paths
from hookd.index.reading import reader_version
from hookd.models.embedding import EmbeddingModel
from hookd.settings import load_configuration
from hookd.sources.discovery.walk import MAX_DOCUMENTS
from hookd.store.index_rows import Vectors
from hookd.store.index_tables import DocumentTable, VectorTable

SIZES = (1_000, 10_000, 30_000, 100_000)
_RSS_LIMITS = {100_000: 900}
_ROUNDS, _PROMPTS_A_ROUND = 10, 40


def build(home: Path, passages: int, real_up_to: int) -> Path:
    root = rig.make_project(home, f"passages-{passages}", passages // workload.PASSAGES_PER_DOCUMENT)
    if passages > real_up_to:
        _store_synthetic_vectors(root)
    rig.sync(root)
    return root


def measure_sizes(home: Path, real_up_to: int, plot: Path | None) -> Iterator[Row]:
    roots = {}
    for size in SIZES:
        client.stop_daemon()  # so that its memory is this project's alone
        roots[size] = build(home, size, real_up_to)
        if size in _RSS_LIMITS:
            rig.time_prompts(roots[size], islice(_prompts(size, "warm"), 50))
            time.sleep(rig.SETTLE_SECONDS)
            yield _memory(f"{size:,} passages", _RSS_LIMITS[size])
    yield _idle_cpu()

    series = {size: rig.Series() for size in SIZES}
    for root in roots.values():
        rig.sync(root)
    for turn in range(_ROUNDS):
        for size, root in roots.items():
            rig.time_prompts(root, islice(_prompts(size, (size, turn)), _PROMPTS_A_ROUND), series[size])
    yield from _latency_rows(series)
    pasted = rig.time_prompts(roots[10_000], islice(workload.pastes(1000), 100))
    detail = f"{pasted.ms(99):.0f} ms; {pasted.outcomes()}"
    yield at_most("Hook p99, 1,000-line paste", pasted.floors(99), 10, "x floor", detail)
    yield _file_event(roots[10_000])
    if plot:
        _plot(series, plot)


def measure_limit(home: Path) -> Iterator[Row]:
    """Measure a project with as many documents as hookd takes, after a restart."""
    root = build(home, MAX_DOCUMENTS * workload.PASSAGES_PER_DOCUMENT, real_up_to=0)
    client.stop_daemon()
    seconds = _seconds_to_answer(root, MAX_DOCUMENTS - 1)
    yield Row(f"Restart to first answer, {MAX_DOCUMENTS:,} documents", "", f"{seconds:.0f} s")
    rig.sync(root)
    time.sleep(rig.SETTLE_SECONDS)
    series = rig.time_prompts(root, islice(workload.typed_prompts(MAX_DOCUMENTS, "limit"), 400))
    yield at_most(f"Hook p95, {MAX_DOCUMENTS:,} documents", series.ms(95), 100, "ms", series.outcomes())
    yield _memory(f"{MAX_DOCUMENTS:,} documents", 1500)
    client.stop_daemon()
    model = EmbeddingModel(load_configuration().settings.model)
    queries = [model.embed_query(workload.question_about(number)) for number in range(0, MAX_DOCUMENTS, 500)]
    yield from vectors.compare_searches(VectorTable(model.identity, model.dimensions, "documents"), queries)


def _memory(size: str, most_mb: int) -> Row:
    use = rig.memory()
    return at_most(f"Daemon RSS, {size}", use.rss_mb, most_mb, "MB", f"{use.private_mb} MB private")


def _seconds_to_answer(root: Path, number: int) -> float:
    """From no daemon, through SessionStart, until a prompt brings the last document."""
    started = time.monotonic()
    rig.run_hook(root, "SessionStart", source="startup")
    rig.wait_until(
        lambda: workload.path_of(number).encode() in rig.ask(root, workload.question_about(number))[1]
    )
    return time.monotonic() - started


def _prompts(passages: int, seed: object) -> Iterator[str]:
    return workload.typed_prompts(passages // workload.PASSAGES_PER_DOCUMENT, seed)


def _latency_rows(series: dict[int, rig.Series]) -> Iterator[Row]:
    yield Row("The floor: `python -I -S`, median", "", f"{np.median(series[1_000].floor):.1f} ms")
    for size in (1_000, 10_000):
        times = series[size]
        detail = f"{times.ms(50):.0f} ms; {times.outcomes()}"
        yield at_most(f"Hook p50, {size:,} passages", times.floors(50), 2.5, "x floor", detail)
        yield at_most(
            f"Hook p99, {size:,} passages", times.floors(99), 5, "x floor", f"{times.ms(99):.0f} ms"
        )
    largest = series[100_000]
    detail = f"{largest.ms(50):.0f} ms; {largest.outcomes()}"
    yield at_most(
        "Hook p50, 100,000 passages", largest.ms(50) / series[1_000].ms(50), 2, "x that at 1,000", detail
    )


def _file_event(root: Path) -> Row:
    series = rig.Series()
    for number in range(200):
        file = root / "src/{}/{}.py".format(*workload.subject_of(number))
        rig.record(
            series, rig.run_hook(root, "PostToolUse", tool_name="Read", tool_input={"file_path": str(file)})
        )
        series.floor.append(rig.timed(rig.FLOOR)[0])
    detail = f"{series.ms(50):.0f} ms; {series.spoke} of {len(series.hook)} answered"
    return at_most("Hook p50, a file is read", series.floors(50), 1.5, "x floor", detail)


def _idle_cpu(seconds: float = 60) -> Row:
    process = rig.daemon()
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return at_most(
        "Idle CPU, 100,000 passages", (sum(process.cpu_times()[:2]) - before) / seconds * 100, 0.5, "%"
    )


def _store_synthetic_vectors(root: Path) -> None:
    """Index by keyword alone, then give each passage that has no vector its title's, with noise added."""
    model = EmbeddingModel(load_configuration().settings.model)
    client.stop_daemon()
    paths.user_config().parent.mkdir(parents=True, exist_ok=True)
    paths.user_config().write_text('[model]\nname = ""\n')
    rig.sync(root)
    client.stop_daemon()
    paths.user_config().unlink()
    table = VectorTable(model.identity, model.dimensions, "documents")
    stored, chance = set(table.keys().tolist()), np.random.default_rng(0)
    keys, made = [], []
    for entry in (entry for file in DocumentTable(root).load(reader_version()) for entry in file.entries):
        if missing := [
            key for key in np.frombuffer(entry.vector_keys, np.int64).tolist() if key not in stored
        ]:
            noise = (
                chance.standard_normal((len(missing), model.dimensions), np.float32) / model.dimensions**0.5
            )
            keys += missing
            made.append(model.embed(entry.record.title) + noise)
    if keys:
        matrix = np.concatenate(made)
        table.add(Vectors(np.array(keys), matrix / np.linalg.norm(matrix, axis=1, keepdims=True)))


def _plot(series: dict[int, rig.Series], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for percentile in (99, 50):
        axes.plot(
            SIZES, [series[size].ms(percentile) for size in SIZES], marker="o", label=f"hook, p{percentile}"
        )
    axes.plot(
        SIZES, [np.median(series[size].floor) for size in SIZES], "--", color="grey", label="bare Python"
    )
    axes.set(xscale="log", xlabel="passages in the project", ylabel="whole process, ms", ylim=(0, None))
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110)
