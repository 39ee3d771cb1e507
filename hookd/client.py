"""Calling the daemon: what the commands and the MCP server have in common."""

import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

import msgspec

from hookd import __version__, endpoint, launch, paths
from hookd.errors import HookdError, NotRunningError
from hookd.protocol import wire
from hookd.protocol.daemon import Stop
from hookd.protocol.wire import Progress, Reply, Request, Result

START_SECONDS = 60.0
STARTING_SECONDS = 15.0  # for one that somebody else is starting
STOP_SECONDS = 10.0
REPLY_SECONDS = 120.0
BULK_SECONDS = 3600.0  # for a reply that waits for every memory to be embedded
_POLL_SECONDS = 0.02
_REAP_SECONDS = 0.5


class _OutdatedError(HookdError):
    pass


def here() -> bytes:
    """The current folder, as a `ProjectRequest` names it."""
    try:
        return os.getcwdb()
    except FileNotFoundError:
        raise HookdError("the current folder no longer exists; change to one that does") from None


def call(
    request: Request[Result],
    *,
    start: bool = True,
    timeout: float = REPLY_SECONDS,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Send one request. `timeout` bounds each silence; `start=False` raises NotRunningError instead."""
    try:
        return _exchange(_connect(start, timeout), request, timeout, on_progress)
    except _OutdatedError:
        _wait_for_exit(STOP_SECONDS, of=_recorded_pid())
        return _exchange(_connect(start, timeout), request, timeout, on_progress)


def stop_daemon() -> bool:
    """Return once the daemon is gone, by force if need be. False if there was none."""
    if not is_locked():
        return False
    with suppress(HookdError):
        _connect(start=False, timeout=STOP_SECONDS).close()  # one that is starting has not written its pid
    pid = _recorded_pid()
    try:
        call(Stop(), start=False, timeout=2)
    except HookdError:
        _signal(pid, signal.SIGTERM)
        _signal(pid, signal.SIGCONT)
    if not _wait_for_exit(STOP_SECONDS, of=pid):
        _signal(pid, signal.SIGKILL)
        if not _wait_for_exit(STOP_SECONDS, of=pid):
            raise HookdError("the daemon will not stop; end the process `python -m hookd.daemon` yourself")
    return True


def is_locked() -> bool:
    """Whether a daemon is running or starting."""
    if not os.path.exists(launch.lock_path()):
        return False
    lock = launch.take_lock()
    if lock is not None:
        os.close(lock)
    return lock is None


def _connect(start: bool, timeout: float) -> socket.socket:
    deadline = time.monotonic() + (START_SECONDS if start else min(STARTING_SECONDS, 3 * timeout))
    spawned = False
    while time.monotonic() < deadline:
        if connection := _dial():
            return connection
        if start and not spawned:
            spawned = launch.spawn()
        elif not is_locked():
            if spawned:
                raise HookdError(f"the daemon could not start: {last_words()}")
            raise NotRunningError("the daemon is not running; run hookd start")
        time.sleep(_POLL_SECONDS)
    raise HookdError("the daemon is not listening; run hookd stop, then hookd start")


def _dial() -> socket.socket | None:
    path = endpoint.socket_path()
    if not endpoint.is_private(path):
        return None
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(1)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        return None
    return connection


def _exchange(
    connection: socket.socket,
    request: Request[Result],
    timeout: float,
    on_progress: Callable[[Progress], None] | None,
) -> Result:
    with connection, connection.makefile("rb") as incoming:
        connection.settimeout(timeout)
        try:
            connection.sendall(wire.frame(_encode(request)))
            while True:
                length = int.from_bytes(incoming.read(wire.HEADER_BYTES), "big")
                reply = msgspec.json.decode(incoming.read(length), type=Reply)
                if reply.progress is None:
                    break
                if on_progress:
                    on_progress(reply.progress)
        except TimeoutError:
            raise HookdError("the daemon is not answering; run hookd stop, then try again") from None
        except (OSError, msgspec.DecodeError):
            raise HookdError(
                f"the daemon went away mid-request; see {paths.log_file()} and try again"
            ) from None
    if reply.outdated:
        raise _OutdatedError("an older daemon keeps starting; run hookd install to update the hooks")
    if reply.error is not None:
        raise HookdError(reply.error)
    return cast(Result, msgspec.json.decode(reply.result, type=request.result_type()))


def _encode(request: Request[Result]) -> bytes:
    try:
        payload = wire.encode_request(request, __version__)
    except UnicodeEncodeError:
        raise HookdError("an argument is not valid UTF-8; convert it and try again") from None
    if len(payload) > wire.MAX_REQUEST_BYTES:
        raise HookdError(f"the request is over {wire.MAX_REQUEST_BYTES >> 20} MB; send less at a time")
    return payload


def _recorded_pid() -> int | None:
    with suppress(OSError, ValueError):
        return int(Path(launch.lock_path()).read_text())
    return None


def _signal(pid: int | None, number: signal.Signals) -> None:
    # Only while that daemon holds the lock is the pid sure to be its own.
    if pid and is_locked() and _recorded_pid() == pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _wait_for_exit(seconds: float, of: int | None) -> bool:
    deadline = time.monotonic() + seconds
    while is_locked() and _recorded_pid() == of:
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    # The kernel frees the lock a moment before the process is reaped, and some containers never reap.
    deadline = time.monotonic() + _REAP_SECONDS
    with suppress(OSError):
        while of and time.monotonic() < deadline:
            os.kill(of, 0)
            time.sleep(_POLL_SECONDS)
    return True


def last_words() -> str:
    with suppress(OSError, IndexError):
        return Path(launch.crash_log_path()).read_text(errors="replace").strip().splitlines()[-1]
    return f"see {paths.log_file()}"
