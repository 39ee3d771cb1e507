"""hookd doctor finds what is wrong, says how to mend it, and starts nothing."""

import json
import subprocess
import sys

import pytest

from hookd.agents.claude import files as claude_files
from hookd.agents.claude.diagnosis import check_hooks
from tests.support.home import KEYWORDS_ONLY, write_files
from tests.support.packages import borrowing_environment

SETTINGS = ".claude/settings.json"


@pytest.fixture
def installed(home):
    home.configure(KEYWORDS_ONLY)
    home.run("install")
    return home


def diagnose(home, cwd=None):
    """Run hookd doctor. Return the names of the checks that passed, and the findings of the others."""
    done = home.run("doctor", "--json", cwd=cwd, check=False)
    report = json.loads(done.stdout)
    passed = {finding["check"] for finding in report["findings"] if finding["level"] == "ok"}
    # Whether the hook is quick is up to the machine.
    faults = [f for f in report["findings"] if f["level"] != "ok" and "this slow" not in f["fix"]]
    assert all(fault["fix"] for fault in faults)
    assert done.returncode == (not report["ok"]) == any(fault["level"] == "problem" for fault in faults)
    return passed, [(fault["check"], fault["level"], fault["detail"]) for fault in faults]


def edit_settings(home, old, new):
    file = home.path / SETTINGS
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_good_installation_passes_and_no_daemon_starts(home):
    home.run("install")
    passed, faults = diagnose(home)
    assert faults == []
    assert passed >= {"hooks", "interpreter", "socket", "versions", "model", "store", "watcher", "config"}
    assert not (home.state / "daemon.lock").exists()


def test_a_committed_registration_passes(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project()
    home.run("install", "--scope", "project", cwd=root)
    assert diagnose(home, root)[1] == []


def test_no_hooks_is_a_problem_and_no_model_a_warning(home):
    home.env["HOOKD_MODEL_DIR"] = str(home.path / "models")
    assert [fault[:2] for fault in diagnose(home)[1]] == [("hooks", "problem"), ("model", "warning")]
    assert "fix: run hookd install" in home.run("doctor", check=False).stdout


@pytest.mark.parametrize(
    ("old", "new", "check", "detail"),
    [
        (sys.executable, "/gone/python", "interpreter", "/gone/python"),
        (" -I -S ", " -I -S -c pass ", "prompt", "did not carry"),
        ('"SubagentStart":', '"PreCompact":', "hooks", "lacks SubagentStart"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "hooks", "turns all hooks off"),
        ('"hooks": {', "oops", "hooks", "line 2"),
        (
            '"hooks": {',
            '"permissions": {"deny": "Bash"}, "hooks": {',
            "hooks",
            "permissions.deny is not a list",
        ),
        ('"hooks": {', '"env": {"HOOKD_HOME": "/else/where"}, "hooks": {', "folders", "use /else/where"),
        (
            '"hooks": {',
            '"env": {"CLAUDE_CODE_SIMPLE": "1"}, "hooks": {',
            "hooks",
            "SIMPLE turns all hooks off",
        ),
        ("hook.py SubagentStart", "gone.py SubagentStart", "interpreter", "gone.py"),
    ],
    ids=["interpreter", "command", "event", "disabled", "syntax", "type", "variable", "mode", "one event"],
)
def test_finds_a_broken_registration(installed, old, new, check, detail):
    edit_settings(installed, old, new)
    first = next(fault for fault in diagnose(installed)[1] if fault[0] == check)
    assert first[1] == "problem" and detail in first[2]


def test_finds_a_wrong_setting(installed):
    root = installed.project({".hookd.toml": "[recall]\neagerness = 7\n"})
    [(check, level, detail)] = diagnose(installed, root)[1]
    assert (check, level) == ("config", "problem") and "line 2" in detail


def test_says_why_the_daemon_cannot_start(installed):
    write_files(installed.state, {"run": "a file where the socket's folder belongs"})
    assert installed.run("start", check=False).returncode == 1
    socket, daemon = diagnose(installed)[1]
    assert socket[:2] == ("socket", "problem")
    assert daemon[:2] == ("daemon", "problem") and str(installed.state / "run") in daemon[2]
    (installed.state / "run").unlink()
    installed.run("install")
    assert diagnose(installed)[1] == []


def test_asks_a_running_daemon_about_the_project(installed):
    root = installed.project({"docs/cache.md": "# Cache\n\nEntries expire after an hour.\n"})
    installed.run("sync", cwd=root)
    installed.run("pause", cwd=root)
    passed, faults = diagnose(installed, root)
    assert {"daemon", "answers"} <= passed
    assert ("project", "warning", "paused, so nothing is shown") in faults
    installed.run("stop")
    stopped = installed.run("doctor", cwd=root).stdout
    assert "paused" in stopped and "No problems" not in stopped


def test_hooks_from_before_commands_were_checked_are_a_warning(installed):
    edit_settings(installed, "NotebookEdit|Bash", "NotebookEdit")
    [(check, level, detail)] = diagnose(installed)[1]
    assert (check, level, detail.endswith("does not run hookd after Bash")) == ("hooks", "warning", True)


def test_a_deadline_that_no_hook_can_meet_is_reported(installed):
    installed.env["HOOKD_DEADLINE_MS"] = "1"
    printed = installed.run("doctor").stdout
    assert "gives up after 1 ms" in printed and printed.endswith("\n1 warning found.\n")


@pytest.mark.parametrize("switch", ["disableAllHooks", "allowManagedHooksOnly"])
def test_finds_hooks_that_an_organisation_forbids(state, tmp_path, monkeypatch, switch):
    monkeypatch.setattr(claude_files, "MANAGED_DIR", tmp_path)
    write_files(tmp_path, {"managed-settings.d/10-hooks.json": json.dumps({switch: True})})
    first = next(check_hooks(tmp_path))
    assert first.level == "problem" and "10-hooks.json" in first.detail


def test_finds_a_library_that_is_installed_but_does_not_load(home, wheel):
    python = borrowing_environment(home.path / "venv", wheel)
    [packages] = home.path.glob("venv/lib/python*/site-packages")
    write_files(packages, {"uvloop.py": "raise ImportError('libstdc++ is too old')"})
    done = subprocess.run(
        [python, "-I", "-m", "hookd", "doctor"], env=home.env, capture_output=True, text=True
    )
    assert "its libraries do not load: ImportError: libstdc++ is too old" in done.stdout
