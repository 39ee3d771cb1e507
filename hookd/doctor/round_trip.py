"""Sending a prompt through a registered command, with a stand-in where the daemon would be.

The real daemon's silence would prove nothing, and a hook that found no daemon would start one.
"""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hookd import endpoint, launch
from hookd.claude.registration import launcher_path
from hookd.claude.trial import send_prompt
from hookd.protocol import wire

_REPLY = b'{"systemMessage":"hookd doctor"}'
_POLL_SECONDS = 0.05
_READ_SECONDS = 10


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
