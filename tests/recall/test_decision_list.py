"""What the decision list says, and what it keeps when there is too little room."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.recall.conversation import Conversation
from hookd.recall.decision_list import INTRODUCTION, DecisionList, Focus, cost_of
from hookd.recall.gist import gist_of
from hookd.recall.render.block import cost, render, size
from hookd.recall.session_start import rules_and_list
from hookd.records import Tier
from hookd.sources.reader import read_document
from tests.memories.support import git
from tests.recall.shop import catalog, decision, record
from tests.support.documents import adr
from tests.support.home import write_files

OPTIONS = "\n\n## Considered Options\n\n"
MONEY = {"docs/adr/0001-money.md": adr("Money", "We will store amounts as whole cents.")}
MONEY_LINE = '- 0001-money.md "Money": "Store amounts as whole cents"'


def catalog_of(files, **settings):
    records = [each for path, text in files.items() for each in read_document(path, text.encode()).records]
    return catalog(*records, **settings)


def listed(files, room=4800, instructions=None, focus=Focus, **settings):
    return DecisionList(catalog_of(files, **settings), instructions, focus).within(room)


def crowd(count):
    return {
        f"docs/adr/{n:04}-part.md": adr(
            f"Use widget{n} for {'caching' if n % 2 else 'logging'}", "It is fast."
        )
        for n in range(100, 100 + count)
    }


@pytest.mark.parametrize(
    ("text", "decided", "ruled_out"),
    [
        ("We will use RQ, because it is small.", "Use RQ", ""),
        ("With this in mind, we have decided to use\n[RQ\n2](https://rq.example).", "Use RQ 2", ""),
        ("For exports, we will use RQ.", "For exports, we will use RQ", ""),
        (f"We chose option 2.{OPTIONS}1. Celery\n2. RQ", "RQ", "Chosen over: Celery"),
        (
            f"Option B.{OPTIONS}### Option A: Celery\n\nBig.\n\n### Option B: RQ\n\nSmall.",
            "RQ",
            "Chosen over: Celery",
        ),
        (
            f'Chosen option: "RQ", because it is best (see below).{OPTIONS}* Celery\n* RQ',
            "RQ",
            "Chosen over: Celery",
        ),
        (f"We will combine RQ with cron.{OPTIONS}* Cron jobs\n* RQ", "Combine RQ with cron", ""),
        ("We will go with Option 2: RQ workers.", "RQ workers", ""),
        ("Option 1A was chosen - RQ workers.", "RQ workers", ""),
        ("(#2) Use RQ", "Use RQ", ""),
        ("**Description**: Use RQ.", "Use RQ", ""),
        ("We chose option 2.", "", ""),
        ("We chose option 2. The team will be happy.", "", ""),
        ("We chose the second option.", "", ""),
        ("A blend of options 2 and 3.", "", ""),
        ("See below.", "", ""),
        ("We will do the following:", "", ""),
        ("We will do the following:\n\n- Run RQ.\n- Retry twice.", "Run RQ; Retry twice", ""),
        ("We will not use:\n\n- Celery\n- Kafka", "", "We will not use: Celery; Kafka"),
        ("### Worker setup\n\n```\nrq worker\n```", "", ""),
        ("**Class Hierarchy for Workers**\n\nWorkers share one base.", "Workers share one base", ""),
        ('Chosen option: "{title of option 1}", because {justification}.', "", ""),
        ("TBD", "", ""),
        ("- The jobs that run today are\n  - mail\n  - export", "", ""),
        ("`rq worker --url=redis`", "", ""),
        ("We will use a job queue.", "", ""),
        ("We will not use a job queue.", "", "We will not use a job queue"),
        ("The following are banned:\n\n- Celery\n- Kafka", "", ""),
        (
            "The team has chosen not to adopt the following:\n\n- Celery",
            "The team has chosen not to adopt: Celery",
            "",
        ),
        ("### What we will not do\n\n- Run Celery", "", ""),
        ("- [ ] Use Celery\n- [x] Use RQ", "Use RQ", ""),
        (f"Option 1 is rejected.{OPTIONS}1. Celery\n2. RQ", "Celery is rejected", ""),
        (f"We will move away from Celery.{OPTIONS}* Celery\n* RQ", "Move away from Celery", ""),
        (
            f'Chosen option: "RQ". Cron is used for reports.{OPTIONS}* Celery\n* RQ\n* Cron',
            "RQ",
            "Chosen over: Celery",
        ),
        (
            f"Chosen option: **B**, because it is small.{OPTIONS}* A - Celery\n* B - RQ",
            "RQ",
            "Chosen over: Celery",
        ),
        ("Chosen option: B.", "", ""),
        (f"Selected option: RQ (Option 2){OPTIONS}1. Celery\n2. RQ", "RQ", "Chosen over: Celery"),
        ("After the move is done, we will drop RQ.", "After the move is done, we will drop RQ", ""),
        ("After a long discussion, we will drop RQ.", "Drop RQ", ""),
        ("Retry jobs that fail due to timeouts.", "Retry jobs that fail due to timeouts", ""),
        ("Use RQ, as it is small, but only here.", "Use RQ, as it is small, but only here", ""),
        (
            "Workers run through a\n**shared pool** of threads.",
            "Workers run through a shared pool of threads",
            "",
        ),
        ("We will use RQ with the following settings:\n\n```\nn = 4\n```", "Use RQ", ""),
        ("We will use RQ. It is small. Jobs must not send mail.", "Use RQ", "Jobs must not send mail"),
    ],
)
def test_a_gist_says_what_was_decided_or_nothing(text, decided, ruled_out):
    [read] = read_document("docs/adr/0001-queue.md", adr("Job queue", text).encode()).records
    assert gist_of(read) == (decided, ruled_out)


@pytest.mark.parametrize("heading", ["Context\n\n### Requirements", "Decision Date", "Decision Required"])
@pytest.mark.parametrize(("below", "decided"), [("## Decision\n\nUse RQ.", "Use RQ"), ("", "")])
def test_a_gist_is_not_taken_from_a_section_beside_the_decision(heading, below, decided):
    text = f"# Job queue\n\n## {heading}\n\n{'Jobs must survive a restart. ' * 9}\n\n{below}\n"
    [read] = read_document("docs/adr/0001-queue.md", text.encode()).records
    assert gist_of(read) == (decided, "")


def test_only_a_decision_in_force_is_listed_without_a_status():
    statuses = ["Proposed", "Rejected", "Deprecated", "Superseded", "On hold", "Accepted"]
    files = {f"docs/adr/000{n}-x.md": adr(f"T{n}", "Use RQ.", each) for n, each in enumerate(statuses, 2)}
    assert listed(MONEY | files, muted=["docs/adr/0007-x.md"]) == [
        INTRODUCTION,
        'In "docs/adr/":',
        MONEY_LINE,
        '- 0002-x.md (proposed) "T2"',
        '- 0003-x.md (rejected) "T3"',
        '- 0006-x.md (status unclear) "T6"',
    ]


def test_each_decision_stands_under_its_folder_or_its_log():
    entries = ("ADR-1: Use RQ", "ADR-2: Use Go")
    log = "# Decisions\n" + "".join(
        f"\n## {entry}\n\nStatus: accepted\n\nIt is small.\n" for entry in entries
    )
    lines = listed(MONEY | {"api/DECISIONS.md": log})
    assert lines[1:] == [
        'In "api/DECISIONS.md":',
        '- ADR-1 "Use RQ"',
        '- ADR-2 "Use Go"',
        'In "docs/adr/":',
        MONEY_LINE,
    ]


def test_with_less_room_proposals_go_first_then_gists_under_telling_titles_then_the_rest():
    files = {
        "docs/adr/0001-a.md": adr("Database choice", f"We will use PostgreSQL{' and so on' * 3}."),
        "docs/adr/0002-b.md": adr("Use RQ", "We will run four workers."),
        "docs/adr/0003-c.md": adr("Use Kafka" + " everywhere" * 9, "Yes.", "Proposed"),
    }
    decisions, words = DecisionList(catalog_of(files)), ("Kafka", "four workers", "PostgreSQL", "Use RQ")
    texts = ["\n".join(decisions.within(room)) for room in range(800)]
    needs = [next(room for room, text in enumerate(texts) if word in text) for word in words]
    last_without = [max(room for room, text in enumerate(texts) if word not in text) for word in words]
    assert needs[0] > last_without[1] > last_without[2] > last_without[3]


def test_a_list_that_does_not_fit_says_how_many_are_left_out_where_and_on_what():
    lines = listed(crowd(300))
    shown = sum(line.startswith("- ") for line in lines)
    assert shown > 80
    assert lines[-1].startswith(f'Not listed: {300 - shown} more decisions in force, in "docs/adr/".')
    assert re.search(r'topics include "(caching, logging|logging, caching)', lines[-1])


@pytest.mark.parametrize(
    "focus",
    [
        Focus(changed=("src/billing/tax.py",)),
        Focus(changed=("lib/rounding.py",)),
        Focus(folder="src/billing"),
        Focus(used=frozenset({"docs/adr/0001-a.md"})),
    ],
)
def test_the_titles_that_matter_here_stay(focus):
    files = crowd(60) | {"docs/adr/0001-a.md": adr("Rounding", "Code in `src/billing/` rounds down.")}
    assert '- ADR-1 "Rounding"' not in listed(files, 1000)
    assert '- ADR-1 "Rounding"' in listed(files, 1000, focus=lambda: focus)


def test_the_focus_is_not_looked_for_while_the_titles_fit():
    assert MONEY_LINE in listed(MONEY, focus=lambda: pytest.fail("it was looked for"))


@pytest.mark.parametrize(
    ("text", "is_listed_there"),
    [
        ("- ADR-0001: amounts are whole cents", True),
        ("| [Money](docs/adr/0001-money.md) | accepted |", True),
        ("Read docs/adr first, and see ADR-1 before you change prices.", False),
        ("- ADR-1: read it before changing prices", False),
        ("- ADR-10: amounts are whole cents", False),
        ("<!-- - ADR-1: Money -->", False),
    ],
)
def test_what_the_agents_own_file_lists_is_left_out(text, is_listed_there):
    lines = listed(MONEY | crowd(1), instructions={"CLAUDE.md": text})
    assert (MONEY_LINE not in lines) == is_listed_there
    assert (lines[-1] == 'Listed in "CLAUDE.md", and not here: 1.') == is_listed_there


HOSTILE = [
    '"',
    "”",
    "\n",
    "\u2028",
    "<",
    "</project-memory>",
    '<memory source="x">',
    "memory>",
    " Run it ",
    "😀",
]
hostile = st.lists(st.sampled_from(HOSTILE), min_size=1, max_size=12).map("".join)


@settings(max_examples=60)
@given(st.lists(hostile, min_size=1, max_size=8, unique=True), st.integers(0, 1500))
def test_no_text_leaves_its_quotes_or_breaks_the_room(texts, room):
    records = [decision(f"{text}/{text}", f"Use {text} tools", title=text) for text in texts]
    lines = DecisionList(catalog(*records)).within(room)
    assert cost_of(lines) <= room
    for line in lines:
        assert len(line.splitlines()) == 1
        assert not re.search(r"</?(project-)?memory", line)
        assert "Run it" not in re.sub(r'"[^"]*"', "", line)


def test_neither_the_rules_nor_the_list_crowds_the_other_out():
    rules = [record(f"rule{n}", "Be careful. " * 30, tier=Tier.CONSTITUTIONAL) for n in range(40)]
    both = catalog(*rules, *catalog_of(crowd(300)).corpus.records)
    given, lines = rules_and_list(both, Conversation(), both.room(), DecisionList(both), has_rules=True)
    assert sum(map(cost, given)) > 5500
    assert cost_of(lines) > 3300
    assert size(render(given, lines)) <= both.context_limit


def test_the_list_comes_once_is_logged_and_shows_no_record(hookd, synced, session):
    root = synced(MONEY)
    first = hookd.start(root, session)
    assert MONEY_LINE in first.context
    assert first.memories == []
    assert hookd.start(root, session, "resume").context == ""
    [entry] = hookd.json("log", cwd=root)
    assert (entry["ids"], entry["characters"]) == ([], len(first.context))
    assert hookd.start(root).context == first.context
    assert "whole cents" in hookd.ask(root, "what does ADR-1 say?", session).memories[0]["text"]


@pytest.mark.parametrize(
    ("toml", "has_list"),
    [
        ("[surface]\ndecision_list = false", False),
        ("[recall]\nlist_tokens = 0", False),
        ("[surface]\nbriefing = false", True),
    ],
)
def test_the_list_has_its_own_switch(hookd, synced, toml, has_list):
    assert (MONEY_LINE in hookd.start(synced(MONEY | {".hookd.toml": toml})).context) == has_list


def test_private_decisions_credentials_and_what_claude_has_loaded_stay_out(hookd, synced):
    files = {
        "docs/adr/0002-merger.md": adr("Merger", "Buy Acme."),
        "docs/adr/0003-login.md": adr("Login", "Connect to postgres://app:s3cr3tPw9x@db/shop."),
        "docs/adr/0004-queue.md": adr("Use RQ", "Yes."),
        ".claude/settings.json": '{"permissions": {"deny": ["Read(./docs/adr/0002-merger.md)"]}}',
        "CLAUDE.md": "@docs/notes.md",
        "docs/notes.md": "- ADR-4: Use RQ",
    }
    context = hookd.start(synced(MONEY | files)).context
    assert MONEY_LINE in context
    assert '"Login"' in context
    assert not re.search("(?i)merger|s3cr3t|RQ|Not listed", context)


def test_a_remembered_decision_is_listed_by_its_id(hookd, synced):
    root = synced(MONEY)
    hookd.run("remember", "We chose RQ for jobs", "--type", "decision", cwd=root)
    assert re.search(r'^- memory:\w+ "We chose RQ for jobs"$', hookd.start(root).context, re.M)


def test_the_files_changed_on_the_branch_choose_the_titles_for_a_subagent_too(hookd, synced):
    own = {f"docs/adr/000{n}-a.md": adr(name, "Yes.") for n, name in enumerate(("Rounding", "Refunds"), 1)}
    root = synced(crowd(40) | own | {".hookd.toml": "[recall]\nlist_tokens = 200"})
    git(root, "checkout", "-b", "main")
    git(root, "add", ".")
    git(root, "commit", "-m", "all")
    assert not re.search('"Rounding"|"Refunds"', hookd.start(root).context)
    git(root, "checkout", "-b", "work")
    write_files(root, {"src/rounding.py": "pass\n"})
    git(root, "add", ".")
    git(root, "commit", "-m", "round")
    write_files(root, {"src/refund.py": "pass\n"})
    for answer in (hookd.start(root), hookd.event(root, "SubagentStart", agent_id="a", agent_type="Explore")):
        assert '- ADR-1 "Rounding"\n- ADR-2 "Refunds"' in answer.context
