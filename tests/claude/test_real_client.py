"""What reaches the model, through the real Claude Code client and the hooks that hookd install wrote."""

import pytest

from tests.support.claude_code import ClaudeCode, subagent, tool
from tests.support.example import MONEY, MONEY_PROMPT, SESSIONS, WEBHOOKS, example_project
from tests.support.home import write_files

RULE = 'title="Never deploy on a Friday" tier="constitutional"'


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
    assert (compacted.count(RULE), compacted.count(MONEY)) == (1, 1)


def test_user_and_committed_hooks_together_speak_once(installed, claude):
    installed.run("install", "--scope", "project", cwd=claude.project)
    assert claude.prompt(MONEY_PROMPT).last.count(MONEY) == 1
    committed_alone = claude.prompt(MONEY_PROMPT, arguments=["--setting-sources", "project"])
    assert committed_alone.last.count(MONEY) == 1


def test_the_registered_mcp_server_connects(installed, claude):
    installed.run("install", "--scope", "local", cwd=claude.project)
    assert '{"name":"hookd","status":"connected"' in claude.prompt("go on").stdout
