import pytest

from tests.sources.reading import BODY, adr, document, record, text_of

NEXT = "docs/adr/0009-decimal.md"


@pytest.mark.parametrize(
    "header",
    [
        "Date: 2024-01-05\n\n## Status\n\nAccepted",
        "### Status\n\n**Accepted**",
        "## STATUS\nACCEPTED",
        "## 1. Status:\n\nAccepted on 2024-01-05 by the platform team.",
        "## Status: Accepted",
        "Status\n------\n\nAccepted",
        "## Status\n\n✅ Accepted",
        "## Status\n\n♻️ Amended",
        "## Status\n\nAccepted\n\nAmended by [9. Decimal](0009-decimal.md)",
        "## Status\n\nProposed 2024-01-01\n\nAccepted 2024-02-01",
        "## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
        "* Status: accepted\n* Deciders: platform",
        "- **Status:** Approved",
        "**Status**: Active",
        "> **Status:** Implemented",
        "Status: Accepted\nDate: 2024-01-05\n---",
        "**Date:** 2024-01-05 | **Status:** Accepted | **Owner:** platform",
        "**Date:** 2024-01-05 **Status:** Accepted",
        "Date: 2024-01-05 · Status: Accepted",
        "**Status:**\nAccepted",
        "**Status:** Proposed → Accepted",
        "| Field | Value |\n|---|---|\n| Status | Approved |",
        "| **Status** | Accepted |\n|---|---|\n| **Date** | 2024-01-05 |",
        "| Date | Status | Owner |\n|---|---|---|\n| 2024-01-05 | Accepted | platform |",
        "## Metadata\n\n| Field | Value |\n|---|---|\n| **Status** | Accepted |",
        "![status](https://img.shields.io/badge/status-accepted-green)",
        "| Field | Description |\n|---|---|\n| Status | Accepted |\n| Date | 2024-01-05 |",
        "## 状态\n\n已接受",
        "- Status: Accepted\n- Superseded By: N/A\n- Supersedes: N/A",
        "| Field | Value |\n|---|---|\n| Status | Accepted |\n| Superseded by | — |\n| Supersedes | None |",
        "## Status\n\nAccepted\n\nSuperseded by: none",
        "Status: Accepted\nSuperseded by:\n## Notes",
        "Status: Accepted\nSuperseded by: not yet",
        "Status: Accepted\nSuperseded by: ADR-XXXX",
        "Status: Accepted\nSuperseded by: [link here, if any]",
        "**Supersedes:**\n\n- Status: Accepted",
        "**Status:** Accepted (will be superseded by ADR-9 once it ships)",
        "**Status:** Accepted, not superseded",
        "**Status:** Accepted\n\nThe old library was superseded by ADR-9's choice.",
    ],
)
def test_accepted_however_it_is_spelled(header):
    found = adr(header)
    assert (found.status, found.supersedes, found.superseded_by, found.clashes) == ("accepted", (), (), ())


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("Draft", "proposed"),
        ("In Review", "proposed"),
        ("🤔 Proposed", "proposed"),
        ("Not yet accepted", "proposed"),
        ("❌ Rejected", "rejected"),
        ("Withdrawn", "rejected"),
        ("Not accepted", "rejected"),
        ("Deprecated (was: Accepted)", "deprecated"),
        ("~~Accepted~~ Deprecated", "deprecated"),
        ("Accepted, now deprecated", "deprecated"),
        ("Accepted on 2020-01-01, deprecated on 2021-01-01", "deprecated"),
        ("Accepted; rejected options are below", "accepted"),
        ("Accepted\n\nDeprecated", "deprecated"),
        ("Accepted\n\nSuperseded 2024-05-01", "superseded"),
        ("⌛ Superseded", "superseded"),
        ("⌛\ufe0f Superseded", "superseded"),
    ],
)
def test_other_states(written, status):
    assert adr(f"## Status\n\n{written}").status == status


@pytest.mark.parametrize(
    ("value", "status"),
    [("accepted", "accepted"), ('"Rejected"', "rejected"), ("", None), ("[draft]", "proposed")],
)
def test_status_in_front_matter(value, status):
    assert record(f"---\nstatus: {value}\n---\n# Money\n{BODY}").status == status


@pytest.mark.parametrize("word", ["on hold", "TBD"])
def test_an_unknown_word_is_kept_and_the_record_still_read(word):
    found = record(f"---\nstatus: {word}\n---\n# Money\n{BODY}")
    assert (found.status, found.status_note) == (None, word)


