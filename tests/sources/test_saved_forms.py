"""A file gives the same records however it was saved."""

import codecs
import random
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from hookd.files import decode
from hookd.sources.reader import read_document
from tests.sources.reading import ADR, record

FRONT = "---\nstatus: accepted\ntags: [café]\n---\n"
BODY = "# Café prices\n\n## Decision\n\nPrices are “whole” cents.\n"
CLEAN = FRONT + BODY


def essence(content, path=ADR):
    (found,) = read_document(path, content).records
    return replace(
        found, id="", source="", passages=tuple((p.text, p.heading, p.role) for p in found.passages)
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
    ],
)
def test_encodings_and_line_endings(content):
    assert read_document(ADR, content) == read_document(ADR, CLEAN.encode())


def test_windows_1252_is_read_with_a_warning():
    found = read_document(ADR, CLEAN.encode("cp1252"))
    assert found.records == read_document(ADR, CLEAN.encode()).records
    assert "read as Windows-1252" in found.warning


def test_utf_8_with_a_stray_byte_is_never_garbled_silently():
    assert "not UTF-8" in read_document(ADR, "# Größe\n\nDie Größe zählt.".encode() + b"\x92").warning


def test_utf_16_without_a_byte_order_mark_names_the_remedy():
    assert "save it as UTF-8" in read_document(ADR, CLEAN.encode("utf-16-le")).warning


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
@example("a → b")
def test_valid_utf_8_is_always_read_as_utf_8(text):
    assert decode(text.encode()) == (text, False)


@pytest.mark.parametrize(
    "text",
    [
        FRONT + "Café prices\n===\n\nDecision\n---\n\nPrices are “whole” cents.\n",
        FRONT + "# Café prices #\n## Decision\nPrices are “whole” cents.",
        CLEAN.replace("# ", "#\xa0"),
        CLEAN.replace("\n", "  \n"),
        "\n\n" + CLEAN,
        "---\nstatus: accepted\n---\n---\ntags: [café]\n---\n" + BODY,
        "---\nstatus: accepted\ntags: [café]\n\n" + BODY,
        "---\nstatus: accepted\nnote: a: b: [\ntags: [café]\n---\n" + BODY,
        "---\nSTATUS: Accepted\nTags:\n\t- café\n...\n" + BODY,
        '+++\nstatus = "accepted"\ntags = ["café"]\n+++\n' + BODY,
    ],
)
def test_markdown_and_front_matter_forms(text):
    assert essence(text.encode()) == essence(CLEAN.encode())


@pytest.mark.parametrize(
    "path", ["docs/adr/0007-money.MD", 'Docs/ADR/0007 it\'s "odd".markdown', "adr/0007-m.mdx"]
)
def test_file_names(path):
    assert essence(CLEAN.encode(), path) == essence(CLEAN.encode())


def test_a_section_between_two_rules_is_no_front_matter():
    found = record("---\n\n# Cents\n\nNote: keep this.\n\nAnd this too.\n\n---\n\nMore.")
    assert (found.title, found.passages[0].text) == ("Cents", "Note: keep this.\n\nAnd this too.\n\nMore.")


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), b"\0" * 64])
def test_a_binary_file_costs_a_warning(content):
    found = read_document(ADR, content)
    assert (found.records, "binary" in found.warning) == ((), True)


def test_compressed_data_is_binary_and_a_stray_control_character_is_not():
    assert all(read_document(ADR, random.Random(seed).randbytes(500)).warning for seed in range(50))
    assert read_document(ADR, CLEAN.encode() + b"\0\x1a") == read_document(ADR, CLEAN.encode())


def test_text_without_spaces_is_cut_too():
    found = record("# 金额\n\n## 决策\n\n" + "金额以整数分存储。" * 200)
    assert [(p.role, p.text[-1]) for p in found.passages] == [("decision", "。")] * 2


@pytest.mark.parametrize(
    "image", ["![plan](data:image/png;base64,{})", '<img src="data:image/png;base64,{}">']
)
def test_an_embedded_image_does_not_count_towards_the_size_of_a_file(image):
    found = read_document(ADR, f"{CLEAN}\n{image.format('iVBO' * 600_000)}\n".encode())
    assert found == read_document(ADR, CLEAN.encode())


def test_too_much_text_costs_a_warning():
    found = read_document(ADR, b"word " * 400_001)
    assert (found.records, found.warning) == ((), "larger than 2 MB; split it, or add it to index.exclude")


def test_broken_front_matter_costs_a_warning_unless_its_tool_writes_it_so():
    broken = b"---\nglobs: **/*.ts\n---\nUse tabs."
    assert "valid YAML" in read_document("docs/a.md", broken).warning
    assert not read_document(".cursor/rules/a.mdc", broken).warning
    assert not read_document("docs/a.md", b'+++\ntitle = "Tabs"\n+++\nUse tabs.').warning


def test_quoted_patterns_in_a_row_are_all_kept():
    text = '---\ninclusion: fileMatch\nfileMatchPattern: "*.go" "*.rs"\n---\nUse tabs.'
    assert record(text, ".kiro/steering/a.md").governs == ("*.go", "*.rs")
