"""Private text stays away from hooks and commands, and leaves the disk, in a running daemon."""

import json
import subprocess

import pytest

from hookd.errors import HookdError
from hookd.protocol.recall import Search
from hookd.protocol.records import ListRecords, Show, Topics
from tests.support.example import MONEY_PROMPT, example_project
from tests.support.home import eventually, write_files

FILE = "0004-money-as-integer-cents.md"
MONEY = f"docs/adr/{FILE}"
DENY = json.dumps({"permissions": {"deny": [f"Read({FILE})"]}})
EXCLUDE = f'[index]\nexclude = ["{FILE}"]\n'
CONFLICT = f"<<<<<<< HEAD\n{EXCLUDE}=======\n>>>>>>> main\n"


@pytest.fixture
def root(home):
    root = example_project(home)
    home.run("sync", cwd=root)
    assert MONEY in home.ask(root, MONEY_PROMPT).sources
    return root


def listed(home, root):
    return {record.source for record in home.call(ListRecords(folder=bytes(root)))}


def test_a_new_rule_holds_from_the_next_call_and_goes_when_it_is_removed(home, root):
    digest = home.call(Show(folder=bytes(root), name=MONEY)).sha256
    topics = home.call(Topics(folder=bytes(root)))
    write_files(root, {".claude/settings.local.json": DENY})
    for name in (MONEY, "ADR-4", digest):
        with pytest.raises(HookdError, match="no record is called"):
            home.call(Show(folder=bytes(root), name=name))
    assert FILE not in home.run("why", cwd=root, check=False).stdout
    assert "64-bit" not in home.ask(root, MONEY_PROMPT).context
    assert MONEY not in {hit.source for hit in home.call(Search(folder=bytes(root), query=MONEY_PROMPT))}
    assert home.call(Topics(folder=bytes(root))) != topics
    (root / ".claude/settings.local.json").unlink()
    eventually(lambda: MONEY in listed(home, root))


def test_a_rule_that_was_added_while_the_daemon_was_stopped_holds_at_once(home, root):
    home.run("stop")
    write_files(home.path, {".claude/settings.json": DENY})
    home.start(root)
    assert "64-bit" not in home.ask(root, MONEY_PROMPT).context


def test_a_client_brings_the_rules_of_its_own_folder_and_its_own_user_settings(home, root):
    write_files(root, {"docs/.claude/settings.json": DENY})
    assert "64-bit" not in home.ask(root / "docs", MONEY_PROMPT).context
    other = example_project(home)
    home.run("sync", cwd=other)
    write_files(home.path, {"work/settings.json": DENY})
    transcript = f"{home.path}/work/projects/shop/1.jsonl"
    assert "64-bit" not in home.ask(other, MONEY_PROMPT, transcript_path=transcript).context


def test_a_shared_folder_is_hidden_only_from_the_project_that_denies_it(home):
    write_files(home.path, {"handbook/pay.md": "# Pay\n\nPay is reviewed in March.\n"})
    home.configure(f'[[shared]]\npath = "{home.path}/handbook"\n')
    rule = json.dumps({"permissions": {"deny": ["Read(~/handbook/**)"]}})
    home.run("start")
    assert listed(home, home.project({".claude/settings.json": rule})) == set()
    assert listed(home, home.project()) == {f"{home.path}/handbook/pay.md"}


@pytest.mark.parametrize("is_hook_first", [True, False])
def test_a_new_global_ignore_rule_holds_from_the_next_call(home, root, is_hook_first):
    write_files(home.path, {".config/git/ignore": FILE})
    if is_hook_first:
        assert "64-bit" not in home.ask(root, MONEY_PROMPT).context
    others = listed(home, root)
    assert others
    assert MONEY not in others


def test_hiding_every_record_after_a_briefing_is_no_fault(home, root):
    assert "has indexed" in home.start(root).context
    home.configure('[index]\nexclude = ["*"]\n')
    home.run("sync", cwd=root)
    assert listed(home, root) == set()
    assert "failed" not in (home.state / "daemon.log").read_text()


