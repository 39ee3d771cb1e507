"""hookd inside the real clients of Codex, Gemini CLI, Copilot CLI and OpenCode."""

import json
import re

import pytest

from tests.agents.shop import ABOUT_FALCON, ABOUT_MONEY, CAUGHT, DECIDED, PRIVATE, shop
from tests.guards.shop import CART, MONEY
from tests.support.documents import adr
from tests.support.guests import CLIENTS
from tests.support.home import write_files

LISTED = "Run jobs with RQ"
FOR_FILE = "Every ledger entry names its currency"
RULE = {
    ".cursor/rules/ledger.mdc": f"---\nglobs: src/ledger.py\n---\n# Ledger\n\n{FOR_FILE}.\n",
    "src/ledger.py": "x = 1\n",
}
OLD, NEW = "def add(line):", "def add(price: float):"


def install(home, name):
    """A busy machine may need longer than the usual timeouts."""
    home.run("install", "--agent", name)
    for file in home.path.glob(f".{name}/**/*.json"):
        file.write_text(re.sub(r'("timeout(?:Sec)?": )10', r"\g<1>120", file.read_text()))


@pytest.mark.parametrize("name", CLIENTS)
def test_each_thing_reaches_the_model_once_and_a_denied_file_never(home, name):
    root = shop(home, RULE)
    client = CLIENTS[name](home, root)
    client.deny(PRIVATE)
    install(home, name)
    run = client.prompt(
        f"{ABOUT_MONEY} {ABOUT_FALCON}",
        client.read("src/ledger.py"),
        client.edit(CART, OLD, NEW),
        client.shell("echo 'total: float = 0' >src/b.py"),
        client.search("escrow agent for the payout, or one queue for jobs"),
    )
    before_search = run.texts[:-1]
    assert [text.count(LISTED) for text in before_search] == [1, 1, 1, 1]
    assert [text.count(DECIDED) for text in before_search] == [1, 1, 1, 1]
    assert [text.count(FOR_FILE) for text in before_search] == [0, 1, 1, 1]
    assert [text.count(CAUGHT) for text in run.texts] == [0, 0, 1, 2, 2]
    assert "Jobs go through one queue" in run.last.removeprefix(run.texts[-2])
    assert "hookd-guards" in json.dumps(run.requests[0])
    assert "Zanzibar" not in json.dumps(run.requests)
    assert "Zanzibar" in home.ask(root, ABOUT_FALCON).context  # The rule binds this agent alone.
    assert {entry["agent"] for entry in home.json("log", cwd=root)} == {name, "claude"}


@pytest.mark.parametrize("name", CLIENTS)
@pytest.mark.parametrize("fault", ["daemon cannot start", "files are deleted"])
def test_a_turn_goes_through_when_hookd_is_broken(home, name, fault):
    root = shop(home)
    client = CLIENTS[name](home, root)
    install(home, name)
    home.run("stop")
    if fault == "files are deleted":
        (home.state / "hook.sh").unlink()
    else:
        (home.state / "run").rename(home.state / "was-run")
        (home.state / "run").write_text("A file is where the socket's folder belongs.")
    run = client.prompt(ABOUT_MONEY, client.edit(CART, OLD, NEW))
    assert ABOUT_MONEY in run.last
    assert "project-memory" not in run.last.replace("project-memory blocks", "")
    assert NEW in (root / CART).read_text()


@pytest.mark.parametrize("is_in_both", [False, True])
def test_copilot_is_answered_once_through_claude_codes_entries(home, is_in_both):
    root = shop(home)
    client = CLIENTS["copilot"](home, root)
    home.run("install", "--scope", "project", cwd=root)
    if is_in_both:
        install(home, "copilot")
    run = client.prompt(ABOUT_MONEY, client.edit(CART, OLD, NEW))
    assert [run.last.count(text) for text in (LISTED, DECIDED, CAUGHT)] == [1, 1, 1]
    shown = [(each["agent"], each["occasion"]) for each in home.json("log", cwd=root) if MONEY in each["ids"]]
    assert shown == [("copilot", "edit"), ("copilot", "prompt")]


def test_copilot_hears_the_persons_own_prompt_hooks_too(home):
    client = CLIENTS["copilot"](home, shop(home))
    install(home, "copilot")
    hook = {"type": "command", "bash": """echo '{"additionalContext": "It is Friday."}'"""}
    own = json.dumps({"version": 1, "hooks": {"userPromptSubmitted": [hook]}})
    write_files(home.path, {".copilot/hooks/mine.json": own})
    run = client.prompt(ABOUT_MONEY)
    assert [run.last.count(text) for text in (ABOUT_MONEY, "It is Friday.", DECIDED)] == [1, 1, 1]


def test_codex_is_given_a_long_answer_in_chinese_whole(home):
    rule = "---\nalwaysApply: true\n---\n# 规则{}\n\n" + "金额一律以分为单位保存。" * 40
    rules = {f".cursor/rules/{number}.mdc": rule.format(number) for number in range(20)}
    rules |= {
        f"docs/adr/1{number:03}-a.md": adr(f"第{number}项：{'缓存的策略' * 8}", "使用缓存。")
        for number in range(99)
    }
    client = CLIENTS["codex"](home, shop(home, rules))
    install(home, "codex")
    block = re.search("<project-memory>.*?</project-memory>", client.prompt("hello").last, re.S)[0]
    assert 7000 < len(block.encode()) <= 10_000
    assert "缓存的策略" in block and "truncated" not in block
