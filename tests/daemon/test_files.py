"""Replacing a file: what reaches the disk, and what a kill leaves behind."""

import errno
import fcntl
import os
import subprocess
import sys

import pytest

from hookd.files import remove_drafts, replace_file
from tests.support.home import KEYWORDS_ONLY, eventually

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from hookd.files import replace_file
os.replace = lambda *_: os.kill(os.getpid(), 9)
replace_file(pathlib.Path(sys.argv[1]), b"half")
"""
F_FULLFSYNC = 51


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