@pytest.mark.parametrize(
    ("header", "successor"),
    [
        ("## Status\n\nSuperceded by [9. Decimal](0009-decimal.md)", NEXT),
        ("## Status\n\nAccepted\n\nSuperseded by [9. Decimal](0009-decimal.md)", NEXT),
        ("* Status: superseded by [ADR-0009](0009-decimal.md)", NEXT),
        ("* Status: superseded by [Use only decimals](./0009-decimal.md)", NEXT),
        ("* Status: superseded by ADR-0009", "ADR-9"),
        ("* Status: [Superseded by decimals](0009-decimal.md)", NEXT),
        ("* Status: Superseded by 0009", "0009"),
        ("* Status: Superseded by ADR-0009 Use read-only replicas", "ADR-9"),
        ("## Status\n\nAccepted\n\nsuperseded by [ADR-9](0009-decimal.md)", NEXT),
        ("* Status: Superseded on 2024-03-01 by ADR 9", "ADR-9"),
        ("* Status: Superseded (2024-03-01) by ADR-9", "ADR-9"),
        ("* Status: Deprecated, replaced by ADR-9", "ADR-9"),
        ("## Status\n\n⌛️ Superseded [0009](0009-decimal.md)", NEXT),
        ("## Status\n\n**Superseded** by [ADR-9](0009-decimal.md)", NEXT),
        ("## Status\n\nSuperseded by\n[ADR-9](0009-decimal.md)", NEXT),
        ("## Status\n\nSuperseded by:\n\n- [ADR-9](0009-decimal.md)", NEXT),
        ("**Status:** ~~Accepted~~ Superseded by ADR-009", "ADR-9"),
        ("**Status:** Accepted\n**Superseded by:** [9](0009-decimal.md)", NEXT),
        ("> This decision is **superseded by [ADR-9](0009-decimal.md)**.", NEXT),
        ("> ⚠️ **Note:** this ADR has been superseded by ADR-9. See ADR-2 for history.", "ADR-9"),
    ],
)
def test_superseded_however_it_is_spelled(header, successor):
    found = adr(header)
    assert (found.status, found.superseded_by) == ("superseded", (successor,))


@pytest.mark.parametrize(
    ("header", "replaced"),
    [
        ("## Status\n\nAccepted\n\nSupercedes [2. Floats](0002-floats.md)", ("docs/adr/0002-floats.md",)),
        (
            "**Status:** Accepted\n\n**Supersedes:** [ADR-2: Only floats](0002-floats.md)",
            ("docs/adr/0002-floats.md",),
        ),
        ("**Status:** accepted; supersedes ADR-0002 and ADR-0003", ("ADR-2", "ADR-3")),
        ("**Status:** Accepted\n**Supersedes:**\n- ADR-2\n- ADR-3", ("ADR-2", "ADR-3")),
        (
            "- Status: accepted\n\n## Links\n\n- Supersedes [20200101-a](20200101-a.md)",
            ("docs/adr/20200101-a.md",),
        ),
        ("**Status:** Accepted\n**Supersedes:** the wiki page on money", ("the wiki page on money",)),
        ("**Status:** Accepted\n**Supersedes:** ADR-2 (section 3 only)", ()),
        ("**Status:** Accepted\n\nPartially supersedes ADR-2", ()),
        ("**Status:** Accepted\n\nSupersedes the rounding rule of ADR-2", ()),
    ],
)
def test_what_a_record_says_it_replaces(header, replaced):
    found = adr(header)
    assert (found.status, found.supersedes) == ("accepted", replaced)


def test_supersession_in_front_matter():
    found = record(
        f"---\nstatus: accepted\nsupersedes: [2, adr-3]\nsuperseded_by: 0009-decimal.md\n---\n{BODY}"
    )
    assert (found.status, found.supersedes, found.superseded_by) == ("superseded", ("2", "ADR-3"), (NEXT,))


@pytest.mark.parametrize(
    "written",
    [
        "Accepted (partially superseded by [ADR-9](0009-decimal.md))",
        "Partially superseded by ADR-9",
        "Superseded in part by ADR-9",
        "Accepted. Section 3 is superseded by ADR-9",
    ],
)
def test_a_record_replaced_in_part_stays_in_force_with_a_note(written):
    found = adr(f"## Status\n\n{written}")
    assert (found.status, found.superseded_by) == ("accepted", ())
    assert "ADR-9" in found.status_note


