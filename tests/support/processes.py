"""Finding a home's daemons from the outside, and starting one whose code has been patched."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from hookd.protocol.daemon import GetStatus
from tests.support.home import eventually


def daemons(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "hookd.daemon" in process.cmdline() and process.environ().get("HOOKD_HOME") == str(home.state):
                found.append(process)
    return found


def the_daemon(home):
    [process] = daemons(home)
    return process


def incidents(home):
    return "\n".join(incident["message"] for incident in home.json("status")["incidents"])


@contextmanager
def patched_daemon(home, patch):
    """Run the real daemon as a child process, after the Python code in `patch`, such as a shorter timeout.

    Its standard error goes to `patched.stderr` in the home's folder.
    """
    script = f"{patch}\nimport runpy, sys\nrunpy.run_module(sys.argv.pop(), run_name='__main__')"
    with open(home.path / "patched.stderr", "wb") as stderr:
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", script, "hookd.daemon"], env=home.env, stderr=stderr
        )
    try:
        eventually(lambda: process.poll() is not None or _answers(home))
        assert process.poll() is None, (home.path / "patched.stderr").read_text()
        yield process
    finally:
        process.kill()
        process.wait()


def _answers(home):
    with suppress(OSError):
        return home.call(GetStatus()).running
    return False