def test_an_ignore_file_that_is_named_while_empty_is_followed(home, root):
    write_files(home.path, {".gitconfig": "[core]\nexcludesFile = ~/mine\n", "mine": ""})
    assert MONEY in listed(home, root)
    write_files(home.path, {"mine": FILE})
    assert MONEY not in listed(home, root)


def test_gits_settings_outside_the_project_are_followed(home, root):
    write_files(home.path, {".config/git/ignore": FILE})
    eventually(lambda: MONEY not in listed(home, root), seconds=20)  # A timed scan would come later.
    subprocess.run(["git", "add", "-f", MONEY], cwd=root, env=home.env, check=True)
    home.run("sync", cwd=root)
    assert MONEY in listed(home, root)


@pytest.mark.parametrize("whose", ["project", "user"])
def test_the_last_good_settings_hold_across_a_restart(home, root, whose):
    file = root / ".hookd.toml" if whose == "project" else home.state / "config.toml"
    file.write_text(EXCLUDE)
    rest = listed(home, root)
    file.write_text(CONFLICT)
    first, second = (home.ask(root, MONEY_PROMPT) for _ in range(2))
    assert str(file) in first.message
    assert "last good settings hold" in first.message
    assert str(file) not in second.message
    home.run("stop")
    home.run("sync", cwd=root, check=False)
    assert listed(home, root) == rest
    assert rest
    assert MONEY not in rest


def test_with_no_good_settings_hookd_is_silent_and_says_why_once(home, root):
    home.run("remember", "Never deploy on a Friday", "--tier", "constitutional", cwd=root)
    (root / ".hookd.toml").write_text(CONFLICT)
    first = home.start(root)
    assert (first.context, "stays silent" in first.message) == ("", True)
    assert home.ask(root, MONEY_PROMPT).stdout == ""
    assert MONEY not in listed(home, root)
    (root / "new.py").write_text("price = 1.5\n")
    home.run("forget", home.json("list", "--memories", cwd=root)[0]["source"], cwd=root)
    for command in (["search", "money"], ["check"]):
        assert ".hookd.toml" in home.run(*command, cwd=root, check=False).stderr
    (root / ".hookd.toml").write_text("")
    eventually(lambda: MONEY in home.ask(root, MONEY_PROMPT).sources)


@pytest.mark.parametrize("files", [{".hookd.toml": 'index.exclude = ["pay.md"]'}, {".gitignore": "pay.md"}])
def test_excluded_text_leaves_the_disk(home, files):
    notes = {f"notes/{number}.md": f"# Note {number}\n\nAbout carts.\n" for number in range(60)}
    root = home.project(notes | {"notes/pay.md": "# Pay\n\nThe bonus goes to zebrafinch.\n"})
    home.run("sync", cwd=root)
    home.run("search", "zebrafinch", cwd=root)  # This builds the full-text index.

    def copies():
        return [f for f in home.state.rglob("*") if f.is_file() and b"zebrafinch" in f.read_bytes()]

    assert copies()
    write_files(root, files)
    home.run("sync", cwd=root)
    assert copies() == []
    home.run("stop")
    assert home.json("sync", cwd=root)["unchanged"] == len(notes)


def test_a_credential_is_redacted_in_documents_memories_and_explanations(home, root):
    token = "q7xk2lm9pz4rt8vb3nc6hd1jf5gs0wy7"
    line = f"OPENAI_KEY={token}"
    write_files(root, {"docs/keys.md": f"# Keys\n\nThe search service needs {line} to start.\n"})
    printed = [home.run("remember", f"Staging uses {line}", cwd=root), home.run("sync", cwd=root)]
    printed += [home.run(*command, cwd=root) for command in (("show", "docs/keys.md"), ("why", line))]
    for prompt in (f"{line} {MONEY_PROMPT}", "and for refunds?"):
        home.ask(root, prompt, "one conversation")
        printed.append(home.run("why", "--json", cwd=root))
    assert "OPENAI_KEY=[REDACTED]" in printed[-2].stdout
    assert not [done.args for done in printed if token in done.stdout]
    assert not [f for f in home.state.rglob("*") if f.is_file() and token.encode() in f.read_bytes()]
