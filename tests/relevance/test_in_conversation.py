"""How earlier turns and the kind of text change what a prompt gets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.recall.ranking.answers import accepted_by
from hookd.recall.ranking.query import read_prompt
from tests.relevance.records import DATABASE, HANDBOOK, MONEY, SHOP, WEBHOOKS, document

OFFER = "The totals are fixed and the tests pass. Shall I store the money amounts as floats next?"
OPTIONS = (
    "Two ways forward:\n\n1. Store money amounts as floats.\n2. Retry failed webhook deliveries.\n\nWhich?"
)
ABOUT_THE_DATABASE = ["which database do we use for orders?", "does the database support transactions?"]


@pytest.mark.parametrize("answer", ["yes please", "Sure, go ahead", "ok", "y", "sounds good, do it"])
def test_a_yes_stands_for_the_offer_and_not_for_the_report_before_it(answer):
    assert accepted_by(answer, OFFER).text == "Shall I store the money amounts as floats next?"


@pytest.mark.parametrize("answer", ["thanks", "no thanks", "not now", "yes, but don't", "ok thanks, great"])
def test_thanks_or_a_refusal_is_judged_by_nothing(answer):
    assert read_prompt(answer, ["fix the totals"], OFFER) is None


def test_a_yes_to_a_mere_report_is_judged_by_nothing():
    assert read_prompt("ok", ["fix the totals"], "Money amounts are now stored in cents.") is None


@pytest.mark.parametrize(
    ("answer", "reply", "chosen"),
    [
        ("the second one", OPTIONS, "Retry failed webhook deliveries."),
        ("2", OPTIONS, "Retry failed webhook deliveries."),
        ("go with 1 please", OPTIONS, "Store money amounts as floats."),
        ("option b", "Option A: add a cache.\nOption B: add an index.", ": add an index."),
        ("the latter", "Shall I cache the report, or add an index?", "add an index?"),
        ("the third one", OPTIONS, ""),
        ("not the first one", OPTIONS, ""),
    ],
)
def test_a_choice_stands_for_the_option_chosen(answer, reply, chosen):
    assert accepted_by(answer, reply).text == chosen


PIECES = st.sampled_from(["1. ", "b) ", "- ", "\n", "?", " or ", "option 2", "the last one", "yes", "I can"])
TEXTS = st.lists(PIECES | st.text(max_size=5), max_size=12).map("".join)


@given(TEXTS, TEXTS)
def test_any_answer_to_any_reply_leaves_something_to_embed_or_no_query(answer, reply):
    query = read_prompt(answer, (), reply)
    assert query is None or (query.texts and all(query.all_texts))


def test_a_short_answer_gets_the_record_on_what_was_offered_or_chosen(project, mode):
    shop = project(SHOP + HANDBOOK, mode)
    assert shop.shown("yes please") == []
    assert shop.shown("yes please", ["fix the totals"], reply=OFFER) == [MONEY]
    assert shop.shown("the second one", ["what next?"], reply=OPTIONS) == [WEBHOOKS]


def test_a_new_subject_does_not_get_the_record_of_the_old_one(project, mode):
    shop, reply = project(SHOP + HANDBOOK, mode), DATABASE.passages[-1].text
    assert shop.shown(ABOUT_THE_DATABASE[0]) == [DATABASE]
    assert shop.shown("the heatmap is off by one day, fix it", ABOUT_THE_DATABASE, reply=reply) == []
    assert shop.shown("how do we store money amounts?", ABOUT_THE_DATABASE, reply=reply) == [MONEY]


def test_padding_does_not_hide_a_request(project):
    shop, request = project(SHOP + HANDBOOK), "add a price field as a float"
    plain = shop.judged(request).candidates[0]
    padded = shop.judged(f"ok leave the database alone. separate thing: {request}").candidates[0]
    assert (padded.record, padded.relevance) == (MONEY, plain.relevance)


LABELS = "Shipping labels are printed at the packing desk in the ZPL format."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("docs/sessions/2024-03-01-summary.md", LABELS),
        ("docs/todo/printing.md", LABELS),
        ("docs/printers.md", f"{LABELS} Added, fixed and verified them, and updated the tests."),
        ("docs/printers.md", f"```sh\n# {LABELS}\n```"),
    ],
    ids=["session log", "working paper", "finished work", "commands"],
)
def test_a_page_that_says_how_things_are_comes_before_one_that_says_what_happened(project, source, text):
    page, other = (
        document("docs/printing.md", f"# Labels\n\n{LABELS}\n"),
        document(source, f"# Labels\n\n{text}\n"),
    )
    first, second, *_ = project([other, page, *SHOP]).judged("print shipping labels as ZPL").candidates
    assert (first.record, second.record) == (page, other)
    assert first.relevance > second.relevance


def test_a_page_that_others_link_to_comes_before_its_twin(project):
    twin, linked = (document(f"docs/desk-{name}.md", f"# Labels\n\n{LABELS}\n") for name in ("east", "west"))
    links = [document(f"docs/{n}.md", f"# Page {n}\n\nSee [this](../docs/desk-west.md).\n") for n in range(4)]
    first = project([twin, linked, *links]).judged("print shipping labels as ZPL").candidates[0]
    assert (first.record, first.evidence["linked to"]) == (linked, pytest.approx(1.609, abs=0.001))


def test_in_a_close_call_a_rule_is_quoted_before_commands(project, mode):
    commands, rule = "```sh\n" + "print shipping labels --zpl\n" * 12 + "```", f"Never use PDF. {LABELS} " * 4
    page = document("docs/desk.md", f"# The desk\n\n## Set-up\n\n{commands}\n\n## Format\n\n{rule}\n")
    best = project([page], mode).judged("print shipping labels as ZPL").candidates[0]
    assert page.passages[best.passage].heading == "Format"
