"""Whatever a file holds, reading it ends soon and gives well-formed records."""

import gc
import time

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.decisions.lineage import Lineage
from hookd.files import decode
from hookd.sources.parse.passages import MAX_PASSAGE
from hookd.sources.reader import read_document
from hookd.text.clean import visible

PATHS = [
    "docs/adr/0001-a.md",
    "README.md",
    "specs/001-a/decision-record.md",
    "specs/001-a/memory/01-02-26_10-00__a.md",
    "openspec/config.yaml",
    "openspec/changes/a/specs/b/spec.md",
    ".cursor/rules/a.mdc",
    ".hookd/memories/a.md",
    "auto-memory/a.md",
]
FRAGMENTS = [
    *"\n #>-*`~|[](){}<:=!&@/.\\\"'\t\ré語\u200b1a",
    *(
        "\n\n",
        "---\n",
        "```\n",
        "    ",
        "- ",
        "## ",
        "<!--",
        "-->",
        "<!-- ANCHOR:a -->\n",
        "<div>",
        "|a|b|\n",
    ),
    *(
        "## Status\n",
        "Status: ",
        "**Status:** ",
        "Superseded by ",
        "Supersedes: ",
        "Accepted ",
        "ADR-1 ",
        "~~",
        "durch ",
        "ersetzt ADR-1 ",
        "被 ADR-1 ",
        "を置換",
        "this the ",
        "> **Deprecated** ",
        ":::warning ",
        "2024-01-05 accepted\n",
    ),
    *("## ADR-1: a\n", "## Decision\n", "## Links\n", "## MEMORY METADATA\n", "Chosen option: ", "[a](b.md)"),
    *(
        "title: ",
        "context: ",
        "tags: ",
        "description: ",
        "hookd_schema: 1\n",
        '"\\ud800\\u200b"',
        "&a ",
        "*a ",
    ),
    *(
        "password=",
        "eyJ",
        "://a:",
        "Bearer ",
        "-----BEGIN PRIVATE KEY-----",
        "2024-13-01",
        "a/",
        "%00",
        "%ff",
        "pwd=a(",
        "## ADR-1: a\nStatus: Accepted\nSupersedes: ADR-1\n\nb\n",
    ),
]
MARKDOWN = st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join)
OTHER_FRAGMENTS = {
    "docs/adr/0001-a.rst": [
        *"\n `*|_:<\\\t語a",
        *(
            "\n\n",
            "   ",
            "- ",
            "#. ",
            "| ",
            "-a  ",
            ">>> ",
            "::\n\n",
            "``",
            "a_ ",
            "|a| ",
            "[1]_ ",
            "- a\n\nb\n\n",
        ),
        *("a\n====\n", "----\n", ":a: b\n", ":Status: ", ":doc:`", ":ref:`a` ", "`a <b>`_", "a\n b\n", ".. "),
        *(
            ".. _a: b\n",
            ".. _a:\n",
            ".. |a| replace:: |a| a_\n",
            ".. [1] ",
            ".. note:: ",
            ".. a::\n   :b: c\n",
        ),
        *(
            ".. code::\n\n   a\n",
            ".. toctree::\n\n   ",
            '.. csv-table::\n\n   "',
            ".. list-table::\n\n   * - ",
        ),
        *("+---+---+\n", "| a | b |\n", "+-", "+-+-+\n|a|b|\n", "=== ===\n", "a   b\n", "= "),
    ],
    "docs/adr/0001-a.adoc": [
        *"\n `*|[]{<#.:+,\t語aA",
        *("\n\n", "= a\n", "== ", "* a\n", ". ", "a:: ", "a::\n\n", "+\n", "// ", ".a\n", "NOTE: ", "A b\n"),
        *("----\n", "====\n", "////\n", "--\n", "```\n", "|===\n", ",===\n", "2.9+|", "|a\n", "[cols=3]\n"),
        *("[source]\n", "[NOTE]\n", "[[a]]\n", "[#a]", "[.a]#", ":a: {a}{a}\n", ":a: b \\\n", "{a}", "<<a,"),
        *("xref:", "xref:a.adoc[b]", "https://a[", "include::a[]\n", "ifdef::a[", "footnote:["),
    ],
}
WITH_FRONT_MATTER = st.builds("---\n{}\n---\n{}".format, MARKDOWN, MARKDOWN)


@settings(max_examples=500)
@given(st.sampled_from(PATHS), (MARKDOWN | WITH_FRONT_MATTER | st.text()).map(str.encode) | st.binary())
def test_any_content_gives_well_formed_records_or_a_reason(path, content):
    check_well_formed(path, content)


@settings(max_examples=500)
@given(st.sampled_from(list(OTHER_FRAGMENTS)), st.data())
def test_so_does_any_content_in_another_format(path, data):
    fragments = data.draw(st.lists(st.sampled_from(OTHER_FRAGMENTS[path]), max_size=60))
    check_well_formed(path, "".join(fragments).encode())


def check_well_formed(path, content):
    document = read_document(path, content)
    assert "could not be read" not in document.warning
    assert bool(document.records) != bool(document.skipped)
    assert len({record.id for record in document.records}) == len(document.records)
    msgspec.json.encode(document)
    Lineage(document.records)
    for record in document.records:
        assert record.title
        assert record.title == visible(record.title)
        for passage in record.passages:
            assert 0 < len(passage.text.strip()) <= MAX_PASSAGE
            assert 1 <= passage.start_line <= passage.end_line <= decode(content).text.count("\n") + 1


def cost(content, path):
    gc.collect()
    start = time.thread_time()
    assert "could not be read" not in read_document(path, content.encode()).warning
    return time.thread_time() - start


@pytest.mark.parametrize("opening", ["", "# T\n\n## Status\n\n"])
@pytest.mark.parametrize("fragment", FRAGMENTS)
def test_sixteen_times_the_text_costs_nothing_like_its_square(opening, fragment):
    check_growth("docs/adr/decisions.md", opening, fragment)


@pytest.mark.parametrize(("path", "fragment"), [(p, f) for p, each in OTHER_FRAGMENTS.items() for f in each])
def test_nor_does_it_in_another_format(path, fragment):
    check_growth(path, "", fragment)


@pytest.mark.parametrize("opening", [".. _a\n", ".. |a\n", "= " * 500 + "\n"])
def test_nor_does_a_block_that_docutils_never_sees_the_end_of(opening):
    check_growth("a.rst", opening, f" {'b' * 30}\n")


def check_growth(path, opening, fragment):
    count = 2_500 // len(fragment)
    small, large = (opening + fragment * n + "x" for n in (count, 16 * count))
    assert any(cost(large, path) < 64 * max(cost(small, path), 0.001) for _ in range(3))


def test_yaml_aliases_and_nesting_do_not_blow_up():
    laughs = "".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 9}]\n" for n in range(1, 30))
    for front in (f"k0: &k0 x\n{laughs}tags: *k29", "tags: " + "[" * 9_000, "tags:\n" + "- " * 9_000):
        assert read_document("a.md", f"---\n{front}\n---\nText.".encode()).records
