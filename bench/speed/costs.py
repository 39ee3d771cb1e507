"""What hookd costs to start, to keep running and to use, beside an earlier release in the same run.

Each measure is given the installations, this one first. Where it takes many samples, they take turns.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import psutil

from bench.speed import rig, workload
from bench.speed.installation import Installation
from bench.speed.results import Row, at_most, figure
from hookd.daemon.footprint import memory_use

Both = Sequence[Installation]

_IMPORT_LANCEDB = [sys.executable, "-I", "-c", "import lancedb"]
_RULE = "Never push directly to the main branch."
_DOCUMENTS = 1000 // workload.PASSAGES_PER_DOCUMENT
_MEMORIES = 5000
_IDLE_SECONDS = 30  # The daemon checks on each unused project once in this time.
_RESTING_SECONDS = 10  # After this, the daemon no longer checks on an unused project every second.


def measure_costs(home: Path, release: str | None, only: Sequence[str]) -> Iterator[Row]:
    both = [
        Installation(python, home / f"home{n}")
        for n, python in enumerate(filter(None, (sys.executable, release)))
    ]
    for name in only:
        try:
            yield from MEASURES[name](both)
        finally:
            for each in both:
                each.run("stop")


def _memory(both: Both) -> Iterator[Row]:
    for each, root in zip(both, _thousand_passages(both), strict=True):
        for prompt in islice(workload.typed_prompts(_DOCUMENTS, "memory"), 50):
            each.ask(root, prompt)
    time.sleep(rig.SETTLE_SECONDS)
    uses = [memory_use(each.daemon()) for each in both]
    yield _at_most("Private memory, 1,000 passages", [use.private_mb for use in uses], 200, "MB")
    yield Row("The same with shared code (RSS)", "", _beside([f"{use.rss_mb} MB" for use in uses]))


def _prompts(both: Both) -> Iterator[Row]:
    roots = _thousand_passages(both)
    prompts = list(islice(workload.typed_prompts(_DOCUMENTS, "costs"), 300))

    def milliseconds(turn: int) -> list[float]:
        return [each.ask(root, prompts[turn])[0] for each, root in zip(both, roots, strict=True)]

    ours, *theirs = medians = _medians(len(prompts), milliseconds)
    measured = _beside([f"{figure(median)} ms" for median in medians])
    is_met = ours <= theirs[0] if theirs else None
    yield Row("Prompt hook p50, 1,000 passages", "No slower than the release", measured, is_met)


def _session_start(both: Both) -> Iterator[Row]:
    roots = _thousand_passages(both)
    for each, root in zip(both, roots, strict=True):
        each.run("remember", _RULE, "--tier", "constitutional", cwd=root)
        each.run("stop")

    def from_cold(each: Installation, root: Path) -> float:
        milliseconds, said = each.hook(root, "SessionStart", source="startup")
        each.run("start")  # A daemon that missed the hook's deadline cannot be stopped until it listens.
        each.run("stop")
        return milliseconds if _RULE.encode() in said else math.inf

    bare, *starts = _medians(5, lambda _: [rig.timed(_IMPORT_LANCEDB)[0], *map(from_cold, both, roots)])
    measured = _beside([f"{start / bare:.2f} x, {start:.0f} ms" for start in starts])
    yield Row("SessionStart with no daemon", "1.5 x `import lancedb`", measured, starts[0] <= 1.5 * bare)


def _idle(both: Both) -> Iterator[Row]:
    for each in both:
        for number in range(32):
            _indexed(each, f"idle{number}", 1)
        assert len(each.status()["projects"]) == 32
    time.sleep(_RESTING_SECONDS)
    used = _processor_seconds([each.daemon() for each in both], lambda: time.sleep(_IDLE_SECONDS))
    yield _at_most("Idle CPU, 32 projects", [100 * each / _IDLE_SECONDS for each in used], 1, "%")


def _conversations(both: Both) -> Iterator[Row]:
    def answered_in_full(each: Installation, root: Path, turn: int) -> float:
        def converse(seed: int) -> list[tuple[float, bytes]]:
            return [
                each.ask(root, text) for text in islice(workload.typed_prompts(_DOCUMENTS, (seed, turn)), 50)
            ]

        before = each.status()["prompts"]
        with ThreadPoolExecutor(8) as pool:
            runs = [run for runs in pool.map(converse, range(8)) for run in runs]
        after = each.status()["prompts"]
        late, failed, degraded = (after[name] - before[name] for name in ("late", "failed", "degraded"))
        return 100 * rig.share_in_full(runs, late + failed, degraded)

    roots = _thousand_passages(both)
    turns = [[answered_in_full(*pair, turn) for pair in zip(both, roots, strict=True)] for turn in range(3)]
    shares = list(map(statistics.fmean, zip(*turns, strict=True)))
    measured = _beside([f"{share:.1f} %" for share in shares])
    yield Row("8 conversations without a pause, answered in full", "99 %", measured, shares[0] >= 99)


def _transfer(both: Both) -> Iterator[Row]:
    imports, exports = [], []
    for each in both:
        root, folder = _indexed(each, "memories", 1), each.home / "to-import"
        folder.mkdir()
        for number in range(_MEMORIES):
            text = "The {} service keeps its {} in {}.".format(*workload.subject_of(number))
            (folder / f"{number}.md").write_text(f"---\nhookd_schema: 1\nid: m{number:05}\n---\n{text}\n")
        imports.append(each.seconds_for("import", folder, cwd=root))
        each.run("sync", cwd=root)
        exports.append(each.seconds_for("export", each.home / "exported", cwd=root))
        assert len(list((each.home / "exported").iterdir())) == _MEMORIES
    yield _faster(f"Import of {_MEMORIES:,} memories", imports, 5)
    yield _faster(f"Export of {_MEMORIES:,} memories", exports, 5)


MEASURES: dict[str, Callable[[Both], Iterator[Row]]] = {
    "memory": _memory,  # It is first, so that its daemon is the one that did the indexing.
    "prompts": _prompts,
    "conversations": _conversations,
    "start": _session_start,
    "idle": _idle,
    "transfer": _transfer,
}
USUAL = [name for name in MEASURES if name != "transfer"]


def _thousand_passages(both: Both) -> list[Path]:
    """The measures share one project, so that it is embedded only once."""
    return [_indexed(each, "project", _DOCUMENTS) for each in both]


def _indexed(each: Installation, name: str, documents: int) -> Path:
    if not (root := each.home / name).exists():
        rig.make_project(each.home, name, documents)
    each.run("sync", cwd=root)
    return root


def _medians(turns: int, measure: Callable[[int], list[float]]) -> list[float]:
    return list(map(statistics.median, zip(*map(measure, range(turns)), strict=True)))


def _processor_seconds(processes: list[psutil.Process], work: Callable[[], None]) -> list[float]:
    before = list(map(rig.processor_seconds, processes))
    work()
    return [rig.processor_seconds(process) - used for process, used in zip(processes, before, strict=True)]


def _beside(figures: list[str]) -> str:
    return figures[0] + "".join(f" (release: {each})" for each in figures[1:])


def _at_most(measure: str, values: list[float], limit: float, unit: str) -> Row:
    return at_most(
        measure, values[0], limit, unit, "".join(f"release: {figure(each)}" for each in values[1:])
    )


def _faster(measure: str, seconds: list[float], times: float) -> Row:
    target, measured = f"{times} x as fast as the release", f"{figure(seconds[0])} s"
    if len(seconds) == 1:
        return Row(measure, target, measured)
    ratio = seconds[1] / seconds[0]
    return Row(measure, target, f"{ratio:.1f} x ({measured}; release: {figure(seconds[1])})", ratio >= times)
