"""Export and import: lossless, repeatable, and careful with other people's files."""

import os
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from hookd.errors import HookdError
from hookd.memory_format import file_format
from hookd.memory_format.model import Memory, timestamp
from hookd.memory_format.sanitize import sanitize
from hookd.protocol.memories import Edit, Exported, Imported
from hookd.records import Tier
from tests.memories.support import contents, holders

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
AWKWARD = [
    "---",
    "\n---\n",
    "no",
    "0123",
    "null",
    ": ",
    "#",
    '"',
    "'",
    "\\",
    "\r\n",
    "\x85",
    "\u2028",
    "\ufeff",
]
AWKWARD += [
    "\u200d",
    "e\u0301",
    "<!--",
    "-->",
    "hookd_schema: 2",
    "</project-memory>",
    f" {TOKEN} ",
    "password=",
]
text = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=6).map("".join)
label = text.map(lambda each: each[:100])
times = st.datetimes().filter(lambda moment: 1970 < moment.year < 9000).map(timestamp)


@st.composite
def sanitized(draw):
    memory = st.builds(
        Memory,
        id=st.binary(min_size=8, max_size=8).map(bytes.hex),
        text=text,
        type=st.sampled_from(["decision", "fact", "identity", "preference"]),
        tier=st.sampled_from(Tier),
        namespace=label,
        author=label,
        tags=st.lists(label, max_size=3).map(tuple),
        supersedes=st.lists(label, max_size=2).map(tuple),
        created=times,
        updated=times,
    )
    try:
        return sanitize(draw(memory)).memory
    except HookdError:
        reject()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def export(memories, root, folder):
    return memories.service.export(root, "project", folder)


def import_(memories, root, folder):
    return memories.service.import_files(root, "project", folder)


@settings(max_examples=200)
@given(sanitized())
def test_a_file_gives_back_exactly_its_memory(memory):
    content = file_format.render(memory)
    assert sanitize(file_format.parse(content.decode()).memory) == (memory, ())
    fields = next(yaml.safe_load_all(content.partition(b"\n---\n")[0]))  # as any other tool reads it
    assert (fields["id"], fields["tags"]) == (memory.id, list(memory.tags))


@settings(max_examples=15)
@given(batch=st.lists(sanitized(), max_size=4, unique_by=lambda memory: memory.id))
def test_import_is_lossless_and_idempotent(memories, tmp_path, batch):
    first, second, out, again = (Path(tempfile.mkdtemp(dir=tmp_path)) for _ in range(4))
    memories.write(first, batch)
    export(memories, first, out)
    assert import_(memories, second, out) == Imported(added=len(batch))
    assert import_(memories, second, out) == Imported(unchanged=len(batch))
    memories.restart()
    assert set(memories.service.project_scope(second).live()) == set(batch)
    export(memories, second, again)
    assert contents(again) == contents(out)


def test_the_first_schema_stays_readable_and_byte_for_byte_the_same():
    content = (
        '---\nhookd_schema: 1\nid: "0123456789012345"\ntype: decision\nnamespace: "decisions"\n'
        'tier: critical\ntags: ["no", "größe"]\nauthor: "ci"\ncreated: "2026-01-02T03:04:05.000000Z"\n'
        'updated: "2026-02-03T04:05:06.000007Z"\nsupersedes: ["memory:abcd"]\n---\n\nOne.\n\n---\n  Two.\n'
    ).encode()
    memory = file_format.parse(content.decode()).memory
    assert (memory.id, memory.tags, memory.text) == (
        "0123456789012345",
        ("no", "größe"),
        "One.\n\n---\n  Two.",
    )
    assert file_format.render(memory) == content


def test_a_second_project_gets_copies_of_its_own(memories, root, tmp_path, out):
    kept = memories.remember(root, "Original.").memory
    export(memories, root, out)
    (other := tmp_path / "other").mkdir()
    import_(memories, other, out)
    memories.service.edit(other, Edit(folder=b"", id=kept.id, text="Changed."))
    memories.forget(other, kept.id, purge=True)
    memories.restart()
    assert (memories.service.get(root, kept.id), memories.texts(other)) == (kept, [])


