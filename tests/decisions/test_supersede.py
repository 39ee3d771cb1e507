"""However a record states its status, it ends up valid and superseded, or else is left alone."""

import pytest

from hookd.decisions.writing.decide import Decider
from hookd.decisions.writing.read_back import flaw_in_marking, records_in
from hookd.decisions.writing.source import Source
from hookd.errors import HookdError
from hookd.settings import StatusWords
from tests.support.home import write_files

LINK = "[ADR-8](0008-use-cents.md)"
RST_LINK = "`ADR-8 <0008-use-cents.rst>`_"
BADGE = "![Accepted](https://img.example/badge/status-accepted-green)"
PULL = "https://example.test/pull/41"
DECISION = {"md": "## Decision", "rst": "Decision\n--------", "adoc": "== Decision"}
TITLE = {"md": "# Floats", "rst": "Floats\n======", "adoc": "= Floats"}

FRONT_MATTER = [
    ("status: accepted # note", f"status: superseded by {LINK} # note"),
    ('status: "Accepted"  # or "rejected"', f'status: "Superseded by {LINK}"  # or "rejected"'),
    ("status: 'accepted'", f"status: 'superseded by {LINK}'"),
    ("status: [accepted]", f'status: ["superseded by {LINK}"]'),
    ("status:\n  - accepted\ntags: [a]", f'status:\n  - "superseded by {LINK}"\ntags: [a]'),
    ("status:\n- proposed\n- accepted # now", f'status:\n- "superseded by {LINK}" # now'),
    ("status: { accepted }", f"status: superseded by {LINK}"),
    ("status: >\n  accepted\ntags: [a]", f"status: superseded by {LINK}\ntags: [a]"),
    ("status:\ntags: [a]", f"status: superseded by {LINK}\ntags: [a]"),
    ("metadata:\n  status: accepted", f"metadata:\n  status: superseded by {LINK}"),
    ("status: accepted; supersedes ADR-2", f"status: superseded by {LINK}; supersedes ADR-2"),
    ("status: final\nSuperseded-by: []", f'status: superseded by {LINK}\nSuperseded-by: ["ADR-8"]'),
    ("superseded_by: null\nstatus: final", f'superseded_by: "ADR-8"\nstatus: superseded by {LINK}'),
    ("superseded_by:\nstatus: final", f'superseded_by: "ADR-8"\nstatus: superseded by {LINK}'),
    ("by: a: b\nstatus: accepted  # note", f"by: a: b\nstatus: superseded by {LINK}  # note"),
]
HISTORY = (
    "+------------+----------+\n| Date       | Status   |\n+============+==========+\n"
    "| 2020-02-03 | Accepted |\n+------------+----------+\n"
    "| 2020-01-02 | Proposed |\n+------------+----------+"
)
HEADERS = [
    ("rst", f"Status\n------\n\n{HISTORY}", f"Status\n------\n\nSuperseded by {RST_LINK}\n\n{HISTORY}"),
    ("md", '## Status\n\n<span style="color: green">Accepted</span>', f"## Status\n\nSuperseded by {LINK}"),
    ("md", f"## Status\n\n{BADGE}", f"## Status\n\nSuperseded by {LINK}"),
    ("md", "## Status\n\n![Accepted][ok]", f"## Status\n\nSuperseded by {LINK}"),
    ("md", f"[{BADGE}]({PULL})", f"Status: Superseded by {LINK} (was [Accepted]({PULL}))"),
    ("md", f"## Status\n\n[{BADGE}][pr]", f"## Status\n\nSuperseded by {LINK} (was [Accepted][pr])"),
    ("md", "Status\n: Accepted", f"Status\n: Superseded by {LINK}"),
    ("md", "**Status**\n\n:   Accepted", f"**Status**\n\n:   Superseded by {LINK}"),
    ("md", "Status:: Accepted", f"Status:: Superseded by {LINK}"),
    ("adoc", "Status:: Accepted", "Status:: Superseded by xref:0008-use-cents.adoc[ADR-8]"),
    ("adoc", "Status::\nAccepted", "Status::\nSuperseded by xref:0008-use-cents.adoc[ADR-8]"),
    ("md", "## Status\n\nProposed | **Accepted** | Deprecated", f"## Status\n\nSuperseded by {LINK}"),
    ("md", "Status: Proposed / **Accepted** / Deprecated", f"Status: Superseded by {LINK}"),
    ("md", "## Status and date\n\nAccepted", f"## Status and date\n\nSuperseded by {LINK}"),
    ("md", f"{BADGE} ![Date](date.svg)", f"Status: Superseded by {LINK} ![Date](date.svg)"),
    (
        "md",
        f"<!-- ![Proposed](p.svg) -->\n{BADGE}",
        f"<!-- ![Proposed](p.svg) -->\nStatus: Superseded by {LINK}",
    ),
    ("md", '<img alt="Accepted" src="green.svg">', f"Status: Superseded by {LINK}"),
    ("md", f"- Status: {BADGE}", f"- Status: Superseded by {LINK}"),
    ("md", f"{BADGE}\n\n## Status\n\nAccepted", f"Status: Superseded\n\n## Status\n\nSuperseded by {LINK}"),
    ("md", "- Status: accepted <!-- optional -->", f"- Status: superseded by {LINK} <!-- optional -->"),
    ("md", "**Status: Active**", f"**Status: Superseded by {LINK}**"),
    ("md", "Status: `accepted`", f"Status: superseded by {LINK}"),
    ("md", "**Status** Accepted", f"**Status** Superseded by {LINK}"),
    ("md", "- Date: 2020-01-02", f"- Status: Superseded by {LINK}\n- Date: 2020-01-02"),
    (
        "md",
        "| Status | Date |\n|--|--|\n| Accepted | 2020 |",
        f"| Status | Date |\n|--|--|\n| Superseded by {LINK} | 2020 |",
    ),
    (
        "md",
        "## Status\n\n- [ ] Proposed\n- [x] Accepted",
        f"## Status\n\n- [ ] Proposed\n- [x] Superseded by {LINK}",
    ),
    ("md", "## Status\n\nAmends ADR-2\n\nAccepted", f"## Status\n\nAmends ADR-2\n\nSuperseded by {LINK}"),
    (
        "md",
        "## Floats\n\n* Status: Active",
        f"Status: Superseded by {LINK}\n\n## Floats\n\n* Status: Superseded by {LINK}",
    ),
    (
        "rst",
        "+--------+----------+\n| Status | Accepted |\n+--------+----------+\n"
        "| It spans the two. |\n+-------------------+",
        f"+--------+{'-' * 45}+\n| Status | Superseded by {RST_LINK} |\n+--------+{'-' * 45}+\n"
        f"| It spans the two.{' ' * 36}|\n+{'-' * 54}+",
    ),
    (
        "rst",
        "+----------+------+\n| Status   | Date |\n+==========+======+\n"
        "| Accepted | 2020 |\n+----------+------+",
        f"+{'-' * 45}+------+\n| Status{' ' * 38}| Date |\n+{'=' * 45}+======+\n"
        f"| Superseded by {RST_LINK} | 2020 |\n+{'-' * 45}+------+",
    ),
    (
        "rst",
        "====== ========\nStatus Accepted\n====== ========",
        f"====== ========\nStatus Superseded by {RST_LINK}\n====== ========",
    ),
    (
        "rst",
        ".. list-table::\n\n   * - Status\n     - Accepted",
        f".. list-table::\n\n   * - Status\n     - Superseded by {RST_LINK}",
    ),
    (
        "adoc",
        "|===\n|Status |Accepted\n|===",
        "|===\n|Status |Superseded by xref:0008-use-cents.adoc[ADR-8]\n|===",
    ),
    (
        "adoc",
        ":status: accepted\n\n* Status: {status}",
        ":status: superseded by xref:0008-use-cents.adoc[ADR-8]\n\n* Status: {status}",
    ),
]


