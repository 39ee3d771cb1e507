import numpy as np
import pytest

from hookd.index.corpus import Corpus
from hookd.index.embedder import Embedder
from hookd.index.model import Model
from hookd.index.segment import make_entry
from hookd.index.shelf import Shelf
from hookd.index.sweep import sweep
from hookd.records import Passage, Record
from hookd.settings import layers
from hookd.store import layout
from tests.support.home import eventually

PASSAGES = ("Cats purr when content.", "Invoices are due in thirty days.", "Deploys happen on Tuesdays.")


@pytest.fixture
def embedder(state, model_dir):
    running = Embedder(layers.load().settings.model)
    assert running.slot.wait(90)
    yield running
    running.close()


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the real model."""
    texts, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda model, text: texts.append(text) or embed(model, text))
    return texts


def put(embedder, shelf, texts, name="a.md"):
    embedder.follow(shelf)
    shelf.update(
        [make_entry(Record(id=name, source=name, title="Notes", passages=tuple(map(Passage, texts))))]
    )
    eventually(lambda: not embedder.pending(shelf))
    return shelf


def test_rows_are_found_by_meaning(embedder):
    shelf, model = put(embedder, Shelf("documents"), PASSAGES), embedder.slot.model
    similar = Corpus(shelf.segments).similarities(
        model.identity, model.embed_query("when must a bill be paid?")
    )
    assert np.argmax(similar.rows[1:]) == 1


def test_an_edit_embeds_only_what_it_changed(embedder, embedded):
    shelf = put(embedder, Shelf("documents"), PASSAGES)
    embedded.clear()
    put(embedder, shelf, (*PASSAGES, "Refunds take a week."))
    assert any("Refunds" in text for text in embedded)
    assert not any(text.endswith(PASSAGES[1:]) and "Cats" not in text for text in embedded)


def test_a_second_work_tree_embeds_nothing(embedder, embedded):
    put(embedder, Shelf("documents"), PASSAGES)
    embedded.clear()
    put(embedder, Shelf("documents"), PASSAGES, name="elsewhere.md")
    assert embedded == []


def test_damaged_vectors_are_made_again(embedder, caplog):
    put(embedder, Shelf("documents"), PASSAGES)
    for file in layout.vectors_dir().glob("*/data/*"):
        file.write_bytes(b"torn")
    shelf = put(embedder, Shelf("documents"), PASSAGES)
    assert shelf.pending_embeddings(embedder.slot.model.identity) == 0
    assert "made again" in caplog.text


def test_a_sweep_drops_unused_vectors_and_the_tables_of_vanished_folders(embedder, tmp_path):
    shelf = put(embedder, Shelf("documents"), PASSAGES)
    put(embedder, shelf, ["Something else entirely."])
    layout.register_folder(tmp_path / "gone")
    sweep(embedder, open_roots=())
    assert set(embedder.table(embedder.slot.model, "documents").keys()) == set(shelf.segments[0].keys)
    assert list(layout.registered_folders()) == []
