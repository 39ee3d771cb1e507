import tempfile

import numpy as np
import pytest

from hookd import paths
from hookd.models.embedding import MAX_CHARACTERS, EmbeddingModel
from hookd.settings import default_configuration


@pytest.fixture(scope="module")
def model(model_dir):
    return EmbeddingModel(default_configuration().settings.model)


def test_models_are_kept_in_a_lasting_folder(monkeypatch):
    monkeypatch.delenv("HOOKD_MODEL_DIR")
    monkeypatch.setenv("HOME", "/home/someone")
    assert paths.model_dir().is_relative_to("/home/someone")
    assert not paths.model_dir().is_relative_to(tempfile.gettempdir())


def test_a_huge_text_costs_no_more_than_its_start(model):
    text = "The ledger is append-only. " * 200_000
    assert np.array_equal(model.embed(text), model.embed(text[:MAX_CHARACTERS]))


def test_a_query_and_an_empty_text_give_unit_vectors(model):
    for vector in (model.embed_query("where is the ledger?"), model.embed("")):
        assert (vector.shape, round(float(np.linalg.norm(vector)), 4)) == ((384,), 1.0)
