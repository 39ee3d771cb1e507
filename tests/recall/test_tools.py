import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd.daemon.hooks.subagents import UNSURE
from hookd.recall.failures import records_for_error
from hookd.recall.files import claims_on, records_for_file
from hookd.records import Kind, Status
from hookd.text.globs import read_globs
from tests.recall.shop import (
    ABOUT_MONEY,
    ABOUT_THUMBNAILS,
    CONSTITUTION,
    MONEY,
    POLLING,
    RULED_SHOP,
    THUMBNAILS,
    WEBHOOKS,
    catalog,
    decision,
    record,
)
from tests.support.home import write_files

LEDGER = "src/billing/ledger.py"
SCAN_ERROR = "Exit code 1\n\x1b[31mError: scan7.jpg: VipsJpeg: out of order read at line 512\x1b[0m"
OTHERS = [record(f"other{number}") for number in range(10)]


def read(hookd, root, path, session=None, **fields):
    arguments = {"file_path": str(root / path)}
    return hookd.event(root, "PostToolUse", session, tool_name="Read", tool_input=arguments, **fields)


def fail(hookd, root, error, session=None, **fields):
    fields |= {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": error}
    return hookd.event(root, "PostToolUseFailure", session, **fields)


def launch(hookd, root, session, task, call="call", kind="general-purpose"):
    arguments = {"prompt": task, "subagent_type": kind}
    said = hookd.event(root, "PreToolUse", session, tool_name="Agent", tool_input=arguments, tool_use_id=call)
    assert said.stdout == ""


def start(hookd, root, session, agent, kind="general-purpose"):
    return hookd.event(root, "SubagentStart", session, agent_id=agent, agent_type=kind)


def governors(path, *records):
    index = catalog(*records)
    return [
        choice.record.title for choice in records_for_file(index, claims_on(index.corpus, path), path).choices
    ]


def test_reading_a_file_brings_its_decision_once_and_touches_no_permission(hookd, shop, session):
    said = read(hookd, shop, LEDGER, session)
    assert said.sources == [MONEY]
    assert set(said.reply["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert read(hookd, shop, LEDGER, session).stdout == ""
    assert read(hookd, shop, LEDGER, session, agent_id="a1").sources == [MONEY]


def test_parallel_reads_bring_a_record_once(hookd, shop, session):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda call: read(hookd, shop, LEDGER, session, tool_use_id=str(call)), range(8))
        assert [source for said in answers for source in said.sources] == [MONEY]


@pytest.mark.parametrize("path", ["src/stock/poller.py", POLLING])
def test_a_file_of_a_dead_decision_brings_its_successor(hookd, shop, path):
    assert read(hookd, shop, path).sources == [WEBHOOKS]


@pytest.mark.parametrize("path", ["src/other.py", f"../elsewhere/{LEDGER}", MONEY, "a\0b"])
def test_other_files_bring_nothing(hookd, shop, path):
    assert read(hookd, shop, path).stdout == ""


def test_a_project_reached_through_a_symlink_is_the_same(hookd, shop, tmp_path):
    (tmp_path / "link").symlink_to(shop)
    assert read(hookd, tmp_path / "link", LEDGER).sources == [MONEY]


def test_the_two_most_specific_records_win():
    records = [
        record("python", governs=("*.py",), kind=Kind.RULE),
        decision("folder", mentions=("src/billing/",)),
        record("glob", governs=("src/billing/**",), kind=Kind.RULE),
        decision("exact", mentions=(LEDGER,)),
    ]
    assert governors(LEDGER, *records, *OTHERS) == ["exact", "glob"]
    assert governors("src/billing/tax.py", *records, *OTHERS) == ["glob", "folder"]
    assert governors("tools/x.py", *records, *OTHERS) == ["python"]


def test_a_path_that_half_the_records_mention_governs_nothing():
    crowd = [decision(str(number), mentions=(LEDGER,)) for number in range(4)]
    assert governors(LEDGER, *crowd, *OTHERS[:4]) == []
    assert len(governors(LEDGER, *crowd, *OTHERS)) == 2
    assert governors(LEDGER, crowd[0]) == ["0"]


def test_a_decision_that_names_a_class_governs_its_file():
    queue = decision("queue", "Every job goes through `OrderQueue`, not an order list.")
    assert governors("src/OrderQueue.java", queue) == governors("src/order-queue.ts", queue) == ["queue"]
    assert governors("src/Order.java", queue) == governors("src/OrderList.java", queue) == []


def test_vague_mentions_govern_nothing():
    assert governors("src/web/index.ts", decision("vague", mentions=("index.ts", "src/"))) == []
    assert governors("src/billing/tests/a.py", decision("package", mentions=("src/billing/",))) == []
    assert governors(LEDGER, decision("named", mentions=("ledger.py",))) == ["named"]
    assert governors(LEDGER, decision("elsewhere", mentions=("lib/ledger.py",))) == []
    assert governors(LEDGER, record("done", mentions=(LEDGER,), kind=Kind.PLAN, status=Status.ARCHIVED)) == []


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("*.{ts,tsx}", "a/b/c.tsx", True),
        ("src/*.ts", "src/a/b.ts", False),
        ("src/**/*.ts", "src/b.ts", True),
        ("./src/api/", "src/api/v1/x.go", True),
        ("src/api", "src/api2/x.go", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/*.[jt]sx", "app/[id]/page.tsx", True),
        ("src/*", "src/a/b.ts", False),
        ("#notes/a\\b", "#notes/a\\b", True),
        ("*a" * 60 + "b", "a" * 200, False),
        ("{a,b}" * 40, "a" * 40, False),
    ],
)
def test_globs(pattern, path, matches):
    assert any(glob.matches(path.split("/")) for glob in read_globs(pattern)) is matches


def test_a_failure_brings_the_record_that_names_it_once(hookd, shop, session):
    assert fail(hookd, shop, SCAN_ERROR, is_interrupt=True).stdout == ""
    said = fail(hookd, shop, SCAN_ERROR, session)
    assert said.sources == [THUMBNAILS]
    assert "out of order read" in said.context
    assert fail(hookd, shop, SCAN_ERROR, session).stdout == ""


@pytest.mark.parametrize(
    ("written", "output", "is_named"),
    [
        ("Retry on PAY-4012.", "error PAY-4012: card declined", True),
        ("Retry on PAY-4012.", "error PAY-40123: card declined", False),
        ("`ERR_OSSL_EVP_UNSUPPORTED` means Node 17.", "  code: 'ERR_OSSL_EVP_UNSUPPORTED'", True),
        ("A LedgerDriftError needs a replay.", "shop.ledger.LedgerDriftError: off by 3", True),
        ('On "database is locked", use WAL.', "sqlite3.OperationalError: database is locked", True),
        ("We saw too many clients\nalready, so we pool.", "FATAL:  sorry, too many clients already", True),
        ("The database is never locked by readers.", "sqlite3.OperationalError: database is locked", False),
        ("Raise ValueError on bad input.", "ValueError: invalid literal for int()", False),
        ("You may see `No such file or directory`.", "cat: x: No such file or directory", False),
        ("Set `DATABASE_URL` first.", "Error: DATABASE_URL is not set", False),
        ("Run `npm run build` to release.", "npm run build failed", False),
        ("See `src/billing/ledger.py`.", "FAILED src/billing/ledger.py::test_sum", False),
    ],
)
def test_only_an_exact_and_telling_error_counts(written, output, is_named):
    choices, _ = records_for_error(catalog(record("runbook", written), *OTHERS), output, "make")
    assert [choice.record.title for choice in choices] == ["runbook"] * is_named


def test_a_subagent_gets_its_task_and_the_rules_whatever_its_parent_saw(hookd, shop, session):
    hookd.start(shop, session)
    hookd.ask(shop, ABOUT_MONEY, session)
    for agent, task, source in (("a1", ABOUT_MONEY, MONEY), ("a2", ABOUT_THUMBNAILS, THUMBNAILS)):
        launch(hookd, shop, session, task)
        said = start(hookd, shop, session, agent)
        assert said.sources == [source, CONSTITUTION]
        assert UNSURE not in said.context
    assert read(hookd, shop, LEDGER, session, agent_id="a1").stdout == ""
    assert THUMBNAILS in hookd.ask(shop, ABOUT_THUMBNAILS, session).sources
    assert start(hookd, shop, session, "a3").sources == [CONSTITUTION]


def test_subagents_of_different_types_are_told_apart_in_any_order(hookd, shop, session):
    launch(hookd, shop, session, ABOUT_MONEY, kind="Explore")
    launch(hookd, shop, session, ABOUT_THUMBNAILS, kind="Plan")
    assert start(hookd, shop, session, "a1", "Plan").sources == [THUMBNAILS, CONSTITUTION]
    assert start(hookd, shop, session, "a2", "Explore").sources == [MONEY, CONSTITUTION]


def test_subagents_that_cannot_be_told_apart_each_get_their_own_and_hear_of_the_doubt(hookd, shop, session):
    launch(hookd, shop, session, ABOUT_MONEY)
    launch(hookd, shop, session, ABOUT_THUMBNAILS)
    for agent in ("a1", "a2"):
        said = start(hookd, shop, session, agent)
        assert said.sources == [MONEY, THUMBNAILS, CONSTITUTION]
        assert UNSURE in said.context


def test_what_did_not_fit_follows_once_the_task_is_known(hookd, synced, session):
    settings = "[recall]\nmax_characters = 700\n[surface]\ndecision_list = false\n"
    root = synced(RULED_SHOP | {".hookd.toml": settings})
    launch(hookd, root, session, ABOUT_MONEY, "first")
    launch(hookd, root, session, ABOUT_THUMBNAILS, "second")
    assert "WebP format" not in start(hookd, root, session, "a1").context
    write_files(hookd.path, {f"{session}/subagents/agent-a1.meta.json": json.dumps({"toolUseId": "second"})})
    assert "WebP format" in read(hookd, root, "x.py", session, agent_id="a1").context
    assert read(hookd, root, "x.py", session, agent_id="a1").stdout == ""


def test_each_kind_obeys_its_switch(hookd, synced, session):
    root = synced(
        RULED_SHOP | {".hookd.toml": "[surface]\nfiles = false\nfailures = false\nsubagents = false\n"}
    )
    launch(hookd, root, session, ABOUT_MONEY)
    answers = read(hookd, root, LEDGER), fail(hookd, root, SCAN_ERROR), start(hookd, root, session, "a1")
    assert [said.stdout for said in answers] == [""] * 3
