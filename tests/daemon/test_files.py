"""Replacing a file: what reaches the disk, and what a kill leaves behind."""

import ctypes
import errno
import fcntl
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from hookd import files
from hookd.files import remove_drafts, replace_file, replace_files
from tests.support.home import KEYWORDS_ONLY, eventually

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from hookd.files import replace_file
os.replace = lambda *_: os.kill(os.getpid(), 9)
replace_file(pathlib.Path(sys.argv[1]), b"half")
"""
F_FULLFSYNC = 51
BATCH = {f"{number}.md": b"whole" for number in range(50)}


def leave_draft(file):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, file])
    [draft] = file.parent.glob(".*")
    return draft


def test_the_next_write_in_a_folder_removes_the_draft_of_a_killed_one(tmp_path):
    leave_draft(tmp_path / "settings.json")
    replace_file(tmp_path / "other.json", b"{}")
    assert os.listdir(tmp_path) == ["other.json"]


def test_the_next_daemon_removes_the_drafts_in_its_state_folder(home):
    home.configure(KEYWORDS_ONLY)
    draft = leave_draft(home.state / "checkpoints/project/first")
    home.run("start")
    eventually(lambda: not draft.exists())


def test_a_draft_that_is_being_written_is_left_alone(tmp_path, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (remove_drafts(tmp_path), replace(*paths)))
    replace_file(tmp_path / "file", b"whole")
    assert (tmp_path / "file").read_bytes() == b"whole"


@pytest.mark.parametrize("is_refused", [False, True])
def test_macos_is_asked_for_a_full_sync_and_for_fsync_only_if_it_refuses(tmp_path, monkeypatch, is_refused):
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if is_refused:
            raise OSError(errno.ENOTSUP, "not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    replace_file(tmp_path / "file", b"whole")
    file_then_folder = 2
    assert calls == ([F_FULLFSYNC, "fsync"] if is_refused else [F_FULLFSYNC]) * file_then_folder


def test_the_next_batch_removes_the_drafts_of_a_killed_one_and_keeps_its_own(tmp_path, monkeypatch):
    killed = KILLED_WHILE_WRITING.replace("replace_file", "replace_files")
    subprocess.run([sys.executable, "-c", killed.replace('b"half"', '{"a": b"half"}, mode=0o644'), tmp_path])
    assert [name[:7] for name in os.listdir(tmp_path)] == [".hookd-"]
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (remove_drafts(tmp_path), replace(*paths)))
    replace_files(tmp_path, BATCH, mode=0o644)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == BATCH


@pytest.mark.parametrize(("kind", "flushes"), [("ext4", ["syncfs"]), ("fuse.sshfs", ["fsync"] * len(BATCH))])
def test_a_batch_is_flushed_before_any_file_is_in_place(tmp_path, monkeypatch, kind, flushes):
    calls, replace = [], os.replace
    library = SimpleNamespace(syncfs=lambda descriptor: calls.append("syncfs"))
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: library)
    monkeypatch.setattr(files, "file_system_of", lambda path: kind)
    monkeypatch.delattr(fcntl, "F_FULLFSYNC", raising=False)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    monkeypatch.setattr(os, "replace", lambda *paths: (calls.append("rename"), replace(*paths)))
    replace_files(tmp_path, BATCH, mode=0o644)
    assert calls == [*flushes, *["rename"] * len(BATCH), "fsync"]


def test_a_batch_that_cannot_be_flushed_changes_nothing(tmp_path, monkeypatch):
    (tmp_path / "0.md").write_bytes(b"old")
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: SimpleNamespace(syncfs=lambda descriptor: -1))
    monkeypatch.setattr(ctypes, "get_errno", lambda: errno.EIO)
    monkeypatch.setattr(files, "file_system_of", lambda path: "ext4")
    with pytest.raises(OSError, match="Input/output"):
        replace_files(tmp_path, BATCH, mode=0o644)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"0.md": b"old"}


def test_a_batch_keeps_the_mode_of_an_existing_file(tmp_path):
    (tmp_path / "0.md").touch(0o600)
    replace_files(tmp_path, BATCH, mode=0o644)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("0.md", "1.md")] == [0o600, 0o644]
