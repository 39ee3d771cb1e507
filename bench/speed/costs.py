"""What hookd costs to start, to keep running and to use, beside an earlier release in the same run.

Each measure is given the installations, this one first. Where it takes many samples, they take turns.
"""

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

Both = Sequence[Installation]

_IMPORTS = [sys.executable, "-I", "-c", "import numpy, msgspec, uvloop"]
_RULE = "Never push directly to the main branch."
_MEMORIES = 5000
_IDLE_SECONDS = 60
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


def _session_start(both: Both) -> Iterator[Row]:
    roots = [_indexed(each, "known", 100) for each in both]
    for each, root in zip(both, roots, strict=True):
        each.run("remember", _RULE, "--tier", "constitutional", cwd=root)

    def ratio(each: Installation, root: Path) -> float:
        each.run("stop")
        imports = rig.timed(_IMPORTS)[0]
        milliseconds, said = each.hook(root, "SessionStart", source="startup")
        assert _RULE.encode() in said, "the standing rule was not delivered"
        each.run("stop")
        return milliseconds / imports

    ratios = _medians(9, lambda _: list(map(ratio, both, roots)))
    yield _at_most("SessionStart with no daemon", ratios, 6, "x the imports")


def _cold_start(both: Both) -> Iterator[Row]:
    def seconds(each: Installation, turn: int) -> float:
        numbers = range(1000 * turn + 10_000, 1000 * turn + 10_200)
        root = rig.make_project(each.home, f"cold{turn}", 0)
        workload.write_documents(root, numbers)
        path, prompt = workload.path_of(numbers[-1]).encode(), workload.question_about(numbers[-1])
        started = time.monotonic()
        each.hook(root, "SessionStart", source="startup")
        rig.wait_until(lambda: path in each.ask(root, prompt)[1])
        took = time.monotonic() - started
        each.run("stop")
        return took

    times = _medians(5, lambda turn: [seconds(each, turn) for each in both])
    yield _faster("Cold start to first answer, 200 new documents", times, 2)


def _memory_and_prompts(both: Both) -> Iterator[Row]:
    for documents, limit in ((100, 260), (1000, 300)):
        for each in both:
            each.run("stop")
        roots = [_indexed(each, f"size{documents}", documents) for each in both]
        prompts = islice(workload.typed_prompts(documents, "costs"), 300)
        floors = _in_floors(both, roots, [("UserPromptSubmit", {"prompt": prompt}) for prompt in prompts])
        time.sleep(rig.SETTLE_SECONDS)
        sizes = [each.daemon().memory_info().rss / 1e6 for each in both]
        yield _at_most(f"Daemon RSS, {documents * 10:,} passages", sizes, limit, "MB")
    yield _at_most("Prompt hook p50, 10,000 passages", floors, 1.7, "x floor")


def _idle(both: Both) -> Iterator[Row]:
    for each in both:
        for number in range(32):
            _indexed(each, f"idle{number}", 5)
        assert len(each.status()["projects"]) == 32
    time.sleep(_RESTING_SECONDS)
    used = _processor_seconds([each.daemon() for each in both], lambda: time.sleep(_IDLE_SECONDS))
    yield _at_most("Idle CPU, 32 projects", [100 * each / _IDLE_SECONDS for each in used], 0.5, "%")


def _mkdir(both: Both) -> Iterator[Row]:
    steps: dict[str, Callable[[Path], object]] = {
        "mkdir": Path.mkdir,
        "renamed folder": lambda path: path.rename(f"{path}-renamed"),
        "rmdir": lambda path: Path(f"{path}-renamed").rmdir(),
    }

    def costs(each: Installation, folders: int, siblings: int) -> list[float]:
        root = rig.make_project(each.home, f"tree{folders}-{siblings}", 10)
        for number in range(folders):
            (root / f"src/part{number // siblings}/folder{number}").mkdir(parents=True)
        each.run("sync", cwd=root)
        time.sleep(_RESTING_SECONDS)
        daemon = each.daemon()

        def cost(step: Callable[[Path], object], number: int) -> float:
            before = rig.processor_seconds(daemon)
            step(root / f"src/part0/new{number}")
            time.sleep(0.5)
            return rig.processor_seconds(daemon) - before

        used = [statistics.median(cost(step, number) for number in range(9)) for step in steps.values()]
        each.run("stop")
        return used

    for shape, siblings in (("nested", 50), ("sibling", 4000)):
        pairs = [(costs(each, 4000, siblings), costs(each, 200, siblings)) for each in both]
        for number, name in enumerate(steps):
            ratios = [large[number] / small[number] for large, small in pairs]
            yield _at_most(f"One {name} among 4,000 {shape} folders", ratios, 1.5, "x its cost among 200")