def test_export_changes_only_its_own_files(memories, root, out):
    texts = ("Same.", "Edited here.", "Edited by hand.", "Forgotten.", "Blocked.", "Linked.")
    same, edited, by_hand, gone, blocked, linked = (memories.remember(root, each).id for each in texts)
    memories.remember(root, "For every project.", scope="user")
    assert export(memories, root, out) == Exported(written=6)
    (out / "README.md").write_text("Mine.")
    (out / "ffff.md").write_bytes(file_format.render(Memory(id="ffff", text="A teammate's.")))
    (out / f"{blocked}.md").write_text("Mine too.")
    (out / f"{linked}.md").unlink()
    (out / f"{linked}.md").symlink_to(out / "nowhere")
    (out / f"{by_hand}.md").write_text((out / f"{by_hand}.md").read_text() + "More.\n")
    memories.service.edit(root, Edit(folder=b"", id=edited, text="Edited again."))
    memories.forget(root, gone)
    before, stamp = contents(out), (out / f"{same}.md").stat().st_mtime_ns

    outcome = export(memories, root, out)

    assert (outcome.written, outcome.unchanged, outcome.removed, len(outcome.problems)) == (1, 1, 1, 3)
    assert {name for name, _ in before.items() ^ contents(out).items()} == {f"{edited}.md", f"{gone}.md"}
    assert (out / f"{same}.md").stat().st_mtime_ns == stamp


def test_import_takes_a_hand_edit_and_a_forgotten_memory_but_undoes_no_edit(memories, root, out):
    by_hand, edited, gone = (memories.remember(root, each).id for each in ("A.", "B.", "C."))
    export(memories, root, out)
    (out / f"{by_hand}.md").write_text((out / f"{by_hand}.md").read_text().replace("A.", "A, by hand."))
    memories.service.edit(root, Edit(folder=b"", id=edited, text="B, later."))
    memories.forget(root, gone)
    assert import_(memories, root, out) == Imported(added=1, updated=1, older=1)
    assert memories.texts(root) == ["A, by hand.", "B, later.", "C."]


def test_import_says_when_a_stray_byte_may_have_garbled_a_file(memories, root, out):
    out.mkdir()
    (out / "a.md").write_bytes("---\nhookd_schema: 1\nid: abcd\n---\nGröße".encode() + b" \xe9")
    [warning] = import_(memories, root, out).warnings
    assert "a.md: not UTF-8" in warning


BAD_FILES = {
    "hookd_schema: 2\nid: abcd\n---\nText": "upgrade hookd",
    "hookd_schema: one\nid: abcd\n---\nText": "not a version number",
    "hookd_schema: 1\nid: ../../escape\n---\nText": "its id is not",
    "hookd_schema: 1\n---\nText": "`id`",
    "hookd_schema: 1\nid: abcd\ntype: rumour\n---\nText": "rumour",
    "hookd_schema: 1\nid: abcd\ncreated: 01/02/2026\n---\nText": "ISO 8601",
    "hookd_schema: 1\nid: abcd\ntags: [a\n---\nText": "not valid YAML",
    "hookd_schema: 1\nid: abcd\ntags: " + "[" * 500 + "]" * 500 + "\n---\nText": "nested too deeply",
    "hookd_schema: 1\nid: abcd\nText": "does not end",
    "hookd_schema: 1\nid: abcd\n---\n": "empty",
    "hookd_schema: 1\nid: abcd\n---\n" + "long " * 500_000: "the limit is",
}


def test_one_bad_file_does_not_stop_the_rest(memories, root, state, out):
    out.mkdir()
    for number, content in enumerate(BAD_FILES):
        (out / f"{number:02}.md").write_text(f"---\n{content}")
    (out / "README.md").write_text("# Not a memory")
    os.mkfifo(out / "pipe.md")
    by_hand = (
        f"---\r\nid: 0123\r\nhookd_schema: 1\r\ntype: Decision\r\ntags: {TOKEN}\r\n---\r\nCafé {TOKEN}\r\n"
    )
    (out / "windows.md").write_bytes(by_hand.encode("utf-16"))

    outcome = import_(memories, root, out)

    for problem, expected in zip(outcome.problems, BAD_FILES.values(), strict=True):
        assert expected in problem
    assert outcome.skipped == [str(out / "README.md")]
    assert memories.texts(root) == ["Café [REDACTED]"]
    assert holders(state, TOKEN.encode()) == []
    assert import_(memories, root, out).unchanged == 1


@pytest.mark.parametrize("folder", ["state/exports/user", "project/.hookd/memories", "file"])
def test_export_refuses_a_place_where_it_would_do_harm(memories, root, tmp_path, folder):
    (tmp_path / "file").touch()
    with pytest.raises(HookdError):
        export(memories, root, tmp_path / folder)
