"""Runs one command beside a fake model API, in a new network namespace.

Reads {"command", "stdin", "replies"} as JSON, and writes {"code", "stdout", "stderr", "requests"}.
The API speaks whichever of four protocols the path asks for. {API} in the command or in a variable becomes
its address.
With "steps" in place of "stdin", the command runs on a terminal: see `run_on_terminal`.
"""

import fcntl
import json
import os
import pty
import re
import select
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
CLIENT_SECONDS = 240
STEP_SECONDS = 60
QUIET_SECONDS = 1.0
# The client moves the cursor in place of writing spaces, so the screen is compared without either.
NOT_TEXT = re.compile(r"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\s")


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


def message_events(model, blocks):
    """Anthropic's Messages API."""
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        yield from block_events(index, block)
    reason = "end_turn" if isinstance(blocks[-1], str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def response_events(model, blocks):
    """OpenAI's Responses API. A tool's input is plain text."""
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    for block in blocks:
        if isinstance(block, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": block}],
            }
        else:
            item = {"type": "custom_tool_call", "call_id": uuid.uuid4().hex, **block}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def completion_events(model, blocks):
    """OpenAI's Chat Completions API."""
    calls = [
        {
            "index": index,
            "id": uuid.uuid4().hex,
            "type": "function",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"])},
        }
        for index, block in enumerate(blocks)
        if isinstance(block, dict)
    ]
    delta = {"role": "assistant"} | ({"tool_calls": calls} if calls else {"content": blocks[0]})
    chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": model}
    for choice in ({"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}):
        yield chunk | {"choices": [{"index": 0, **choice}]}


def content_events(model, blocks):
    """Google's Gemini API."""
    parts = [
        {"text": block}
        if isinstance(block, str)
        else {"functionCall": {"name": block["name"], "args": block["input"]}}
        for block in blocks
    ]
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


PROTOCOLS = {
    "/v1/messages": message_events,
    "/v1/responses": response_events,
    "/v1/chat/completions": completion_events,
    ":streamGenerateContent": content_events,
}


def offers_tools(body):
    """The others are side requests, such as for a title."""
    offers = [*body.get("tools", []), *(item for item in body.get("input", []) if "tools" in item)]
    return any(offer.get("functionDeclarations", True) for offer in offers)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if not (events := next((each for end, each in PROTOCOLS.items() if path.endswith(end)), None)):
            self.send_error(404)
            return
        blocks = ["Done."]
        if offers_tools(body):
            with self.server.lock:
                self.server.requests.append(body)
                if self.server.replies:
                    blocks = self.server.replies.pop(0)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(body.get("model"), blocks):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def read_screen(terminal, expected):
    """Return what is written until the expected text has come and the client has fallen quiet."""
    written, deadline = b"", time.monotonic() + STEP_SECONDS
    while True:
        is_quiet = not select.select([terminal], [], [], QUIET_SECONDS)[0]
        written += b"" if is_quiet else os.read(terminal, 1 << 16)
        screen = NOT_TEXT.sub("", written.decode(errors="replace"))
        if is_quiet and NOT_TEXT.sub("", expected) in screen:
            return screen
        assert time.monotonic() < deadline, f"{expected!r} did not come: {screen[-2000:]}"


def run_on_terminal(command, environment, steps):
    """For each step, press its keys and wait for its text. A final Enter is pressed apart from the rest."""
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (50, 160))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    screens = []
    with subprocess.Popen(command, env=environment, start_new_session=True, **streams) as client:
        try:
            for keys, expected in steps:
                if len(keys) > 1 and keys.endswith("\r"):  # Together, they would be taken for a paste.
                    os.write(terminal, keys[:-1].encode())
                    read_screen(terminal, "")
                    keys = "\r"
                os.write(terminal, keys.encode())
                screens.append(read_screen(terminal, expected))
        finally:
            client.kill()
    return {"code": 0, "stdout": "\n".join(screens), "stderr": ""}


def run_with_input(command, environment, stdin):
    done = subprocess.run(
        command, input=stdin, env=environment, capture_output=True, encoding="utf-8", timeout=CLIENT_SECONDS
    )
    return {"code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


def main():
    job = json.load(sys.stdin)
    bring_loopback_up()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.lock, server.requests, server.replies = threading.Lock(), [], job["replies"]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    environment = {name: value.replace("{API}", address) for name, value in os.environ.items()}
    command = [word.replace("{API}", address) for word in job["command"]]
    if job.get("steps"):
        outcome = run_on_terminal(command, environment, job["steps"])
    else:
        outcome = run_with_input(command, environment, job["stdin"])
    json.dump(outcome | {"requests": server.requests}, sys.stdout)


if __name__ == "__main__":
    main()