def page(suffix, header):
    return f"{TITLE[suffix]}\n\n{header}\n\n{DECISION[suffix]}\n\nWe use floats.\n"


def superseded(tmp_path, suffix, text):
    path = f"adr/0007-floats.{suffix}"
    write_files(tmp_path / "shop", {path: text, ".git/keep": ""})
    Decider(bytes(tmp_path / "shop"), "Use cents", supersedes=["ADR-7"]).write("We will use cents.")
    return (tmp_path / "shop" / path).read_text()


@pytest.mark.parametrize(("before", "after"), FRONT_MATTER)
def test_a_status_in_yaml_keeps_its_shape_and_its_comment(tmp_path, before, after):
    body = page("md", "Words.")
    assert superseded(tmp_path, "md", f"---\n{before}\n---\n{body}") == f"---\n{after}\n---\n{body}"


@pytest.mark.parametrize("value", ['"{}" # note', '["{}"]'])
def test_a_status_in_toml_does_too(tmp_path, value):
    text = f"+++\nstatus = {value}\n+++\n{page('md', 'Words.')}"
    assert superseded(tmp_path, "md", text.format("accepted")) == text.format(f"superseded by {LINK}")


@pytest.mark.parametrize(("suffix", "before", "after"), HEADERS)
def test_a_status_in_the_header_is_replaced_and_nothing_else(tmp_path, suffix, before, after):
    assert superseded(tmp_path, suffix, page(suffix, before)) == page(suffix, after)


