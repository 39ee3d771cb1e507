"""A real daemon of an earlier release gives way to today's code, and nothing that it held is lost."""

import shutil
import subprocess
import sys
import uuid

import pytest

from hookd import __version__
from tests.release.machine import MONEY, MONEY_PROMPT, Machine
from tests.release.pin import REPOSITORY as SHOP
from tests.release.pin import THUMBNAILS
from tests.support.claude_code import UNSHARE, require
from tests.support.home import eventually
from tests.support.packages import REPOSITORY, borrowing_environment, build_wheel
from tests.support.processes import daemons, the_daemon

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["69f3e8e", "58b7fcb"])
def released_python(request, tmp_path_factory, model_dir):
    """The interpreter of an installed release."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        require("this machine cannot make a network namespace to hold an earlier release")
    archive = subprocess.run(["git", "archive", request.param], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone does not have the commit {request.param}")
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    return borrowing_environment(folder / "venv", build_wheel(source, folder))


@pytest.fixture
def machine():
    with Machine(__version__) as machine:
        machine.clone(SHOP)
        yield machine


@pytest.fixture
def released(released_python, machine):
    """Runs a command of the release. It leaves onnxruntime's telemetry on, so it is given no network."""

    def run(*arguments, check=True):
        command = [*UNSHARE, released_python, "-I", "-m", "hookd", *arguments]
        options = {"cwd": machine.shop, "env": machine.env, "capture_output": True, "text": True}
        return subprocess.run(command, check=check, **options)

    return run


@pytest.mark.parametrize("way", ["command", "SessionStart", "prompt"])
def test_its_daemon_gives_way_with_nothing_lost(machine, released, way):
    shop, conversation = machine.shop, str(uuid.uuid4())
    released("remember", "Couriers collect every Thursday at noon.")
    released("checkpoint", "create", "before")
    released("mute", THUMBNAILS)
    released("sync")
    old = the_daemon(machine)
    status = machine.json("status")
    assert (status["version"], status["pid"]) == ("0.1.0", old.pid)

    if way == "command":
        stored = machine.json("remember", "Labels are printed in black.", "--applies-to", "labels/**")
        assert stored["memory"]["applies_to"] == ["labels/**"]
    elif way == "SessionStart":
        assert machine.start(shop, conversation).context
    else:
        machine.ask(shop, "Hello", conversation)
        eventually(lambda: old not in daemons(machine))
        eventually(lambda: machine.ask(shop, MONEY_PROMPT).sources)

    assert machine.json("status")["version"] == __version__
    assert the_daemon(machine).cmdline()[0] == sys.executable
    machine.run("sync")
    assert machine.ask(shop, MONEY_PROMPT, conversation).sources == [MONEY]
    assert machine.json("search", "when do couriers collect")[0]["text"].endswith("Thursday at noon.")
    assert [checkpoint["name"] for checkpoint in machine.json("checkpoint", "list")] == ["before"]
    assert machine.json("mute") == [THUMBNAILS]
    assert machine.json("status")["incidents"] == []


def test_its_commands_are_served_or_refused_and_never_evict_todays_daemon(machine, released):
    machine.run("sync")
    pid = the_daemon(machine).pid
    assert MONEY in released("list").stdout
    assert "upgrade this installation" in released("log", check=False).stderr
    released("start")
    assert f'"pid": {pid}' in released("status", "--json").stdout
    released("stop")
    assert not daemons(machine)


def test_todays_stop_ends_its_daemon(machine, released):
    released("start")
    machine.run("stop")
    assert not daemons(machine)
    assert "stopping: hookd stop" in (machine.state / "daemon.log").read_text()
