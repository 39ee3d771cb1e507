"""A real S3 server on loopback, and a gateway to it that can misbehave."""

import http.client
import json
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.claude_code import require
from tests.support.home import PATIENCE_SECONDS, eventually

LOOPBACK = "127.0.0.1"
CREDENTIALS = """
[default]
aws_access_key_id = writer
aws_secret_access_key = writer%secret
[reader]
aws_access_key_id = reader
aws_secret_access_key = reader%secret
[mistyped]
aws_access_key_id = writer
aws_secret_access_key = mistyped
"""
_BUCKET, OPEN_BUCKET = "memories", "unsigned"
_IDENTITIES = [
    {"name": name, "credentials": [{"accessKey": name, "secretKey": f"{name}%secret"}], "actions": actions}
    for name, actions in (("writer", ["Read", "List", "Write"]), ("reader", ["Read", "List"]))
] + [{"name": "anonymous", "actions": [f"{action}:{OPEN_BUCKET}" for action in ("Read", "List", "Write")]}]
_PARTS = ("master", "volume", "filer", "s3")
_PORTS = [f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]


class SeaweedFS:
    """It keeps its ports and its data from one `start` to the next."""

    def __init__(self):
        require("" if shutil.which("weed") else "SeaweedFS (weed) is not on PATH; conda-forge has it")
        self.path = Path(tempfile.mkdtemp(prefix="weed-", dir="/tmp"))  # short enough for a socket
        self._ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
        self.port = self._ports["s3.port"]
        self.endpoint = f"http://{LOOPBACK}:{self.port}"
        self.credentials = self.path / "credentials"
        self.credentials.write_text(CREDENTIALS)
        (self.path / "s3.json").write_text(json.dumps({"identities": _IDENTITIES}))
        self._process = None

    def start(self):
        options = self._ports | {
            "dir": self.path,
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 16,
            "volume.max": 64,
            "volume.minFreeSpace": "10MiB",
            "filer": "true",
            "filer.localSocket": self.path / "filer.sock",
            "s3": "true",
            "s3.config": self.path / "s3.json",
            "s3.localSocket": self.path / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [shutil.which("weed"), "-logtostderr", "server", *(f"-{k}={v}" for k, v in options.items())]
        with open(self.path / "log", "ab") as log:
            environment = {"HOME": str(self.path), "TMPDIR": str(self.path)}
            self._process = subprocess.Popen(command, cwd=self.path, env=environment, stdout=log, stderr=log)
        eventually(self._is_ready)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.path, ignore_errors=True)
        for part in _PARTS:  # no option moves these
            Path(f"/tmp/seaweedfs-{part}-grpc-{self._ports[f'{part}.port.grpc']}.sock").unlink(
                missing_ok=True
            )

    def new_uri(self, bucket=_BUCKET):
        return f"s3://{bucket}/{uuid.uuid4().hex[:8]}"

    def wipe(self, uri):
        assert self._filer("DELETE", f"{_folder(uri)}?recursive=true")[0] == 204

    def files(self, uri):
        """The content of every object below a URI, by name."""
        return dict(self._walk(_folder(uri)))

    def _walk(self, folder):
        status, listing = self._filer("GET", f"{folder}/?limit=100000")
        for entry in (json.loads(listing)["Entries"] if status == 200 else None) or ():
            if entry["Mode"] >> 31:
                yield from self._walk(entry["FullPath"])
            else:
                yield entry["FullPath"], self._filer("GET", entry["FullPath"])[1]

    def _filer(self, method, path):
        return _request(self._ports["filer.port"], method, path, headers={"Accept": "application/json"})[::2]

    def _is_ready(self):
        assert self._process.poll() is None, (self.path / "log").read_text()[-2000:]
        with suppress(OSError):
            for bucket in (_BUCKET, OPEN_BUCKET):
                self._filer("POST", f"/buckets/{bucket}/")
            return _request(self.port, "PUT", f"/{OPEN_BUCKET}/ready", b"ready")[0] == 200
        return False


class Gateway(ThreadingHTTPServer):
    """One machine's way to the server. `mode` is one of:

    - "open": passes everything on;
    - "down": hangs up;
    - "silent": never answers;
    - "stalling": falls silent at the next commit;
    - "careless": drops a write's condition, and the signature that covers it (so use OPEN_BUCKET);
    - "forgetful": passes a commit on, then loses the answer and goes down.
    """

    def __init__(self, server):
        super().__init__((LOOPBACK, 0), _Forwarder)
        self.endpoint = f"http://{LOOPBACK}:{self.server_port}"
        self.upstream = server.port
        self.mode = "open"
        self.requests = []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        gateway = self.server
        gateway.requests.append(f"{self.command} {self.path}")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_commit = self.command == "PUT" and self.path.endswith(".manifest")
        if gateway.mode == "stalling" and is_commit:
            gateway.mode = "silent"
        if gateway.mode == "silent":
            gateway.closed.wait()
            return
        if gateway.mode == "down":
            return
        dropped = ("if-none-match", "authorization") if gateway.mode == "careless" else ()
        headers = {name: value for name, value in self.headers.items() if name.lower() not in dropped}
        with suppress(OSError):
            answer = _request(gateway.upstream, self.command, self.path, body, headers)
            if gateway.mode == "forgetful" and is_commit:
                gateway.mode = "down"
            else:
                self._answer(*answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def _answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _folder(uri):
    return uri.replace("s3://", "/buckets/")


def _request(port, method, path, body=None, headers=None):
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.getheaders(), response.read()