@pytest.mark.parametrize(
    ("suffix", "text", "line"),
    [
        ("md", page("md", "## Status\n\nProposed\n\nAccepted"), 5),
        ("md", "---\nstatus:\n  - proposed # by Ann\n  - accepted\n---\n" + page("md", "Words."), 2),
        ("md", "---\nstatus:\n  value: accepted\n---\n" + page("md", "Words."), 2),
        ("rst", page("rst", "======== ====\nStatus   Date\n======== ====\nAccepted 2020\n======== ===="), 5),
        (
            "rst",
            page("rst", ".. image:: https://img.example/badge/status-accepted-green\n   :alt: Accepted"),
            4,
        ),
        ("adoc", page("adoc", f"image:badge/status-accepted-green.svg[link={PULL}]"), 3),
        ("adoc", page("adoc", "|===\n|Status |Date\n\n|Accepted |2020-01-02\n|==="), 4),
    ],
)
def test_a_form_that_cannot_be_changed_safely_is_refused_with_its_line(tmp_path, suffix, text, line):
    with pytest.raises(HookdError, match=f"make adr/0007-floats.{suffix}:{line} say: Superseded by"):
        superseded(tmp_path, suffix, text)
    assert [path.read_text() for path in (tmp_path / "shop/adr").iterdir()] == [text]


@pytest.mark.parametrize("header", ['!!! success "Accepted"\n    On 1 May.', "> [!NOTE]\n> **Accepted**"])
def test_a_status_with_no_name_is_not_left_showing(tmp_path, header):
    with pytest.raises(
        HookdError, match=r"still show its old status.*floats.md:[34] say: Status: Superseded"
    ):
        superseded(tmp_path, "md", page("md", header))


@pytest.mark.parametrize("mark", ["[Accepted]", "(Draft)", BADGE])
def test_a_status_in_the_title_is_to_be_taken_out_by_hand(tmp_path, mark):
    with pytest.raises(
        HookdError, match=r"take any status out of the title at adr/0007-floats.md:1, and add"
    ):
        superseded(tmp_path, "md", page("md", "Words.").replace("Floats", f"Floats {mark}"))


def test_a_status_in_a_footer_is_replaced(tmp_path):
    text = page("md", "Words.") + "\n---\n**Status**: {}\n"
    assert superseded(tmp_path, "md", text.format("Accepted")) == text.format(f"Superseded by {LINK}")
    assert "cents\n\n* Status: Accepted\n" in (tmp_path / "shop/adr/0008-use-cents.md").read_text()


def test_a_new_record_keeps_the_separators_of_a_definition_list(tmp_path):
    superseded(tmp_path, "adoc", page("adoc", "Status:: Accepted\nDate:: 2024-01-01"))
    assert "\nStatus:: Accepted\nDate:: 20" in (tmp_path / "shop/adr/0008-use-cents.adoc").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Status:: Accepted", "Status: {}"),
        ("> Status: Accepted", "Status: {}"),
        ("Status: Accepted\n\nSee (a).", "Status: {}\n\nSee a."),
    ],
)
def test_the_read_back_notices_lost_punctuation(before, after):
    words = StatusWords()
    [new] = records_in(Source.of("adr/0008-use-cents.md", page("md", "Status: Accepted"), words), words)
    headers = before, after.format(f"Superseded by {LINK}")
    old, marked = (Source.of("adr/0007-floats.md", page("md", header), words) for header in headers)
    assert flaw_in_marking(old, marked, new, words) == "more than the old record's status would change"


def test_a_deprecated_decision_cannot_replace_another(tmp_path):
    write_files(tmp_path / "shop", {"adr/0007-floats.md": page("md", "Status: Accepted"), ".git/keep": ""})
    with pytest.raises(HookdError, match="a deprecated decision replaces nothing"):
        Decider(bytes(tmp_path / "shop"), "Use cents", "deprecated", ["ADR-7"])


def test_one_record_in_another_format_does_not_change_the_format(tmp_path):
    others = {
        "adr/0006-a.rst": page("rst", "Status: Accepted"),
        "adr/0008-b.md": page("md", "Status: Accepted"),
    }
    write_files(tmp_path / "shop", others)
    assert "<0009-use-cents.rst>" in superseded(tmp_path, "rst", page("rst", "Status: Accepted"))


@pytest.mark.parametrize(("older", "word"), [("Accepted", "Accepted"), ("Implemented", "Implemented")])
def test_a_new_record_has_one_word_for_its_status(tmp_path, older, word):
    text = "---\nStatus: {0}\n---\n" + page("md", "## Status\n\n{0} (2024-01-01)")
    write_files(tmp_path / "shop", {"adr/0006-a.md": text.format(older)})
    superseded(tmp_path, "md", text.format("Implemented"))
    new = (tmp_path / "shop/adr/0008-use-cents.md").read_text()
    assert f"Status: {word}\n" in new
    assert f"## Status\n\n{word}\n" in new