@pytest.mark.parametrize(
    ("front", "section", "status", "clashes"),
    [
        ("published", "Accepted", "accepted", 0),
        ("deprecated", "Superseded", "superseded", 1),
        ("accepted", "Proposed", "proposed", 1),
    ],
)
def test_of_two_statuses_the_less_current_wins(front, section, status, clashes):
    found = record(f"---\nstatus: {front}\n---\n# Money\n\n## Status\n\n{section}\n{BODY}")
    assert (found.status, len(found.clashes), found.status_note) == (status, clashes, "")


@pytest.mark.parametrize(
    "later",
    [
        "## Audit\n\n**Status:** Rejected",
        "## Audit\n\n### Status\n\nDeprecated",
        "## History\n\n| Date | Status |\n|---|---|\n| 2024-01-01 | Proposed |",
        "## Notes\n\nSuperseded by ADR-9 is what we would write.",
        "## Statuses\n\nRejected means we said no.",
        "```\nStatus: Superseded by ADR-9\n```",
    ],
)
def test_only_the_header_gives_the_status(later):
    assert record(f"# Money\n{BODY}\n{later}\n").status is None
    assert record(f"# Money\n\nStatus: Accepted\n{BODY}\n{later}\n").status == "accepted"


@pytest.mark.parametrize(
    ("title", "header", "status"),
    [
        ("[Superseded] Use floats", "", "superseded"),
        ("Use floats (DEPRECATED)", "Status: Accepted", "deprecated"),
        ("Use floats", "> [!WARNING]\n> This ADR is deprecated.", "deprecated"),
        ("Deprecated: what the word means", "", None),
        ("Remove deprecated endpoints", "We ask whether this ADR is deprecated.", None),
    ],
)
def test_a_marked_title_or_a_banner_is_a_status(title, header, status):
    assert adr(header, title=title).status == status


@pytest.mark.parametrize(
    "line",
    [
        "- **Monday**: the superseded runtime note is deleted, as ADR-3 asked.",
        "Superseded records stay here.",
    ],
)
def test_superseded_as_an_adjective_retires_nothing(line):
    found = record(f"# Work log\n\n{line}\n{BODY}", "docs/log.md")
    assert (found.status, found.superseded_by) == (None, ())


def test_a_decision_may_state_its_status_after_its_text():
    assert record(f"# Money\n{BODY}\n## Status\n\nRejected\n").status == "rejected"


@pytest.mark.parametrize(
    ("folder", "header", "status"),
    [
        ("accepted", "", "accepted"),
        ("implemented", "", "accepted"),
        ("withdrawn", "", "rejected"),
        ("archive", "Status: Accepted", "archived"),
        ("_archived", "", "archived"),
        ("accepted", "Status: Deprecated", "deprecated"),
    ],
)
def test_a_folder_can_be_the_status(folder, header, status):
    found = adr(header, f"docs/adr/{folder}/0007-money.md")
    assert (found.status, found.clashes) == (status, ())


def test_header_metadata_is_no_passage():
    found = adr("* Deciders: platform\n* Date: 5 March 2024\n\n## Status\n\nAccepted")
    assert found.date == "2024-03-05"
    assert text_of(found) == "Floats lose cents.\nAmounts are whole cents."


def test_the_reason_given_under_a_status_is_kept():
    found = adr("## Status\n\nRejected\n\nThe vendor dropped the feature.")
    assert "The vendor dropped the feature." in text_of(found)


@pytest.mark.parametrize(
    ("written", "status", "successors"),
    [
        ("Deprecated in favour of [decimals](0009-decimal.md)", "deprecated", (NEXT,)),
        ("Deprecated in favour of doing nothing", "deprecated", ()),
        ("**Superseded**\n\nSee ADR-9.", "superseded", ("ADR-9",)),
        ("Superseded\n\nSee the wiki for why.", "superseded", ("the wiki for why",)),
    ],
)
def test_a_dead_record_points_to_what_came_next(written, status, successors):
    found = adr(f"## Status\n\n{written}")
    assert (found.status, found.superseded_by) == (status, successors)


