"""Calls the daemon, starts it when needed, and stops it. The commands and the MCP server both use this."""

import errno
import fcntl
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import cast

import msgspec

from hookd import __version__, endpoint, launch, paths
from hookd.access.reader import reader_in
from hookd.errors import HookdError, NotRunningError, SandboxError
from hookd.protocol import wire
from hookd.protocol.daemon import Stop
from hookd.protocol.wire import Progress, Reply, Request, Result

START_SECONDS = 60.0  # How long to wait for a daemon that this client may start.
STARTING_SECONDS = 15.0  # How long to wait for a daemon that someone else is starting.
STOP_SECONDS = 10.0
REPLY_SECONDS = 120.0
BULK_SECONDS = 3600.0  # The timeout for a request that waits until every memory is embedded.
_POLL_SECONDS = 0.02
_REAP_SECONDS = 0.5


class _OutdatedError(HookdError):
    """The daemon is an older release than this client, and is exiting to make way for it."""


def here() -> bytes:
    """Return the current folder, in the form that a `ProjectRequest` takes."""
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
    """Send one request and return its result.

    If no daemon is running, one is started. With `start=False`, NotRunningError is raised instead.
    `timeout` limits the wait for each frame, so a request that reports progress can take longer. If the
    daemon is an older release, the request is sent again to its replacement.
    """
    if isinstance(request, wire.ProjectRequest):
        request = msgspec.structs.replace(request, reader=reader_in(request.folder))
    try:
        return _exchange(_connect(start, timeout), request, timeout, on_progress)
    except _OutdatedError:
        _wait_for_exit(STOP_SECONDS, _recorded_pid())
        return _exchange(_connect(start, timeout), request, timeout, on_progress)


def stop_daemon() -> bool:
    """Stop the daemon, by force if need be, and wait until it is gone. Return False if there was none."""
    if not is_locked():
        return False
    check_sandbox()
    with suppress(HookdError):
        # Wait until the daemon listens, because one that is still starting has not written its pid.
        _connect(start=False, timeout=STOP_SECONDS).close()
    pid = _recorded_pid()
    try:
        call(Stop(), start=False, timeout=2)
    except HookdError:
        _signal(pid, signal.SIGTERM)
        _signal(pid, signal.SIGCONT)
    if not _wait_for_exit(STOP_SECONDS, pid):
        _signal(pid, signal.SIGKILL)
        if not _wait_for_exit(STOP_SECONDS, pid):
            raise HookdError("the daemon will not stop; end the process `python -m hookd.daemon` yourself")
    return True


@contextmanager
def leaving_no_daemon() -> Iterator[None]:
    """Afterwards, stop the daemon unless one was running already."""
    was_running = is_locked()
    try:
        yield
    finally:
        if not was_running:
            stop_daemon()


def is_locked() -> bool:
    """Tell whether the instance lock is held, which means that a daemon is running or starting."""
    try:
        lock = os.open(launch.lock_path(), os.O_RDONLY)  # The state folder may be read-only.
    except (FileNotFoundError, NotADirectoryError):
        return False
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(lock)
    return False


def check_sandbox() -> None:
    """Raise SandboxError if this process is kept from the daemon's socket."""
    if connection := _try_connect():
        connection.close()


def start_failure() -> str:
    """Return the last line that the daemon wrote to standard error, or else a pointer to its log."""
    with suppress(OSError, IndexError):
        return Path(launch.crash_log_path()).read_text(errors="replace").strip().splitlines()[-1]
    return f"see {paths.log_file()}"


def _connect(start: bool, timeout: float) -> socket.socket:
    deadline = time.monotonic() + (START_SECONDS if start else min(STARTING_SECONDS, 3 * timeout))
    spawned = False
    while time.monotonic() < deadline:
        if connection := _try_connect():
            return connection
        if start and not spawned:
            spawned = launch.spawn()
        elif not is_locked():
            if spawned:
                raise HookdError(f"the daemon could not start: {start_failure()}")
            raise NotRunningError("the daemon is not running; run hookd start")
        time.sleep(_POLL_SECONDS)
    raise HookdError("the daemon is not listening; run hookd stop, then hookd start")


def _try_connect() -> socket.socket | None:
    path = endpoint.socket_path()
    with ExitStack() as on_failure:
        try:
            # The socket is made even when there is no daemon, so that none is started inside a sandbox.
            connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            if not endpoint.is_private(path):
                return None
            connection.settimeout(1)
            connection.connect(path)
        except OSError as error:
            # Claude Code's sandbox refuses to make the socket on Linux, and to connect it on macOS.
            if error.errno == errno.EPERM:
                raise SandboxError(
                    "a sandbox, such as Claude Code's for Bash, keeps this command from hookd's socket; "
                    "run it in a terminal. The sandbox does not affect the hooks or the MCP tools"
                ) from None
            return None
        on_failure.pop_all()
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
    """Return the pid that the daemon wrote in its lock file."""
    with suppress(OSError, ValueError):
        return int(Path(launch.lock_path()).read_text())
    return None


def _signal(pid: int | None, number: signal.Signals) -> None:
    # A pid can be reused. It is sure to be the daemon's only while that daemon holds the lock.
    if pid and is_locked() and _recorded_pid() == pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _wait_for_exit(seconds: float, pid: int | None) -> bool:
    """Wait for the daemon with this pid to exit. Return False if it still holds the lock at the end."""
    deadline = time.monotonic() + seconds
    while is_locked() and _recorded_pid() == pid:
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    # The kernel frees the lock just before the process is reaped, so wait for that too. The wait is short
    # because some containers never reap.
    deadline = time.monotonic() + _REAP_SECONDS
    with suppress(OSError):
        while pid and time.monotonic() < deadline:
            os.kill(pid, 0)
            time.sleep(_POLL_SECONDS)
    return True
