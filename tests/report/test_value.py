"""The report shows what hookd did for a project, as well as what it cost."""

import json
from pathlib import Path

import pytest

from hookd.feedback.uses import Uses
from tests.changes.project import JOBS, ORM, Agent, committed_project
from tests.guards.shop import guard, guard_file
from tests.recall.shop import catalog, decision

OLD = "docs/adr/0007-cafe.md"
PROPOSAL = "---\nstatus: proposed\ndate: 2001-02-03\n---\n# Open a café\n\nSee [the menu](menu.md).\n"


def test_conflicts_uptake_feedback_and_the_audit_are_shown(hookd, visit):
    guards = guard_file(JOBS, guard("rq", 'packages = ["celery"]'))
    root = committed_project(hookd, {OLD: PROPOSAL, ".hookd/guards/a.toml": guards})
    hookd.run("sync", cwd=root)
    Agent(hookd, root).run("uv add celery")
    agent = Agent(hookd, root)
    agent.write("shop/tasks.py", "import celery\n")
    hookd.run("feedback", "good", cwd=root)
    for path in (JOBS, JOBS, ORM):
        agent.call("Read", {"file_path": str(root / path)})
    reply = {"type": "assistant", "message": {"content": "ADR 1 rules that out, and ADR-2 is fine."}}
    (hookd.path / f"{agent.session}.jsonl").write_text(json.dumps(reply) + "\n")
    for _ in range(2):
        hookd.ask(root, "thanks", agent.session)

    data = hookd.json("report", cwd=root)
    names = ("conflicts", "opened", "cited", "good", "bad")
    counts = {record["id"]: [record[name] for name in names] for record in data["records"]}
    assert counts[JOBS] == [{"edit": 1, "command": 1}, 1, 1, 1, 0]
    assert counts[ORM] == [{}, 0, 0, 0, 0]  # Claude found that one by itself.
    assert data["audit"] == [each for each in hookd.json("audit", cwd=root) if each["kind"] != "no-guards"]
    page = visit(Path(data["path"]))
    assert "1 edit, 1 command" in page.inner_text("#conflicts")
    assert "2 caught" in page.inner_text("#guarded")
    assert "Use TypeORM" in page.inner_text("#unguarded")
    assert "1 opened, 1 cited" in page.inner_text("#uptake")
    assert "1 good" in page.inner_text("#feedback")
    attention = page.text_content("#attention")
    assert (attention.count("still proposed"), attention.count("menu.md")) == (1, 1)


@pytest.mark.parametrize(
    ("reply", "is_cited"),
    [
        ("Per adr-0007, no.", True),
        ("See `0007-cents.md`.", True),
        ('"Store money as cents" says no.', True),
        ("ADR-70 says no.", False),
        ("I will store the money.", False),
    ],
)
def test_what_counts_as_citing(reply, is_cited):
    record = decision("Store money as cents", source="docs/adr/0007-cents.md", label="ADR-7")
    uptake = Uses()
    uptake.note_shown([record.id])
    assert bool(uptake.cited(catalog(record).corpus, reply)) == is_cited
