"""The one runner of git: its input, its limits, its errors and its environment."""

import os

import pytest

from hookd import git as runner
from hookd.checks.diff import Diff, explaining_git
from hookd.errors import HookdError
from hookd.git import GitError, GitOutputError, GitTimeoutError, ask_git, run_git


@pytest.fixture
def root(tmp_path):
    run_git(tmp_path, "init", "--quiet")
    return tmp_path


def replace_git(folder, monkeypatch, script):
    (folder / "git").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_input_and_output_may_be_large_and_need_not_be_text(root):
    content = bytes(range(256)) * 4096
    name = run_git(root, "hash-object", "-w", "--stdin", input=content).decode().strip()
    assert run_git(root, "cat-file", "blob", name, most_bytes=len(content)) == content
    with pytest.raises(GitOutputError):
        run_git(root, "cat-file", "blob", name, most_bytes=len(content) - 1)


def test_git_is_stopped_once_it_has_printed_too_much(tmp_path, monkeypatch):
    replace_git(tmp_path, monkeypatch, "echo too much; exec sleep 600")
    with pytest.raises(GitOutputError):
        run_git(tmp_path, "diff", most_bytes=3)


def test_git_is_stopped_when_its_time_is_up(tmp_path, monkeypatch):
    replace_git(tmp_path, monkeypatch, "exec sleep 600")
    monkeypatch.setattr(runner, "_SECONDS", 0.2)
    with pytest.raises(GitTimeoutError):
        ask_git(tmp_path, "status")


def test_a_failure_has_the_words_of_git(root):
    with pytest.raises(GitError, match="no-such-object"):
        ask_git(root, "cat-file", "blob", "no-such-object")


def test_a_check_explains_a_repository_that_git_does_not_trust(tmp_path, monkeypatch):
    replace_git(tmp_path, monkeypatch, "echo 'fatal: detected dubious ownership' >&2; exit 128")
    with pytest.raises(HookdError, match=r"safe\.directory"), explaining_git(tmp_path):
        Diff(tmp_path)


def test_only_a_check_reads_the_index_that_a_commit_hook_is_given(root, monkeypatch):
    (root / "a.py").write_text("import celery\n")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    run_git(root, "add", "a.py", as_user=True)
    assert Diff(root, staged=True).paths == {"a.py"}
    assert ask_git(root, "ls-files") == ""
