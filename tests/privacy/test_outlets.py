"""However a file is kept private, no hook, command or MCP tool gives out any of it."""

import json
import uuid

import pytest

from tests.changes.project import PLAN, Agent
from tests.guards.shop import guard, guard_file
from tests.mcp.test_server import connected
from tests.support.documents import adr
from tests.support.home import KEYWORDS_ONLY, write_files

FILE = "docs/adr/0001-private.md"
RULE = "docs/adr/0002-private.md"
MARK = "zebrafinch"  # It is in the title and the text of each private file, and in no request.
PROMPT = "how do we run background jobs with RQ?"
FILES = {
    FILE: "---\napplies_to: shop/**\ntrigger_phrases: [background jobs]\n---\n"
    + adr(
        f"Run background jobs with RQ on {MARK}",
        f"We will use RQ for background jobs on {MARK}. A full queue gives JOB-4012.\n\n"
        f"## Alternatives considered\n\n- Celery: {MARK} has no broker.",
    ),
    RULE: "---\ntier: constitutional\n---\n" + adr(f"Restart {MARK} by hand", f"Only people restart {MARK}."),
    "docs/adr/0003-logs.md": adr("Write logs as JSON", "Each line of a log is one object."),
    "shop/tasks.py": "import celery\n",
    ".hookd/guards/a.toml": guard_file(RULE, guard("rq", 'packages = ["celery"]')),
}


def rules(kind):
    return json.dumps({"permissions": {kind: ["Read(*-private.md)"]}})


WAYS = {
    "deny": {".claude/settings.json": rules("deny")},
    "ask": {".claude/settings.local.json": rules("ask")},
    "exclude": {".hookd.toml": 'index.exclude = ["*-private.md"]'},
    "gitignore": {".gitignore": "*-private.md"},
}


def outlets(home, root, server):
    """Return what each outlet says, by its name."""
    failure = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 1\nJOB-4012"}
    task = {"tool_name": "Agent", "tool_input": {"prompt": PROMPT}, "tool_use_id": "call"}
    home.event(root, "PreToolUse", "parent", **task)
    hooks = {
        "start": home.start(root),
        "prompt": home.ask(root, PROMPT),
        "file": Agent(home, root).call("Read", {"file_path": str(root / "shop/tasks.py")}),
        "edit": Agent(home, root).write("shop/jobs.py", "import celery\n"),
        "plan": Agent(home, root).plan(PLAN),
        "install": Agent(home, root).run("pip install celery"),
        "failure": home.event(root, "PostToolUseFailure", **failure),
        "subagent": home.event(root, "SubagentStart", "parent", agent_id=uuid.uuid4().hex),
    }
    said = {name: each.stdout for name, each in hooks.items()}
    for command in (
        ["check"],
        ["check", "--strict", "--guards-only"],
        ["guards"],
        ["search", PROMPT],
        ["list"],
        ["show", FILE],
        ["why", PROMPT],
        ["topics"],
    ):
        said[" ".join(command)] = home.run(*command, "--json", cwd=root, check=False).stdout
    home.run("report", "--output", home.path / "report.html", cwd=root)
    said["report"] = (home.path / "report.html").read_text()
    calls = {"search": {"query": PROMPT}, "show": {"id": "ADR-1"}, "match_triggers": {"text": PROMPT}}
    calls["check"] = {}
    said |= {f"mcp {name}": str(server.request("call_tool", name, given)) for name, given in calls.items()}
    return said | {"mcp topics": str(server.read("hookd://topics"))}


@pytest.mark.parametrize("way", WAYS)
def test_every_outlet_speaks_of_a_file_until_it_is_made_private(home, way):
    home.configure(KEYWORDS_ONLY)
    root = home.project(FILES)
    home.run("sync", cwd=root)
    with connected(home, root) as server:
        assert [name for name, text in outlets(home, root, server).items() if MARK not in text] == []
        write_files(root, WAYS[way])
        if way == "gitignore":  # The others hold from the next call.
            home.run("sync", cwd=root)
        assert [name for name, text in outlets(home, root, server).items() if MARK in text] == []


@pytest.mark.parametrize("command", ["check", "validate"])
def test_a_command_obeys_the_rules_of_the_folder_that_it_is_run_in(home, command):
    dangling = FILES[FILE].replace("---\n", f"---\nsupersedes: {MARK}.md\n", 1)
    root = home.project(FILES | {FILE: dangling, "docs/.claude/settings.json": rules("deny")})
    assert MARK in home.run(command, cwd=root, check=False).stdout
    assert MARK not in home.run(command, cwd=root / "docs").stdout
