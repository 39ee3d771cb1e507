"""Whether a daemon that has worked hard is still like a fresh one."""

import socket
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.speed import rig, workload
from bench.speed.results import Row, at_most
from hookd import client, paths
from hookd.hook import endpoint
from hookd.protocol import wire

EDITS, PROMPTS = 5_000, 50_000
_DOCUMENTS = 100
_PROMPTS_A_CONVERSATION = 25
_SETTLE_SECONDS = 70


def measure_soak(home: Path) -> Iterator[Row]:
    root = rig.make_project(home, "soak", _DOCUMENTS)
    rig.sync(root)
    disk, rss, latency = _vitals(root, "before")
    prompts = workload.typed_prompts(_DOCUMENTS, "soak")
    for edit in range(1, EDITS + 1):
        workload.write_documents(root, range(edit % _DOCUMENTS, edit % _DOCUMENTS + 1), revision=edit)
        for index in range(PROMPTS // EDITS):
            conversation = (edit * (PROMPTS // EDITS) + index) // _PROMPTS_A_CONVERSATION
            _ask_directly(root, next(prompts), f"conversation-{conversation}")
    rig.sync(root)
    later_disk, later_rss, later_latency = _vitals(root, "after")
    after = f"After {EDITS:,} edits and {PROMPTS:,} prompts"
    yield at_most(
        f"{after}: disk", later_disk / disk, 2, "x fresh", f"{later_disk:.1f} against {disk:.1f} MB"
    )
    yield at_most(
        f"{after}: RSS", (later_rss / rss - 1) * 100, 20, "% more", f"{later_rss:.0f} against {rss:.0f} MB"
    )
    detail = f"{later_latency:.2f} against {latency:.2f} x floor"
    yield at_most(f"{after}: hook p50", (later_latency / latency - 1) * 100, 20, "% more", detail)
    client.stop_daemon()


def _vitals(root: Path, seed: str) -> tuple[float, float, float]:
    time.sleep(_SETTLE_SECONDS)
    disk = sum(file.stat().st_size for file in paths.state_dir().rglob("*") if file.is_file()) / 1e6
    series = rig.time_prompts(root, islice(workload.typed_prompts(_DOCUMENTS, seed), 200))
    return disk, rig.memory().rss_mb, series.floors(50)


def _ask_directly(root: Path, prompt: str, conversation: str) -> None:
    """As the hook would, less the start of a process, which wears nothing out in the daemon."""
    header = f"hook\0deadline={time.monotonic() + 0.2}\0\0".encode()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(endpoint.socket_path())
        connection.sendall(
            wire.frame(header + rig.event(root, "UserPromptSubmit", prompt=prompt, session_id=conversation))
        )
        connection.recv(65536)
