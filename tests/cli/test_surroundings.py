"""Commands that are interrupted, have nowhere to print, or cannot write to the state folder."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.support.home import KEYWORDS_ONLY

HOOKD = shlex.join([sys.executable, "-m", "hookd"])
# Root may write anywhere, until it gives up its capabilities.
AS_USER = "setpriv --bounding-set=-all --inh-caps=-all " if os.geteuid() == 0 else ""
INTERRUPT_AT_IMPORT = """
import runpy, signal, sys
sys.addaudithook(lambda event, details: (event, *details[:1]) == ("import", "{}") and signal.raise_signal(2))
signal.signal(2, signal.default_int_handler)
runpy.run_module("hookd", run_name="__main__")
"""


def shell(command, **options):
    return subprocess.run(command, shell=True, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("module", ["argparse", "msgspec", "hookd.client"])
def test_ctrl_c_while_the_command_loads_prints_nothing(module):
    done = shell(shlex.join([sys.executable, "-c", INTERRUPT_AT_IMPORT.format(module), "config"]))
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize("arguments", ["config", "config --json", "--help"])
def test_output_that_is_closed_or_not_read_is_no_error(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    unread, closed = shell(f"{HOOKD} {arguments}", stdout=writer), shell(f"{HOOKD} {arguments} >&- <&-")
    os.close(writer)
    assert [(done.returncode, done.stderr) for done in (unread, closed)] == [(0, "")] * 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has /dev/full")
def test_output_to_a_full_disk_is_one_line_of_error():
    done = shell(f"{HOOKD} config >/dev/full")
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "No space left" in line


def test_doctor_and_stop_work_on_a_read_only_state_folder(home):
    def run(command):
        return shell(AS_USER + f"{HOOKD} {command}", env=home.env, cwd=home.path, stdout=subprocess.PIPE)

    home.configure(KEYWORDS_ONLY)
    home.run("install")
    assert run("start").returncode == 0
    subprocess.run(["chmod", "-R", "a-w", home.state], check=True)
    home.socket.chmod(0o600)  # A read-only mount does not keep anyone from connecting.
    try:
        running, stopping, stopped = run("doctor"), run("stop"), run("doctor")
    finally:
        subprocess.run(["chmod", "-R", "u+w", home.state], check=True)
    assert (stopping.returncode, stopping.stdout) == (0, "hookd has stopped.\n")
    for done in (running, stopped):
        assert "is not a folder you can write to" in done.stdout and done.stderr == ""
