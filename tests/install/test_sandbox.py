"""Commands under Claude Code's Bash sandbox, which is imitated by refusing the calls that it refuses."""

import subprocess
import sys

import pytest

from tests.support.home import KEYWORDS_ONLY

SANDBOXED = """
import errno, runpy, sys
refused = sys.argv.pop(1)
def refuse(event, arguments):
    if event == refused:
        raise PermissionError(errno.EPERM, "Operation not permitted")
sys.addaudithook(refuse)
runpy.run_module("hookd", run_name="__main__")
"""
LINUX, MACOS = "socket.__new__", "socket.connect"


def run_sandboxed(home, refused, *arguments):
    command = [sys.executable, "-c", SANDBOXED, refused, *arguments]
    return subprocess.run(command, env=home.env, cwd=home.project(), capture_output=True, text=True)


@pytest.mark.parametrize("refused", [LINUX, MACOS])
@pytest.mark.parametrize("command", ["status", "why", "doctor", "stop"])
def test_a_command_names_the_sandbox(hookd, refused, command):
    done = run_sandboxed(hookd, refused, command)
    printed = done.stdout + done.stderr
    assert (
        done.returncode == 1 and "a sandbox" in printed and "terminal" in printed and "Errno" not in printed
    )


def test_no_daemon_is_started_inside_the_sandbox(home):
    home.configure(KEYWORDS_ONLY)
    assert "a sandbox" in run_sandboxed(home, LINUX, "search", "cache").stderr
    assert not (home.state / "daemon.lock").exists()
