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
