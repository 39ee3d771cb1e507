"""A plan, an edit and an install each bring their decision to the model, through the real client."""

import re

import pytest

from tests.changes.project import JOBS, PLAN, committed_project
from tests.support.claude_code import ClaudeCode, tool
from tests.support.home import write_files


@pytest.fixture
def claude(installed):
    client = ClaudeCode(installed.env, committed_project(installed))
    installed.run("sync", cwd=client.project)
    return client


def test_a_plan(claude):
    planning = ["--permission-mode", "plan"]
    plan_file = re.search(r"/\S+/plans/\S+\.md", claude.prompt("hello", arguments=planning).last)[0]
    write = tool("Write", file_path=plan_file, content=PLAN)
    run = claude.prompt("go on", write, resume=True, arguments=planning)
    assert [text.count(JOBS) for text in run.texts] == [0, 1]
    assert "This record may rule out `Celery`." in run.last


def test_an_edit(claude):
    file = str(claude.project / "shop/cart.py")
    edit = tool("Edit", file_path=file, old_string="def total", new_string="import celery\ndef total")
    run = claude.prompt("go on", tool("Read", file_path=file), edit)
    assert [text.count(JOBS) for text in run.texts] == [0, 0, 1]
    assert "import celery" in (claude.project / "shop/cart.py").read_text()


def test_an_edit_in_a_worktree_that_claude_has_just_entered(claude):
    file = claude.project / ".claude/worktrees/w/shop/tasks.py"
    write = tool("Write", file_path=str(file), content="import celery\n")
    run = claude.prompt("go on", tool("EnterWorktree", name="w"), write)
    assert [text.count(JOBS) for text in run.texts] == [0, 0, 1]


def test_an_install(claude):
    write_files(claude.project, {"bin/pip": "#!/bin/sh\n"})  # There is no network here.
    (claude.project / "bin/pip").chmod(0o755)
    run = claude.prompt("go on", tool("Bash", command="cd bin && ./pip install celery"))
    assert "This command installs `celery`. This record may rule out `celery`." in run.last
