"""reStructuredText and AsciiDoc give the records that the same document gives in markdown."""

import subprocess
import sys
from textwrap import dedent

import pytest

from hookd.decisions.lineage import Lineage
from hookd.records import Role, Status
from hookd.sources.reader import read_document
from tests.sources.reading import document, record, role_of, text_of

RST, ADOC = "docs/adr/0007-money.rst", "docs/adr/0007-money.adoc"
SAME = {
    "docs/adr/0007-money.md": """
        # 7. Store money as `int`

        ## Status

        Accepted

        ## Decision

        We will use **Dinero**, as [the guide](https://example.org/a) says for `src/cart.py`.

        ```python
        total = 5
        ```

        ## Considered options

        - Floats: they lose cents.
        - Decimal.js: it is slow.
          - Very slow.
        """,
    RST: """
        7. Store money as ``int``
        #########################

        Status
        ******

        Accepted

        Decision
        ********

        We will use **Dinero**, as `the guide`_ says for :file:`src/cart.py`.

        .. code-block:: python
           :linenos:

           total = 5

        .. _the guide: https://example.org/a
        .. Nobody sees this.

        Considered options
        ******************

        * Floats: they lose cents.
        * Decimal.js: it is slow.

          * Very slow.
        """,
    ADOC: """
        = 7. Store money as `int`
        :toc: left
        :site: https://example.org

        == Status

        Accepted

        == Decision

        We will use *Dinero*, as {site}/a[the guide^] says for `+src/cart.py+`.

        [source,python]
        ----
        total = 5
        ----

        ////
        Nobody sees this.
        ////

        == Considered options

        * Floats: they lose cents.
        // Nor this.
        * Decimal.js: it is slow.
        ** Very slow.
        """,
}


def rst(header, path=RST, above=""):
    body = "Context\n-------\n\nFloats lose cents.\n\nDecision\n--------\n\nAmounts are whole cents.\n"
    return record(f"{above}\n\nStore money as cents\n====================\n\n{header}\n\n{body}", path)


def adoc(header, path=ADOC, above=""):
    body = "== Context\n\nFloats lose cents.\n\n== Decision\n\nAmounts are whole cents.\n"
    return record(f"{above}\n= Store money as cents\n{header}\n\n{body}", path)


def essence(found):
    passages = [(p.heading, p.role, p.text.replace("\n\n", "\n")) for p in found.passages]
    return found.title, found.label, found.status, found.mentions, found.triggers, passages


@pytest.mark.parametrize("path", [RST, ADOC])
def test_the_format_makes_no_difference(path):
    markdown = next(iter(SAME))
    assert essence(record(SAME[path], path)) == essence(record(SAME[markdown], markdown))


@pytest.mark.parametrize("path", [RST, ADOC])
def test_passages_have_the_line_numbers_of_the_file(path):
    lines = dedent(SAME[path]).lstrip("\n").split("\n")
    decision, options = record(SAME[path], path).passages
    assert "We will use" in lines[decision.start_line - 1]
    assert "total = 5" in lines[decision.end_line - 2]
    assert ["Floats" in lines[options.start_line - 1], "Very" in lines[options.end_line - 1]] == [True, True]


@pytest.mark.parametrize("path", [RST, ADOC])
def test_it_makes_no_difference_how_the_file_was_saved(path):
    text = dedent(SAME[path]).replace("money", "monéy")
    forms = [text.replace("\n", "\r\n").encode("utf-16"), text.replace("\n", "  \n").encode("utf-8-sig")]
    for content in (*forms, text.rstrip().encode("cp1252")):
        assert read_document(path, content).records == read_document(path, text.encode()).records


