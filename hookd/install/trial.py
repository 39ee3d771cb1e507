"""Sending an event through a hook command, the way Claude Code does.

Sending a prompt through a registered command, with a stand-in where the daemon would be.

The real daemon's silence would prove nothing, and a hook that found no daemon would start one.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hookd import endpoint, launch
from hookd.install.registration import launcher_path
from hookd.protocol import wire

# A trial asks whether the hook works, which a busy machine should not decide.
_DEADLINE_MS = 10_000

_REPLY = b'{"systemMessage":"hookd doctor"}'
_POLL_SECONDS = 0.05
_READ_SECONDS = 10


@dataclass(frozen=True)
class Trial:
    output: bytes
    milliseconds: float


def send_prompt(command: str, prompt: str, project: Path, environment: Mapping[str, str]) -> Trial:
    event = {
        "session_id": str(uuid.uuid4()),
        "transcript_path": "",
        "cwd": str(project),
        "hook_event_name": "UserPromptSubmit",
        "prompt": prompt,
    }
    own = {"CLAUDE_PROJECT_DIR": str(project), "HOOKD_DEADLINE_MS": str(_DEADLINE_MS)}
    inherited = {name: value for name, value in os.environ.items() if name != "CLAUDE_PID"}
    started = time.monotonic()
    done = subprocess.run(
        ["/bin/sh", "-c", command],
        input=json.dumps(event).encode() + b"\n",
        env={**inherited, **own, **environment},
        capture_output=True,
        check=False,
    )
    return Trial(done.stdout, (time.monotonic() - started) * 1000)


@dataclass(frozen=True)
class RoundTrip:
    version: str  # of the hook that called
    milliseconds: float


def round_trip(command: str) -> RoundTrip | None:
    """None unless the prompt arrived and the reply was printed."""
    with _scratch_home() as home, socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        Path(endpoint.socket_path()).parent.mkdir(mode=0o700, exist_ok=True)
        listener.bind(endpoint.socket_path())
        listener.listen()
        listener.settimeout(_POLL_SECONDS)
        trial = pool.submit(send_prompt, command, "hookd doctor", home, {})
        call = None
        while call is None and not trial.done():
            with suppress(OSError, ValueError):
                call = _answer(listener)
        if call is None or trial.result().output != _REPLY:
            return None
        return RoundTrip(call.version, trial.result().milliseconds)


def _answer(listener: socket.socket) -> wire.HookCall:
    with listener.accept()[0] as connection, connection.makefile("rb") as incoming:
        connection.settimeout(_READ_SECONDS)
        call = wire.decode_hook_call(incoming.read(int.from_bytes(incoming.read(wire.HEADER_BYTES), "big")))
        connection.sendall(wire.frame(_REPLY))
    return call


@contextmanager
def _scratch_home() -> Iterator[Path]:
    """HOOKD_HOME is a new folder for the while, with its lock taken so that no daemon can start in it."""
    launcher, before = launcher_path(), os.environ.get("HOOKD_HOME")
    with tempfile.TemporaryDirectory(prefix="hookd-", dir="/tmp") as home:  # short enough for a socket
        os.environ["HOOKD_HOME"] = home
        lock = launch.take_lock()
        try:
            if launcher.exists():
                shutil.copy(launcher, launcher_path())
            yield Path(home)
        finally:
            if lock is not None:
                os.close(lock)
            if before is None:
                del os.environ["HOOKD_HOME"]
            else:
                os.environ["HOOKD_HOME"] = before
