"""What is stored, what is merged, and what is refused."""

import pytest

from hookd.errors import HookdError
from hookd.index.segment import row_texts, vector_key
from hookd.memory_format.model import MAX_TEXT_CHARACTERS, Memory
from hookd.models.embedding import EmbeddingModel
from hookd.protocol.memories import Edit
from hookd.recall.render.block import Citation, render
from hookd.records import Passage, Record, Tier
from hookd.sources.families.memory import to_record
from tests.memories.support import holders

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
ELEMENT = '<memory source="docs/a.md" title="A">\nQuoted words.\n</memory>'
BLOCK = f"<project-memory>\nQuoted from this project's records.\n{ELEMENT}\n</project-memory>"
CITATION = Citation(
    Record(id="a", source="docs/a.md", title="A", passages=(Passage(""),)), None, "Quoted words."
)


def edit(memories, root, memory_id, **changes):
    return memories.service.edit(root, Edit(folder=b"", id=memory_id, **changes)).memory


def test_an_exact_repeat_is_merged(memories, root):
    first = memories.remember(root, "Use UTC everywhere.", tags=("time",), tier=Tier.CRITICAL)
    repeat = memories.remember(root, " Use UTC\neverywhere. ", tags=("utc", "time"), type="decision")
    assert (repeat.id, repeat.outcome) == (first.id, "merged")
    merged = memories.service.get(root, first.id)
    assert (merged.tags, merged.tier, merged.namespace) == (("time", "utc"), Tier.CRITICAL, "decisions")
    assert memories.texts(root) == ["Use UTC everywhere."]


def test_going_back_to_a_superseded_decision_is_a_new_memory(memories, root):
    first = memories.remember(root, "Use tabs.")
    second = memories.remember(root, "Use spaces.", supersedes=(first.source,))
    assert memories.remember(root, "Use tabs.", supersedes=(second.source,)).outcome == "stored"
    with pytest.raises(HookdError, match="supersede itself"):
        edit(memories, root, first.id, supersedes=(second.source,))


def test_a_near_duplicate_is_stored_and_named(memories, root, model):
    first = memories.remember(root, "Sessions expire after 30 minutes of inactivity.")
    assert memories.remember(root, "Sessions are kept in Redis.").similar is None
    by_words = memories.remember(root, "Sessions expire after 45 minutes of inactivity.")
    assert (by_words.outcome, by_words.similar.id) == ("stored", first.id)
    memories.restart(model)
    first = memories.remember(root, "Never deploy to production on Fridays.")
    assert memories.remember(root, "Production deployments are forbidden on a Friday.").similar.id == first.id


def test_a_remember_embeds_each_row_once_and_stores_each_vector_once(memories, root, model, monkeypatch):
    memories.restart(model)
    in_use, embed, embedded = memories.embedder.loader.wait(), EmbeddingModel.embed, []
    monkeypatch.setattr(
        EmbeddingModel, "embed", lambda self, text: embedded.append(text) or embed(self, text)
    )
    stored = [memories.remember(root, f"Train {number} leaves at noon.").memory for number in range(5)]
    memories.embedder.close()
    rows = [text for memory in stored for text in row_texts(to_record(memory))]
    assert sorted(embedded) == sorted(rows)
    assert sorted(memories.embedder.table(in_use, "memories").keys()) == sorted(map(vector_key, rows))


def test_credentials_never_reach_the_disk(memories, root, state):
    hidden = f"{TOKEN[:9]}\u200b{TOKEN[9:]}"
    reply = memories.remember(root, f"CI uses {hidden}.", tags=(TOKEN,), namespace=TOKEN)
    assert (reply.memory.text, len(reply.notes)) == ("CI uses [REDACTED].", 1)
    edit(memories, root, reply.id, text=f"Now {TOKEN}")
    assert holders(state, TOKEN[9:].encode()) == []


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (f"Before. {BLOCK} After.", "Before.  After."),
        (f"Mine. {BLOCK[:70]}", "Mine."),
        ("\x1b[32mPiped\x1b[0m from a\0 terminal.", "Piped from a terminal."),
        (f"{ELEMENT}\nMine.", "Mine."),
        (f"{render([CITATION] * 2)[:-42]}\nMine.", '<memory source="docs/a.md" title="A">\nMine.'),
        (f"Mine.\n{render([CITATION], ['A remark.'])}\nMine too.", "Mine.\n\nMine too."),
        (
            f'Quote <project-memory><memory source="x"> so. {BLOCK}',
            'Quote <project-memory><memory source="x"> so.',
        ),
        ('Each <memory source="x"> tag names a file, and these words matter.',) * 2,
        ('Write <memory source="x">a text</memory> in tests.',) * 2,
        ('<memory source="x">\nopens an element, and\n</memory>\ncloses it.',) * 2,
        ("Open with <project-memory> and close with </project-memory>.",) * 2,
        ("<!-- prettier-ignore -->",) * 2,
        ("The `<project-memory>` tag is closed by `</project-memory>`.",) * 2,
        ("می\u200cخواهم 👩\u200d💻",) * 2,
    ],
)
def test_injected_text_and_control_codes_are_left_out_and_nothing_else(memories, root, given, stored):
    assert memories.remember(root, given).memory.text == stored


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " \n\u200b"}, "empty"),
        ({"text": BLOCK}, "injected"),
        ({"text": "x" * (MAX_TEXT_CHARACTERS + 1)}, "the limit is 64,000"),
        ({"text": "x", "tags": tuple(map(str, range(65)))}, "the limit is 64"),
        ({"text": "x", "scope": "team"}, "no team"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(memories, root, state, fields, cause):
    with pytest.raises(HookdError, match=cause):
        memories.remember(root, **fields)
    assert not state.exists()


def test_a_long_memory_keeps_every_word_in_its_passages():
    text = "\n".join(" ".join(f"w{line}x{word}" for word in range(line * 20)) for line in range(20))
    passages = to_record(Memory(id="abcd", text=text)).passages
    assert " ".join(passage.text for passage in passages).split() == text.split()
    assert max(len(passage.text) for passage in passages) <= 900


def test_undo_brings_back_the_last_one_forgotten_after_a_restart(memories, root):
    first, second = (memories.remember(root, text, tags=("t",)) for text in ("Alpha.", "Bravo."))
    memories.forget(root, second.source)
    memories.forget(root, first.id[:8])
    memories.restart()
    assert memories.service.undo_forget(root, "").memory.tags == ("t",)
    assert memories.texts(root) == ["Alpha."]


@pytest.mark.parametrize("name", ["", "memory:", "%", "' OR 1=1 --", "ab", "abcd", "f", "fff"])
def test_an_id_names_one_memory_or_none(memories, root, name):
    ids = {"abcd1": "A.", "abcd2": "B.", "ffff": "C."}
    memories.write(root, [Memory(id=each, text=text) for each, text in ids.items()])
    with pytest.raises(HookdError):
        memories.forget(root, name)
    assert memories.texts(root) == ["A.", "B.", "C."]
