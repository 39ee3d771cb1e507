import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hookd.recall.detector import Detector, Proposal
from hookd.settings import DetectorSettings
from tests.recall.shop import ABOUT_MONEY, MONEY, SHOP
from tests.support.home import KEYWORDS_ONLY

KEY = "key-that-must-stay-secret"
PROPOSED = 'Sure: {"intent": "location", "topics": ["ledger", "rounding"]}'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        server.may_answer.wait()
        reply = {"content": [{"text": server.text}], "choices": [{"message": {"content": server.text}}]}
        self.send_response(server.code)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    local = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    local.requests, local.text, local.code, local.may_answer = [], PROPOSED, 200, threading.Event()
    local.may_answer.set()
    local.url, local.key_file = f"http://127.0.0.1:{local.server_port}", tmp_path / "key"
    local.key_file.write_text(f"{KEY}\n")
    threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
    yield local
    local.may_answer.set()
    local.shutdown()
    local.server_close()


def propose(server, api="anthropic", seconds=60, base=""):
    settings = DetectorSettings(server.url + base, api, "small", str(server.key_file), 60_000)
    return Detector().begin(settings, "where is the money", time.monotonic() + seconds)()


@pytest.mark.parametrize(
    ("api", "base", "path", "header"),
    [
        ("anthropic", "", "/v1/messages", "x-api-key"),
        ("anthropic", "/v1/messages", "/v1/messages", "x-api-key"),
        ("openai", "/v1/", "/v1/chat/completions", "authorization"),
    ],
)
def test_either_api_proposes_intent_and_topics(server, api, base, path, header):
    assert propose(server, api, base=base) == Proposal("location", ("ledger", "rounding"))
    ((asked, headers, body),) = server.requests
    assert (asked, json.loads(body)["model"]) == (path, "small")
    assert headers[header].endswith(KEY)


@pytest.mark.parametrize(
    "text", ["no idea", '{"intent": "dance"}', '{"intent": "general", "topics": 3}', None]
)
def test_a_wrong_shape_is_no_proposal(server, text):
    server.text = text
    assert propose(server) is None


@pytest.mark.parametrize("code", [307, 401, 500])
def test_a_refusal_is_logged_without_the_key_and_a_redirect_is_not_followed(server, code, caplog):
    server.code = code
    assert propose(server) is None
    assert len(server.requests) == 1
    assert f"HTTP {code}" in caplog.text
    assert KEY not in caplog.text


def test_a_server_that_never_answers_is_not_waited_for(server):
    server.may_answer.clear()
    assert propose(server, seconds=0.05) is None


def test_the_daemon_uses_a_proposal_and_does_without_one(home, server):
    detector = f'[detector]\nurl = "{server.url}"\nkey_file = "{server.key_file}"\ntimeout_ms = 60000\n'
    home.configure(KEYWORDS_ONLY + detector)
    root = home.project(SHOP)
    explanation = home.json("why", ABOUT_MONEY, cwd=root)
    assert (explanation["intent"], explanation["topics"][:2]) == ("location", ["ledger", "rounding"])
    server.code = 500
    assert home.ask(root, ABOUT_MONEY).sources[0] == MONEY
    assert KEY not in (home.state / "daemon.log").read_text()
