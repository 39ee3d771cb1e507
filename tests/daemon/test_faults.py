"""After each fault the hook exits 0, no memory is lost, one daemon remains, and status says what happened."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import msgspec
import pytest

from hookd.protocol.daemon import GetStatus
from hookd.protocol.memories import Remember
from hookd.protocol.records import ListRecords, Sync
from tests.support.claude_code import require
from tests.support.documents import MONEY, MONEY_PROMPT, SHOP, adr, many
from tests.support.home import KEYWORDS_ONLY, eventually, write_files
from tests.support.processes import daemons, incidents, patched_daemon, the_daemon

FACT = "The staging database is restored from production every Sunday night."

# This daemon compacts after 4 writes. It kills itself as soon as compaction adds a file to the chosen table.
DIES_IN_COMPACTION = """
import os, pathlib, signal, threading
import lancedb.table
from hookd.store import table

table.COMPACT_AFTER_WRITES = 4
optimize = lancedb.table.LanceTable.optimize

def kill_on_change(folder, files):
    while os.listdir(folder) == files:
        pass
    os.kill(os.getpid(), signal.SIGKILL)

def optimize_and_die(self, **options):
    for folder in pathlib.Path(os.environ["HOOKD_HOME"]).glob({table!r} + ".lance/data"):
        if folder.parent.stem == self.name:
            threading.Thread(target=kill_on_change, args=(folder, os.listdir(folder))).start()
            optimize(self, **options)
            os.kill(os.getpid(), signal.SIGKILL)
    return optimize(self, **options)

