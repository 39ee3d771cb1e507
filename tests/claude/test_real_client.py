"""What reaches the model, through the real Claude Code client and the hooks that hookd install wrote."""

import sys

import pytest

from tests.memories.support import git
from tests.support.claude_code import ClaudeCode, subagent, text_of, tool
from tests.support.example import MONEY, MONEY_PROMPT, SESSIONS, WEBHOOKS, example_project
from tests.support.home import write_files

RULE = 'title="Never deploy on a Friday" tier="constitutional"'
LISTED = '- 0004-money-as-integer-cents.md "'
WEBHOOKS_PROMPT = "make the payment webhook handler idempotent, so that a duplicate event is ignored"


@pytest.fixture
def claude(installed):
    client = ClaudeCode(installed.env, example_project(installed))
    installed.run("sync", cwd=client.project)
    return client


def add_standing_rule(home, root):
    home.run("remember", "Never deploy on a Friday", "--tier", "constitutional", cwd=root)


def test_the_first_prompt_after_a_cold_start_brings_the_right_record(installed):
    claude = ClaudeCode(installed.env, example_project(installed))
    installed.run("stop")
    run = claude.prompt(MONEY_PROMPT)
    assert run.last.count(MONEY) == 1
    assert "whole cents in a 64-bit integer" in run.last
    assert SESSIONS not in run.last
    environment = f"/proc/{installed.json('status')['pid']}/environ"
    with open(environment, "rb") as variables:
        assert b"ANTHROPIC" not in variables.read()
    installed.run("stop")  # The daemon was started inside the client's network namespace.


def test_chatter_brings_nothing(claude):
    assert "<memory " not in claude.prompt("thanks, that looks good").last


def test_a_yes_brings_the_record_on_what_claude_offered(claude):
    assert MONEY not in claude.prompt("go on", f"Shall I {MONEY_PROMPT}?").last
    assert MONEY in claude.prompt("yes please", resume=True).last


def test_a_file_brings_its_record_once(claude):
    file = str(claude.project / "src/pricing.py")
    run = claude.prompt("go on", tool("Read", file_path=file), tool("Read", file_path=file, limit=2))
    assert [text.count(MONEY) for text in run.texts] == [0, 1, 1]


def test_a_failure_brings_the_record_that_names_it_once(claude):
    errors = {"a.log": "ValueError: no such thing", "b.log": "shop.errors.DuplicateEventError: evt_81"}
    write_files(claude.project, errors)
    unknown, named = (tool("Bash", command=f"cat {log}; exit 1") for log in errors)
    run = claude.prompt("go on", unknown, named, named)
    assert [text.count(WEBHOOKS) for text in run.texts] == [0, 0, 1, 1]


def test_a_subagent_gets_the_rules_and_what_bears_on_its_task_once(installed, claude):
    add_standing_rule(installed, claude.project)
    read = tool("Read", file_path=str(claude.project / "src/pricing.py"))
    _, first, after_reading, parent = claude.prompt("go on", subagent(MONEY_PROMPT), read, "Finished.").texts
    assert [(text.count(MONEY), text.count(RULE)) for text in (first, after_reading)] == [(1, 1), (1, 1)]
    assert MONEY not in parent


def test_rules_and_records_come_again_after_compaction_and_not_before(installed, claude):
    add_standing_rule(installed, claude.project)
    claude.prompt(MONEY_PROMPT)
    resumed = claude.prompt(MONEY_PROMPT, resume=True).last
    assert (resumed.count(RULE), resumed.count(MONEY)) == (1, 1)
    claude.compact()
    compacted = claude.prompt(MONEY_PROMPT, resume=True).last
    assert compacted.count(MONEY_PROMPT) == 1
    # The record is named twice: by a reminder after the compaction, and by its quotation for the prompt.
    assert (compacted.count(RULE), compacted.count(MONEY)) == (1, 2)
    assert compacted.count("whole cents in a 64-bit integer") == 2  # In the list, and in the quotation.


def test_the_decision_list_comes_at_the_start_and_after_a_compaction_and_not_on_resuming(claude):
    assert claude.prompt("go on").last.count(LISTED) == 1
    assert claude.prompt("go on", resume=True).last.count(LISTED) == 1
    claude.compact()
    compacted = claude.prompt("thanks", resume=True).last
    assert (compacted.count(LISTED), compacted.count("hookd has indexed")) == (1, 1)


def test_a_subagent_gets_the_decision_list(claude):
    _, own, _ = claude.prompt("go on", subagent("say hello"), "Finished.").texts
    assert (own.count(LISTED), own.count("hookd has indexed")) == (1, 0)


def commit(root):
    git(root, "add", ".")
    git(root, "commit", "-m", "all")