def _conversations(both: Both) -> Iterator[Row]:
    def answered_in_full(each: Installation, root: Path, turn: int) -> float:
        def converse(seed: int) -> list[tuple[float, bytes]]:
            return [each.ask(root, text) for text in islice(workload.typed_prompts(100, (seed, turn)), 50)]

        before = each.status()["prompts"]
        with ThreadPoolExecutor(8) as pool:
            runs = [run for runs in pool.map(converse, range(8)) for run in runs]
        after = each.status()["prompts"]
        late, failed, degraded = (after[name] - before[name] for name in ("late", "failed", "degraded"))
        return 100 * rig.share_in_full(runs, late + failed, degraded)

    roots = [_indexed(each, "talk", 100) for each in both]
    turns = [[answered_in_full(*pair, turn) for pair in zip(both, roots, strict=True)] for turn in range(3)]
    shares = list(map(statistics.fmean, zip(*turns, strict=True)))
    measured = f"{shares[0]:.1f} %" + "".join(f" (release: {share:.1f})" for share in shares[1:])
    yield Row("8 conversations without a pause, answered in full", "99 %", measured, shares[0] >= 99)


def _globs(both: Both) -> Iterator[Row]:
    shapes = ("**/area{}/**", "**/*.kind{}", "**/name{}_*.py", "**/*part{}*/*.py")
    roots = [rig.make_project(each.home, "globs", 0) for each in both]
    for each, root in zip(both, roots, strict=True):
        for rule in range(500):
            globs = "".join(f'  - "{shapes[n % 4].format(n)}"\n' for n in range(20 * rule, 20 * rule + 20))
            (root / f"rule{rule}.md").write_text(f"---\napplies_to:\n{globs}---\n# Rule {rule}\n\nKeep it.\n")
        each.run("sync", cwd=root)
        each.hook(root, "SessionStart", source="startup")
    reads = [
        {"tool_name": "Read", "tool_input": {"file_path": f"src/a/area{4 * n}/b.py"}} for n in range(100)
    ]
    assert b"<memory " in both[0].hook(roots[0], "PostToolUse", **reads[1])[1]
    floors = _in_floors(both, roots, [("PostToolUse", fields) for fields in reads])
    yield _at_most("Read hook p50, 10,000 `**/` globs", floors, 2, "x floor")

    def after_a_change(turn: int) -> list[float]:
        hooks = []
        for each, root in zip(both, roots, strict=True):
            with (root / f"rule{turn}.md").open("a") as file:
                file.write("Always.\n")
            time.sleep(0.1 + turn / 100)  # The Read comes at varied moments, from while the file is indexed.
            hooks.append(each.hook(root, "PostToolUse", **reads[turn])[0])
            time.sleep(0.5)
        return [rig.timed(rig.FLOOR)[0], *hooks]

    floor, *medians = _medians(21, after_a_change)
    yield _at_most("The same, first after a change", [each / floor for each in medians], 2, "x floor")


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
    "start": _session_start,
    "cold": _cold_start,
    "memory": _memory_and_prompts,
    "idle": _idle,
    "mkdir": _mkdir,
    "conversations": _conversations,
    "globs": _globs,
    "transfer": _transfer,
}


def _indexed(each: Installation, name: str, documents: int) -> Path:
    root = rig.make_project(each.home, name, documents)
    each.run("sync", cwd=root)
    return root


def _medians(turns: int, measure: Callable[[int], list[float]]) -> list[float]:
    return list(map(statistics.median, zip(*map(measure, range(turns)), strict=True)))


def _in_floors(both: Both, roots: list[Path], events: Sequence[tuple[str, rig.Fields]]) -> list[float]:
    def milliseconds(turn: int) -> list[float]:
        name, fields = events[turn]
        hooks = [each.hook(root, name, **fields)[0] for each, root in zip(both, roots, strict=True)]
        return [rig.timed(rig.FLOOR)[0], *hooks]

    floor, *medians = _medians(len(events), milliseconds)
    return [median / floor for median in medians]


def _processor_seconds(processes: list[psutil.Process], work: Callable[[], None]) -> list[float]:
    before = list(map(rig.processor_seconds, processes))
    work()
    return [rig.processor_seconds(process) - used for process, used in zip(processes, before, strict=True)]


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