lancedb.table.LanceTable.optimize = optimize_and_die
"""


def titles(home, root):
    return {record.source: record.title for record in home.call(ListRecords(folder=bytes(root)))}


def memories(home, root):
    return len(home.json("list", "--memories", cwd=root))


def test_kill_9_at_random_points_of_indexing_loses_nothing(home):
    root, chance, remembered = home.project(SHOP), random.Random(7), 0
    for number in range(5):
        home.run("start")
        home.call(
            Remember(folder=bytes(root), text=f"Release train {number} leaves from platform {number * 7}.")
        )
        remembered += 1
        write_files(root, {path: f"{text}Round {number}.\n" for path, text in many(250).items()})
        time.sleep(chance.uniform(0.05, 1.5))
        the_daemon(home).kill()
        eventually(lambda: not daemons(home))
    assert home.json("sync", cwd=root)["warnings"] == []
    assert home.json("show", "docs/notes/249.md", cwd=root)["text"].endswith("Round 4.")
    [project] = home.json("status")["projects"]
    assert (project["documents"], project["memories"], project["pending_embeddings"]) == (253, remembered, 0)


@pytest.mark.parametrize("table", ["store/memories", "index/**/documents", "index/vectors/*"])
def test_kill_9_during_compaction_loses_nothing(home, table):
    root, written, acknowledged = home.project(), set(), set()
    with patched_daemon(home, DIES_IN_COMPACTION.format(table=table)) as daemon:
        with suppress(OSError, msgspec.DecodeError):  # The daemon has died.
            for number, (path, text) in enumerate(many(40).items()):
                write_files(root, {path: text})
                written.add(path)
                home.call(Sync(folder=bytes(root)))
                fact = f"Release train {number} leaves from platform {number * 7}."
                acknowledged.add(home.call(Remember(folder=bytes(root), text=fact)).source)
        assert daemon.wait(timeout=10) == -signal.SIGKILL
    shutil.rmtree(home.state / "exports")  # The table itself must hold the memories, without their backup.
    assert home.json("sync", cwd=root)["warnings"] == []
    assert acknowledged and written | acknowledged <= set(titles(home, root))
    assert home.call(GetStatus()).projects[0].pending_embeddings == 0
    assert "damaged" not in incidents(home)


def test_deleting_the_state_folder_loses_no_memory(home):
    root = home.project(SHOP)
    home.run("remember", FACT, cwd=root)
    home.run("sync", cwd=root)
    old = the_daemon(home)
    shutil.rmtree(home.state)
    assert home.ask(root, MONEY_PROMPT).stdout == ""
    eventually(lambda: old not in daemons(home))
    eventually(lambda: memories(home, root) == 1)
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
    assert len(daemons(home)) == 1
    assert incidents(home)


def test_deleting_the_index_under_the_daemon_costs_nothing(home):
    root = home.project(SHOP)
    home.run("sync", cwd=root)
    shutil.rmtree(home.state / "index")
    write_files(root, many(1))
    home.run("sync", cwd=root)
    assert home.json("search", "integer cents", cwd=root)[0]["source"] == MONEY
    assert set(titles(home, root)) == {*SHOP, *many(1)}


@pytest.fixture
def small_disk(home):
    """The state folder on a file system of its own, which a test can fill or make read-only."""
    home.state.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs", home.state]).returncode:
        pytest.skip("mounting a small file system takes root on Linux")
    yield home.state
    home.run("stop")
    subprocess.run(["umount", "-l", home.state], check=True)


def test_a_full_disk_refuses_new_memories_and_goes_on_answering(home, small_disk):
    root = home.project(SHOP)
    home.run("remember", FACT, cwd=root)
    home.run("sync", cwd=root)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(9 << 20))

    write_files(
        root, {MONEY: adr("Store money as integer pence", "Money amounts are integer pence, not floats.")}
    )
    eventually(lambda: "pence" in home.ask(root, MONEY_PROMPT).context)
    refused = home.run("remember", "Deploys happen on Tuesdays.", cwd=root, check=False)
    assert (refused.returncode, "space" in refused.stderr) == (1, True)
    assert "space" in incidents(home)

    home.run("stop")
    assert home.start(root).context  # a daemon can start on a full disk
    assert "pence" in home.ask(root, MONEY_PROMPT).context

    (small_disk / "filler").unlink()
    home.run("remember", "Deploys happen on Tuesdays.", cwd=root)
    home.run("sync", cwd=root)
    home.run("stop")
    assert home.json("sync", cwd=root)["indexed"] == 0
    assert memories(home, root) == 2


def test_a_disk_that_turns_read_only_goes_on_answering(home, small_disk):
    root = home.project(SHOP)
    home.run("remember", FACT, cwd=root)
    home.run("sync", cwd=root)
    frozen = [small_disk / "index", small_disk / "store", small_disk / "exports"]
    for folder in frozen:  # the whole file system cannot be remounted while the log is open
        subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], check=True)

    write_files(root, many(1))
    eventually(lambda: "docs/notes/0.md" in titles(home, root))
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
    assert home.run("remember", "Deploys happen on Tuesdays.", cwd=root, check=False).returncode == 1
    assert "read-only" in incidents(home)

    for folder in frozen:
        subprocess.run(["umount", "-l", folder], check=True)
    home.run("sync", cwd=root)
    home.run("stop")
    assert home.json("sync", cwd=root)["indexed"] == 0
    assert memories(home, root) == 1


def test_with_the_kernels_watch_limit_reached_it_polls(home):
    limited = [
        "unshare",
        "--map-root-user",
        "sh",
        "-c",
        'echo 1 >/proc/sys/user/max_inotify_watches && "$@"',
        "-",
    ]
    if not shutil.which("unshare") or subprocess.run([*limited, "true"]).returncode:
        require("user namespaces, to lower the inotify limit for one daemon alone")
    subprocess.run([*limited, sys.executable, "-m", "hookd", "start"], env=home.env, check=True)
    root = home.project(SHOP)
    home.run("sync", cwd=root)
    eventually(lambda: home.call(GetStatus()).projects[0].watcher == "polling")
    write_files(root, many(1))
    eventually(lambda: "docs/notes/0.md" in titles(home, root))
    assert "polling instead" in incidents(home)


def test_without_a_model_keywords_answer_and_nothing_is_downloaded(home, model_dir):
    home.env["HOOKD_MODEL_DIR"] = str(home.path / "models")
    root = home.project(SHOP)
    assert "only keywords" in home.run("sync", cwd=root).stderr
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
    status = home.json("status")
    assert (status["model"]["state"], status["prompts"]["degraded"]) == ("missing", 1)
    assert not list(home.path.glob("models/models--*"))

    shutil.copytree(model_dir, home.path / "models", symlinks=True, dirs_exist_ok=True)
    assert home.json("sync", cwd=root)["warnings"] == []
    assert home.call(GetStatus()).projects[0].pending_embeddings == 0


def test_a_truncated_model_is_fetched_again_while_keywords_answer(home, model_dir):
    home.env["HOOKD_MODEL_DIR"] = str(shutil.copytree(model_dir, home.path / "models", symlinks=True))
    for weights in home.path.glob("models/*/snapshots/*/onnx/*.onnx"):
        os.truncate(weights, 1_000_000)
    root = home.project(SHOP)
    home.start(root)
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
    eventually(lambda: home.call(GetStatus()).model.state == "ready", seconds=300)
    assert "which was damaged" in incidents(home)


def test_changing_the_model_embeds_again_in_the_background(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project(SHOP)
    home.run("sync", cwd=root)
    assert (home.call(GetStatus()).model.state, home.ask(root, MONEY_PROMPT).sources) == ("off", [MONEY])
    home.configure("")
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
    eventually(
        lambda: (
            (now := home.call(GetStatus())).model.state == "ready" and not now.projects[0].pending_embeddings
        )
    )
    assert home.json("search", "currency", cwd=root)[0]["source"] == MONEY


def test_a_repository_of_200_000_files(hookd):
    root = hookd.project(SHOP)
    for folder in range(5000):
        os.makedirs(place := root / f"src/{folder % 50}/{folder}")
        (place / "0.py").touch()
        for file in range(1, 40):
            os.link(place / "0.py", place / f"{file}.py")
    hookd.start(root)
    assert hookd.ask(root, MONEY_PROMPT).sources == [MONEY]
    write_files(root, many(1, "docs/adr"))
    eventually(lambda: "docs/adr/0.md" in titles(hookd, root))
    shutil.rmtree(root)
