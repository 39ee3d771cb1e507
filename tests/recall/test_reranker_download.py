"""The one downloader, tried through the reranker against a local stand-in for Hugging Face."""

import hashlib
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from hookd.errors import HookdError
from hookd.models.reranker import Reranker
from tests.recall.toy_reranker import write_reranker
from tests.support.home import eventually

REPOSITORY = "shop/reranker"
COMMIT = "1" * 40
WEIGHTS = "onnx/model.onnx"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path, files = urlsplit(self.path).path, self.server.files
        self.server.requests.append((self.command, path))
        self.server.may_answer.wait()
        if "/resolve/" in path:
            body = files[path.partition(f"/{COMMIT}/")[2]]
        elif "/tree/" in path:
            tree = [{"type": "file", "path": n, "size": len(b), "oid": etag(b)} for n, b in files.items()]
            body = json.dumps(tree).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": REPOSITORY, "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200 if REPOSITORY in path else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", etag(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def etag(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    write_reranker(tmp_path / "source", favourite="voucher")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {file.name: file.read_bytes() for file in (tmp_path / "source").iterdir()}
    server.files[WEIGHTS] = server.files.pop("model.onnx")
    server.requests, server.may_answer = [], threading.Event()
    server.may_answer.set()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HOOKD_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.may_answer.set()
    server.shutdown()
    server.server_close()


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
