"""kill -9 after each step loses nothing acknowledged, and leaves nothing half done."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hookd.memories.storage import USER_KEY, MarkdownBackup, MemoryStore, StoredMemory
from hookd.memory_format.file_format import render
from hookd.memory_format.model import Memory
from tests.memories.crash import COMPACTION_STEPS
from tests.memories.support import become_next_release, repository
from tests.support.home import write_files

ACKNOWLEDGED = ["Alpha.", "Bravo."]


@pytest.fixture
def root(memories, tmp_path):
    folder = repository(tmp_path / "project")
    for text in ACKNOWLEDGED:
        memories.remember(folder, text)
    return folder


def note(memory_id):
    return Memory(id=memory_id, text=f"Note {memory_id}.")


def crash(root, action, step):
    command = [sys.executable, "-m", "tests.memories.crash", str(root), action, step]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=300)
    assert done.returncode == -signal.SIGKILL, done.stderr
    return done.stdout.decode().splitlines()


def assert_both_copies_hold(memories, root, state, expected):
    for lost in (None, "exports", "store/memories.lance"):
        if lost:
            shutil.rmtree(state / lost)
        memories.restart()
        assert memories.texts(root) == expected
        assert not list(state.glob("exports/*/.*"))
    assert not list(state.glob("store/damaged-*"))


@pytest.mark.parametrize(
    ("step", "kept"),
    [
        ("first file flushed", False),
        ("table committed", True),
        ("table flushed", True),
        ("store written", True),
    ],
)
def test_remember(memories, root, state, step, kept):
    crash(root, "remember", step)
    assert_both_copies_hold(memories, root, state, ACKNOWLEDGED + ["Unacknowledged."] * kept)


@pytest.mark.parametrize(
    ("step", "restored"),
    [
        ("first file flushed", False),
        ("vectors stored", False),
        ("table committed", True),
        ("one export in place", True),
    ],
)
def test_restore(memories, root, state, step, restored):
    scope = memories.service.project_scope(root)
    memories.service.create_checkpoint(root, "before")
    memories.forget(root, next(memory.id for memory in scope.live() if memory.text == "Alpha."))
    memories.remember(root, "Charlie.")
    crash(root, "restore", step)
    assert_both_copies_hold(memories, root, state, ACKNOWLEDGED if restored else ["Bravo.", "Charlie."])
    checkpoints = memories.service.list_checkpoints(root)
    assert [info.problem for info in checkpoints] == [""] * (1 if step == "first file flushed" else 2)


def test_import(memories, root, state):
    write_files(root.parent / "import", {f"{name}.md": render(note(name)) for name in ("c" * 12, "d" * 12)})
    crash(root, "import", "first file flushed")
    [folder] = state.glob("exports/*")
    assert len(list(folder.glob(".*/*"))) == 2
    write_files(folder, {".of-an-earlier-release.draft": "Charlie."})
    assert_both_copies_hold(memories, root, state, ACKNOWLEDGED)


def test_a_start_keeps_the_drafts_of_a_daemon_that_is_still_writing(state):
    with MarkdownBackup().writing([StoredMemory(USER_KEY, note("c" * 12), 1)]):
        MemoryStore()
    assert MemoryStore().by_scope() == {USER_KEY: [note("c" * 12)]}


@pytest.mark.parametrize("step", COMPACTION_STEPS)
def test_compaction(memories, root, state, step):
    """The write that sets off a compaction is committed before it, so that one is kept too."""
    begun = crash(root, "compact", step)
    assert_both_copies_hold(memories, root, state, sorted(ACKNOWLEDGED + begun))


@pytest.mark.parametrize("step", ["first file flushed", "first file in place", "columns added"])
def test_migrate(memories, root, state, monkeypatch, step):
    crash(root, "migrate", step)
    become_next_release(monkeypatch.setattr)
    shutil.rmtree(state / "exports")
    assert_both_copies_hold(memories, root, state, ACKNOWLEDGED)


def test_recovery_itself(memories, root, state):
    memories.remember(root, "Lost with both its copies.")
    min(state.glob("store/memories.lance/_versions/*.manifest")).write_bytes(b"torn")
    shutil.rmtree(state / "exports")
    crash(root, "recover", "table set aside")
    memories.restart()
    assert memories.texts(root) == ACKNOWLEDGED