@pytest.mark.parametrize(
    ("read", "header"),
    [
        (rst, ":Author: The shop\n:Status: Rejected"),
        (rst, ":Status:\n   Rejected"),
        (rst, "Status\n   Rejected"),
        (rst, "Status\n------\n**Rejected**"),
        (rst, "| **Status:** Rejected\n| **Date:** 2024-03-01"),
        (rst, ".. meta::\n   :status: rejected"),
        (rst, ".. adr:: Money\n   :status: rejected"),
        (rst, ".. admonition:: Status\n\n   Rejected"),
        (
            rst,
            ".. list-table::\n   :widths: 1 3\n\n   * - Owner\n     - Shop\n   * - Status\n     - Rejected",
        ),
        (
            rst,
            ".. list-table::\n   :header-rows: 1\n\n   * - Id\n     - Status\n   * - 7\n     - Rejected",
        ),
        (rst, '.. csv-table::\n   :header: "Owner", "Status"\n\n   "Shop", "Rejected"'),
        (rst, "+--------+----------+\n| Status | Rejected |\n+--------+----------+"),
        (rst, "+--------+-----+\n| Status | Rejected |\n+--------+-----+"),
        (rst, "======  ========\nOwner   Shop\nStatus  Rejected\n======  ========"),
        (rst, "Status: |state|\n\n.. |state| replace:: Rejected"),
        (adoc, ":status: rejected"),
        (adoc, ":page-adr_status: rejected"),
        (adoc, ":state-now: Rejected\n\n== Status\n{state-now}"),
        (adoc, "\n*Status:* Rejected +\n*Date:* 2024-03-01"),
        (adoc, "\n* Status: _rejected_"),
        (adoc, "\n[horizontal]\nOwner:: Shop\nStatus:: Rejected"),
        (adoc, "\nStatus::\n\nRejected"),
        (adoc, "\n.Status\nRejected"),
        (adoc, "\n.Status\n****\nRejected\n****"),
        (adoc, "\nStatus\n------\n[.line-through]#Accepted# [red]#Rejected#"),
        (adoc, '\n[cols="1h,3"]\n|===\n|Owner\n|Shop\n\n|Status\na|Rejected\n|==='),
        (adoc, "\n|===\n|Owner |Status\n\n|Shop\n|Rejected\n|==="),
        (adoc, "\n,===\nStatus,Rejected\n,==="),
    ],
)
def test_the_ways_to_write_a_status(read, header):
    found = read(header)
    assert (found.title, found.status) == ("Store money as cents", Status.REJECTED)
    assert role_of(found, "whole cents") is Role.DECISION


@pytest.mark.parametrize(
    ("read", "header"),
    [
        (rst, ".. deprecated:: 2.0\n   We use decimals now."),
        (rst, ".. warning::\n\n   This decision is deprecated."),
        (adoc, "\nWARNING: This decision is deprecated."),
        (adoc, "\n[CAUTION]\n====\nThis ADR is deprecated.\n===="),
        (adoc, "\n[WARNING]\n.Deprecated\n====\nWe use decimals now.\n===="),
    ],
)
def test_an_admonition_can_retire_a_record(read, header):
    assert read(header).status is Status.DEPRECATED


def test_a_deprecated_function_does_not_retire_its_page():
    found = record("Cart\n====\n\n.. py:function:: total()\n\n   .. deprecated:: 2.0\n", "docs/cart.rst")
    assert found.status is None


@pytest.mark.parametrize(
    ("read", "header"),
    [
        (rst, ":Status: Superseded by :doc:`0009-decimals`"),
        (rst, ":Superseded by: :doc:`the new\n   one </adr/0009-decimals>`"),
        (rst, "Status\n------\n\nSuperseded by\n:ref:`this one <Exact-Sums>`."),
        (rst, "Status\n------\n\nSuperseded by `the new one`_.\n\n.. _the new one: 0009-decimals.html"),
        (rst, ".. note:: This decision has been superseded by :ref:`exact-sums`."),
        (adoc, "\n== Status\n\nSuperseded by xref:0009-decimals.adoc[]"),
        (adoc, ":status: superseded by xref:ROOT:adr/0009-decimals.adoc#top[the new one]"),
        (adoc, "\n== Status\n\nSuperseded by <<exact-sums,the\nnew one>>."),
        (adoc, "\nIMPORTANT: Superseded by link:0009-decimals.html[the new one]."),
    ],
)
def test_links_to_a_successor_are_followed(read, header):
    path, name = (RST, ".. _exact-sums:") if read is rst else (ADOC, "[#exact-sums]")
    old, new = read(header), read("", path.replace("0007-money", "0009-decimals"), above=name)
    lineage = Lineage([old, new])
    assert (lineage.links, lineage.problems) == ([(old, new)], [])


