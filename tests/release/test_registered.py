"""An upgrade does not rewrite Claude Code's settings, so the commands that a release put there must work."""

import json
import subprocess
import sys
import uuid
import venv
import zipfile
from pathlib import Path

import pytest

from tests.release.machine import MONEY, MONEY_PROMPT, Machine, read
from tests.support.home import eventually, write_files

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The environment of today's wheel. It borrows its dependencies from the environment of the tests."""
    prefix = tmp_path_factory.mktemp("plugin-data") / "venv"
    venv.create(prefix, symlinks=True)
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", prefix]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    [packages] = prefix.glob("lib/python*/site-packages")
    with zipfile.ZipFile(next(prefix.glob("*.whl"))) as archive:
        archive.extractall(packages)
    borrowed = [folder for folder in sys.path if folder.endswith("site-packages")]
    (packages / "dependencies.pth").write_text("\n".join(borrowed))
    return prefix


def in_wheel(text, prefix):
    [packages] = prefix.glob("lib/python*/site-packages")
    return text.replace("@PYTHON@", str(prefix / "bin/python")).replace("@PACKAGES@", str(packages))


def in_checkout(text):
    return text.replace("@PYTHON@", sys.executable).replace("@PACKAGES@/hookd/bundled", str(CHECKOUT))


@pytest.fixture(scope="module")
def machine(release):
    """Its daemon is started with `python -m hookd.daemon FOLDER`, as the release starts one."""
    with Machine(release.name) as machine:
        machine.restore(release)
        command = [sys.executable, "-m", "hookd.daemon", machine.shop]
        daemon = subprocess.Popen(command, cwd=machine.path, env=machine.env)
        try:
            eventually(lambda: daemon.poll() is not None or machine.socket.exists())
            assert daemon.poll() is None
            machine.daemon = daemon
            machine.result("Sync")
            yield machine
        finally:
            daemon.kill()
            daemon.wait()


def registered(release, scope, key):
    """The value of a top-level key in the files that `hookd install` wrote for a scope."""
    return next(file[key] for file in read(release, f"claude/{scope}.json").values() if key in file)


def assert_every_hook_speaks(machine, hooks, substitute, env=None):
    def run(event, conversation=None, **fields):
        command = substitute(hooks[event][0]["hooks"][0]["command"])
        return machine.hook(command, event, conversation, env, **fields)

    assert run("SessionStart", source="startup").context
    assert run("UserPromptSubmit", prompt=MONEY_PROMPT).sources == [MONEY]
    ledger = {"file_path": str(machine.shop / "src/ledger.py")}
    assert run("PostToolUse", tool_name="Read", tool_input=ledger).sources == [MONEY]
    failure = {"tool_input": {"command": "make"}, "error": "Exit code 1\nLedgerImbalanceError: off by one"}
    assert run("PostToolUseFailure", tool_name="Bash", **failure).sources == [MONEY]
    conversation, task = str(uuid.uuid4()), {"prompt": MONEY_PROMPT, "subagent_type": "general-purpose"}
    run("PreToolUse", conversation, tool_name="Agent", tool_input=task, tool_use_id="call")
    assert run("SubagentStart", conversation, agent_id="a", agent_type="general-purpose").sources == [MONEY]


def test_python_m_hookd_daemon_starts_a_daemon(machine):
    assert machine.json("status")["pid"] == machine.daemon.pid


@pytest.mark.parametrize("layout", ["wheel", "checkout"])
@pytest.mark.parametrize("scope", ["user", "local", "project"])
def test_registered_hooks_bring_a_record(release, machine, wheel, scope, layout):
    def substitute(text):
        return in_wheel(text, wheel) if layout == "wheel" else in_checkout(text)

    write_files(machine.state, {"hook.sh": substitute((release / "claude/launcher.txt").read_text())})
    assert_every_hook_speaks(machine, registered(release, scope, "hooks"), substitute)


def test_the_plugins_hooks_bring_a_record(release, machine, wheel):
    write_files(wheel.parent, {"installed": f"{CHECKOUT}\n", "setup.log": ""})
    env = {"CLAUDE_PLUGIN_ROOT": str(CHECKOUT), "CLAUDE_PLUGIN_DATA": str(wheel.parent)}
    assert_every_hook_speaks(machine, read(release, "claude/plugin.json")["hooks"], str, env)


def test_the_registered_mcp_server_starts(release, machine, wheel):
    server = registered(release, "user", "mcpServers")["hookd"]
    with machine.mcp([in_wheel(server["command"], wheel), *server["args"]]) as ask:
        reply = ask("tools/call", name="search", arguments={"query": MONEY_PROMPT})
    assert MONEY in reply["result"]["content"][0]["text"]


@pytest.mark.parametrize("scope", ["user", "local", "project"])
def test_uninstall_recognises_what_the_release_registered(release, scope):
    with Machine(release.name) as machine:
        machine.restore(release)
        files = read(release, f"claude/{scope}.json")
        texts = {name: machine.localised(json.dumps(content)) for name, content in files.items()}
        write_files(machine.path, texts)
        machine.run("uninstall", "--scope", scope)
        for path in filter(Path.exists, (machine.path / name for name in files)):
            assert "hookd" not in path.read_text().replace(str(machine.path), "")