@pytest.mark.parametrize(
    ("sentence", "replaced"),
    [
        ("This decision supersedes ADR-0003. It starts now.", ("ADR-3",)),
        ("It starts now. This ADR replaces [floats](0003-floats.md).", ("docs/adr/0003-floats.md",)),
        ("Supersedes ADR-3.", ("ADR-3",)),
        ("- Replaces ADR-3", ()),
        ("This decision supersedes ADR-3 for refunds.", ()),
        ("This decision supersedes ADR-3's rounding.", ()),
        ("```\nThis decision supersedes ADR-3.\n```", ()),
    ],
)
def test_in_the_body_only_a_plain_declaration_retires_a_record(sentence, replaced):
    assert record(f"# Money\n\nStatus: Accepted\n{BODY}\n{sentence}\n").supersedes == replaced


@pytest.mark.parametrize(
    "header", ["## Status\n\nRejected because Redis loses data", "Status: Rejected - Redis loses data"]
)
def test_a_reason_given_with_the_status_is_kept(header):
    found = adr(header)
    assert (found.status, "Redis loses data" in text_of(found)) == ("rejected", True)


@pytest.mark.parametrize(
    "text",
    [
        "## Status\n\nRejected orders are kept for 30 days.",
        "## Status\n\nReturns the deprecated flag of an order.",
        "| Field | Meaning |\n|-|-|\n| id | A UUID |\n| status | Pending |",
        "Owner: payments team\nBranch: release/*",
    ],
)
def test_a_page_that_describes_fields_has_no_status_and_loses_no_text(text):
    found = record(f"# Orders\n\n{text}", "docs/orders.md")
    assert (found.status, text_of(found)) == (None, text.removeprefix("## Status\n\n"))


def test_a_page_may_be_flagged_as_deprecated():
    assert record("---\ndeprecated: true\n---\nUse v1.", "docs/v1.md").status == "deprecated"


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("Living", "accepted"),
        ("Final", "accepted"),
        ("Final comment period", "proposed"),
        ("Provisional", "proposed"),
        ("Stagnant", "proposed"),
        ("Moot", "deprecated"),
        ("No longer applies", "deprecated"),
        ("Retired by the platform team", "deprecated"),
        ("Accepted (deprecated)", "deprecated"),
        ("Deprecated, now uses the approved library", "deprecated"),
        ("Won't do", "rejected"),
        ("Merged into ADR-9", "superseded"),
        ("Superseded in parts by ADR-9", "accepted"),
        ("Accepted but no longer applies", "deprecated"),
        ("proposed 2021-02-01, accepted 2021-02-15", "accepted"),
    ],
)
def test_less_common_english_statuses(written, status):
    assert adr(f"Status: {written}").status == status
    assert record(f"---\nstatus: {written}\n---\n# Money\n\nText.", "EIPS/eip-7.md").status == status


@pytest.mark.parametrize(
    ("history", "status"),
    [
        ("2020-01-05 proposed\n2020-02-01 accepted\n2022-03-01 retired", "deprecated"),
        ("- 2022-03-01: Deprecated, as the vendor left\n- 2020-02-01: Accepted", "deprecated"),
        ("- Rejected (5 January 2020)\n- Accepted (1 March 2022)", "accepted"),
        ("Accepted 2022-03-01\n\nProposed 2020-01-05", "accepted"),
        ("| Date | Status |\n|-|-|\n| 2020-01-05 | Accepted |\n| 2022-03-01 | Withdrawn |", "rejected"),
        ("2020-01 proposed\n2020-03 rejected", "rejected"),
        ("05.01.2020 vorgeschlagen\n01.02.2020 angenommen", "accepted"),
        ("Accepted\n\n- **Deprecated**: no longer in use\n- **Rejected**: never used", "accepted"),
    ],
)
def test_a_history_gives_its_latest_status(history, status):
    assert adr(f"## Status\n\n{history}").status == status


