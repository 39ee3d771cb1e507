"""Finding a home's daemons from the outside."""

from contextlib import suppress

import psutil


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
