"""The watchdog and the limit on slow clients, in real daemons whose timeouts have been shortened."""

import signal
import time

import pytest

from hookd.daemon import lifecycle, server
from hookd.protocol import wire
from hookd.protocol.daemon import GetStatus
from hookd.protocol.records import Show
from tests.manual.reference import ROOT
from tests.support.documents import MONEY, MONEY_PROMPT, SHOP
from tests.support.home import KEYWORDS_ONLY, Home, eventually
from tests.support.processes import daemons, incidents, patched_daemon

# Both are long enough that a busy machine does not set them off.
FROZEN_SECONDS = 5
CLIENT_SECONDS = 2

# Python runs signal handlers on the main thread, so SIGUSR1 blocks the event loop.
FREEZABLE = f"""
import signal, time
from hookd.daemon import lifecycle
lifecycle._FROZEN_SECONDS = {FROZEN_SECONDS}
signal.signal(signal.SIGUSR1, lambda *_: time.sleep(3600))
"""
IMPATIENT = f"""
from hookd.daemon import server
server.CLIENT_SECONDS = {CLIENT_SECONDS}
"""


def test_the_real_timeouts_are_those_that_the_manual_gives():
    manual = (ROOT / "docs/guarantees.md").read_text()
    assert f"| {server.CLIENT_SECONDS:g} seconds for a client to send its request |" in manual
    assert f"It ends itself after {lifecycle._FROZEN_SECONDS:g} seconds," in manual


def test_the_watchdog_spares_a_working_daemon_and_ends_a_frozen_one(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project(SHOP)
    with patched_daemon(home, FREEZABLE) as daemon:
        time.sleep(FROZEN_SECONDS + 1)
        assert home.call(GetStatus()).pid == daemon.pid
        daemon.send_signal(signal.SIGUSR1)
        assert daemon.wait(timeout=FROZEN_SECONDS * 10) == -signal.SIGALRM
    assert "most recent call first" in (home.path / "patched.stderr").read_text()

    eventually(lambda: home.ask(root, MONEY_PROMPT).sources == [MONEY])
    assert len(daemons(home)) == 1
    assert "did not stop cleanly" in incidents(home)


@pytest.fixture(scope="module")
def impatient(model_dir):
    own = Home()
    own.configure(KEYWORDS_ONLY)
    with patched_daemon(own, IMPATIENT):
        yield own
    own.close()


def is_dropped(connection):
    """Send one more byte, which fails once the daemon has closed the connection."""
    try:
        connection.send(b" ")
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize("sent", [b"", b"\0\0", b"\0\0\1\0half"], ids=["nothing", "half a header", "half"])
def test_a_client_that_stops_sending_is_dropped(impatient, sent):
    started = time.monotonic()
    with impatient.connect() as connection:
        connection.sendall(sent)
        assert connection.recv(1) == b""
    assert time.monotonic() - started > CLIENT_SECONDS * 0.9
    assert impatient.call(GetStatus()).running


def test_a_client_that_sends_a_byte_at_a_time_is_dropped(impatient):
    with impatient.connect() as connection:
        connection.sendall(b"\0\1\0\0")  # This announces 65,536 bytes, which would take an hour.
        eventually(lambda: is_dropped(connection))
    assert impatient.call(GetStatus()).running


def test_a_client_that_does_not_take_its_reply_is_dropped(impatient):
    root = impatient.project({"docs/long.md": "# Long\n\n" + f"{'Ledger entries. ' * 50}\n\n" * 600})
    request = Show(folder=bytes(root), name="docs/long.md")
    assert len(impatient.call(request).text) > 450_000  # The socket's buffers hold less than this.
    with impatient.connect() as connection:
        connection.sendall(wire.frame(wire.encode_request(request)))
        announced = int.from_bytes(connection.recv(wire.HEADER_BYTES), "big")
        eventually(lambda: is_dropped(connection))
        assert len(connection.recv(announced)) < announced
    assert impatient.call(GetStatus()).running


SLOW_TO_NOTE = """
import time
from hookd.recall.conversation import Conversation
mark_shown = Conversation.mark_shown
Conversation.mark_shown = lambda *arguments: time.sleep(4) or mark_shown(*arguments)
"""
SLOW_TO_ANSWER = """
import itertools, time
from hookd.daemon.hooks import context
render, calls = context.render, itertools.count()
context.render = lambda *arguments: time.sleep(3.2 * (next(calls) == 0)) or render(*arguments)
"""


@pytest.mark.parametrize(
    ("patch", "answers"), [(SLOW_TO_NOTE, [[MONEY], []]), (SLOW_TO_ANSWER, [[], [MONEY]])]
)
def test_a_record_counts_as_shown_only_if_it_was_sent_in_time(home, patch, answers):
    home.configure(KEYWORDS_ONLY)
    root = home.project(SHOP)
    with patched_daemon(home, patch):
        home.run("sync", cwd=root)
        first = home.ask(root, MONEY_PROMPT, "talk", env={"HOOKD_DEADLINE_MS": "3000"})
        assert [first.sources, home.ask(root, MONEY_PROMPT, "talk").sources] == answers
