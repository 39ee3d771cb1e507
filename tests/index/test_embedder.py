import numpy as np
import pytest

from hookd.index.corpus import Corpus
from hookd.index.embedder import Embedder, delete_unused
from hookd.index.segment import make_entry
from hookd.models.embedding import EmbeddingModel
from hookd.records import Passage, Record
from hookd.settings import load_configuration
from hookd.store.index_rows import register_folder, registered_folders, vectors_dir
from tests.support.home import eventually

PASSAGES = ("Cats purr when content.", "Invoices are due in thirty days.", "Deploys happen on Tuesdays.")


@pytest.fixture
def embedder(state, model_dir):
    running = Embedder(load_configuration().settings.model)
    assert running.loader.wait(90)
    yield running
    running.close()


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the real model."""
    texts, embed = [], EmbeddingModel.embed
    monkeypatch.setattr(EmbeddingModel, "embed", lambda model, text: texts.append(text) or embed(model, text))
    return texts


def put(embedder, index, texts, name="a.md"):
    index.update(
        [make_entry(Record(id=name, source=name, title="Notes", passages=tuple(map(Passage, texts))))]
    )
    eventually(lambda: not embedder.pending(index))
    return index


def test_rows_are_found_by_meaning(embedder):
    index, model = put(embedder, embedder.new_index("documents"), PASSAGES), embedder.loader.model
    similar = Corpus(index.segments).similarities(
        model.identity, model.embed_query("when must a bill be paid?")
    )
    assert np.argmax(similar.rows[1:]) == 1


def test_an_edit_embeds_only_what_it_changed(embedder, embedded):
    index = put(embedder, embedder.new_index("documents"), PASSAGES)
    embedded.clear()
    put(embedder, index, (*PASSAGES, "Refunds take a week."))
    assert any("Refunds" in text for text in embedded)
    assert not any(text.endswith(PASSAGES[1:]) and "Cats" not in text for text in embedded)


def test_a_second_work_tree_embeds_nothing(embedder, embedded):
    put(embedder, embedder.new_index("documents"), PASSAGES)
    embedded.clear()
    put(embedder, embedder.new_index("documents"), PASSAGES, name="elsewhere.md")
    assert embedded == []


def test_damaged_vectors_are_made_again(embedder, caplog):
    put(embedder, embedder.new_index("documents"), PASSAGES)
    for file in vectors_dir().glob("*/data/*"):
        file.write_bytes(b"torn")
    index = put(embedder, embedder.new_index("documents"), PASSAGES)
    assert index.pending_embeddings(embedder.loader.model.identity) == 0
    assert "made again" in caplog.text


def test_a_sweep_drops_unused_vectors_and_the_tables_of_vanished_folders(embedder, tmp_path):
    index = put(embedder, embedder.new_index("documents"), PASSAGES)
    put(embedder, index, ["Something else entirely."])
    register_folder(tmp_path / "gone")
    delete_unused(embedder, open_roots=())
    assert set(embedder.table(embedder.loader.model, "documents").keys()) == set(index.segments[0].keys)
    assert list(registered_folders()) == []
