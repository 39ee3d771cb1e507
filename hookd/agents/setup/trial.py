"""Tries a registered hook command for `hookd doctor`, with a stand-in for the daemon."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hookd.agents.setup.command import launcher_path
from hookd.hook import endpoint, launch
from hookd.protocol import wire

# A trial asks whether the hook works at all, so it allows enough time for a busy machine.
_DEADLINE_MS = 10_000

_STAND_IN_REPLY = b'{"systemMessage":"hookd doctor"}'
_POLL_SECONDS = 0.05
_READ_SECONDS = 10


@dataclass(frozen=True)
class HookRun:
    """What a hook command printed, and how long it took."""

    output: bytes
    milliseconds: float


@dataclass(frozen=True)
class RoundTrip:
    version: str  # The version of the hook that called.
    milliseconds: float


def run_hook(command: str, event: bytes, environment: Mapping[str, str]) -> HookRun:
    started = time.monotonic()
    done = subprocess.run(
        ["/bin/sh", "-c", command],
        input=event + b"\n",
        env={**os.environ, "HOOKD_DEADLINE_MS": str(_DEADLINE_MS), **environment},
        capture_output=True,
        check=False,
    )
    return HookRun(done.stdout, (time.monotonic() - started) * 1000)


def round_trip(command: str) -> RoundTrip | None:
    """Check that a command delivers a prompt and prints the reply. Return None if it does not.

    A stand-in listens where the daemon would. The real daemon may rightly stay silent, which would prove
    nothing, and a hook that found no daemon would start one.
    """
    with _scratch_home(), socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        Path(endpoint.socket_path()).parent.mkdir(mode=0o700, exist_ok=True)
        listener.bind(endpoint.socket_path())
        listener.listen()
        listener.settimeout(_POLL_SECONDS)
        trial = pool.submit(run_hook, command, b"{}", {})
        call = None
        while call is None and not trial.done():
            with suppress(OSError, ValueError):
                call = _answer(listener)
        if call is None or trial.result().output != _STAND_IN_REPLY:
            return None
        return RoundTrip(call.version, trial.result().milliseconds)


def _answer(listener: socket.socket) -> wire.HookCall:
    with listener.accept()[0] as connection, connection.makefile("rb") as incoming:
        connection.settimeout(_READ_SECONDS)
        call = wire.decode_hook_call(incoming.read(int.from_bytes(incoming.read(wire.HEADER_BYTES), "big")))
        connection.sendall(wire.frame(_STAND_IN_REPLY))
    return call


@contextmanager
def environment_with(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the length of a block."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def _scratch_home() -> Iterator[None]:
    """Point HOOKD_HOME at a new folder, and hold its instance lock so that no daemon can start there."""
    launcher = launcher_path()
    # TMPDIR may be too long for a socket's path, so the folder is made in /tmp.
    with (
        tempfile.TemporaryDirectory(prefix="hookd-", dir="/tmp") as home,
        environment_with({"HOOKD_HOME": home}),
    ):
        lock = launch.take_lock()
        try:
            if launcher.exists():
                shutil.copy(launcher, launcher_path())
            yield
        finally:
            if lock is not None:
                os.close(lock)
