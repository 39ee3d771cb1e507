"""`check` and `audit` stop a daemon that they started, but never under anyone else who is using it."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.documents import MONEY, MONEY_PROMPT, SHOP
from tests.support.home import KEYWORDS_ONLY
from tests.support.processes import daemons, the_daemon

# This is `hookd audit`, except that it waits for a line of input before it finishes.
HELD_AUDIT = """
from hookd import client
from hookd.cli.main import main

def call_and_wait(*arguments, **options):
    client.call = call
    result = call(*arguments, **options)
    print("answered", flush=True)
    input()
    return result

call, client.call = client.call, call_and_wait
raise SystemExit(main(["audit"]))
"""


@pytest.fixture
def shop(home):
    home.configure(KEYWORDS_ONLY)
    return home.project(SHOP | {"a.py": "total = 0.0\n"})


@contextmanager
def audit_under_way(home, root):
    """Yield a function that lets the audit finish, and returns its exit code."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HELD_AUDIT], cwd=root, env=home.env, **options) as audit:
        assert audit.stdout.readline() == "answered\n"
        yield lambda: audit.communicate("\n") and audit.returncode


def test_the_last_of_two_commands_stops_the_daemon(home, shop):
    with audit_under_way(home, shop) as finish_first, audit_under_way(home, shop) as finish_second:
        daemon = the_daemon(home)
        assert finish_first() == 0
        assert home.json("status")["pid"] == daemon.pid
        assert finish_second() == 0
    assert not daemons(home)


def test_racing_commands_all_finish_and_leave_no_daemon(home, shop):
    racers = [
        subprocess.Popen([sys.executable, "-m", "hookd", command], cwd=shop, env=home.env)
        for command in ("check", "audit") * 3
    ]
    assert [racer.wait() for racer in racers] == [0] * 6
    assert not daemons(home)


def test_a_conversation_that_began_meanwhile_keeps_the_daemon(home, shop):
    with audit_under_way(home, shop) as finish:
        assert home.start(shop).context
        assert finish() == 0
    assert home.ask(shop, MONEY_PROMPT).sources == [MONEY]


def test_a_daemon_that_was_asked_for_meanwhile_stays(home, shop):
    with audit_under_way(home, shop) as finish:
        home.run("start")
        assert finish() == 0
    assert home.json("status")["running"]
