"""Another tool's prompt hook beside hookd's, prompt by prompt."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.speed import rig
from bench.speed.results import Row


def measure_peer(command: str, root: Path, prompts_file: Path) -> Iterator[Row]:
    rig.sync(root)
    theirs, answered = [], 0
    with rig.counting(rig.Series()) as ours:
        for line in prompts_file.read_text().splitlines():
            prompt = json.loads(line)["prompt"]
            rig.record(ours, rig.ask(root, prompt))
            ms, output = rig.ask(root, prompt, command)
            theirs.append(ms)
            answered += _adds_context(output)
    median = float(np.median(theirs))
    yield Row("The other hook, p50", "", f"{median:.0f} ms ({answered} of {len(theirs)} answered)")
    measured = f"{median / ours.ms(50):.1f} x ({ours.ms(50):.0f} ms; {ours.outcomes()})"
    yield Row("hookd is faster by", "8 x", measured, median >= 8 * ours.ms(50))


def _adds_context(output: bytes) -> bool:
    try:
        return bool(json.loads(output).get("hookSpecificOutput", {}).get("additionalContext"))
    except ValueError:  # Claude Code injects plain text as it is
        return bool(output.strip())
