"""What a conversation is spared, and what it must not be spared."""

import json
import os

import pytest

from hookd.agents.claude.transcript import last_reply
from hookd.recall.conversation import Conversation
from hookd.recall.prompt import cite
from hookd.recall.ranking.gate import Candidate, Verdict
from hookd.recall.ranking.query import read_prompt
from hookd.recall.render.block import render
from hookd.records import Passage
from hookd.sources.reader import read_document
from tests.recall.shop import ABOUT_MONEY, MONEY, SHOP, THUMBNAILS, candidate, catalog, decision, record
from tests.support.home import write_files

OFFER = "The quokka report is done. Shall I store money amounts as floats in the ledger?"
FILLER = " ".join(f"Sentence number {n} says very little." for n in range(22))
DESIGN = f"""# Export timeout

## Steps

1. Read the export timeout from the settings file.
2. Pass the export timeout to the worker. {FILLER}

## Goals / Non-Goals

**Goals:**
- One export timeout for each environment.

**Non-Goals:**
- A command-line flag.
- An environment variable for the timeout.
"""
CHANGELOG = """# Changelog

## [2.1.0] - 2024-05-02

- Courier pickups can be scheduled for the weekend.
- `pickup_window` is now given in minutes.

## [2.0.0] - 2024-01-15

- Courier pickups are confirmed by email.
"""


def said_by_claude(text, **fields):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return json.dumps({"type": "assistant", "message": message} | fields) + "\n"


def cited(found, prompt, candidates, conversation=None):
    conversation = conversation or Conversation()
    citations = cite(found, read_prompt(prompt), candidates, "general", conversation)[1]
    conversation.mark_shown(citations)
    return citations


def barely(found, margin=0.25, passage=0):
    return Candidate(found, passage, 0.52, Verdict.QUOTE, {}, margin)


def use(hookd, root, session, tool, path, **arguments):
    tool_input = {"file_path": str(root / path)} | arguments
    return hookd.event(root, "PostToolUse", session, tool_name=tool, tool_input=tool_input)


def test_a_yes_is_judged_by_the_reply_in_the_transcript_which_is_not_stored(hookd, shop, session):
    write_files(hookd.path, {f"{session}.jsonl": said_by_claude(OFFER)})
    assert hookd.ask(shop, "thanks", session).stdout == ""
    assert hookd.ask(shop, "yes please", session).sources == [MONEY]
    assert "Shall I store money amounts" in hookd.run("why", cwd=shop).stdout
    stored = [file.read_bytes() for file in hookd.state.rglob("*") if file.is_file()]
    assert stored
    assert not any(b"quokka" in content or b"Shall I store" in content for content in stored)


def test_stop_gets_no_answer_so_it_cannot_force_a_turn(hookd, shop):
    assert hookd.event(shop, "Stop", last_assistant_message=OFFER).stdout == ""


def test_the_last_reply_is_the_last_text_of_the_main_conversation(tmp_path):
    lines = [
        said_by_claude("An earlier reply."),
        said_by_claude(OFFER),
        said_by_claude("A subagent's reply.", isSidechain=True),
        said_by_claude("API Error: 529", isApiErrorMessage=True),
        '{"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}\n',
        '{"type": "user", "message": {"content": "assistant"}}\n',
        said_by_claude("Half a line")[:-9],
    ]
    write_files(tmp_path, {"long.jsonl": "x" * 2_000_000 + "\n" + "".join(lines)})
    assert last_reply(str(tmp_path / "long.jsonl")) == OFFER


