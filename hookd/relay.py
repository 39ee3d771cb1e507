"""The hook: carries one event to the daemon and prints its reply, or nothing, by the deadline.

This runs on Claude Code's clock, so the usual path uses built-in modules alone, and the framing of
protocol/wire.py is spelled out again. Any exception means silence: hooks/hook.py exits 0 regardless.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import time

from hookd import __version__, endpoint

DEADLINE_MS = 200
SESSION_START_DEADLINE_MS = 5000
MAX_EVENT_BYTES = 15 * 1024 * 1024  # with its header, within what the daemon accepts
MAX_REPLY_BYTES = 256 * 1024

_HEADER_BYTES = 4
_CHUNK_BYTES = 64 * 1024
_EXIT_SECONDS = 0.025  # of the deadline, kept for printing and leaving on a busy machine
_LEAST_SECONDS = 0.02  # even a hook that starts late has time to launch the daemon for the next one
_POLL_SECONDS = 0.02
_STDIN, _STDOUT = 0, 1
_START_TIME_FIELD = 19  # in proc_pid_stat(5), counted from after the name
_CANNOT_START = b'{"systemMessage":"hookd cannot start, so no records are surfaced; run hookd doctor"}'
_TOLD = b"!"


def relay(event_name: str, via: str = "settings") -> None:
    starts_session = event_name == "SessionStart"
    deadline = _deadline(SESSION_START_DEADLINE_MS if starts_session else DEADLINE_MS)
    posix.set_blocking(_STDIN, True)  # it fails if there is none, before the socket can take its number
    connection = _connect()
    # Before the alarm, which on a busy machine could come first every time.
    launcher = _launch_from_child() if connection is None else 0
    _leave_at(deadline)
    if launcher:
        posix.waitpid(launcher, 0)
    request = _request(_read_event(), deadline, via)  # read in any case: a broken pipe upsets the client
    reply = _ask(connection, request)
    while reply is None and starts_session:
        time.sleep(_POLL_SECONDS)
        connection = _connect()
        reply = _ask(connection, request) if connection or _is_coming() else _admit_failure()
    if reply:
        _print(reply)


def _deadline(usual_ms: int) -> float:
    chosen = endpoint.variable("HOOKD_DEADLINE_MS")
    allowed = (int(chosen) if chosen.isdecimal() and len(chosen) < 10 else usual_ms) / 1000
    return time.monotonic() + max(allowed - _process_age() - _EXIT_SECONDS, _LEAST_SECONDS)


def _process_age() -> float:
    """Seconds since this process began. Only Linux tells; elsewhere, the processor time used is close."""
    try:
        with open("/proc/self/stat", "rb", buffering=0) as status:
            start_tick = int(status.read(1024).rpartition(b")")[2].split()[_START_TIME_FIELD])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - start_tick / posix.sysconf("SC_CLK_TCK")
    except (OSError, AttributeError, LookupError, ValueError):
        return time.process_time()
    return age if 0 <= age < 1 else time.process_time()  # some sandboxes make the start time up


def _leave_at(deadline: float) -> None:
    """One alarm ends whatever is blocking. It repeats, in case it lands just before a system call."""
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGALRM])
    _signal.setitimer(_signal.ITIMER_REAL, max(deadline - time.monotonic(), 0.001), 0.005)


def _connect() -> _socket.socket | None:
    path = endpoint.socket_path()
    if not endpoint.is_private(path):
        return None
    connection = _socket.socket(_socket.AF_UNIX)
    connection.setblocking(False)  # or a frozen daemon's full backlog would hold us
    if connection.connect_ex(path):
        return None
    connection.setblocking(True)
    return connection


def _launch_from_child() -> int:
    """The id of a process that starts the daemon, whether or not this one has time to wait for it."""
    try:
        if child := posix.fork():
            return child
    except OSError:
        return 0  # the event must still be read
    try:
        posix.setsid()
        posix.closerange(0, 3)  # Claude Code waits for whoever holds its pipes
        for _ in range(3):
            posix.open("/dev/null", posix.O_RDWR)
        from hookd import launch

        if not launch.is_backing_off():
            launch.spawn(endpoint.variable("CLAUDE_PROJECT_DIR"))
    finally:
        posix._exit(0)


def _is_coming() -> bool:
    """Whether a daemon is worth waiting for. One is started if the last has left in good order."""
    from hookd import launch

    if not launch.failed_starts():
        launch.spawn(endpoint.variable("CLAUDE_PROJECT_DIR"))
    elif (lock := launch.take_lock()) is not None:
        posix.close(lock)
        return False
    return True


def _admit_failure() -> bytes:
    """A word to the person, once. The mark is in the record of failed starts, which a good start clears."""
    from hookd import launch

    with open(launch.attempts_path(), "r+b") as attempts:
        if attempts.read(1) == _TOLD:
            return b""
        attempts.seek(0)
        attempts.write(_TOLD)
    return _CANNOT_START


def _read_event() -> bytes:
    """Standard input, up to its end or to the end of a first line that closes an object."""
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


def _request(event: bytes, deadline: float, via: str) -> bytes:
    fields = {
        "version": __version__,
        "deadline": deadline,
        "project_dir": endpoint.variable("CLAUDE_PROJECT_DIR"),
        "claude_pid": endpoint.variable("CLAUDE_PID"),
        "feature": endpoint.variable("SPECIFY_FEATURE"),
        "via": via,
    }
    named = "".join([f"{name}={value}\0" for name, value in fields.items()])
    header = f"hook\0{named}\0".encode(errors="surrogateescape")
    return (len(header) + len(event)).to_bytes(_HEADER_BYTES, "big") + header + event


def _ask(connection: _socket.socket | None, request: bytes) -> bytes | None:
    """The daemon's whole reply, or None if it is absent or went away."""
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
    """Claude Code hands the model anything that is not one JSON object, raw."""
    if reply.startswith(b'{"') and reply.rstrip().endswith(b"}"):
        _leave_at(time.monotonic() + _EXIT_SECONDS / 2)  # or the alarm could cut the object short
        posix.set_blocking(_STDOUT, True)
        while reply:
            reply = reply[posix.write(_STDOUT, reply) :]
