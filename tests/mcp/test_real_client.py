"""The server as `hookd install` registers it, inside the real Claude Code client."""

import json

from tests.memories.support import git
from tests.support.claude_code import ClaudeCode, tool

RULE = "Refunds above 500 euros need approval from the finance team."


def test_what_one_conversation_remembers_surfaces_in_the_next(home):
    root = home.project({"README.md": "# Shop\n\nA small web shop.\n"})
    claude = ClaudeCode(home.env, root)
    home.run("install", cwd=root)
    home.run("sync", cwd=root)

    first = claude.prompt(
        "note this down for later", tool("mcp__hookd__remember", text=RULE, type="decision")
    )
    assert '"outcome":"stored"' in first.last

    second = claude.prompt("who has to approve refunds above 500 euros?")
    assert '<memory source="memory:' in second.last
    assert RULE in second.last


def test_a_decision_from_one_conversation_catches_an_edit_in_the_next(home):
    root = home.project({"README.md": "# Shop\n", "jobs.py": "x = 1\n"})
    claude = ClaudeCode(home.env, root)
    home.run("install", cwd=root)
    decision = {
        "title": "Run jobs with RQ",
        "text": "We will use RQ.",
        "alternatives": "- Celery: too heavy.",
    }
    first = claude.prompt("record that as a decision", tool("mcp__hookd__decide", **decision))
    assert '"source":"docs/decisions/0001-run-jobs-with-rq.md"' in first.last

    second = claude.prompt("go on", tool("Write", file_path=str(root / "mail.py"), content="import celery\n"))
    assert "may rule" in second.last
    assert "Celery: too heavy." in second.last


def test_the_server_follows_claude_into_a_worktree(home):
    root = home.project({"README.md": "# Shop\n"})
    git(root, "add", ".")
    git(root, "commit", "-m", "all")
    home.run("install", cwd=root)
    home.run("start")
    note = root / ".claude/worktrees/w/docs/refunds.md"
    run = ClaudeCode(home.env, root).prompt(
        "go on",
        tool("EnterWorktree", name="w"),
        tool("Write", file_path=str(note), content=f"# Refunds\n\n{RULE}\n"),
        tool("mcp__hookd__sync"),
        tool("mcp__hookd__search", query="approval"),
    )
    assert run.last.count(RULE) == run.texts[-2].count(RULE) + 1


def test_the_server_follows_claude_to_another_project(home):
    first, second = home.project(), home.project()
    home.run("install", cwd=first)
    settings = home.path / ".claude/settings.json"
    permissions = {"allow": ["mcp__hookd__remember"], "defaultMode": "default"}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"permissions": permissions}))
    home.run("start")
    ClaudeCode(home.env, first).interact(
        (f"/cd {second}\r", "Moved to"),
        ("note this down\r", "Done."),
        replies=[tool("mcp__hookd__remember", text=RULE)],
        trusted=[second],
    )
    assert [len(home.json("list", "--memories", cwd=root)) for root in (first, second)] == [0, 1]
