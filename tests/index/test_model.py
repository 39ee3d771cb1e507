import tempfile

import numpy as np
import pytest
from msgspec.structs import replace

from hookd import paths
from hookd.models.embedding import MAX_CHARACTERS, EmbeddingModel
from hookd.models.prefixes import prefixes_for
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


@pytest.mark.parametrize(
    ("name", "query", "passage"),
    [
        ("intfloat/multilingual-e5-large", "query: ", "passage: "),
        ("Xenova/e5-small-v2", "query: ", "passage: "),
        ("nomic-ai/nomic-embed-text-v1.5-Q", "search_query: ", "search_document: "),
        (
            "snowflake/snowflake-arctic-embed-xs",
            "Represent this sentence for searching relevant passages: ",
            "",
        ),
        ("Snowflake/snowflake-arctic-embed-m-v2.0", "query: ", ""),
        ("Xenova/all-MiniLM-L6-v2", "", ""),
        ("e5/house5-model", "", ""),
    ],
)
def test_known_models_get_their_prefixes_unless_the_user_says_otherwise(name, query, passage):
    settings = replace(default_configuration().settings.model, name=name)
    assert prefixes_for(settings) == (query, passage)
    assert prefixes_for(replace(settings, query_prefix="")) == ("", passage)


def test_prefixes_reach_the_model_and_keep_its_vectors_apart(model):
    settings = replace(default_configuration().settings.model, query_prefix="ask: ", passage_prefix="tell: ")
    prefixed = EmbeddingModel(settings)
    assert np.array_equal(prefixed.embed_query("the ledger"), model.embed("ask: the ledger"))
    assert np.array_equal(prefixed.embed("the ledger"), model.embed("tell: the ledger"))
    assert prefixed.identity != model.identity