def test_a_link_to_an_unknown_name_is_reported():
    (problem,) = Lineage([rst(":Status: Superseded by :ref:`gone`")]).problems
    assert problem.message == "is superseded by ref:gone, which was not found"


def test_fields_and_attributes_count_as_front_matter():
    for found in (
        rst("", above=":applies-to: src/*.py\n:date: 2024-03-01"),
        adoc("The Shop\nv1.0, 2024-03-01\n:applies-to: src/*.py"),
        adoc("", above="---\napplies_to: src/*.py\ndate: 2024-03-01\n---"),
    ):
        assert (found.governs, found.date) == (("src/*.py",), "2024-03-01")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("index.rst", "Decisions\n=========\n\n.. toctree::\n   :glob:\n\n   *\n"),
        ("all.rst", "All\n===\n\n* :doc:`0001-a`\n* :ref:`b`\n* :doc:`0003-c`\n"),
        ("index.adoc", "= Decisions\n\ninclude::0001-a.adoc[leveloffset=+1]\n"),
        ("nav.adoc", "* xref:0001-a.adoc[]\n* xref:0002-b.adoc[]\n* xref:0003-c.adoc[]\n"),
        ("template.rst", "Title\n=====\n\nSay why.\n"),
        (
            "0000-new.adoc",
            "= [Short title]\n\n== Context\n\n[Describe the problem]\n\n== Decision\n\n[Say what]\n",
        ),
    ],
)
def test_indexes_and_templates_are_left_out(name, text):
    assert document(text, f"docs/adr/{name}").skipped in (
        "an index of other documents",
        "an unfilled template",
    )


def test_attributes_that_the_site_defines_do_not_make_a_page_a_template():
    text = "= Running\n\n" + "Start {product-name} as xref:{base-path}/a.adoc[the guide] says.\n" * 3
    assert "Start `{product-name}` as" in text_of(record(text, "docs/running.adoc"))


def test_unknown_directives_and_roles_and_mistakes_lose_no_text():
    text = """
        Cart
        ====

        .. tabs:: first
           :caption: second

           .. tab:: third

              :unheard:`fourth` and *fifth

        sixth
        ~~~~

        Text.

        seventh
        ^^^^^^^

        Text.

        eighth
        ======

        ninth
        ^^^^^

        -v  tenth

        .. [1] eleventh
        """
    found = record(text, "docs/cart.rst")
    kept = text_of(found) + " ".join(passage.heading for passage in found.passages)
    words = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "ninth", "tenth", "eleventh"]
    assert [word for word in words if word not in kept] == []


def test_a_document_cannot_have_another_file_read(tmp_path, monkeypatch):
    monkeypatch.delattr("docutils.parsers.rst.directives.directive")  # Not even one may be looked up.
    other = tmp_path / "other.txt"
    other.write_text("Confidential")
    directives = [f"include:: {other}", f"raw:: html\n   :file: {other}", f"csv-table::\n   :file: {other}"]
    for found in (
        rst("\n\n".join(f".. {directive}" for directive in directives)),
        adoc(f"\ninclude::{other}[]\n\n----\ninclude::{other}[]\n----"),
    ):
        assert "Confidential" not in text_of(found)


def test_credentials_are_redacted():
    for found in (
        rst("Log in::\n\n   password=hunter2xyz9"),
        adoc(":db: password=hunter2xyz9\n\nLog in: {db}"),
    ):
        assert "password=[REDACTED]" in text_of(found)


def test_attributes_that_double_each_other_do_not_blow_up():
    doubling = "".join(f":a{n + 1}: {{a{n}}}{{a{n}}}\n" for n in range(60))
    assert len(text_of(adoc(f":a0: ha\n{doubling}\n" + "{a60} " * 5_000))) < 600_000


def test_what_is_nested_too_deeply_is_kept_as_plain_text():
    found = document("Cart\n====\n\n" + "- " * 2_000 + "deep\n", "docs/cart.rst")
    assert "read as plain text" in found.warning
    assert "deep" in text_of(found.records[0])


def test_docutils_is_loaded_only_for_its_format():
    code = "import sys, hookd.daemon.lifecycle; sys.exit('docutils' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
