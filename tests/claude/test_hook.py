"""The registered command against stand-in daemons that misbehave in ways the real one cannot be made to."""

import itertools
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from hookd import __version__, paths
from hookd.agents.setup.command import hook_command
from hookd.hook import launch, relay
from hookd.protocol import wire
from tests.support.home import eventually

EVENT = b'{"hook_event_name":"UserPromptSubmit","prompt":"why?"}'
REPLY = '{"systemMessage":"hookd: caf\u00e9"}'.encode()
PATIENT = {"HOOKD_DEADLINE_MS": "60000"}
HUNG_SECONDS = 50
# This runs the hook, and first writes down each alarm that it sets: its delay, and when it will ring.
WATCHED_HOOK = """
import _signal, runpy, sys, time

log, set_timer = open(sys.argv.pop(1), "w"), _signal.setitimer

def note_and_set_timer(which, seconds, interval):
    print(seconds, time.monotonic() + seconds, file=log, flush=True)
    set_timer(which, seconds, interval)

_signal.setitimer = note_and_set_timer
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def listen(folder):
    (folder / "run").mkdir(mode=0o700)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(folder / "run/hookd.sock"))
    listener.listen()
    return listener


class StandIn:
    """Sends each of `replies` to one caller, then hangs up; None never answers."""

    def __init__(self, folder, replies):
        self.calls, self._open = [], []
        self._listener = listen(folder)
        threading.Thread(target=self._serve, args=[replies], daemon=True).start()

    def _serve(self, replies):
        for reply in replies:
            connection = self._listener.accept()[0]
            self._open.append(connection)
            with suppress(OSError, ValueError), connection.makefile("rb") as incoming:
                length = int.from_bytes(incoming.read(wire.HEADER_BYTES), "big")
                self.calls.append(wire.decode_hook_call(incoming.read(length)))
                if reply is not None:
                    connection.sendall(reply)
                    connection.close()


@pytest.fixture
def folder(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        monkeypatch.setenv("HOOKD_HOME", scratch)
        monkeypatch.delenv("HOOKD_DEADLINE_MS", raising=False)
        yield Path(scratch)


@pytest.fixture
def starting(folder):
    """A daemon that holds the lock, so the hook starts no other."""
    lock = launch.take_lock()
    yield
    os.close(lock)


def run(command=None, environment=PATIENT, **streams):
    streams = streams or {"input": EVENT + b"\n"}
    done = subprocess.run(
        ["/bin/sh", "-c", command or hook_command("UserPromptSubmit")],
        env=os.environ | environment,
        capture_output=True,
        timeout=HUNG_SECONDS,
        **streams,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_forwards_the_event_and_prints_the_reply(folder):
    daemon = StandIn(folder, [wire.frame(REPLY)])
    client = {"CLAUDE_PROJECT_DIR": "/srv/caf\udce9 shop", "CLAUDE_PID": "41", "SPECIFY_FEATURE": "001-cart"}
    before = time.monotonic()
    assert run(environment=PATIENT | client) == REPLY
    [call] = daemon.calls
    assert (call.event, call.version, call.via) == (EVENT, __version__, "settings")
    assert (call.variables["project_dir"], call.variables["claude_pid"], call.feature) == tuple(
        client.values()
    )
    assert before + 58 < call.deadline < time.monotonic() + 60


@pytest.mark.parametrize(("event", "seconds"), [("UserPromptSubmit", 0.2), ("SessionStart", 5)])
def test_the_event_sets_the_deadline(folder, event, seconds):
    daemon = StandIn(folder, [wire.frame(b"")] * 50)
    before = time.monotonic()
    # On a busy machine, a hook may run out of time before it asks.
    eventually(lambda: run(hook_command(event), environment={}) or daemon.calls)
    assert before + seconds / 2 - 0.1 < daemon.calls[0].deadline < time.monotonic() + seconds


@pytest.mark.parametrize(
    "reply",
    [wire.frame(REPLY)[:-1], wire.frame(REPLY[:-1]), wire.frame(b"Traceback"), wire.frame(b""), REPLY, b""],
)
def test_prints_nothing_but_a_whole_object(folder, reply):
    daemon = StandIn(folder, [reply])
    assert run() == b""
    assert daemon.calls


def test_gives_up_on_a_frozen_daemon_at_the_deadline(folder):
    """The test reads the alarm instead of timing the process, which a busy machine would slow down."""
    daemon, log = StandIn(folder, itertools.repeat(None)), folder / "alarms"
    arguments = [log, paths.bundled("hooks/hook.py"), "UserPromptSubmit"]
    command = shlex.join([sys.executable, "-I", "-S", "-c", WATCHED_HOOK, *map(str, arguments)])

    def has_asked():
        assert run(command, environment={}) == b""
        [(delay, rings_at)] = [map(float, line.split()) for line in log.read_text().splitlines()]
        assert delay <= 0.2
        assert all(rings_at >= call.deadline for call in daemon.calls)
        return daemon.calls

    eventually(has_asked)  # On a busy machine, a hook may run out of time before it asks.


def test_gives_up_on_a_daemon_that_reads_nothing(folder):
    event = b"x" * 5_000_000

    def sent_before_giving_up():
        assert run(environment={"HOOKD_DEADLINE_MS": "1000"}, input=event) == b""
        with listener.accept()[0] as connection, connection.makefile("rb") as incoming:
            return len(incoming.read())

    with listen(folder) as listener:
        listener.settimeout(HUNG_SECONDS)
        # Only a part was sent, so the hook was blocked on a full socket when its time ran out.
        assert eventually(sent_before_giving_up) < len(event)


@pytest.mark.parametrize(
    ("written", "printed"), [(EVENT + b"\n", REPLY), (EVENT + b"\r\n", REPLY), (b"{", b"")]
)
def test_stdin_left_open(folder, written, printed):
    StandIn(folder, [wire.frame(REPLY)])
    read_end, write_end = os.pipe()
    os.write(write_end, written)
    assert run(environment=PATIENT if printed else {}, stdin=read_end) == printed
    os.close(read_end)
    os.close(write_end)


@pytest.mark.parametrize(
    "event",
    [json.dumps({"a": {"b": 1}, "c": 2}, indent=0).encode(), b'{"prompt":"%b"}' % (b"x" * 5_000_000)],
    ids=["several lines", "5 MB"],
)
def test_an_unusual_event_arrives_whole(folder, event):
    daemon = StandIn(folder, [wire.frame(REPLY)])
    assert run(input=event) == REPLY
    assert daemon.calls[0].event == event


def test_endless_stdin_is_not_forwarded(folder):
    daemon = StandIn(folder, [wire.frame(REPLY)])
    with open("/dev/zero") as endless:
        assert run(stdin=endless) == b""
    assert not daemon.calls
    assert relay.MAX_EVENT_BYTES < wire.MAX_REQUEST_BYTES


@pytest.mark.parametrize("closed", ["<&-", ">&-"])
def test_a_closed_stream_is_no_error(folder, closed):
    StandIn(folder, [wire.frame(REPLY)])
    script = paths.bundled("hooks/hook.py")
    assert run(f"exec '{sys.executable}' -I -S '{script}' UserPromptSubmit {closed}") == b""


def test_sends_nothing_to_a_socket_that_others_could_own(folder, starting):
    daemon = StandIn(folder, [wire.frame(REPLY)])
    (folder / "run").chmod(0o777)
    assert run() == b""
    assert not daemon.calls


@pytest.mark.parametrize(
    "part", [sys.executable, str(paths.bundled("hooks/hook.py"))], ids=["python", "script"]
)
def test_a_deleted_installation_is_silent(folder, part):
    assert run(hook_command("UserPromptSubmit").replace(part, "/gone")) == b""


def test_works_from_a_folder_with_an_awkward_name(folder, tmp_path, monkeypatch):
    moved = tmp_path / 'it\'s "a" $HOME `x` \u00e9/hooks/in here'
    for part in ("hookd", "hooks"):
        shutil.copytree(Path(relay.__file__).parents[2] / part, moved / part)
    monkeypatch.setattr(paths, "bundled", lambda relative: moved / relative)
    StandIn(folder, [wire.frame(REPLY)])
    assert run() == REPLY


def test_imports_nothing_costly(folder):
    StandIn(folder, [wire.frame(REPLY)])

    def imported(*arguments):
        command = [sys.executable, "-I", "-S", "-X", "importtime", *arguments]
        done = subprocess.run(command, input=EVENT, env=os.environ | PATIENT, capture_output=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}

    extra = imported(paths.bundled("hooks/hook.py"), "UserPromptSubmit") - imported("-c", "")
    assert extra - {"time"} == {"_socket", "hookd", "hookd.hook", "hookd.hook.endpoint", "hookd.hook.relay"}


def test_session_start_waits_for_a_daemon_that_is_starting(folder, starting):
    threading.Timer(0.5, StandIn, [folder, [wire.frame(REPLY)]]).start()
    assert run(hook_command("SessionStart")) == REPLY


def test_session_start_asks_again_when_the_daemon_makes_way(folder, starting):
    StandIn(folder, [b"", wire.frame(REPLY)])
    assert run(hook_command("SessionStart")) == REPLY


def test_session_start_tells_once_that_the_daemon_cannot_start(folder):
    (folder / "run").write_text("a file where the socket's folder belongs")
    assert "hookd doctor" in json.loads(run(hook_command("SessionStart")))["systemMessage"]
    assert run(hook_command("SessionStart")) == b""
    assert launch.failed_starts() == 2  # one try for each session
