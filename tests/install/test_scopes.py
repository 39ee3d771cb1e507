"""Wherever and however the real Claude Code is started, hookd works or `hookd doctor` says why not."""

import subprocess

import pytest

from tests.support.claude_code import ClaudeCode, tool
from tests.support.example import MONEY, MONEY_PROMPT, example_project
from tests.support.home import KEYWORDS_ONLY, write_files

CONNECTED = '{"name":"hookd","status":"connected"'


@pytest.fixture
def root(home):
    home.configure(KEYWORDS_ONLY)
    return example_project(home)


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)


def add_worktree(home, root):
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    git(root, "worktree", "add", home.path / "linked")
    return home.path / "linked"


def assert_works_in(home, folder):
    home.run("sync", cwd=folder)
    run = ClaudeCode(home.env, folder).prompt(MONEY_PROMPT)
    assert run.last.count(MONEY) == 1 and CONNECTED in run.stdout
    assert "No problems found" in home.run("doctor", cwd=folder).stdout


def test_a_teammate_without_hookd_sees_nothing_of_a_committed_scope(home, root, tmp_path):
    home.run("install", "--scope", "project", cwd=root)
    run = ClaudeCode({"HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": str(tmp_path)}, root).prompt(MONEY_PROMPT)
    assert '"mcp_servers":[]' in run.stdout
    assert "hookd" not in run.last.replace(str(home.path), "").replace(home.path.name, "").replace(
        ".hookd/", ""
    )


def test_the_project_scope_works_in_the_root_and_doctor_explains_a_subfolder(home, root):
    home.run("install", "--scope", "project", cwd=root)
    assert_works_in(home, root)
    assert MONEY not in ClaudeCode(home.env, root / "src").prompt(MONEY_PROMPT).last
    done = home.run("doctor", cwd=root / "src", check=False)
    assert done.returncode == 1 and "started in a subfolder" in done.stdout


def test_the_local_scope_works_throughout_a_linked_worktree(home, root):
    linked = add_worktree(home, root)
    home.run("install", "--scope", "local", cwd=linked)
    assert_works_in(home, linked / "src")
    home.run("uninstall", "--scope", "local", cwd=linked)
    assert "none is registered" in home.run("doctor", cwd=linked, check=False).stdout


@pytest.fixture
def ordinary(home):
    """A home that has hookd in the usual places, rather than in HOOKD_HOME."""
    del home.env["HOOKD_HOME"]
    write_files(home.path, dict.fromkeys([".config/hookd/config.toml", "c/hookd/config.toml"], KEYWORDS_ONLY))
    return home


@pytest.mark.parametrize(
    ("scope", "has_variables"), [("user", "terminal"), ("project", "terminal"), ("user", "claude")]
)
def test_one_daemon_serves_a_terminal_and_a_claude_code_whose_variables_differ(
    ordinary, scope, has_variables
):
    home, root = ordinary, example_project(ordinary)
    variables = {"XDG_DATA_HOME": str(home.path / "it's data"), "XDG_CONFIG_HOME": str(home.path / "c")}
    claude = ClaudeCode(home.env, root, **(variables if has_variables == "claude" else {}))
    home.env |= variables if has_variables == "terminal" else {}
    home.run("install", "--scope", scope, cwd=root)
    home.run("remember", "Parcels over 30 kg go by pallet", cwd=root)
    run = claude.prompt(MONEY_PROMPT, tool("mcp__hookd__search", query="parcels"))
    assert MONEY in run.texts[0] and "go by pallet" in run.last
    assert len(list(home.path.glob("**/daemon.lock"))) == 1
    assert "No problems found" in home.run("doctor", cwd=root).stdout


def test_doctor_reports_a_variable_that_changed_and_the_second_daemon(ordinary):
    home, before = ordinary, ordinary.env
    home.run("install")
    home.run("start")
    home.env = before | {"XDG_DATA_HOME": str(home.path / "data")}
    done = home.run("doctor", check=False)
    home.env = before
    assert done.returncode == 1
    assert (
        f"the hooks use {home.path}/.local/share/hookd, but this command uses {home.path}/data" in done.stdout
    )
    assert "a second daemon is running" in done.stdout
