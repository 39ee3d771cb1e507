"""Whatever is wrong with one project, the others are answered, and status names the one."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from hookd.disks import NOT_ANSWERING
from hookd.errors import HookdError
from hookd.protocol.daemon import GetStatus, GetStatusLine
from hookd.protocol.memories import ListOtherProjects, Remember
from hookd.protocol.records import ListRecords, Sync
from tests.memories.support import git
from tests.support.claude_code import require
from tests.support.documents import MONEY, MONEY_PROMPT, SHOP, many
from tests.support.home import KEYWORDS_ONLY, eventually, write_files
from tests.support.processes import daemons, incidents, patched_daemon

# This starts the daemon, and then takes a step for each line that it reads. A FUSE mount that nobody serves
# hangs every call. Once its device is closed, every call fails instead.
MOUNTER = """
import ctypes, os, subprocess, sys
libc, folder = ctypes.CDLL(None), os.fsencode(sys.argv[1])
subprocess.run([sys.executable, "-m", "hookd", "start"], check=True, stdout=subprocess.DEVNULL)
input("started\\n")
device = os.open("/dev/fuse", os.O_RDWR)
assert not libc.mount(b"test", folder, b"fuse", 0, b"fd=%d,rootmode=40000,user_id=0,group_id=0" % device)
input("hung\\n")
os.close(device)
input("broken\\n")
assert not libc.umount2(folder, 2)
input("mended\\n")
"""
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@contextmanager
def failing_disk(home, folder):
    """Start the daemon with mounts of its own. Yield a function that takes the folder to its next state."""
    probe = [*PRIVATE_MOUNTS, "sh", "-c", ": <>/dev/fuse"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        require("FUSE and user namespaces, to make a mount that hangs for one daemon alone")
    command = [*PRIVATE_MOUNTS, sys.executable, "-c", MOUNTER, folder]
    with subprocess.Popen(command, env=home.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mounter:

        def become(state):
            mounter.stdin.write(b"\n")
            mounter.stdin.flush()
            assert mounter.stdout.readline().decode().strip() == state

        try:
            assert mounter.stdout.readline() == b"started\n"
            yield become
        finally:
            mounter.kill()


def problems(home, root):
    return next(" ".join(each.problems) for each in home.call(GetStatus()).projects if each.root == str(root))


def test_a_mount_that_hangs_and_then_fails_hurts_only_its_own_project(home):
    home.configure(KEYWORDS_ONLY)
    ill, well = home.project(SHOP, "mount/ill"), home.project(SHOP)
    with failing_disk(home, ill.parent) as become:
        for root in (ill, well):
            home.call(Remember(folder=bytes(root), text="Deploys happen on Tuesdays."))
            home.call(Sync(folder=bytes(root)))
        become("hung")
        assert NOT_ANSWERING in problems(home, ill)
        with ThreadPoolExecutor(8) as agents:  # These are more calls than the daemon has threads.
            assert not any(agents.map(lambda _: home.ask(ill, MONEY_PROMPT).stdout, range(70)))
        for _ in range(50):
            with pytest.raises(HookdError, match=NOT_ANSWERING):
                home.call(GetStatusLine(folder=bytes(ill), conversation=""))

        assert home.ask(well, MONEY_PROMPT).sources == [MONEY]
        assert home.ask(home.project(SHOP), MONEY_PROMPT).stdout
        home.call(Remember(folder=bytes(well), text="Releases are signed."))
        assert [other.path for other in home.call(ListOtherProjects(folder=bytes(well)))] == [str(ill)]
        write_files(well, many(1))
        eventually(lambda: len(home.call(ListRecords(folder=bytes(well)))) == len(SHOP) + 3)
        eventually(lambda: f"{ill} {NOT_ANSWERING}" in incidents(home))

        become("broken")
        eventually(lambda: "cannot be read" in problems(home, ill))
        shutil.rmtree(well)  # Upkeep closes a deleted project, so it must still be running.
        eventually(lambda: str(well) not in [each.root for each in home.call(GetStatus()).projects])

        become("mended")
        eventually(lambda: not problems(home, ill))
        home.call(Sync(folder=bytes(ill)))
        assert home.ask(ill, MONEY_PROMPT).sources == [MONEY]
        assert len(home.call(ListRecords(folder=bytes(ill), captured=True))) == 1


def test_the_daemon_stops_while_a_mount_hangs(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project(SHOP)
    with failing_disk(home, root) as become:
        home.call(Remember(folder=bytes(root), text="Deploys happen on Tuesdays."))
        become("hung")
        assert NOT_ANSWERING in problems(home, root)
        home.run("stop")
        assert daemons(home) == []


# This daemon notes the name of each thread that starts a process or walks a project's files.
NOTES_SLOW_WORK = """
import os, sys, threading

def note(event, arguments):
    if event in ("subprocess.Popen", "os.walk"):
        with open(os.path.join(os.environ["HOME"], "threads"), "a") as file:
            print(threading.current_thread().name, file=file)

sys.addaudithook(note)
"""


def test_no_hook_runs_git_to_learn_which_project_it_is_in(home):
    home.configure(KEYWORDS_ONLY)
    with patched_daemon(home, NOTES_SLOW_WORK):
        old = home.project(SHOP)
        git(old, "commit", "--allow-empty", "-m", "old")
        home.call(Remember(folder=bytes(old), text="Deploys happen on Tuesdays."))
        shutil.rmtree(old)
        (home.path / "threads").unlink()
        new = home.project(SHOP)
        home.start(new)
        git(new, "commit", "--allow-empty", "-m", "new")
        assert home.ask(new, MONEY_PROMPT).sources == [MONEY]
        threads = set((home.path / "threads").read_text().split())
    assert "monitor" in threads
    assert not [name for name in threads if name.startswith(("hook", "command"))]


FAILS_ONCE = """
import {module} as module
original, failures = module.{method}, [KeyError()]

def fail_once(*arguments, **options):
    if failures:
        raise failures.pop()
    return original(*arguments, **options)

module.{method} = fail_once
"""


@pytest.mark.parametrize(
    ("module", "method"),
    [
        ("hookd.store.index_tables", "DocumentTable.load"),
        ("hookd.index.reconcile", "Reconciler.load"),
        ("hookd.index.reconcile", "Reconciler.compact"),
    ],
)
def test_an_unexpected_error_does_not_end_a_projects_indexing(home, module, method):
    home.configure(KEYWORDS_ONLY)
    root = home.project(SHOP)
    with patched_daemon(home, FAILS_ONCE.format(module=module, method=method)):
        assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
        write_files(root, many(1))
        eventually(lambda: len(home.call(ListRecords(folder=bytes(root)))) == len(SHOP) + 1)
        assert f"the index of {root} failed with KeyError" in incidents(home)
