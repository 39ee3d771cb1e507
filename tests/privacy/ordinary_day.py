"""python -m tests.privacy.ordinary_day: install hookd and use it, in the pickled home on standard input."""

import json
import pickle
import sys

from tests.changes.project import JOBS, PLAN, Agent
from tests.mcp.test_server import connected

PROMPT = "how do we run background jobs, such as sending receipts?"


def send_every_hook(home, root):
    """Return the names of the events that were sent."""
    agent = Agent(home, root)
    home.start(root)
    home.run("sync", cwd=root)
    assert JOBS in home.ask(root, PROMPT).sources
    assert JOBS in agent.write("shop/tasks.py", "import celery\n").sources
    agent.call("Read", {"file_path": str(root / "shop/cart.py")})
    agent.run("pip install celery")
    agent.plan(PLAN)
    events = {
        "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "rq"}, "error": "No broker"},
        "PreToolUse": {"tool_name": "Agent", "tool_input": {"prompt": PROMPT}},
        "SubagentStart": {"agent_id": "a1", "agent_type": "general-purpose"},
        "Stop": {},
    }
    for name, fields in events.items():
        home.event(root, name, agent.session, **fields)
    home.start(root, agent.session, source="compact")
    return {"SessionStart", "UserPromptSubmit", "PostToolUse", *events}


def main(home, root):
    assert "No model" not in home.run("install").stdout
    registered = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]
    assert send_every_hook(home, root) == set(registered)
    assert home.json("status")["model"]["state"] == "ready"
    for command in (
        ("remember", "Deploys happen on Tuesdays"),
        ("search", "deploys"),
        ("search", "--deep", "background jobs"),
        ("why", PROMPT),
        ("feedback", "good"),
        ("checkpoint", "create", "noon"),
        ("list",),
        ("audit",),
        ("guards", "draft"),
        ("validate",),
        ("report",),
        ("doctor",),
    ):
        home.run(*command, cwd=root)
    with connected(home, root) as server:
        server.call("remember", text="Receipts are sent within a minute")
        assert server.call("search", query="background jobs")["results"]
    home.run("stop")
    assert JOBS in home.run("check", "--format", "markdown", cwd=root).stdout


if __name__ == "__main__":
    home, root = pickle.load(sys.stdin.buffer)
    try:
        main(home, root)
    finally:
        home.run("stop")  # The tracer waits for every process.
