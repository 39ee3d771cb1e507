"""The remedy that is given for each of S3's errors, from a server that answers with nothing else."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from hookd.settings import default_configuration
from hookd.store.team_bucket import Bucket, RefusedError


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
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.code = code
        threading.Thread(target=server.handle_request, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        settings = replace(default_configuration().settings.team, uri="s3://bucket/hookd", endpoint=endpoint)
        bucket = Bucket(settings, {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"})
        with pytest.raises(RefusedError, match=f"400 {code}; {remedy}"):
            bucket.list_objects("memories")
