"""Stand-ins on loopback for Hugging Face, and for a SOCKS proxy that leads only there."""

import hashlib
import json
import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMMIT = "1" * 40


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append((self.command, path))
        hub.tokens.add(self.headers["Authorization"])
        hub.agents.add(self.headers["User-Agent"])
        hub.may_answer.wait()
        if "/resolve/" in path:
            body = hub.files[path.partition(f"/{hub.commit}/")[2]]
        elif "/tree/" in path:
            tree = [{"type": "file", "path": n, "size": len(b), "oid": etag(b)} for n, b in hub.files.items()]
            body = json.dumps(tree).encode()
        else:
            siblings = [{"rfilename": name} for name in hub.files]
            body = json.dumps({"id": hub.repository, "sha": hub.commit, "siblings": siblings}).encode()
        is_forbidden = hub.forbidden and hub.forbidden in path
        self.send_response(403 if is_forbidden else 200 if hub.repository in path else 404)
        if is_forbidden:
            self.send_header("X-Error-Message", "Blocked by policy")
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", etag(body))
        if not is_forbidden:
            self.send_header("X-Repo-Commit", hub.commit)
        if hub.in_xet and path.endswith(hub.in_xet):
            self.send_header("X-Xet-Hash", hashlib.sha256(body).hexdigest())
            self.send_header("X-Xet-Refresh-Route", f"{hub.url}/xet-read-token")
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


class _Socks(socketserver.BaseRequestHandler):
    """Speaks just enough SOCKS5 to connect a client to the hub, whatever address it asks for."""

    def handle(self):
        self.request.recv(260)
        self.request.sendall(b"\5\0")
        self.request.recv(270)
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        self.server.connections += 1
        with socket.create_connection(self.server.hub.server_address) as hub:
            peer = {self.request: hub, hub: self.request}
            while data := (source := select.select(list(peer), [], [])[0][0]).recv(65536):
                peer[source].sendall(data)


def etag(content):
    return hashlib.sha1(content).hexdigest()


@contextmanager
def _serving(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def serve_hub(repository, files, commit=COMMIT):
    """Serve one repository. A path that holds `forbidden` gets a 403, and `may_answer` can stall any.

    The file that `in_xet` names is said to be in Xet storage, for which no token is to be had.
    """
    hub = ThreadingHTTPServer(("127.0.0.1", 0), _Hub)
    hub.repository, hub.files, hub.commit, hub.forbidden = repository, files, commit, ""
    hub.requests, hub.tokens, hub.may_answer = [], set(), threading.Event()
    hub.agents, hub.in_xet = set(), ""
    hub.url = f"http://127.0.0.1:{hub.server_port}"
    hub.may_answer.set()
    with _serving(hub):
        try:
            yield hub
        finally:
            hub.may_answer.set()


def serve_socks(hub):
    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Socks)
    proxy.hub, proxy.connections = hub, 0
    return _serving(proxy)
