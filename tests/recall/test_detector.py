import json
import select
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hookd.recall.detector import Detector, Proposal
from hookd.settings import DetectorSettings
from tests.recall.shop import ABOUT_MONEY, MONEY, SHOP
from tests.support.home import KEYWORDS_ONLY, eventually

KEY = "key-that-must-stay-secret"
PROPOSED = 'Sure: {"intent": "location", "topics": ["ledger", "rounding"]}'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append((self.path, self.headers, body))
        server.connections.append(self.connection)
        server.may_answer.wait()
        blocks = [{"type": "thinking", "thinking": "{hmm}"}, {"type": "text", "text": server.text}]
        code, reply = server.code, {"content": blocks, "choices": [{"message": {"content": server.text}}]}
        if server.is_newer_openai and "max_tokens" in json.loads(body):
            code, reply = 400, {"error": {"message": "Use 'max_completion_tokens' instead."}}
        self.send_response(code)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", len(json.dumps(reply)))
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def self_signed(certificate):
    key = certificate.with_suffix(".key")
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


@pytest.fixture
def server(tmp_path, request):
    local = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    local.requests, local.text, local.code, local.may_answer = [], PROPOSED, 200, threading.Event()
    local.connections, local.is_newer_openai = [], False
    local.may_answer.set()
    local.url, local.key_file = f"http://127.0.0.1:{local.server_port}", tmp_path / "key"
    local.key_file.write_text(f"{KEY}\n")
    if getattr(request, "param", "") == "https":
        local.url, local.certificate = local.url.replace("http", "https"), tmp_path / "certificate.pem"
        local.socket = self_signed(local.certificate).wrap_socket(local.socket, server_side=True)
    threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
    yield local
    local.may_answer.set()
    local.shutdown()
    local.server_close()


def propose(server, api="anthropic", seconds=60, base="", detector=None):
    settings = DetectorSettings(server.url + base, api, "small", str(server.key_file), 60_000)
    return (detector or Detector()).begin(settings, "where is the money", time.monotonic() + seconds)()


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


def test_thinking_in_the_text_is_passed_over(server):
    server.text = f"<think>Perhaps {{this}}.</think>{PROPOSED}"
    assert propose(server, "openai").intent == "location"


def test_a_model_that_refuses_max_tokens_is_asked_its_own_way_from_then_on(server):
    server.is_newer_openai, detector = True, Detector()
    assert propose(server, "openai", detector=detector) and propose(server, "openai", detector=detector)
    assert [b"max_completion_tokens" in body for _, _, body in server.requests] == [False, True, True]


def test_the_connection_is_still_open_for_a_prompt_minutes_later(server, monkeypatch):
    propose(server)
    now = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + 300)
    assert propose(server)
    assert server.connections[0] is server.connections[1]


@pytest.mark.slow
def test_a_server_that_is_loading_its_model_is_not_hung_up_on(server):
    server.may_answer.clear()
    assert propose(server, seconds=0.5) is None
    [connection] = eventually(lambda: server.connections)
    assert select.select([connection], [], [], 3) == ([], [], [])  # Hanging up would make it readable.


@pytest.mark.parametrize("server", ["https"], indirect=True)
def test_a_certificate_is_trusted_only_if_ssl_cert_file_holds_it(home, server):
    assert propose(server) is None
    home.env["SSL_CERT_FILE"] = str(server.certificate)
    home.configure(f'{KEYWORDS_ONLY}[detector]\nurl = "{server.url}"\ntimeout_ms = 60000\n')
    assert home.json("why", ABOUT_MONEY, cwd=home.project(SHOP))["intent"] == "location"
    assert len(server.requests) == 1
