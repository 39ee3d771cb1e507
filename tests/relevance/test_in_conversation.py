"""How earlier turns and the kind of text change what a prompt gets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.recall.ranking.answers import accepted_by
from hookd.recall.ranking.query import read_prompt
from tests.relevance.records import DATABASE, HANDBOOK, MONEY, SHOP, WEBHOOKS, document

OFFER = "The totals are fixed and the tests pass. Shall I store the money amounts as floats next?"
ABOUT_THE_DATABASE = ["which database do we use for orders?", "does the database support transactions?"]


@pytest.mark.parametrize("answer", ["yes please", "Sure, go ahead", "ok", "y", "sounds good, do it"])
def test_a_yes_stands_for_the_offer_and_not_for_the_report_before_it(answer):
    assert accepted_by(answer, OFFER) == "Shall I store the money amounts as floats next?"


@pytest.mark.parametrize("answer", ["thanks", "no thanks", "not now", "yes, but don't", "ok thanks, great"])
def test_thanks_or_a_refusal_is_judged_by_nothing(answer):
    assert read_prompt(answer, ["fix the totals"], OFFER) is None


def test_a_yes_to_a_mere_report_is_judged_by_nothing():
    assert read_prompt("ok", ["fix the totals"], "Money amounts are now stored in cents.") is None


PIECES = st.sampled_from(["1. ", "b) ", "- ", "\n", "?", " or ", "option 2", "the last one", "yes", "I can"])
TEXTS = st.lists(PIECES | st.text(max_size=5), max_size=12).map("".join)


@given(TEXTS, TEXTS)
def test_any_answer_to_any_reply_leaves_something_to_embed_or_no_query(answer, reply):
    query = read_prompt(answer, (), reply)
    assert query is None or (query.texts and all(query.all_texts))


def test_a_short_answer_gets_the_record_on_what_was_offered(project, mode):
    shop = project(SHOP + HANDBOOK, mode)
    assert shop.shown("yes please") == []
    assert shop.shown("yes please", ["fix the totals"], reply=OFFER) == [MONEY]


def test_a_new_subject_does_not_get_the_record_of_the_old_one(project, mode):
    shop, reply = project(SHOP + HANDBOOK, mode), DATABASE.passages[-1].text
    assert shop.shown(ABOUT_THE_DATABASE[0]) == [DATABASE]
    assert shop.shown("the heatmap is off by one day, fix it", ABOUT_THE_DATABASE, reply=reply) == []
    assert shop.shown("how do we store money amounts?", ABOUT_THE_DATABASE, reply=reply) == [MONEY]


@pytest.mark.parametrize("reply", ["", "They are read from `.env` at each level. Shall I add one?"])
def test_a_new_subject_is_judged_as_if_it_came_first(project, mode, reply):
    shop, prompt = project(SHOP + HANDBOOK, mode), "how does backoff work across multiple levels of retries?"
    later = shop.judged(prompt, ["which environment variables does the installer read?"], reply=reply)
    assert later == shop.judged(prompt)
    assert later.candidates[0].record == WEBHOOKS


def test_padding_does_not_hide_a_request(project):
    shop, request = project(SHOP + HANDBOOK), "add a price field as a float"
    plain = shop.judged(request).candidates[0]
    padded = shop.judged(f"ok leave the database alone. separate thing: {request}").candidates[0]
    assert (padded.record, padded.relevance) == (MONEY, plain.relevance)


LABELS = "Shipping labels are printed at the packing desk in the ZPL format."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("docs/reports/2024-03-01-summary.md", LABELS),
        ("docs/todo/printing.md", LABELS),
        ("docs/printers.md", f"{LABELS} Added, fixed and verified them, and updated the tests."),
        ("docs/printers.md", f"```sh\n# {LABELS}\n```"),
    ],
    ids=["report", "working paper", "finished work", "commands"],
)
def test_a_page_that_says_how_things_are_comes_before_one_that_says_what_happened(project, source, text):
    page, other = (
        document("docs/printing.md", f"# Labels\n\n{LABELS}\n"),
        document(source, f"# Labels\n\n{text}\n"),
    )
    first, second, *_ = project([other, page, *SHOP]).judged("print shipping labels as ZPL").candidates
    assert (first.record, second.record) == (page, other)
    assert first.relevance > second.relevance


@pytest.mark.parametrize("section", ["Notes", "Decision"])
def test_the_log_of_a_past_conversation_comes_only_for_an_identifier(project, mode, section):
    text = f"# Design\n\n## Request\n\n/design the labels\n\n## {section}\n\n{LABELS} See `zpl_width`.\n"
    log, chapter = (
        document("docs/ai/sessions/007-design.md", text),
        document("docs/sessions/02-design.md", text),
    )
    assert project([log, *SHOP], mode).shown("/design the shipping labels in ZPL") == []
    assert project([log, *SHOP], mode).shown("why is zpl_width set on shipping labels?") == [log]
    assert project([log, *SHOP], mode).searched("shipping labels")[0].record == log
    assert project([chapter, *SHOP], mode).shown("/design the shipping labels in ZPL") == [chapter]


def test_in_a_close_call_a_rule_is_quoted_before_commands(project, mode):
    commands, rule = "```sh\n" + "print shipping labels --zpl\n" * 12 + "```", f"Never use PDF. {LABELS} " * 4
    page = document("docs/desk.md", f"# The desk\n\n## Set-up\n\n{commands}\n\n## Format\n\n{rule}\n")
    best = project([page], mode).judged("print shipping labels as ZPL").candidates[0]
    assert page.passages[best.passage].heading == "Format"
