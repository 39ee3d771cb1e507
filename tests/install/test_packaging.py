"""hookd does its main job however it was installed, with the source gone."""

import json
import shutil
import subprocess
import sys

import pytest

from hookd.agents.claude.demo import send_prompt
from tests.support.claude_code import ClaudeCode
from tests.support.example import MONEY, MONEY_PROMPT, example_project
from tests.support.home import eventually
from tests.support.packages import REPOSITORY, borrowing_environment, build_wheel, copy_of_repository

NEXT_VERSION = "99.0.0"
INSTALL_SECONDS = 900
# The cache is outside the scratch homes, so that packages are downloaded once.
CACHES = {"UV_CACHE_DIR": str(REPOSITORY / ".cache/uv"), "PIP_CACHE_DIR": str(REPOSITORY / ".cache/pip")}


def run(home, *command, cwd=None):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd or home.path,
        env=CACHES | home.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=INSTALL_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def registered(home, event):
    settings = json.loads((home.path / ".claude/settings.json").read_text())
    return settings["hooks"][event][0]["hooks"][0]["command"]


def assert_does_the_main_job(home):
    """Check the installation through its registered commands alone, as a new session would use it."""
    root = example_project(home)
    assert str(REPOSITORY / "hooks") not in registered(home, "UserPromptSubmit")
    start = {
        "session_id": root.name,
        "cwd": str(root),
        "hook_event_name": "SessionStart",
        "source": "startup",
    }
    subprocess.run(
        registered(home, "SessionStart"), shell=True, input=json.dumps(start).encode(), env=home.env
    )
    said = send_prompt(registered(home, "UserPromptSubmit"), MONEY_PROMPT, root, home.env)
    assert MONEY in json.loads(said.output)["hookSpecificOutput"]["additionalContext"]


def test_a_wheel_does_the_main_job_and_an_upgrade_in_place_needs_no_step(home, wheel):
    python = borrowing_environment(home.path / "venv", wheel)
    run(home, python, "-I", "-m", "hookd", "install")
    assert_does_the_main_job(home)

    newer = build_wheel(copy_of_repository(home.path / "newer", NEXT_VERSION), home.path / "dist")
    shutil.rmtree(home.path / "venv")
    borrowing_environment(home.path / "venv", newer)
    assert_does_the_main_job(home)
    assert home.json("status")["version"] == NEXT_VERSION


@pytest.mark.parametrize("data", [".local/share", "elsewhere"])
def test_a_purge_removes_the_program_only_from_the_home_that_it_was_installed_for(home, wheel, data):
    environment = home.path / data / "hookd-venv"
    purge = borrowing_environment(environment, wheel), "-I", "-m", "hookd", "uninstall", "--purge", "--yes"
    (environment / "made-by-install.sh").touch()
    del home.env["HOOKD_MODEL_DIR"]  # The other tests need that model.

    assert "was not installed for this home" in run(home, "env", f"HOME={home.path}/another", *purge)
    assert (environment / "bin/python").exists()
    run(home, "env", *([f"XDG_DATA_HOME={environment.parent}"] if data == "elsewhere" else []), *purge)
    assert not environment.exists()


def test_the_demonstration_works_without_the_model_and_leaves_nothing(home):
    home.env["HOOKD_MODEL_DIR"] = str(home.path / "no-models")
    assert MONEY in run(home, sys.executable, "-I", "-m", "hookd.agents.claude.demo")
    assert not home.state.exists()


def test_the_lock_file_is_pins_alone():
    pins = [line for line in (REPOSITORY / "requirements.lock").read_text().splitlines() if line[0] != "#"]
    assert pins and all("==" in pin.partition(";")[0] and "/" not in pin for pin in pins)


@pytest.mark.packaging
@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pipx", "uv tool"])
def test_installers(home, wheel, installer, origin):
    source = copy_of_repository(home.path / "source")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Release"]):
        run(home, "git", *step, cwd=source)
    package = wheel if origin == "wheel" else f"git+{source.as_uri()}"
    run(home, sys.executable, "-m", *installer.split(), "install", "--python", sys.executable, package)
    shutil.rmtree(source)
    run(home, home.path / ".local/bin/hookd", "install")
    assert list(home.path.glob("**/site-packages/lancedb/__pycache__/table.*.pyc"))
    assert_does_the_main_job(home)


@pytest.mark.packaging
def test_install_script_then_upgrade_then_purge(home):
    source = copy_of_repository(home.path / "a clone")
    assert MONEY in run(home, source / "install.sh")
    assert_does_the_main_job(home)
    run(home, copy_of_repository(source, NEXT_VERSION) / "install.sh")
    shutil.rmtree(source)
    assert_does_the_main_job(home)
    assert home.json("status")["version"] == NEXT_VERSION

    del home.env["HOOKD_MODEL_DIR"]  # the other tests need that model
    run(home, home.path / ".local/bin/hookd", "uninstall", "--purge", "--yes")
    assert not home.state.exists()
    assert not list(home.path.glob(".local/*/hookd*"))


@pytest.mark.packaging
def test_the_plugin_sets_itself_up_from_nothing(home, repository):
    claude = ClaudeCode(home.env, example_project(home))
    claude.run("plugin", "marketplace", "add", repository)
    claude.run("plugin", "install", "hookd@hookd")
    # Run by hand, because the client is kept off the network.
    data = home.path / ".claude/plugins/data/hookd-hookd"
    home.env |= {"CLAUDE_PLUGIN_ROOT": str(repository), "CLAUDE_PLUGIN_DATA": str(data)}
    assert "setting itself up" in run(home, "/bin/sh", repository / "plugin/hook.sh", "UserPromptSubmit")
    eventually(lambda: (data / "installed").exists() or (data / "failed").exists(), INSTALL_SECONDS)
    assert claude.prompt(MONEY_PROMPT).last.count(MONEY) == 1, (data / "setup.log").read_text()
