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

from hookd import paths
from hookd.agents import reader_in
from hookd.errors import HookdError, NotRunningError, SandboxError
from hookd.hook import endpoint, launch
from hookd.protocol import wire
from hookd.protocol.daemon import Stop, StopIfUnwanted
from hookd.protocol.wire import Progress, Reply, Request, Result

START_SECONDS = 60.0  # How long to wait for a daemon that this client may start.
STARTING_SECONDS = 15.0  # How long to wait for a daemon that someone else is starting.
STOP_SECONDS = 10.0
REPLY_SECONDS = 120.0
BULK_SECONDS = 3600.0  # The timeout for a request that waits until every memory is embedded.
_POLL_SECONDS = 0.02
_REAP_SECONDS = 0.5
_TAKEOVER_ATTEMPTS = 3


class _OutdatedError(Exception):
    """The daemon runs older code than this client, and is exiting to make way for it."""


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
    daemon runs older code, the request is sent again to its replacement.
    """
    if isinstance(request, wire.ProjectRequest):
        request = msgspec.structs.replace(request, reader=reader_in(request.folder))
    for _ in range(_TAKEOVER_ATTEMPTS):  # A hook of the older installation may start the next daemon first.
        connection, pid = _connect(start, timeout), launch.recorded_pid()
        with suppress(_OutdatedError):
            return _exchange(connection, request, timeout, on_progress)
        _wait_for_exit(STOP_SECONDS, pid)
    raise HookdError("an older daemon keeps starting; run hookd install to update the hooks")


def stop_daemon() -> bool:
    """Stop the daemon, by force if need be, and wait until it is gone. Return False if there was none."""
    if not launch.is_locked():
        return False
    check_sandbox()
    with suppress(HookdError):
        # Wait until the daemon listens, because one that is still starting has not written its pid.
        _connect(start=False, timeout=STOP_SECONDS).close()
    pid = launch.recorded_pid()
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
    """Afterwards, stop the daemon, unless one was running already or something else has come to use it.

    Commands that overlap hold a shared lock on one file, and the last to finish does the stopping. The file
    is not empty if one of them found no daemon.
    """
    with ExitStack() as afterwards:
        with suppress(OSError):  # The state folder may be read-only, with a daemon running all the same.
            folder = Path(endpoint.state_dir(), "run")
            for each in (folder.parent, folder):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
            borrowers = os.open(folder / "borrowers.lock", os.O_RDWR | os.O_CREAT, 0o600)
            afterwards.callback(os.close, borrowers)
            fcntl.flock(borrowers, fcntl.LOCK_SH)
            afterwards.callback(_stop_if_last, borrowers)
            if not launch.is_locked():
                os.ftruncate(borrowers, 1)
        yield


def _stop_if_last(borrowers: int) -> None:
    fcntl.flock(borrowers, fcntl.LOCK_UN)  # Otherwise two that finish together could each see the other.
    with suppress(BlockingIOError, HookdError):
        # While this is held, a command that begins waits, and so never meets a daemon that is exiting.
        fcntl.flock(borrowers, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(borrowers).st_size:
            os.ftruncate(borrowers, 0)
            if call(StopIfUnwanted(), start=False, timeout=STOP_SECONDS):
                _wait_for_exit(STOP_SECONDS, launch.recorded_pid())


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
        elif not launch.is_locked():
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
        raise _OutdatedError
    if reply.error is not None:
        raise HookdError(reply.error)
    try:
        return cast(Result, msgspec.json.decode(reply.result, type=request.result_type()))
    except msgspec.ValidationError:
        raise HookdError(
            "a newer daemon carried out the request, but this hookd cannot read its answer; "
            "upgrade this installation, or restart Claude Code if you have just upgraded"
        ) from None


def _encode(request: Request[Result]) -> bytes:
    try:
        payload = wire.encode_request(request)
    except UnicodeEncodeError:
        raise HookdError("an argument is not valid UTF-8; convert it and try again") from None
    if len(payload) > wire.MAX_REQUEST_BYTES:
        raise HookdError(f"the request is over {wire.MAX_REQUEST_BYTES >> 20} MB; send less at a time")
    return payload


def _signal(pid: int | None, number: signal.Signals) -> None:
    # A pid can be reused. It is sure to be the daemon's only while that daemon holds the lock.
    if pid and launch.is_locked() and launch.recorded_pid() == pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _wait_for_exit(seconds: float, pid: int | None) -> bool:
    """Wait for the daemon with this pid to exit. Return False if it still holds the lock at the end."""
    if not launch.wait_for_exit(pid, seconds):
        return False
    # The kernel frees the lock just before the process is reaped, so wait for that too. The wait is short
    # because some containers never reap.
    deadline = time.monotonic() + _REAP_SECONDS
    with suppress(OSError):
        while pid and time.monotonic() < deadline:
            os.kill(pid, 0)
            time.sleep(_POLL_SECONDS)
    return True
