"""A shared memory's file is read as a stored memory is, and a hand-written one is still indexed."""

import pytest

from hookd.memory_format import file_format
from hookd.memory_format.model import Memory, timestamp
from hookd.records import Tier
from hookd.sources.families.memory import to_record
from hookd.sources.reader import read_document

PATH = ".hookd/memories/note.md"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def test_a_shared_memory_has_the_fields_of_the_same_memory_in_the_store():
    memory = Memory(
        id="0123",
        text="Tags: not these\nPrices are cents.",
        type="decision",
        namespace="My Notes",
        tier=Tier.CRITICAL,
        tags=("a,b", "#c", "null"),
        supersedes=("docs/a, b.md",),
        created=timestamp(),
    )
    (shared,), stored = read_document(PATH, file_format.render(memory)).records, to_record(memory)
    for name in ("title", "kind", "namespace", "tier", "tags", "supersedes", "status", "date"):
        assert getattr(shared, name) == getattr(stored, name)
    assert [(p.text, p.start_line, p.end_line) for p in shared.passages] == [(memory.text, 14, 15)]


@pytest.mark.parametrize(
    "start", ["---\ntitle: Cents\n---", "# Cents\n\nOwner: Ops\n\n## Links\n\n- [a](a.md)"]
)
@pytest.mark.parametrize("lines", [1, 100])
def test_a_shared_memory_keeps_the_words_that_a_document_would_lose(start, lines):
    memory = Memory(id="0123", text=start + "\n\nPrices are cents." * lines, created=timestamp())
    content = file_format.render(memory)
    (record,) = read_document(PATH, content).records
    assert " ".join(passage.text for passage in record.passages).split() == memory.text.split()
    for each in record.passages:
        assert each.text.split("\n") == content.decode().split("\n")[each.start_line - 1 : each.end_line]


@pytest.mark.parametrize("fields", ["id: abcd\n", ""])
def test_a_forgotten_file_is_not_indexed(fields):
    content = f"---\nhookd_schema: 1\n{fields}forgotten: true\n---\nPrices are cents.\n"
    assert read_document(PATH, content.encode()).skipped == "a forgotten memory"


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("author: me", "memory:note"),
        ("id: Not An Id", "memory:Not An Id"),
        ("created: last week", "memory:note"),
        ("author: not: yaml", "memory:note"),
    ],
)
def test_a_file_that_import_would_refuse_is_still_indexed(line, label):
    content = f"---\nhookd_schema: 1\ntype: Decision\ntags: [a, b]\n{line}\n---\n\nPrices are cents.\n"
    (record,) = read_document(PATH, content.encode()).records
    assert (record.label, record.kind, record.tags) == (label, "decision", ("a", "b"))
    assert [(p.text, p.start_line, p.end_line) for p in record.passages] == [("Prices are cents.", 8, 8)]


def test_a_credential_in_yaml_escapes_is_redacted():
    content = f'---\nhookd_schema: 1\nid: abcd\ntags: ["\\x67{TOKEN[1:]}"]\n---\nPrices are cents.\n'
    assert read_document(PATH, content.encode()).records[0].tags == ("[REDACTED]",)
