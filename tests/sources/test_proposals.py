"""PEPs, KEPs, and the labels that a project makes up for itself."""

import pytest

from hookd.decisions.lineage import Lineage
from hookd.sources.reader import MetadataFile, read_document
from tests.sources.reading import BODY, adr, document, record, text_of

KEP = "keps/sig-billing/41-cents/README.md"


def pep(number, fields="Status: Final", path="peps/pep-{:04}.rst"):
    header = f"PEP: {number}\nTitle: Count money\n  in ``int`` cents\nAuthor: Ann,\n        Bo\n{fields}\n"
    body = "\nThe idea\n========\n\nUse cents.\n\nOpen points\n===========\n\nNone.\n"
    return record(header + body, path.format(number))


def kep(fields, path=KEP, text="# KEP-41: Count cents\n\n## Summary\n\nUse cents.\n"):
    beside = MetadataFile(path.replace("README.md", "kep.yaml"), fields)
    (only,) = read_document(path, text.encode(), metadata=beside).records
    return only


@pytest.mark.parametrize("path", ["peps/pep-{:04}.rst", "pep-{}.md", "docs/cents-{}.rst"])
def test_a_pep_is_a_decision_that_its_header_describes(path):
    found = pep(8, "Status: Withdrawn\nCreated: 05-Jul-2001", path)
    assert (found.label, found.title, found.kind) == ("PEP-8", "Count money in int cents", "decision")
    assert (found.status, found.date) == ("rejected", "2001-07-05")
    assert found.passages[0].heading == "The idea"
    assert "Ann" not in text_of(found)


def test_prose_that_starts_like_a_header_is_kept():
    assert "Title: of a book" in text_of(record("Note: read this.\nTitle: of a book\n\nMore.", "docs/a.md"))


@pytest.mark.parametrize("written", ["9, 10", "PEP 9, PEP 10", "9,\n   10"])
def test_a_pep_links_to_its_successors(written):
    old, *new = pep(8, f"Status: Superseded\nSuperseded-By: {written}"), pep(9), pep(10)
    assert Lineage([old, *new]).successors(old) == new


def test_a_rejected_proposal_stays_rejected_when_it_names_what_was_done_instead():
    assert pep(8, "Status: Rejected\nSuperseded-By: 9").status == "rejected"


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        (b"status: implementable # provisional|implementable|rejected", "accepted"),
        (b'title: Cents: a plan\nstatus: "withdrawn"\nauthors:\n  - @ann', "rejected"),
        ("status: provisional\r\n".encode("utf-16"), "proposed"),
        (b"status: provisional|implementable|rejected", None),
        (b"\0\0\0\0\0", None),
    ],
)
def test_a_kep_has_the_status_in_the_file_beside_it(fields, status):
    found = kep(fields)
    assert (found.label, found.title, found.status) == ("KEP-41", "Count cents", status)


@pytest.mark.parametrize("heading", ["", "# KEP-NNNN: Your short, descriptive title\n"])
def test_a_kep_with_no_title_of_its_own_takes_the_one_beside_it(heading):
    found = kep(b"title: Whole cents\nkep-number: 41\nstatus: implemented", text=heading + BODY)
    assert (found.label, found.title) == ("KEP-41", "Whole cents")


@pytest.mark.parametrize("written", ["/keps/sig-billing/41-cents", f"/{KEP}", "KEP-41", "41"])
def test_a_kep_replaces_one_in_another_folder(written):
    old = kep(b"status: implemented")
    fields = f'status: implemented\nreplaces:\n  - "{written}"'.encode()
    new = kep(fields, "keps/sig-shop/52-decimals/README.md", "# Decimals\n\nUse them.")
    assert Lineage([old, new]).successors(old) == [new]


def test_a_link_to_a_missing_readme_does_not_retire_the_projects_own():
    readme = record("# Shop\n\nIt sells.", "README.md")
    new = kep(b"status: implemented\nreplaces: https://example.com/other/blob/main/cache/README.md")
    assert Lineage([readme, new]).links == []


@pytest.mark.parametrize(
    ("name", "heading", "label", "title"),
    [
        ("API-004-cents", "API-004: Use cents", "API-4", "Use cents"),
        ("SHOP-ADR-Pay-0004-cents", "Use cents", "SHOP-ADR-PAY-4", "Use cents"),
        ("SEC-14-cents", "SEC-14: Use cents", "SEC-14", "Use cents"),
        ("0004-cents", "ADR-NNNN: Use cents", "ADR-4", "Use cents"),
        ("UTF-8-everywhere", "UTF-8 everywhere", "", "UTF-8 everywhere"),
        ("0003-dates", "ISO-8601: the only format", "ADR-3", "ISO-8601: the only format"),
    ],
)
def test_a_prefix_of_the_projects_own_is_a_label_only_if_something_confirms_it(name, heading, label, title):
    found = adr("Status: Accepted", f"docs/adr/{name}.md", heading)
    assert (found.label, found.title) == (label, title)


