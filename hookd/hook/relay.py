"""The hook. It sends one event to the daemon, and prints the reply if that arrives before the deadline.

Claude Code waits while this runs, so the usual path imports only built-in modules. That is why the framing
of protocol/wire.py is written out again here. An exception is not reported: hooks/hook.py exits with 0
whatever happens, and nothing is printed.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import time

from hookd import __path__, __version__
from hookd.hook import endpoint

DEADLINE_MS = 200
SESSION_START_DEADLINE_MS = 5000
MAX_EVENT_BYTES = 15 * 1024 * 1024  # With its header, this stays within what the daemon accepts.
MAX_REPLY_BYTES = 256 * 1024

_HEADER_BYTES = 4
_CHUNK_BYTES = 64 * 1024
_EXIT_SECONDS = 0.025  # This much of the deadline is kept for printing and exiting on a busy machine.
_LEAST_SECONDS = 0.02  # Even a hook that starts late gets this long, to launch the daemon for the next.
_POLL_SECONDS = 0.01
_STDIN, _STDOUT = 0, 1
_START_TIME_FIELD = 19  # Its place in proc_pid_stat(5), counted from after the process name.
_CANNOT_START = b'{"systemMessage":"hookd cannot start, so no records are shown; run hookd doctor"}'
_TOLD = b"!"
_OUTDATED = b"outdated"
_HANDOVER_SECONDS = 10
# What agents tell their hooks outside the event. These are passed on unread, each under its key here.
_AGENT_VARIABLES = {
    "project_dir": "CLAUDE_PROJECT_DIR",
    "claude_pid": "CLAUDE_PID",
    **{name: name for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_CLI")},
}


def relay(event_name: str, via: str = "settings", agent: str = "") -> None:
    """Handle one event. `via` says which registration ran the hook: settings, project or plugin.

    `agent` is the name of the agent that it was registered with, if that is not the default.
    If no daemon is listening, one is started. Only SessionStart waits for it to answer.
    """
    starts_session = event_name.lower() == "sessionstart"
    deadline = _deadline(SESSION_START_DEADLINE_MS if starts_session else DEADLINE_MS)
    # This fails if standard input is closed. It comes first, or the socket could take descriptor 0.
    posix.set_blocking(_STDIN, True)
    connection = _connect()
    # Launch before setting the alarm. On a busy machine, the alarm could otherwise win every time.
    launcher = _launch_from_child(via, agent) if connection is None else 0
    _leave_at(deadline)
    if launcher:
        posix.waitpid(launcher, 0)
    # Read the event even if there is no daemon, or Claude Code would be writing to a broken pipe.
    request = _request(event_name, _read_event(), deadline, via, agent)
    reply = _ask(connection, request)
    should_wait = reply is None and starts_session and not _is_uninstalled(via, agent)
    while reply is None and should_wait:
        time.sleep(_POLL_SECONDS)
        connection = _connect()
        reply = _ask(connection, request) if connection or _is_coming() else _admit_failure()
    if reply == _OUTDATED:
        # If this were left to the next event, the older installation's hook might always get there first.
        _launch_from_child(via, agent, succeeds=True)
    elif reply:
        _print(reply)


def _project_dir() -> str:
    return endpoint.variable(_AGENT_VARIABLES["project_dir"])


def _deadline(usual_ms: int) -> float:
    """Return the monotonic time by which the reply must arrive, counted from the start of this process."""
    chosen = endpoint.variable("HOOKD_DEADLINE_MS")
    allowed = (int(chosen) if chosen.isdecimal() and len(chosen) < 10 else usual_ms) / 1000
    return time.monotonic() + max(allowed - _process_age() - _EXIT_SECONDS, _LEAST_SECONDS)


def _process_age() -> float:
    """Return the seconds since this process began.

    Only Linux reports that. Elsewhere, the processor time used so far is close enough.
    """
    try:
        with open("/proc/self/stat", "rb", buffering=0) as status:
            start_tick = int(status.read(1024).rpartition(b")")[2].split()[_START_TIME_FIELD])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - start_tick / posix.sysconf("SC_CLK_TCK")
    except (OSError, AttributeError, LookupError, ValueError):
        return time.process_time()
    return age if 0 <= age < 1 else time.process_time()  # Some sandboxes report a false start time.


def _leave_at(deadline: float) -> None:
    """Set an alarm that exits the process at the deadline, whatever it is waiting for.

    The alarm repeats, because a signal that lands just before a blocking system call does not interrupt it.
    """
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGALRM])
    _signal.setitimer(_signal.ITIMER_REAL, max(deadline - time.monotonic(), 0.001), 0.005)


def _connect() -> _socket.socket | None:
    path = endpoint.socket_path()
    if not endpoint.is_private(path):
        return None
    connection = _socket.socket(_socket.AF_UNIX)
    connection.setblocking(False)  # A blocking connect would hang on a frozen daemon's full backlog.
    if connection.connect_ex(path):
        return None
    connection.setblocking(True)
    return connection


def _launch_from_child(via: str, agent: str, succeeds: bool = False) -> int:
    """Fork a child that starts the daemon, and return its pid, or 0 if the fork failed.

    The child carries on even if this process reaches its deadline first. With `succeeds`, it waits for the
    running daemon to exit.
    """
    try:
        if child := posix.fork():
            return child
    except OSError:
        return 0  # The caller must still read the event.
    try:
        posix.setsid()
        posix.closerange(0, 3)  # Claude Code waits for every process that holds its pipes.
        for _ in range(3):
            posix.open("/dev/null", posix.O_RDWR)
        from hookd.hook import launch

        if succeeds:
            launch.wait_for_exit(launch.recorded_pid(), _HANDOVER_SECONDS)
        if not launch.is_backing_off() and not _is_uninstalled(via, agent):
            launch.spawn(_project_dir())
    finally:
        posix._exit(0)


def _is_uninstalled(via: str, agent: str) -> bool:
    from hookd.hook import launch

    return launch.is_uninstalled(via, agent, _project_dir())


def _is_coming() -> bool:
    """Tell whether a daemon is starting, and so is worth waiting for.

    If no start has failed, the last daemon exited normally, and a new one is started here.
    """
    from hookd.hook import launch

    if not launch.failed_starts():
        launch.spawn(_project_dir())
    elif (lock := launch.take_lock()) is not None:
        posix.close(lock)
        return False
    return True


def _admit_failure() -> bytes:
    """Return the message that hookd cannot start, or nothing if the user has been told already.

    That they were told is marked in the file of failed starts, which the next good start clears.
    """
    from hookd.hook import launch

    with open(launch.attempts_path(), "r+b") as attempts:
        if attempts.read(1) == _TOLD:
            return b""
        attempts.seek(0)
        attempts.write(_TOLD)
    return _CANNOT_START


def _read_event() -> bytes:
    """Read standard input to its end, or only its first line if that line closes a JSON object."""
    event = bytearray()
    line_end = -1
    while chunk := posix.read(_STDIN, _CHUNK_BYTES):
        event += chunk
        if len(event) > MAX_EVENT_BYTES:
            raise ValueError("the event is too large")
        if line_end < 0:
            line_end = event.find(b"\n", len(event) - len(chunk))
            if line_end > 0 and event.endswith((b"}", b"}\r"), 0, line_end):
                return bytes(event[:line_end])
    return bytes(event)


def _request(event_name: str, event: bytes, deadline: float, via: str, agent: str) -> bytes:
    fields = {
        "version": __version__,
        "code": __path__[0],
        "deadline": deadline,
        "feature": endpoint.variable("SPECIFY_FEATURE_DIRECTORY") or endpoint.variable("SPECIFY_FEATURE"),
        "via": via,
        "agent": agent,
        "name": event_name,
        "shell": posix.getppid(),
        **{field: endpoint.variable(name) for field, name in _AGENT_VARIABLES.items()},
    }
    named = "".join([f"{name}={value}\0" for name, value in fields.items()])
    header = f"hook\0{named}\0".encode(errors="surrogateescape")
    return (len(header) + len(event)).to_bytes(_HEADER_BYTES, "big") + header + event


def _ask(connection: _socket.socket | None, request: bytes) -> bytes | None:
    """Send the request and return the whole reply. Return None if the daemon is absent or went away."""
    if connection is None:
        return None
    received = b""
    try:
        connection.sendall(request)
        while len(received) < MAX_REPLY_BYTES and (chunk := connection.recv(_CHUNK_BYTES)):
            received += chunk
            end = _HEADER_BYTES + int.from_bytes(received[:_HEADER_BYTES], "big")
            if len(received) >= end:
                return received[_HEADER_BYTES:end]
    except OSError:
        pass
    return None


def _print(reply: bytes) -> None:
    """Print the reply if it looks like JSON. Some agents would give anything else to the model."""
    if reply.startswith(b'{"') and reply.rstrip().endswith(b"}"):
        _leave_at(time.monotonic() + _EXIT_SECONDS / 2)  # Put the alarm off, so it does not cut the JSON.
        posix.set_blocking(_STDOUT, True)
        while reply:
            reply = reply[posix.write(_STDOUT, reply) :]
