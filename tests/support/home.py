"""A private hookd, driven from outside as a person and Claude Code drive it."""

import html
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hookd.agents.setup.command import hook_command
from hookd.errors import HookdError
from hookd.protocol import wire

MODEL_DIR = Path(os.environ.get("HOOKD_MODEL_DIR") or Path(__file__).parents[2] / ".cache" / "models")
PATIENCE_SECONDS = 90
# These would lead a test to the real settings, or tell hookd that an agent is running it.
NOT_INHERITED = (
    "XDG_",
    "HOOKD_",
    "CLAUDE",
    "ANTHROPIC_",
    "CODEX_",
    "GEMINI_",
    "COPILOT_",
    "OPENCODE",
    "CURSOR_",
)
KEYWORDS_ONLY = '[model]\nname = ""\n'


def eventually(check, seconds=PATIENCE_SECONDS):
    """The first true value of `check`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.05)
    return value


def write_files(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)


def without_switches(environment):
    """An environment in which nothing has told the models' libraries to keep quiet."""
    switches = ("ORT_", "HF_HUB_DISABLE_", "HF_HUB_OFFLINE", "HF_XET_", "DISABLE_TELEMETRY", "DO_NOT_TRACK")
    # onnxruntime also keeps quiet where it finds itself in CI.
    kept = {name: value for name, value in environment.items() if name not in ("CI", "GITHUB_ACTIONS")}
    return {name: value for name, value in kept.items() if not name.startswith(switches)}


@dataclass
class Said:
    """What one run of the hook printed."""

    stdout: str

    @property
    def reply(self):
        return json.loads(self.stdout) if self.stdout else {}

    @property
    def message(self):
        return self.reply.get("systemMessage", "")

    @property
    def context(self):
        return self.reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def memories(self):
        return [
            {name: html.unescape(value) for name, value in re.findall(r'([\w-]+)="([^"]*)"', attributes)}
            | {"text": text}
            for attributes, text in re.findall(r"<memory\s([^>]*)>(.*?)</memory>", self.context, re.S)
        ]

    @property
    def sources(self):
        return [memory["source"] for memory in self.memories]


class Home:
    """Hooks get a long deadline here, so that tests of what is said do not depend on the machine's speed."""

    def __init__(self):
        self.path = Path(tempfile.mkdtemp(prefix="hookd-", dir="/tmp")).resolve()  # short enough for a socket
        self.state = self.path / "state"
        self.socket = self.state / "run" / "hookd.sock"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        self.env = inherited | {
            "HOME": str(self.path),
            "CLAUDE_CONFIG_DIR": str(self.path / ".claude"),
            "HOOKD_HOME": str(self.state),
            "HOOKD_MODEL_DIR": str(MODEL_DIR),
            "HOOKD_DEADLINE_MS": str(PATIENCE_SECONDS * 1000),
        }

    def close(self):
        self.run("stop", check=False)
        shutil.rmtree(self.path, ignore_errors=True)

    def configure(self, toml):
        """Write the user's settings."""
        write_files(self.state, {"config.toml": toml})

    def project(self, files=(), name=None):
        """A git work tree with these files: a map of path to text or bytes."""
        root = self.path / "code" / (name or uuid.uuid4().hex[:8])
        subprocess.run(["git", "init", "-q", str(root)], check=True, env=self.env)
        write_files(root, dict(files))
        return root

    def run(self, *arguments, cwd=None, check=True, input=""):
        command = [sys.executable, "-m", "hookd", *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=cwd or self.path,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not (check and done.returncode), f"{arguments} exited {done.returncode}: {done.stderr}"
        return done

    def json(self, *arguments, cwd=None):
        return json.loads(self.run(*arguments, "--json", cwd=cwd).stdout)

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE_SECONDS)
        try:
            connection.connect(str(self.socket))
        except OSError:
            connection.close()
            raise
        return connection

    def call(self, request):
        """One request to the running daemon, without the cost of a process. Safe across threads."""
        with self.connect() as connection, connection.makefile("rb") as incoming:
            connection.sendall(wire.frame(wire.encode_request(request)))
            reply = None
            while reply is None or reply.progress:
                length = int.from_bytes(incoming.read(wire.HEADER_BYTES), "big")
                reply = msgspec.json.decode(incoming.read(length), type=wire.Reply)
        if reply.error or reply.outdated:
            raise HookdError(reply.error or "outdated")
        return msgspec.json.decode(reply.result, type=request.result_type())

    def event(self, root, name, conversation=None, env=None, **fields):
        """Run the registered hook command."""
        conversation = conversation or str(uuid.uuid4())
        common = {"session_id": conversation, "cwd": str(root), "hook_event_name": name}
        done = subprocess.run(
            ["/bin/sh", "-c", hook_command(name)],
            input=json.dumps(
                common | {"transcript_path": f"{self.path}/{conversation}.jsonl"} | fields
            ).encode(),
            env=self.env | {"CLAUDE_PROJECT_DIR": str(root)} | (env or {}),
            capture_output=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return Said(done.stdout.decode())

    def start(self, root, conversation=None, source="startup", **options):
        return self.event(root, "SessionStart", conversation, source=source, **options)

    def ask(self, root, prompt, conversation=None, **options):
        return self.event(root, "UserPromptSubmit", conversation, prompt=prompt, **options)
