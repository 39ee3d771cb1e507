"""Who waits for whom, and who hears of a change."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hookd.protocol.memories import Edit
from hookd.store.memory_table import MemoryTable
from tests.memories.support import Memories, repository


def in_another_thread(work, *arguments):
    """Fail, instead of hanging, if the work waits for a lock that this thread holds."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work, *arguments).result(timeout=30)
    except TimeoutError:
        pytest.fail("it waited for a lock")
    finally:
        pool.shutdown(wait=False)


def test_every_change_is_announced_once_with_no_lock_held(state, root, tmp_path):
    heard, memories = [], None

    def listen():
        if memories:
            in_another_thread(memories.service.list_checkpoints, root)  # This takes the write lock.
            heard.append(memories.texts(root))

    memories = Memories(on_change=listen)
    with closing(memories.embedder):
        service = memories.service
        memory = memories.remember(root, "A.")
        service.create_checkpoint(root, "saved")
        service.edit(root, Edit(folder=b"", id=memory.id, text="B."))
        service.export(root, "project", tmp_path / "out")
        service.forget(root, memory.id)
        service.undo_forget(root)
        service.restore_checkpoint(root, "saved")
        service.forget(root, memory.id, erase=True)
        service.import_files(root, "project", tmp_path / "out")
        service.maintain()
    assert heard == [["A."], ["B."], [], ["B."], ["A."], [], ["B."]]


def test_reading_does_not_wait_for_a_write(memories, root, tmp_path, monkeypatch):
    (other := tmp_path / "other").mkdir()
    memories.remember(other, "Elsewhere.")
    memories.restart()
    upsert, seen = MemoryTable.upsert, []

    def read_then_upsert(table, rows):
        seen.append(in_another_thread(memories.texts, other))
        upsert(table, rows)

    monkeypatch.setattr(MemoryTable, "upsert", read_then_upsert)
    memories.remember(root, "Here.")
    assert seen == [["Elsewhere."]]


def test_no_write_waits_for_git(memories, root, tmp_path, monkeypatch):
    project, run, commands = repository(tmp_path / "repository"), subprocess.Popen, []

    def write_then_run(command, **options):
        commands.append(command)
        in_another_thread(memories.remember, root, f"Note {len(commands)}.")
        return run(command, **options)

    monkeypatch.setattr(subprocess, "Popen", write_then_run)
    memories.remember(project, "Alpha.")
    memories.service.maintain()
    assert len(memories.texts(root)) == len(commands) > 0