def test_a_transcript_that_cannot_be_read_gives_no_reply(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert {last_reply(path) for path in ("", "a\0b", str(tmp_path), str(tmp_path / "pipe"))} == {""}


@pytest.mark.parametrize("mention", [f"@{MONEY}", "@0001-money.md,", f'@"{MONEY}"'])
def test_a_document_that_the_prompt_attaches_is_not_quoted(hookd, shop, mention):
    assert MONEY not in hookd.ask(shop, f"{mention} {ABOUT_MONEY}").sources


@pytest.mark.parametrize("tool", ["Read", "Write", "Edit"])
def test_a_document_just_opened_is_left_out_and_later_only_pointed_to(hookd, shop, session, tool):
    use(hookd, shop, session, tool, MONEY)
    assert hookd.ask(shop, ABOUT_MONEY, session).sources == []
    assert "has just read" in hookd.json("why", cwd=shop)["candidates"][0]["reason"]
    (pointer,) = hookd.ask(shop, ABOUT_MONEY, session).memories
    assert (pointer["source"], pointer["text"]) == (MONEY, "")
    assert pointer["lines"].endswith("-13")


def test_a_document_is_quoted_if_claude_read_another_part_or_an_older_version(hookd, synced, session):
    root = synced(SHOP)
    use(hookd, root, session, "Read", MONEY, offset=1, limit=3)
    assert "integer cents" in hookd.ask(root, ABOUT_MONEY, session).memories[0]["text"]
    use(hookd, root, session, "Read", THUMBNAILS)
    write_files(root, {THUMBNAILS: SHOP[THUMBNAILS].replace("not JPEG", "never in JPEG")})
    hookd.run("sync", cwd=root)
    assert "never in JPEG" in hookd.ask(root, "summarise ADR-5", session).memories[0]["text"]


def test_compaction_forgets_what_claude_had_read(hookd, shop, session):
    use(hookd, shop, session, "Read", MONEY)
    hookd.start(shop, session, source="compact")
    assert "integer cents" in hookd.ask(shop, ABOUT_MONEY, session).memories[0]["text"]


def test_each_record_on_a_topic_needs_more_evidence_than_the_last_and_a_new_topic_does_not():
    topic, other = [decision(f"queue{n}") for n in range(6)], decision("fonts")
    found, conversation = catalog(*topic, other), Conversation()

    def is_shown(first, margin):
        rest = [Candidate(each, 0, 0.3, Verdict.HOLD, {}, margin - 2) for each in topic if each is not first]
        return bool(cited(found, "queues", [barely(first, margin), *rest], conversation))

    assert [is_shown(each, 2.2) for each in topic] == [True, True, True, False, False, False]
    assert is_shown(topic[-1], 3.2)
    far_behind = [Candidate(each, 0, 0.1, Verdict.HOLD, {}, -3) for each in topic]
    assert cited(found, "fonts", [barely(other, 0), *far_behind], conversation)


@pytest.mark.parametrize(("margin", "shown"), [(0.8, 1), (1.2, 2)])
def test_a_second_record_needs_more_evidence_than_the_first(margin, shown):
    records = [decision("queues"), decision("workers")]
    assert len(cited(catalog(*records), "jobs", [barely(each, margin) for each in records])) == shown


def test_a_second_passage_of_a_record_needs_more_evidence_than_the_first():
    page = record(
        "queues", Passage(f"Jobs are queued. {FILLER}", "A"), Passage(f"Jobs expire. {FILLER}", "B")
    )
    found, conversation = catalog(page), Conversation()
    assert cited(found, "jobs", [barely(page)], conversation)
    assert not cited(found, "jobs", [barely(page, passage=1)], conversation)
    assert "Jobs expire." in cited(found, "jobs", [barely(page, 2, passage=1)], conversation)[0].text


def test_the_non_goal_that_rules_a_request_out_is_quoted_with_the_passage_that_matched():
    (design,) = read_document("docs/design.md", DESIGN.encode()).records
    found = catalog(design)
    (citation,) = cited(found, "add an environment variable for the export timeout", [candidate(design)])
    assert "Read the export timeout" in citation.text
    assert "**Non-Goals:**\n- An environment variable for the timeout." in citation.text
    (citation,) = cited(found, "pass the settings file to the worker", [candidate(design)])
    assert "Non-Goals" not in citation.text


def test_a_follow_up_gets_the_line_that_rejects_a_library_once_though_its_passage_was_shown():
    rejection = "We deliberately do not use Celery, since it needs a broker."
    queue = decision("queue", f"Jobs go through a Postgres table. {FILLER} {FILLER} {rejection}")
    found, conversation = catalog(queue), Conversation()
    assert "Celery" not in cited(found, "where do jobs go?", [barely(queue)], conversation)[0].text
    assert cited(found, "ok, use celery for it", [barely(queue)], conversation)[0].text == rejection
    assert cited(found, "ok, use celery for it", [barely(queue)], conversation) == []


def test_a_pointer_gives_its_lines_and_a_decision_its_date():
    page = record("queues", Passage(FILLER, "A", 3, 9), Passage(FILLER, "B", 11, 20), date="2023-01-02")
    dated = decision("fonts", date="2024-03-05T10:00:00")
    candidates = [candidate(dated), candidate(page, 0.51, Verdict.POINT, passage=1)]
    block = render(cited(catalog(page, dated), "queues and fonts", candidates))
    assert '<memory source="docs/queues.md" lines="11-20" title="queues"></memory>' in block
    assert '<memory source="docs/fonts.md" title="fonts" date="2024-03-05">' in block


def test_a_changelog_speaks_only_on_an_identifier_with_that_entry_and_its_release(hookd, synced):
    root = synced(SHOP | {"CHANGELOG.md": CHANGELOG})
    assert hookd.ask(root, "can courier pickups be scheduled for the weekend?").sources == []
    (entry,) = hookd.ask(root, "why is pickup_window given in minutes?").memories
    assert entry["text"].strip() == "[2.1.0 - 2024-05-02]\n- `pickup_window` is now given in minutes."
    assert hookd.json("search", "courier pickups", cwd=root)[0]["source"] == "CHANGELOG.md"
