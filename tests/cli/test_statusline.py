import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.home import KEYWORDS_ONLY, PATIENCE_SECONDS, eventually

FILES = {
    "docs/adr/0001-money.md": "# Store money as integer cents\n\nStatus: Accepted\n\nNever use floats.\n",
    "docs/adr/0002-queues.md": "# Use queues\n\nStatus: Accepted\n\nMail goes through a queue.\n",
}


def line(home, root, conversation="one"):
    session = {"session_id": conversation, "cwd": "/", "workspace": {"project_dir": str(root)}, "cost": {}}
    return home.run("statusline", input=json.dumps(session)).stdout.removesuffix("\n")


def shows(home, root, text, **options):
    """A loaded machine may make any one answer late."""
    return eventually(lambda: line(home, root, **options) == f"hookd: {text}")


def test_it_follows_a_project_without_opening_it(hookd):
    root = hookd.project(FILES)
    assert shows(hookd, root, "idle")
    assert str(root) not in [project["root"] for project in hookd.json("status")["projects"]]
    hookd.run("sync", cwd=root)
    assert shows(hookd, root / "docs", "2 records")
    hookd.ask(root, "should we store money as integer cents or floats?", "one")
    assert shows(hookd, root, "2 records · last: Store money as integer cents")
    assert shows(hookd, root, "2 records", conversation="another")
    hookd.run("pause", cwd=root)
    assert shows(hookd, root, "paused")


def test_it_says_when_indexing_is_under_way(home):
    root = home.project({f"docs/{n}.md": f"# Note {n}\n\n" + f"Shelf {n} is full. " * 60 for n in range(300)})
    home.start(root)
    assert eventually(lambda: line(home, root).endswith("records · indexing"))


@pytest.mark.parametrize("text", ["", "not JSON", "[]", '{"workspace": 3}', '{"cwd": "a\\u0000b"}'])
def test_whatever_the_input_it_starts_no_daemon(home, text):
    done = home.run("statusline", input=text)
    assert (done.stdout, done.stderr) == ("hookd: not running\n", "")
    assert not home.state.exists()


def test_neither_open_input_nor_a_frozen_daemon_hangs_it(home):
    home.configure(KEYWORDS_ONLY)
    home.run("start")
    pid = home.json("status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        command = [sys.executable, "-m", "hookd", "statusline"]
        with subprocess.Popen(
            command, env=home.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            assert (process.wait(PATIENCE_SECONDS), process.stdout.read()) == (0, b"hookd: busy\n")
    finally:
        os.kill(pid, signal.SIGCONT)
