"""The plugin, installed from the repository by the real Claude Code client."""

import json
import os
import subprocess

import pytest

from hookd import __version__
from hookd.agents.claude import plugin, registration
from hookd.settings import load_configuration
from tests.support.claude_code import ClaudeCode, tool
from tests.support.example import MONEY, MONEY_PROMPT, example_project
from tests.support.home import Home, eventually, write_files
from tests.support.packages import REPOSITORY, borrowing_environment

DATA = ".claude/plugins/data/hookd-hookd"


def client_with_plugin(home, repository, **environment):
    claude = ClaudeCode(home.env, example_project(home), **environment)
    for command in (["marketplace", "add", repository], ["install", plugin.PLUGIN_ID]):
        done = claude.run("plugin", *command)
        assert done.code == 0, done.stderr
    return claude


def wait_for_setup(home, outcome):
    data = home.path / DATA
    eventually(lambda: (data / outcome).exists() and not (data / "setup.lock").is_symlink())


@pytest.fixture(scope="module")
def ready(model_dir, repository, wheel):
    """A home where the plugin has set itself up. The client has no network, so uv has nothing to do."""
    home = Home()
    borrowing_environment(home.path / DATA / "venv", wheel)
    write_files(home.path, {"bin/uv": "#!/bin/sh\n"})
    (home.path / "bin/uv").chmod(0o755)
    claude = client_with_plugin(home, repository, PATH=f"{home.path}/bin:{os.environ['PATH']}")
    first = claude.prompt(MONEY_PROMPT)
    assert first.stdout.count('"output":"{\\"systemMessage\\":\\"hookd is setting itself up') == 1
    assert "setting itself up" not in first.last
    wait_for_setup(home, "installed")
    home.run("sync", cwd=claude.project)
    yield home, claude
    home.close()


def test_its_hooks_are_those_that_install_registers():
    events = registration.wanted_hooks(load_configuration().settings.surface)
    command = '/bin/sh "${{CLAUDE_PLUGIN_ROOT}}/plugin/hook.sh" {} 2>/dev/null || true'.format
    hooks = json.loads((REPOSITORY / "hooks/hooks.json").read_text())["hooks"]
    assert "plugin/setup.sh" in hooks["SessionStart"].pop()["hooks"][0]["command"]
    assert hooks["PreToolUse"].pop()["hooks"][0]["command"] == command("PreToolUse ask")
    assert hooks == {event: [group] for event, group in registration.hook_groups(events, command).items()}


@pytest.mark.parametrize(
    ("line", "runs"), [("ask_before_conflict = true", True), ("# ask_before_conflict", False)]
)
def test_its_hook_for_asking_starts_python_only_for_those_who_set_that(tmp_path, line, runs):
    files = {
        "config.toml": f"[surface]\n{line}\n",
        "installed": "",
        "venv/bin/python": "#!/bin/sh\necho ran\n",
    }
    write_files(tmp_path, files)
    (tmp_path / "venv/bin/python").chmod(0o755)
    variables = {"PATH": os.environ["PATH"], "HOOKD_HOME": str(tmp_path), "CLAUDE_PLUGIN_DATA": str(tmp_path)}
    command = ["sh", REPOSITORY / "plugin/hook.sh", "PreToolUse", "ask"]
    assert subprocess.check_output(command, input=b"{}", env=variables) == b"ran\n" * runs


def test_its_version_is_the_package_s_and_is_in_the_changelog():
    assert json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    assert f"\n## {__version__}\n" in (REPOSITORY / "CHANGELOG.md").read_text()


@pytest.mark.parametrize("manifest", ["marketplace.json", "plugin.json"])
def test_passes_strict_validation(home, repository, manifest):
    done = ClaudeCode(home.env, home.path).run(
        "plugin", "validate", "--strict", repository / ".claude-plugin" / manifest
    )
    assert done.code == 0, done.stdout + done.stderr


def test_a_setup_that_fails_holds_up_no_prompt_and_is_admitted(home, repository):
    claude = client_with_plugin(home, repository, PYTHON="/no/such/python")
    assert MONEY_PROMPT in claude.prompt(MONEY_PROMPT).last
    wait_for_setup(home, "failed")
    assert "could not set itself up" in home.run("doctor", check=False).stdout
    assert "could not set itself up" in claude.prompt(MONEY_PROMPT).stdout


def test_once_set_up_it_brings_the_record_and_its_tools(ready):
    home, claude = ready
    run = claude.prompt(MONEY_PROMPT)
    assert run.last.count(MONEY) == 1
    assert "itself" not in run.stdout
    assert '{"name":"plugin:hookd:memory","status":"connected"' in run.stdout
    assert "the plugin is enabled" in home.run("doctor").stdout


def test_with_hooks_in_the_settings_too_it_speaks_once(ready):
    home, claude = ready
    home.run("install", "--scope", "local", cwd=claude.project)
    run = claude.prompt(MONEY_PROMPT)
    (claude.project / ".claude/settings.local.json").unlink()
    assert (run.last.count(MONEY), run.last.count("hookd has indexed")) == (1, 1)


@pytest.mark.parametrize(
    ("typed", "arguments", "expected"),
    [
        ("status", "status", "passages"),
        ("why", "why -- 'floats for money?'", "0004-money"),
        ("doctor", "doctor", "No problems"),
    ],
)
def test_a_slash_command_may_run_what_it_names(ready, typed, arguments, expected):
    _, claude = ready
    told = claude.prompt(f"/hookd:{typed}").last
    hookd = told.rpartition("Run `")[2].partition(f'" {typed}')[0] + '"'
    run = claude.run("-p", stdin=f"/hookd:{typed}", replies=[[tool("Bash", command=f"{hookd} {arguments}")]])
    assert expected in run.last.rpartition("tool_result")[2]


def test_slash_commands_remember_and_search_outside_the_plugin_s_folder(ready):
    home, claude = ready
    text = "Parcels over 30 kg go by pallet; it's $(not) `code`"
    remember = tool("mcp__plugin_hookd_memory__remember", text=text)
    assert text in claude.run("-p", stdin=f"/hookd:remember {text}", replies=[[remember]]).texts[0]
    search = tool("mcp__plugin_hookd_memory__search", query="heavy parcels")
    assert text in claude.run("-p", stdin="/hookd:search heavy parcels", replies=[[search]]).last
    assert text in home.run("search", "parcels", cwd=claude.project).stdout
    assert not list((home.path / DATA).glob("**/*.lance"))


def test_the_slash_command_for_feedback_rates_what_was_shown_before_it(ready):
    home, claude = ready
    assert MONEY in claude.prompt(MONEY_PROMPT).last
    feedback = tool("mcp__plugin_hookd_memory__feedback", verdict="bad")
    claude.run("-p", stdin="/hookd:feedback bad", replies=[[feedback]])
    assert MONEY not in claude.prompt(MONEY_PROMPT).last
    home.run("feedback", "undo", cwd=claude.project)


def test_after_an_update_it_sets_up_again_and_answers_meanwhile(ready):
    home, claude = ready
    stamp = home.path / DATA / "installed"
    current = stamp.read_text()
    stamp.write_text(current.replace(__version__, "0.0.1"))
    run = claude.prompt(MONEY_PROMPT)
    assert "updating itself" in run.stdout and run.last.count(MONEY) == 1
    eventually(lambda: stamp.read_text() == current)
