"""Statuses that are shown as badges, kept in a template's braces, or given as a history."""

import pytest

from tests.sources.reading import BODY, adr, record, text_of

SHIELDS = "https://img.shields.io"


@pytest.mark.parametrize(
    ("badge", "status"),
    [
        ("![Accepted](../images/green.png)", "accepted"),
        (f"![]({SHIELDS}/badge/Rejected-red.svg)", "rejected"),
        (f"![Accepted]({SHIELDS}/badge/status-deprecated-red)", "deprecated"),
        (f"[![state]({SHIELDS}/static/v1?label=Status&message=In+review)](../README.md)", "proposed"),
        (f'<img src="{SHIELDS}/badge/ADR-accepted-green" height="20">', "accepted"),
        ("![Proposed][yellow]", "proposed"),
        ("![](badges/accepted.svg)", "accepted"),
        ("![the flow](flow.png)", None),
    ],
)
@pytest.mark.parametrize("place", ["## Status\n\n{}", "**Status:** {}", "{}"])
def test_a_badge_gives_the_status_that_it_shows(badge, status, place):
    assert adr(place.format(badge)).status == status


def test_a_badge_can_name_the_successor():
    for status in (f"![]({SHIELDS}/badge/superseded_by_ADR--9-red)", "![Superseded](a.svg) by ADR-9"):
        assert adr(f"## Status\n\n{status}").superseded_by == ("ADR-9",)


def test_a_badge_about_something_else_gives_no_status():
    assert adr(f"![build]({SHIELDS}/badge/build-stable-green)").status is None
    assert record("# Shop\n\n![Deprecated](old.png)\n\nText.", "docs/a.md").status is None


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("rst", f"Cents\n=====\n\nStatus\n------\n\n.. image:: {SHIELDS}/badge/Rejected-red\n"),
        ("rst", f"Cents\n=====\n\nStatus\n------\n\n|s|\n\n.. |s| image:: {SHIELDS}/badge/Rejected-red\n"),
        ("adoc", f"= Cents\n\n== Status\n\nimage::{SHIELDS}/badge/Rejected-red[]\n"),
    ],
)
def test_a_badge_is_read_in_the_other_formats(suffix, text):
    assert record(text, f"docs/adr/0007-money.{suffix}").status == "rejected"


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("{ rejected }", "rejected"),
        ("{superseded by ADR-0009}", "superseded"),
        ("{proposed | accepted}", None),
        ("Being considered", "proposed"),
        ("Drafted", "proposed"),
        ("Reviewed and approved", "accepted"),
    ],
)
def test_more_forms_of_a_status_in_front_matter(written, status):
    found = record(f"---\nstatus: {written}\ndate: {{2024-02-03}}\n---\n# Cents\n{BODY}")
    assert (found.status, found.date) == (status, "2024-02-03")


@pytest.mark.parametrize("heading", ["## Status\n\n", ""])
@pytest.mark.parametrize(
    ("history", "status"),
    [
        ("- 2024-01-05 Draft\n- 2024-02-01 Revised and approved", "accepted"),
        ("2024-06-01: Deprecated\n2024-01-05: Accepted", "deprecated"),
        ("* 2024-01-05: Proposed\n* 2024-02-01: Discussed, rejected", "rejected"),
        ("2024-01-05: Accepted\n2024-02-01: Listed the rejected options", "accepted"),
    ],
)
def test_the_latest_entry_of_a_history_holds_with_or_without_a_heading(heading, history, status):
    assert adr(heading + history).status == status


def test_in_asciidoc_the_last_value_of_an_attribute_holds():
    text = "= Cents\n:status: rejected\n{}\n\n== Decision\n\nUse cents.\n"
    for later, status in ((":status: accepted", "accepted"), (":status!:", None)):
        found = record(text.format(later), "docs/adr/0007-money.adoc")
        assert (found.status, found.clashes, text_of(found)) == (status, (), "Use cents.")


def test_in_asciidoc_a_comment_in_a_cell_is_left_out():
    text = "= Cents\n\n|===\na|Kept\n////\nHidden | too\n////\nAlso kept\n|===\n"
    assert text_of(record(text, "docs/a.adoc")) == "| Kept Also kept |"


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("Status\n: Rejected", "rejected"),
        ("Date\n: 2024-01-01\n\n**Status**\n\n:   Rejected", "rejected"),
        ("<table><tr><th>Status</th><td>Rejected</td></tr></table>", "rejected"),
        ("<table>\n<tr>\n  <td><b>Status:</b></td>\n  <td>Rejected</td>\n</tr>\n</table>", "rejected"),
        ("<table><tr><td>Status</td><td>Date</td></tr></table>", None),
        ("## Status and date\n\nRejected, 2024-01-01", "rejected"),
        ("**Date and status:** 2024-01-01, rejected", "rejected"),
        ("## Status and error codes\n\nRejected", None),
        ("## Status\n\n✅", None),
        ("## Status\n\n~~Proposed~~\n\nAccepted", "accepted"),
    ],
)
def test_a_status_in_a_definition_list_an_html_table_or_a_shared_field(header, status):
    found = adr(header)
    assert (found.status, found.status_note) == (status, "")


@pytest.mark.parametrize(("above", "status"), [("---\n", "deprecated"), ("### Floats\n\n", None)])
def test_a_status_at_the_end_counts_only_below_a_rule(above, status):
    assert record(f"# Cents\n{BODY}\n{above}**Status**: Deprecated\n").status == status


@pytest.mark.parametrize("value", ["~~Accepted~~", "❌", "🚫"])
def test_a_status_that_is_struck_out_or_only_a_sign_is_unclear(value):
    found = adr(f"## Status\n\n{value}")
    assert (found.status, found.status_note) == (None, value)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("0005-REJECTED-use-redis", "rejected"),
        ("ADR-0005-use-redis-DEPRECATED", "deprecated"),
        ("0004-use-redis.superseded", "superseded"),
        ("0007-handle-rejected-payments", None),
        ("0007-rejected-payments", None),
        ("0007-REJECTED-PAYMENTS", None),
        ("0007-use-redis.draft", None),
    ],
)
def test_a_word_that_is_set_off_in_the_name_retires_a_record(name, status):
    assert adr("", f"docs/adr/{name}.md").status == status


@pytest.mark.parametrize(
    "top",
    [
        "# Architecture Decision Record\n\n## Title\n\nUse Redis",
        "# ADR-007\n\n**Title:** Use Redis",
        '<h1 align="center">Use Redis</h1>',
        '<h1 align="center">\n  ADR 7: Use Redis\n</h1>',
        "# Use Redis\n\nTitle: Something else",
    ],
)
def test_a_title_in_a_field_a_section_or_html(top):
    found = record(f"{top}\n{BODY}")
    assert (found.label, found.title) == ("ADR-7", "Use Redis")
