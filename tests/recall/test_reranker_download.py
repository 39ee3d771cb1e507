"""The one downloader, tried through the reranker against a local stand-in for Hugging Face."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd.errors import HookdError
from hookd.models.reranker import Reranker
from tests.recall.toy_reranker import write_reranker
from tests.support.home import eventually
from tests.support.hub import COMMIT, serve_hub

REPOSITORY = "shop/reranker"
WEIGHTS = "onnx/model.onnx"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    write_reranker(tmp_path / "source", favourite="voucher")
    files = {file.name: file.read_bytes() for file in (tmp_path / "source").iterdir()}
    files[WEIGHTS] = files.pop("model.onnx")
    with serve_hub(REPOSITORY, files) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HOOKD_MODEL_DIR", str(tmp_path / "models"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server


def downloads(hub):
    return hub.requests.count(("GET", f"/{REPOSITORY}/resolve/{COMMIT}/{WEIGHTS}"))


def test_a_reranker_is_downloaded_once_and_again_only_when_it_is_damaged(hub, tmp_path):
    with ThreadPoolExecutor(2) as searches:
        one, other = searches.map(Reranker().load, [REPOSITORY] * 2)
    assert one is other
    assert Reranker().scores(REPOSITORY, "refund", ["card", "voucher"]) == [0, 20]
    assert downloads(hub) == 1

    os.truncate(tmp_path / "models/models--shop--reranker/snapshots" / COMMIT / WEIGHTS, 10)
    assert Reranker().scores(REPOSITORY, "refund", ["voucher"]) == [20]
    assert downloads(hub) == 2


def test_a_failed_download_names_the_cause(hub):
    with pytest.raises(HookdError, match=r"cannot load the reranker 'shop/absent' .*404"):
        Reranker().load("shop/absent")


def test_closing_ends_a_download_that_has_stalled(hub):
    hub.may_answer.clear()
    reranker = Reranker()
    with ThreadPoolExecutor(1) as searches:
        loading = searches.submit(reranker.load, REPOSITORY)
        eventually(lambda: hub.requests)
        reranker.close()
        with pytest.raises(HookdError, match="ended with code -9"):
            loading.result()
