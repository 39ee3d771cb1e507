"""Latency of the hooks that check plans and edits, in a repository of 10,000 source files."""

import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.speed import rig, workload
from bench.speed.results import Row, at_most

_DECISIONS = 100


def measure_changes(home: Path, files: int = 10_000, runs: int = 150) -> Iterator[Row]:
    root = rig.make_project(home, "code", _DECISIONS)
    for number in range(files):
        file = root / f"src/package{number // 50}/module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_code(number, lines=60))
    started = time.monotonic()
    rig.sync(root)
    yield Row(f"First sync, {files:,} source files", "", f"{time.monotonic() - started:.0f} s")

    def series(tool: str, arguments: Callable[[int], dict[str, str]], count: int = runs) -> rig.Series:
        times = rig.Series()
        for number in range(count):
            rig.record(
                times,
                rig.run_hook(
                    root, "PostToolUse", tool_name=tool, tool_input=arguments(number), permission_mode="plan"
                ),
            )
            times.floor.append(rig.timed(rig.FLOOR)[0])
        return times

    path = str(root / "src/package0/module0.py")
    edits = series("Edit", lambda n: {"file_path": path, "old_string": "pass", "new_string": _code(-n, 6)})
    yield at_most("Hook p50, an edit", edits.floors(50), 2.5, "x floor", f"{edits.ms(50):.0f} ms")
    # Each of these has something that hookd must speak of, so that a late answer shows.
    named = f"{root}/src/{{}}.py"
    writes = series(
        "Write",
        lambda n: {"file_path": named.format(workload.subject_of(n)[0]), "content": _code(-n, 5000)},
        runs // 5,
    )
    plans = series("Write", lambda n: {"file_path": str(home / "plan.md"), "content": _plan(n)}, runs // 5)
    for name, times in (("a Write of 5,000 lines", writes), ("a plan of 12 steps", plans)):
        yield at_most(
            f"Hook p95, {name}", times.ms(95), 175, "ms", f"{times.spoke} of {len(times.hook)} answered"
        )


def _code(seed: int, lines: int) -> str:
    chance = random.Random(seed)

    def name() -> str:
        return "_".join(workload.subject_of(chance.randrange(_DECISIONS, 3000))[:2])

    return "".join(f"    {name()} = self.{name()}(request, limit={line})\n" for line in range(lines))


def _plan(seed: int) -> str:
    steps = zip(range(1, 13), workload.typed_prompts(_DECISIONS, ("plan", seed)), strict=False)
    return "".join(f"{number}. {text}\n" for number, text in steps)