def test_labels_of_the_projects_own_are_linked_and_a_missing_one_is_reported():
    old = adr("Status: Accepted", "docs/adr/DATA-001-floats.md")
    other = adr("Status: Accepted", "docs/adr/WEB-001-forms.md")
    new = adr("Status: Accepted\n\nSupersedes DATA-001 and DATA-009 (both old)", "docs/adr/DATA-002-cents.md")
    lineage = Lineage([old, other, new])
    assert lineage.links == [(old, new)]
    assert [problem.missing for problem in lineage.problems if problem.missing] == ["DATA-009"]


def test_topic_folders_that_share_a_sequence_are_linked_and_those_with_their_own_are_not():
    def numbered(path, header=""):
        return adr(f"Status: Accepted\n{header}", f"docs/adr/{path}-a.md")

    old, new = numbered("pay/0001"), numbered("web/0003", "Supersedes: ADR-1")
    assert Lineage([old, numbered("pay/0002"), new]).links == [(old, new)]
    assert Lineage([old, numbered("pay/0002"), numbered("pay/0003"), new]).links == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/qa/adr-007-review.md", "# Review of ADR-007\n\nIt held up."),
        ("docs/adr/ADR-007-round-2.md", f"# Notes on ADR 7\n{BODY}"),
        ("docs/adr/adr-007-review.md", "# ADR-007 review\n\nIt held up."),
        ("docs/ADR-007-implementation-plan.md", "# ADR-007: Implementation plan\n\nStatus: Done\n\nSteps."),
        ("docs/reviews/adr-007-cents-findings.md", "# Cents\n\nIt held up."),
        ("notes/monday.md", "# ADR-7 feedback\n\nIt held up."),
    ],
)
def test_a_note_about_a_decision_is_not_that_decision(path, text):
    found = record(text, path)
    assert (found.kind, found.label) == ("doc", "")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/ADR-007-code-review.md", "# Code review (ADR-007)\n\nTwo people read each change."),
        ("docs/adr/ADR-007-comments.md", "# ADR-007: Comments\n\nBuyers may comment."),
        ("docs/design/ADR-007-audit.md", f"# ADR-007: Audit\n{BODY}"),
        ("docs/design/ADR-007-cents.md", "# Cents\n\nAmounts are whole cents."),
    ],
)
def test_a_decision_about_reviews_or_notes_is_still_a_decision(path, text):
    assert record(text, path).label == "ADR-7"


def test_a_decision_that_has_strayed_from_its_folder_can_supersede_one_in_it():
    old, note = adr("Status: Accepted"), record("# Review of ADR-7\n\nFine.", "docs/qa/adr-007-review.md")
    new = adr("Status: Accepted\n\nSupersedes ADR-7", "docs/drafts-2025/ADR-008-decimals.md")
    assert Lineage([old, note, new]).links == [(old, new)]


@pytest.mark.parametrize(
    "heading", ["{title of the problem}", "7. [Titre]", "ADR-7: Title", "Shop - Architecture Decision Record"]
)
def test_a_title_that_was_left_from_the_template_gives_way_to_the_name(heading):
    assert adr("Status: Accepted", title=heading).title == "Money"


def test_a_title_may_have_the_same_level_as_the_sections():
    assert record(f"## Count in cents\n{BODY}").title == "Count in cents"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "docs/adr/neu.md",
            "# Titel\n\nStatus: [Vorgeschlagen | Akzeptiert]\n\n## Kontext\n\nWorum geht es?",
        ),
        (
            "docs/adr/a.md",
            "# ADR-N : [Énoncé]\n\n## Statut\n\n[Proposé / Accepté]\n\n## Décision\n\nÀ remplir.",
        ),
        ("docs/adr/SHOP-ADR-0000-template.md", f"# Shop\n{BODY}"),
        ("rfcs/RFC-0000/README.md", f"# RFC-NNNN Title\n{BODY}"),
    ],
)
def test_more_forms_of_an_unfilled_template_are_left_out(path, text):
    assert document(text, path).skipped == "an unfilled template"