def test_after_entering_a_worktree_its_files_and_new_decisions_count_and_nothing_is_repeated(
    installed, claude
):
    commit(claude.project)
    tree = claude.project / ".claude/worktrees/w"
    decision = "---\napplies_to: jobs/**\n---\n# Jobs run nightly\n\nStatus: accepted\n\nJobs run at night.\n"
    write_files(installed.path, {"jobs.md": decision})  # One that Claude wrote itself would not be quoted.
    run = claude.prompt(
        "go on",
        tool("EnterWorktree", name="w"),
        tool("Read", file_path=str(tree / "src/pricing.py")),
        tool("Bash", command=f"cp {installed.path}/jobs.md {tree}/docs/adr/0099-jobs.md"),
        tool("Bash", command=f"{sys.executable} -m hookd sync"),
        tool("Write", file_path=str(tree / "jobs/mail.py"), content="pass\n"),
        tool("Read", file_path=str(claude.project / "src/pricing.py")),
    )
    assert [text.count(MONEY) for text in run.texts] == [0, 0, 1, 1, 1, 1, 1]
    assert run.last.count('source="docs/adr/0099-jobs.md"') == 1


def test_a_subagent_in_its_own_worktree_gets_the_rules_its_task_and_its_files(installed, claude):
    commit(claude.project)
    add_standing_rule(installed, claude.project)
    launch = subagent(WEBHOOKS_PROMPT)
    launch["input"]["isolation"] = "worktree"
    run = claude.prompt("go on", launch, tool("Read", file_path="src/pricing.py"), "Finished.")
    _, first, after_reading, _ = run.texts
    assert "worktrees/agent-" in text_of(run.requests[1])
    assert [first.count(each) for each in (RULE, WEBHOOKS, MONEY)] == [1, 1, 0]
    assert [after_reading.count(each) for each in (RULE, WEBHOOKS, MONEY)] == [1, 1, 1]


def test_after_cd_the_other_project_answers_and_gives_its_rules_once(installed, claude):
    first = ClaudeCode(installed.env, installed.project())
    add_standing_rule(installed, claude.project)
    steps = [send(MONEY_PROMPT), (f"/cd {claude.project}\r", "Moved to"), send("thanks"), send(MONEY_PROMPT)]
    run = first.interact(*steps, trusted=[claude.project])
    assert [(text.count(RULE), text.count(MONEY)) for text in run.texts] == [(0, 0), (1, 0), (1, 1)]
    assert [text.count(LISTED) for text in run.texts] == [0, 1, 1]


def send(prompt):
    return f"{prompt}\r", "Done."


def rewind(keys):
    """Go back to before the last prompt, which the client then puts in the input box."""
    return (keys, "Rewind"), ("\x1b[A", ""), ("\r", "Restore conversation"), ("\r", "")


@pytest.mark.parametrize(("keys", "edit"), [("/rewind\r", ""), ("/rewind\r", " please"), ("\x1b\x1b", "")])
def test_a_record_comes_again_after_a_rewind(installed, claude, keys, edit):
    add_standing_rule(installed, claude.project)
    run = claude.interact(send(MONEY_PROMPT), *rewind(keys), send(edit), send(f"again: {MONEY_PROMPT}"))
    assert [text.count(MONEY_PROMPT) for text in run.texts] == [1, 1, 2]
    assert [(text.count(MONEY), text.count(RULE)) for text in run.texts] == [(1, 1)] * 3


def test_a_rewind_that_left_no_sign_is_learnt_from_the_transcript(claude):
    before = send(WEBHOOKS_PROMPT)
    after = send(f"again: {MONEY_PROMPT}"), send(f"again: {WEBHOOKS_PROMPT}")
    run = claude.interact(before, send(MONEY_PROMPT), *rewind("\x1b\x1b"), send(" please"), *after)
    assert [text.count(MONEY) for text in run.texts] == [0, 1, 0, 1, 1]
    assert run.last.count(WEBHOOKS) == 1


def test_a_compaction_while_paused_is_not_missed(installed, claude):
    claude.prompt(MONEY_PROMPT)
    installed.run("pause", cwd=claude.project)
    claude.compact()
    installed.run("resume", cwd=claude.project)
    assert claude.prompt(MONEY_PROMPT, resume=True).last.count(MONEY) == 1


@pytest.mark.parametrize(("task", "webhooks"), [(MONEY_PROMPT, 0), (WEBHOOKS_PROMPT, 1)])
def test_a_fork_is_told_only_what_it_does_not_inherit(installed, claude, task, webhooks):
    add_standing_rule(installed, claude.project)
    claude.environment["CLAUDE_CODE_FORK_SUBAGENT"] = "1"
    run = claude.prompt(MONEY_PROMPT, tool("Agent", description="A task", prompt=task, subagent_type="fork"))
    [forked] = [text for text in run.texts if "Your directive" in text]
    assert [forked.count(each) for each in (RULE, LISTED, MONEY, WEBHOOKS)] == [1, 1, 1, webhooks]


def test_user_and_committed_hooks_together_speak_once(installed, claude):
    installed.run("install", "--scope", "project", cwd=claude.project)
    assert claude.prompt(MONEY_PROMPT).last.count(MONEY) == 1
    committed_alone = claude.prompt(MONEY_PROMPT, arguments=["--setting-sources", "project"])
    assert committed_alone.last.count(MONEY) == 1


def test_the_registered_mcp_server_connects(installed, claude):
    installed.run("install", "--scope", "local", cwd=claude.project)
    assert '{"name":"hookd","status":"connected"' in claude.prompt("go on").stdout
