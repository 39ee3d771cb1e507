"""Two installations share one daemon, which runs the newer code, and never half understands the other."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from base64 import b64encode
from pathlib import Path

import pytest

import hookd as package
from hookd.protocol import wire
from tests.support.documents import MONEY, MONEY_PROMPT, SHOP
from tests.support.home import KEYWORDS_ONLY, Said, eventually
from tests.support.packages import REPOSITORY
from tests.support.processes import daemons, the_daemon

DAY = 24 * 3600


class Installation:
    """A copy of today's code in an environment of its own, which a test may change or delete."""

    def __init__(self, home, days_ago=0, changed=False, version=package.__version__):
        self.home, prefix = home, home.path / uuid.uuid4().hex
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
        [site] = prefix.glob("lib/*/site-packages")
        (site / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
        self.python, self.code = str(prefix / "bin/python"), site / "hookd"
        shutil.copytree(REPOSITORY / "hookd", self.code, ignore=shutil.ignore_patterns("__pycache__"))
        for part in ("config", "hooks"):
            shutil.copytree(REPOSITORY / part, self.code / "bundled" / part)
        self.edit("__init__.py", package.__version__, version)
        if changed:
            self.edit("errors.py", "class HookdError", "# Changed.\nclass HookdError")
        for file in self.code.rglob("*"):
            os.utime(file, (time.time() - days_ago * DAY,) * 2)

    def edit(self, name, old, new):
        text = (self.code / name).read_text()
        assert old in text
        (self.code / name).write_text(text.replace(old, new))

    def run(self, *arguments, check=True):
        command = [self.python, "-I", "-m", "hookd", *arguments]
        options = {"env": self.home.env, "cwd": self.home.shop, "capture_output": True, "text": True}
        return subprocess.run(command, check=check, **options)

    def hook(self, event, **fields):
        common = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(self.home.shop)}
        command = [self.python, "-I", "-S", self.code / "bundled/hooks/hook.py", event]
        sent = json.dumps(common | fields)
        return Said(subprocess.check_output(command, input=sent, env=self.home.env, text=True))

    def use(self):
        assert MONEY in self.run("list").stdout
        assert self.hook("SessionStart", source="startup").context
        assert self.hook("UserPromptSubmit", prompt=MONEY_PROMPT).sources == [MONEY]

    def runs_the_daemon(self):
        return [daemon.cmdline()[0] for daemon in daemons(self.home)] == [self.python]


@pytest.fixture
def home(home):
    home.configure(KEYWORDS_ONLY)
    home.shop = home.project(SHOP)
    return home


def starts(home):
    return (home.state / "daemon.log").read_text().count("started as process")


@pytest.mark.parametrize(
    "newer",
    [{"changed": True}, {"version": "999.0", "days_ago": 2}],
    ids=["the same version, installed later", "a higher version, installed earlier"],
)
def test_the_newer_installation_takes_over_once_and_serves_both(home, newer):
    loser, winner = Installation(home, days_ago=1), Installation(home, **newer)
    for installation in (loser, winner, loser, winner):
        installation.use()
    assert winner.runs_the_daemon() and starts(home) == 2


def test_identical_code_shares_a_daemon_whenever_it_was_installed(home):
    earlier, later = Installation(home, days_ago=1), Installation(home, days_ago=-1)
    earlier.use()
    later.use()
    home.run("list", cwd=home.shop)  # The checkout has the same code, without a wheel's bundled files.
    assert earlier.runs_the_daemon() and starts(home) == 1


@pytest.mark.parametrize("way", ["start", "SessionStart", "UserPromptSubmit"])
def test_one_call_is_enough_to_take_over(home, way):
    loser, winner = Installation(home, days_ago=1), Installation(home, changed=True)
    loser.run("start")
    if way == "start":
        winner.run("start")
    else:
        assert bool(winner.hook(way, prompt=MONEY_PROMPT).stdout) == (way == "SessionStart")
    eventually(winner.runs_the_daemon)


def test_an_edit_to_a_checkout_arrives_with_the_next_command_or_conversation(home):
    checkout = Installation(home)
    checkout.use()
    checkout.edit("daemon/commands/daemon.py", "printable(project.root), controls", '"edited", controls')
    assert "Resumed in edited." in checkout.run("resume").stdout
    checkout.edit("daemon/commands/daemon.py", '"edited"', '"edited again"')
    assert checkout.hook("SessionStart", source="startup").context
    assert starts(home) == 3


def test_status_and_stop_work_both_ways_and_evict_nobody(home):
    older, newer = Installation(home, version="0.1.1"), Installation(home, version="999.0")
    for owner, other in ((older, newer), (newer, older)):
        owner.run("start")
        assert json.loads(other.run("status", "--json").stdout)["pid"] == the_daemon(home).pid
        assert owner.runs_the_daemon()
        other.run("stop")
        assert not daemons(home)


def test_it_follows_an_upgrade_in_place_and_exits_when_uninstalled(home):
    installation = Installation(home)
    installation.run("start")
    installation.edit("__init__.py", package.__version__, "999.0")
    eventually(lambda: '"999.0"' in home.run("status", "--json", check=False).stdout)
    shutil.rmtree(installation.code)
    eventually(lambda: not daemons(home))


def test_an_older_command_is_told_what_the_daemon_no_longer_understands(home):
    older = Installation(home, version="0.1.1")
    older.edit("protocol/memories.py", "    share: bool", "    colour: str = 'red'\n    share: bool")
    older.edit("protocol/daemon.py", "    root: str\n    paused", "    root: int\n    paused")
    home.run("start")
    refused = older.run("remember", "Parcels go by pallet.", check=False)
    assert refused.returncode == 1
    assert "does not know the field colour, so nothing was done" in refused.stderr
    assert "upgrade this installation" in refused.stderr
    assert home.json("list", "--memories", cwd=home.shop) == []
    assert "cannot read its answer; upgrade this installation" in older.run("resume", check=False).stderr


@pytest.mark.parametrize(
    ("method", "arguments", "envelope", "unknown"),
    [
        ("Sync", {}, {"dry_run": True}, "dry_run"),
        ("Check", {"changes": [{"path": "a.py", "hunks": [], "mode": 1}]}, {}, "mode"),
        ("Check", {"changes": [{"path": "a.py", "hunks": [["", "a = 1", 1, 4]]}]}, {}, "Hunk[3]"),
        ("Evaluate", {"prompts": [{"prompt": "Hello", "relevant": [], "weight": 2}]}, {}, "weight"),
    ],
)
def test_an_unknown_field_is_refused_at_any_depth(hookd, method, arguments, envelope, unknown):
    arguments = arguments | {"folder": b64encode(bytes(hookd.project())).decode()}
    request = {"version": package.__version__, "method": method, "arguments": arguments} | envelope
    with hookd.connect() as connection:
        connection.sendall(wire.frame(json.dumps(request).encode()))
        reply = json.loads(connection.makefile("rb").read()[wire.HEADER_BYTES :])
    assert f"does not know the field {unknown}, so nothing was done" in reply["error"]


def test_a_file_of_labelled_prompts_may_still_have_fields_of_its_own(home):
    label = {"prompt": MONEY_PROMPT, "relevant": [MONEY], "weight": 2}
    (home.path / "prompts.jsonl").write_text(json.dumps(label))
    assert home.json("eval", home.path / "prompts.jsonl", cwd=home.shop)["hit"] == 1
