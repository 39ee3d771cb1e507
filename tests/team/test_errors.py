"""The remedy that is given for each of S3's errors, from a server that answers with nothing else."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
from msgspec.structs import replace

from hookd.hook.launch import daemon_environment
from hookd.settings import default_configuration
from hookd.store.team_bucket import Bucket, RefusedError
from tests.support.hub import serve_socks


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(400)
        self.end_headers()
        self.wfile.write(f"<Error><Code>{self.server.code}</Code></Error>".encode())

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("ExpiredToken", "renew the session token"),
        ("InvalidToken", "renew the session token"),
        ("TokenRefreshRequired", "renew the session token"),
        ("AuthorizationHeaderMalformed", "check team.endpoint and team.region"),
    ],
)
def test_a_token_s_error_is_told_from_a_region_s(code, remedy):
    assert f"400 {code}; {remedy}" in refusal(code)


def test_the_user_s_socks_proxy_does_not_keep_the_daemon_from_the_server(monkeypatch):
    with serve_socks(hub=None) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        with mock.patch.dict(os.environ, daemon_environment(), clear=True):
            assert "400 InvalidToken" in refusal("InvalidToken")


def refusal(code):
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.code = code
        threading.Thread(target=server.handle_request, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        settings = replace(default_configuration().settings.team, uri="s3://bucket/hookd", endpoint=endpoint)
        bucket = Bucket(settings, {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"})
        with pytest.raises(RefusedError) as raised:
            bucket.list_objects("memories")
    return str(raised.value)