@pytest.mark.parametrize(
    ("banner", "status"),
    [
        (":::caution[Obsolete]\nUse decimals.\n:::", "deprecated"),
        (":::danger\n\nRejected in May 2024.\n\n:::", "rejected"),
        ('!!! warning "Deprecated"\n\n    Use decimals.', "deprecated"),
        ('<Callout type="warning" title="Withdrawn">\nUse decimals.\n</Callout>', "rejected"),
        ("> [!WARNING]\n> Outdated, see the wiki.", "deprecated"),
        ("> ⚠️ **Deprecated:** use decimals.", "deprecated"),
        ("**Superseded**", "superseded"),
        ('{% hint style="warning" %}\nDeprecated\n{% endhint %}', "deprecated"),
        ('<div class="warning">Deprecated</div>', "deprecated"),
        ("> **Achtung:** Diese Entscheidung ist veraltet.", "deprecated"),
        ("> 本文档已废弃。", "deprecated"),
        (":::note\nDeprecated endpoints stay for a year.\n:::", None),
        ("> Superseded by: none", None),
        ("We compared two types.\n\n**Rejected:** floats.", None),
    ],
)
def test_a_call_out_under_the_title_can_retire_a_record(banner, status):
    assert adr(banner).status == status


@pytest.mark.parametrize(
    ("value", "successor"),
    [
        ("Decimal (Use%20decimal%20ab12.md)", "docs/adr/Use decimal ab12.md"),
        ("[[0009-decimal|Decimals]]", NEXT),
    ],
)
def test_links_that_note_taking_tools_write(value, successor):
    assert adr(f"Superseded by: {value}").superseded_by == (successor,)


def test_a_status_that_only_names_a_predecessor_is_not_unknown():
    found = adr("## Status\n\nSupersedes ADR-2")
    assert (found.has_unknown_status, found.supersedes) == (False, ("ADR-2",))


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("D3-based charts", "D3-based charts"),
        ("D1 holds the orders", "D1 holds the orders"),
        ("D7: Store cents", "Store cents"),
        ("RFC 3339 for dates", "RFC 3339 for dates"),
        ("ADR-7: `--dry-run` is the default", "--dry-run is the default"),
        ("ADR 7 - .NET for services", ".NET for services"),
        ("ADR-007：金额用整数", "金额用整数"),
        ("[007] Store cents", "Store cents"),
        ("Nr. 007: Store cents", "Store cents"),
        ("ADR: Store cents", "Store cents"),
        ("Architecture Decision Record: Store cents", "Store cents"),
        ("7 Store cents", "Store cents"),
        ("2 spaces for indents", "2 spaces for indents"),
    ],
)
def test_a_title_loses_its_label_and_nothing_else(heading, title):
    found = adr("", title=heading)
    assert (found.title, found.label) == (title, "ADR-7" if heading[:2] != "D7" else "D-7")


@pytest.mark.parametrize("name", ["00-index.md", "README.md"])
def test_a_front_page_that_only_holds_the_template_is_no_record(name):
    text = "# Decisions\n\nOne file for each.\n\n## Template\n\n```\n## Decision\n\nSay what.\n```\n"
    assert document(text, f"docs/adr/{name}").skipped == "an index of other documents"


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("**Accepted** (April 2023)", "accepted"),
        ("Accepted: 2023-04-01", "accepted"),
        ("### Rejected in April 2023\n\nWe lost the vendor.", "rejected"),
        ("Proposed | Accepted | **Rejected** | Superseded", "rejected"),
        ("![state](https://badgen.net/badge/ADR/rejected/red)", "rejected"),
        ("**In progress** (May 2024)", "proposed"),
    ],
)
def test_other_layouts_of_a_status_section(written, status):
    assert adr(f"## Status\n\n{written}").status == status


def test_a_labelled_first_line_is_the_title_though_it_is_no_heading():
    assert (
        record(f"ADR-7: Store cents\n\n# Status\n\nAccepted\n{BODY}".replace("## ", "# ")).title
        == "Store cents"
    )


def test_a_page_that_only_includes_a_decision_is_not_a_second_one():
    stub = document(".. include:: ../../app/decisions/0007-money.rst", "docs/decisions/0007-money.rst")
    assert stub.skipped == "an index of other documents"


def test_a_translated_readme_is_no_decision():
    assert record("# Entscheidungen\n\nEine Datei für jede.", "docs/adr/README.de.md").kind == "doc"


def test_a_spec_in_progress_has_no_status_and_no_unknown_one():
    found = record("# Login\n\n**Status**: In Progress\n\nText.", "specs/001-login/spec.md")
    assert (found.status, found.has_unknown_status) == (None, False)


def test_an_asciidoc_status_is_found_after_a_fence_with_a_spaced_language():
    text = "= Money\n\n== Decision\n\n``` java\nint cents;\n```\n\n== Status\n\nRejected\n"
    assert record(text, "docs/adr/0007-money.adoc").status == "rejected"
