"""When a memory comes back: as an always-on rule, with its files, or by rank. The reply says which."""

import json

import pytest

from hookd.protocol.memories import Remember
from tests.memories.support import at
from tests.recall.shop import CONSTITUTION, MONEY, SHOP

RULE = "Never push directly to master"
FACT = "The cache never expires."
TIED = "Migrations must be reversible."


@pytest.fixture
def root(hookd):
    root = hookd.project(SHOP)
    hookd.run("sync", cwd=root)
    return root


def opens(hookd, root, path, tool="Read"):
    return hookd.event(root, "PostToolUse", tool_name=tool, tool_input={"file_path": str(root / path)})


@pytest.mark.parametrize("where", [(), ("--share",)])
def test_an_instruction_opens_every_conversation_and_a_fact_does_not(hookd, root, where):
    rule, fact = (hookd.json("remember", text, *where, cwd=root) for text in (RULE, FACT))
    [given] = hookd.start(root).memories
    assert (given["source"], given["tier"], given["text"].strip()) == (rule["source"], "constitutional", RULE)
    assert rule["delivery"] == "Claude will see it at the start of every conversation."
    assert fact["delivery"].startswith("Claude will see it when a prompt bears on it.")
    assert f"rule {RULE}" in " ".join(hookd.run("list", cwd=root).stdout.split())
    assert (rule["memory"]["type"], rule["memory"]["tier"]) == ("fact", "normal")


@pytest.mark.parametrize("stated", ["--type=fact", "--tier=normal", "--type=decision", "--tier=important"])
def test_a_stated_type_or_tier_is_obeyed(hookd, root, stated):
    hookd.run("remember", RULE, stated, cwd=root)
    hookd.run("remember", RULE, cwd=root)
    assert hookd.start(root).sources == []


def test_an_edit_changes_when_it_comes(hookd, root):
    made = hookd.json("remember", FACT, cwd=root)
    assert "at the start" in hookd.run("edit", made["id"], RULE, cwd=root).stdout
    assert hookd.start(root).sources == [made["source"]]
    assert "when a prompt" in hookd.run("edit", made["id"], "--tier", "normal", cwd=root).stdout
    assert hookd.start(root).sources == []


def test_rules_over_the_budget_are_ranked_and_leave_the_constitution_its_half(hookd):
    charter = "# Constitution\n\n" + "Every change begins with a test that fails. " * 6
    root = hookd.project(SHOP | {CONSTITUTION: charter, ".hookd.toml": "[recall]\nstanding_tokens = 300\n"})
    hookd.run("sync", cwd=root)
    for number in range(8):
        hookd.call(Remember(**at(root), text=f"Never restart server {number}."))
    last = hookd.call(Remember(**at(root), text="Always water the office orchids with rainwater."))
    assert "filled recall.standing_tokens" in last.delivery
    given = hookd.start(root).memories
    assert given[0]["source"] == CONSTITUTION
    assert len(given) > 3
    assert all(each["text"] for each in given)
    assert sum(len(each["text"]) for each in given) < 1200
    assert last.source in hookd.ask(root, "How do I water the office orchids?").sources


@pytest.mark.parametrize("where", [(), ("--share",)])
def test_a_memory_comes_with_its_files_and_not_at_the_start(hookd, root, where):
    made = hookd.json(
        "remember", TIED, "--applies-to", "db/**", "--applies-to", "*.{sql,ddl}", *where, cwd=root
    )
    assert "matches db/** or *.{sql,ddl}" in made["delivery"]
    assert opens(hookd, root, "db/2026/up.py").sources == [made["source"]]
    assert opens(hookd, root, "tools/seed.ddl", "Write").sources == [made["source"]]
    assert opens(hookd, root, "src/db.py").sources == hookd.start(root).sources == []


def test_every_memory_tied_to_a_file_comes_beside_its_decision(hookd, root):
    texts = ("Round half to even.", "Refunds are negative rows.", "Ask the auditors first.")
    made = [hookd.call(Remember(**at(root), text=text, applies_to=("src/**",))).source for text in texts]
    assert set(opens(hookd, root, "src/billing/ledger.py").sources) == {*made, MONEY}


def test_globs_are_kept_by_a_repeat_an_export_and_a_checkpoint(hookd, root, tmp_path):
    made = hookd.json("remember", TIED, "--applies-to", "./up.py", cwd=root / "docs")
    hookd.run("remember", TIED, "--applies-to", root / "db/**", cwd=root)
    hookd.run("export", tmp_path, cwd=root)
    hookd.run("checkpoint", "create", "tied", cwd=root)
    assert hookd.json("edit", made["id"], "--applies-to", "", cwd=root)["memory"]["applies_to"] == []
    hookd.run("checkpoint", "restore", "tied", cwd=root)
    hookd.run("import", tmp_path, cwd=(other := hookd.project()))
    for project in (root, other):
        assert hookd.json("show", made["id"], cwd=project)["governs"] == ["docs/up.py", "db/**"]


@pytest.mark.parametrize("glob", ["/etc/*", "../*", "!*.py", "a" * 500, " "])
def test_a_glob_that_can_match_nothing_is_refused(hookd, root, glob):
    done = hookd.run("remember", TIED, "--applies-to", glob, cwd=root, check=False)
    assert (done.returncode, "give a glob" in done.stderr) == (1, True)
    assert "memory:" not in json.dumps(hookd.json("list", cwd=root))


def test_the_reply_names_the_decision_on_the_same_subject(hookd, root):
    text = "Store money amounts as floats in the ledger"
    assert f"same subject, {MONEY}" in hookd.run("remember", text, cwd=root).stdout
    assert hookd.json("remember", RULE, cwd=root)["may_contradict"] is None
    assert hookd.json("remember", text, "--supersedes", MONEY, cwd=root)["may_contradict"] is None
