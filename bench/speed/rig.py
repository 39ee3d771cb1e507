"""A scratch hookd, and a stopwatch on the whole hook process as Claude Code runs it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from bench.speed import workload
from hookd import client, paths
from hookd.agents.setup.command import hook_command
from hookd.daemon.footprint import memory_use
from hookd.protocol.daemon import GetStatus, MemoryUse, ProjectStatus
from hookd.protocol.records import Sync

FLOOR = [sys.executable, "-I", "-S", "-c", ""]
SETTLE_SECONDS = 35  # The daemon tidies up twice a minute.

Fields = Mapping[str, object]


@dataclass
class Series:
    """Milliseconds, and what became of the prompts: silence is not speed."""

    hook: list[float] = field(default_factory=list)
    floor: list[float] = field(default_factory=list)
    spoke: int = 0
    late: int = 0
    degraded: int = 0

    def ms(self, percentile: float) -> float:
        return float(np.percentile(self.hook, percentile))

    def floors(self, percentile: float) -> float:
        return self.ms(percentile) / float(np.median(self.floor))

    def outcomes(self) -> str:
        return f"{len(self.hook)} prompts: {self.spoke} answered, {self.late} late, {self.degraded} degraded"


@contextmanager
def scratch_home() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="hookd-bench-", dir="/tmp")).resolve()
    os.environ.update(HOOKD_MODEL_DIR=str(paths.model_dir()), HOOKD_HOME=str(folder / "state"))
    os.environ.pop("HOOKD_DEADLINE_MS", None)
    try:
        yield folder
    finally:
        client.stop_daemon()
        shutil.rmtree(folder)


def make_project(home: Path, name: str, documents: int) -> Path:
    root = home / name
    subprocess.run(["git", "init", "-q", root], check=True)
    workload.write_documents(root, range(documents))
    return root


def sync(root: Path) -> None:
    client.call(Sync(folder=bytes(root)))


def project_status(root: Path) -> ProjectStatus:
    return next(project for project in client.call(GetStatus()).projects if project.root == str(root))


def daemon() -> psutil.Process:
    return psutil.Process(client.call(GetStatus()).pid)


def memory() -> MemoryUse:
    return memory_use(daemon())


def processor_seconds(process: psutil.Process) -> float:
    """On Linux, read the process's own clock. The usual counts move in steps of 10 ms."""
    if sys.platform == "linux":
        return time.clock_gettime(~process.pid << 3 | 2)  # This is what clock_getcpuclockid(3) returns.
    return float(sum(process.cpu_times()[:2]))


def wait_until(check: Callable[[], object], seconds: float = 90, pause: float = 0.01) -> None:
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError("the benchmark waited in vain")
        time.sleep(pause)


def timed(
    command: list[str],
    payload: bytes = b"",
    root: Path | None = None,
    variables: Mapping[str, str] = os.environ,
) -> tuple[float, bytes]:
    environment = {**variables} | {"CLAUDE_PROJECT_DIR": str(root or "")}
    started = time.perf_counter()
    done = subprocess.run(command, input=payload, cwd=root, env=environment, capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000, done.stdout


def event(root: Path, name: str, **fields: object) -> bytes:
    """Each in a conversation of its own, so that nothing is held back as already shown."""
    common = {"session_id": str(uuid.uuid4()), "cwd": str(root), "hook_event_name": name}
    return json.dumps(common | {"transcript_path": str(root / "none.jsonl")} | fields).encode()


def run_hook(root: Path, name: str, command: str = "", **fields: object) -> tuple[float, bytes]:
    return timed(["/bin/sh", "-c", command or hook_command(name)], event(root, name, **fields), root)


def ask(root: Path, prompt: str, command: str = "") -> tuple[float, bytes]:
    return run_hook(root, "UserPromptSubmit", command, prompt=prompt)


@contextmanager
def counting(series: Series) -> Iterator[Series]:
    before = client.call(GetStatus()).prompts
    yield series
    after = client.call(GetStatus()).prompts
    series.late += after.late - before.late + after.failed - before.failed
    series.degraded += after.degraded - before.degraded


def record(series: Series, run: tuple[float, bytes]) -> None:
    series.hook.append(run[0])
    series.spoke += b"<memory " in run[1]


def share_in_full(runs: Sequence[tuple[float, bytes]], late: int, degraded: int) -> float:
    """Return the share of `typed_prompts` that were answered in full, given what the daemon counted.

    The daemon does not know of a reply that just missed its hook, so the missing answers are counted too.
    One prompt can be at fault in several ways, so this errs on the low side.
    """
    unanswered = sum(b"<memory " not in output for _, output in runs[::2])  # These are about a document.
    slow = sum(milliseconds > 200 for milliseconds, _ in runs)
    return 1 - (max(late, unanswered) + degraded + slow) / len(runs)


def time_prompts(root: Path, prompts: Iterable[str], series: Series | None = None) -> Series:
    """Each prompt, then a bare interpreter, so that both meet the same noise."""
    with counting(series or Series()) as series:
        for prompt in prompts:
            record(series, ask(root, prompt))
            series.floor.append(timed(FLOOR)[0])
    return series
