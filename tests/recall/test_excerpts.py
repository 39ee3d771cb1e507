import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.recall.render.excerpt import cut, excerpt
from hookd.records import Kind, Passage, Role
from hookd.sources.reader import read_document
from hookd.text.markdown import strip_markdown
from hookd.text.terms import terms
from tests.recall.shop import record

FILLER = " ".join(f"Sentence number {n} says very little." for n in range(40))
QUEUE = record(
    "queue",
    Passage(f"{FILLER} Bursts overwhelmed the mailer. {FILLER}", "Context", role=Role.CONTEXT),
    Passage("- Kafka: too heavy to run.\n\n```py\nkafka.send(job)\n```", "Options", role=Role.ALTERNATIVES),
    Passage("Jobs go through a Postgres queue.", "Decision", role=Role.DECISION),
    kind=Kind.DECISION,
)


def quoted(found, matched, prompt, room=800):
    return "\n".join(excerpt(found, matched, set(terms(prompt)), room).values())


def test_the_decision_comes_first_and_then_the_sentence_that_matched():
    text = quoted(QUEUE, 0, "the mailer is overwhelmed")
    assert text.index("Postgres queue") < text.index("Bursts overwhelmed the mailer.")
    assert len(text) <= 800


def test_rejected_options_are_labelled_and_follow_the_decision():
    text = quoted(QUEUE, 1, "let's use Kafka")
    assert text.index("Postgres queue") < text.index("not the decision") < text.index("Kafka")
    assert "kafka.send" not in text


def test_rejected_options_that_add_nothing_are_left_out():
    assert "Kafka" not in quoted(QUEUE, 1, "which queue do jobs use")


def test_a_removed_requirement_says_so():
    delta = record("delta", Passage("The app SHALL fax receipts.", "Fax", role=Role.REMOVED))
    assert quoted(delta, 0, "fax").startswith("[Removed, no longer required")


def test_a_cut_ends_with_a_whole_sentence_and_shows_the_gap():
    assert cut("First one, e.g. This. Second one is here. Third one is the last.", 50) == (
        "First one, e.g. This. Second one is here.\n…"
    )


def test_rows_of_a_table_keep_their_header():
    table = "| Code | Meaning |\n|---|---|\n" + "\n".join(f"| c{n} | meaning {n} |" for n in range(60))
    assert cut(table, 120, {"c41"}).startswith("…\n| Code | Meaning |\n|---|---|\n| c41 |")


def test_a_later_section_keeps_its_heading():
    assert cut(f"{FILLER}\n\n### Refunds\n\n{FILLER} Vouchers last.", 80, {"voucher"}) == (
        "…\n### Refunds\nVouchers last."
    )


def test_code_is_never_left_open():
    code = "Run this:\n\n```sh\n" + "\n".join(f"step{n} --now" for n in range(80)) + "\n```\n\nDone."
    for wanted in (set(), {"step40"}, {"step79"}):
        assert cut(code, 200, wanted).count("```") == 2


def test_unspaced_text_is_cut_at_its_full_stops():
    assert cut("金额以整数分存储。" * 30, 60).removesuffix("\n…").endswith("。")


@given(st.text("ab .:\n`|-#*1", max_size=600), st.integers(-5, 300))
def test_a_cut_never_passes_its_room(text, room):
    assert len(cut(text, room, {"ab"})) <= max(room, 0)


def test_a_design_with_many_decisions_is_quoted_by_the_one_that_matched():
    texts = ("Jobs go through Postgres.", "Mail is sent in batches.")
    design = record(
        "design", *(Passage(t, "Decisions", role=Role.DECISION) for t in texts), kind=Kind.DECISION
    )
    assert quoted(design, 1, "mail batches") == "[Decisions]\nMail is sent in batches."


def test_a_one_line_description_is_followed_by_what_it_describes():
    rule = record(
        "rule", Passage("How to prepare a pull request."), Passage("Run the linter first.", "Checks")
    )
    assert "Run the linter first." in quoted(rule, 0, "open a pull request")


def test_a_line_that_starts_with_an_inline_span_of_three_backticks_opens_no_block():
    text = "```make all``` builds everything.\nRun it **before** a release."
    assert quoted(read_document("build.md", text.encode()).records[0], 0, "release") == text
    assert strip_markdown(text) == "make all builds everything. Run it before a release."


PITCH = "An edge cache makes product pages load fast."
REASON = "Prices would be stale for minutes."


def quoted_for_the_pitch(path, text):
    found = read_document(path, text.encode()).records[0]
    matched = next(number for number, passage in enumerate(found.passages) if PITCH in passage.text)
    return quoted(found, matched, "add an edge cache so that product pages load fast")


@pytest.mark.parametrize("path", ["docs/adr/0007-cache.md", "docs/design/cache.md"])
@pytest.mark.parametrize(
    "ending",
    [
        f"## Decision\n\nPut a cache at the edge.\n\n## Reason for rejection\n\n{REASON}",
        f"## Why this was rejected\n\n{REASON}",
        f"## Why we said no\n\n{REASON}",
        f"## Decision\n\nPut a cache at the edge.\n\n## Notes\n\nWe turned it down, since: {REASON}",
        f"### Why not\n\n{REASON}",
        f"## Notes\n\nWe met in May.\n\nIt was rejected because of this: {REASON}",
        f"## Decision\n\nWe keep things as they are. {REASON}",
        f"## Drawbacks\n\n{REASON}",
    ],
)
def test_a_rejected_design_is_quoted_by_its_reason_and_not_by_its_benefits(path, ending):
    text = quoted_for_the_pitch(path, f"# Cache\n\nStatus: Rejected\n\n## Benefits\n\n{PITCH}\n\n{ending}\n")
    assert REASON in text
    assert PITCH not in text


@pytest.mark.parametrize(
    "option",
    [
        f"* Good, because {PITCH}\n* Bad, because {REASON}",
        f"**Pros:**\n- {PITCH}\n\n**Cons:**\n- {REASON}",
        f"#### Pros\n\n- {PITCH} {FILLER[:600]}\n\n#### Cons\n\n- {REASON} {FILLER[:600]}",
    ],
    ids=["MADR", "labels", "sections"],
)
def test_a_rejected_option_is_quoted_by_what_speaks_against_it(option):
    page = f"# 7. Speed\n\n## Decision\n\nWe add an index.\n\n## Alternatives\n\n### Edge cache\n\n{option}\n"
    text = quoted_for_the_pitch("docs/adr/0007-speed.md", page)
    assert text.index("We add an index.") < text.index(REASON)
    assert PITCH not in text
