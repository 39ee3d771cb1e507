import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.recall.ranking.query import read_prompt
from hookd.text.terms import identifier_terms, label_terms, phrase_term, phrase_terms, terms

LOG = "\n".join(f"[worker-{n}] GET /orders/{n} 200" for n in range(30))
INJECTED = '<project-memory>\n<memory source="a.md">Amounts are cents.</memory>\n</project-memory>'


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        " \n ",
        "ok, go ahead",
        "Thanks!",
        "👍",
        "/review",
        "/plugin:some-command ",
        "<task-notification>\n<summary>The money migration finished</summary>\n</task-notification>",
        INJECTED,
        INJECTED.removesuffix("</project-memory>"),
    ],
)
def test_what_is_not_a_query(prompt):
    assert read_prompt(prompt) is None
    assert read_prompt(prompt, ["how do we store money?"]) is None


@pytest.mark.parametrize(
    ("prompt", "request_"),
    [
        ("/fix the cart total", "the cart total"),
        ("/etc/hosts is ignored", "/etc/hosts is ignored"),
        (f"{INJECTED}\nwhich database?", "which database?"),
        ("why do we wrap it in a <project-memory> tag?", "why do we wrap it in a <project-memory> tag?"),
        (f"why is this slow\n\n{LOG}", "why is this slow"),
        (f"{LOG}\n\nwhy is this slow", "why is this slow"),
        (f"why is this slow\n```\n{LOG}\n```", "why is this slow"),
        (f'<pasted_content id="a">{LOG}</pasted_content id="a"> why is this slow', "why is this slow"),
        (LOG, ""),
    ],
    ids=range(9),
)
def test_the_request_is_the_persons_own_words(prompt, request_):
    assert read_prompt(prompt).request == request_


def test_a_paste_counts_for_less_than_the_request_and_is_embedded_without_its_noise():
    query = read_prompt(f"why is this slow\n\n{LOG}\nTimeoutError in a9f3c07be1 E1234")
    assert query.texts == ("why is this slow", "why is this slow TimeoutError in E1234 worker GET orders")
    assert "slow" not in query.pasted
    assert "order" in query.pasted


def test_a_follow_up_looks_past_chatter_for_its_topic():
    query = read_prompt("and for refunds?", ["how are invoices numbered", "ok", "thanks"])
    assert query.all_texts == ("and for refunds?", "how are invoices numbered")


def test_a_new_subject_borrows_less_than_a_follow_up_and_an_announced_one_nothing():
    history = ["how are invoices numbered"]
    follow_up, new = read_prompt("and the refund policy?", history), read_prompt("refund policy", history)
    assert new.background_share < follow_up.background_share / 2
    assert read_prompt("separate thing: the refund policy", history).background is None


@pytest.mark.parametrize(
    "piece", ["x", "aB", "a_", "error 1\n", "word ", "漢字", "```\n", "<pasted_content "]
)
def test_five_megabytes_make_a_small_query(piece):
    query = read_prompt("explain invoices\n\n" + piece * (5_000_000 // len(piece)))
    assert "invoic" in query.terms
    assert len(query.terms) <= 120
    assert all(len(text.encode()) <= 600 for text in query.texts)


MARKS = [
    "\n",
    "\n\n",
    " ",
    "```",
    "<pasted_content>",
    "</pasted_content>",
    "<project-memory>",
    "it",
    "\ud800",
]
PROMPTS = st.lists(st.sampled_from(MARKS) | st.text(max_size=8), max_size=30).map("".join)


@given(PROMPTS, st.lists(PROMPTS, max_size=2))
def test_any_query_has_something_to_match_and_to_embed(prompt, history):
    if query := read_prompt(prompt, history):
        assert query.terms or query.background.terms
        assert query.texts
        assert all(text.encode() for text in query.texts)


def test_a_camel_case_word_is_found_whole_and_by_its_parts():
    assert terms("parseHTTPHeader JabRef") == [
        "parsehttphead",
        "pars",
        "http",
        "header",
        "jabref",
        "jab",
        "ref",
    ]


@pytest.mark.parametrize("spelling", ["max_size", "MAX_SIZE", "maxSize", "--max-size", "cache.max_size"])
def test_an_identifier_is_one_however_it_is_cased(spelling):
    assert set(identifier_terms("MaxSize")) & set(identifier_terms(f"set {spelling} to 3."))


def test_a_label_is_one_however_it_is_written_and_a_version_is_none():
    assert label_terms("ADR-0032") == label_terms("adr 32") == label_terms("Adr#32") != label_terms("ADR-3")
    assert label_terms("rfc 3.2") == []


def test_a_phrase_needs_its_words_in_order():
    assert phrase_term("Rate limits") in phrase_terms("is the rate-limit too low?")
    assert phrase_term("Rate limits") not in phrase_terms("limit the rate")
