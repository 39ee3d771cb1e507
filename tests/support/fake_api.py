"""Runs one command beside a fake Messages API. Started by claude_code.py, in a new network namespace.

Reads {"command", "stdin", "replies"} as JSON, and writes {"code", "stdout", "stderr", "requests"}.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
CLIENT_SECONDS = 240


def bring_loopback_up():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def block_events(index, block):
    if isinstance(block, str):
        start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
    else:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": block["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def reply_events(model, blocks):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        yield from block_events(index, block)
    reason = "end_turn" if isinstance(blocks[-1], str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        blocks = ["Done."]
        if body.get("tools"):  # the others are side requests, such as for a title
            with self.server.lock:
                self.server.requests.append(body)
                if self.server.replies:
                    blocks = self.server.replies.pop(0)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in reply_events(body["model"], blocks):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def main():
    job = json.load(sys.stdin)
    bring_loopback_up()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.lock, server.requests, server.replies = threading.Lock(), [], job["replies"]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(
        job["command"],
        input=job["stdin"],
        env=os.environ | {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}"},
        capture_output=True,
        encoding="utf-8",
        timeout=CLIENT_SECONDS,
    )
    outcome = {"code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    json.dump(outcome | {"requests": server.requests}, sys.stdout)


if __name__ == "__main__":
    main()
