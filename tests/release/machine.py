"""A home that holds what a release left behind, and is reached only as another program would reach it."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import uuid
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

from tests.support.home import Home, Said, eventually, write_files

FIXTURES = Path(__file__).with_name("fixtures")
RELEASES = sorted(folder for folder in FIXTURES.glob("*") if folder.is_dir())
# The fixtures were made in this folder. Tests replace it with a scratch folder of their own.
RECORDED_HOME = "/tmp/hookd-release"
MONEY_PROMPT = "Should we store money amounts as floats or as integer cents in the ledger?"
MONEY = "docs/adr/0002-money.md"
TEAM_URI = "s3://unsigned/team"
PROMISED_METHODS = ("Status", "Stop")  # The socket's other methods may change with any release.


def read(release, name):
    return json.loads((release / name).read_text(encoding="utf-8"))


def released_key(text):
    """The name that releases give to the file of a project's controls, and to the folder of a team."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Machine(Home):
    """By default it runs today's code. `python` may instead be the interpreter of an installed release."""

    def __init__(self, version, python=sys.executable, path=None):
        super().__init__()
        self.version, self.python = version, str(python)
        if path:
            path.mkdir()
            self.path.rmdir()
            self.env = {name: value.replace(str(self.path), str(path)) for name, value in self.env.items()}
            self.socket = path / self.socket.relative_to(self.path)
            self.path, self.state = path, path / "state"
        self.env = {
            name: value
            for name, value in self.env.items()
            if not name.upper().startswith(("GIT_", "AWS_")) and not name.upper().endswith("_PROXY")
        }
        self.shop = self.path / "shop"
        # Holding a port without listening on it gives a team server that is certain to be down.
        self._dead_port = socket.socket()
        self._dead_port.bind(("127.0.0.1", 0))
        self.dead_endpoint = f"http://127.0.0.1:{self._dead_port.getsockname()[1]}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self._dead_port.close()

    def run(self, *arguments, cwd=None, check=True):
        done = subprocess.run(
            [self.python, "-m", "hookd", *map(str, arguments)],
            cwd=cwd or (self.shop if self.shop.exists() else self.path),
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not (check and done.returncode), f"{arguments} exited {done.returncode}: {done.stderr}"
        return done

    def clone(self, repository):
        """Make the shop's repository. The dates and names are fixed, so its commit is the same every time."""
        write_files(self.shop, repository["files"])
        signature = {"NAME": "Ada Example", "EMAIL": "ada@example.invalid", "DATE": "2026-01-01T00:00:00Z"}
        env = self.env | {"GIT_CONFIG_NOSYSTEM": "1"}
        env |= {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in signature.items()}
        for arguments in (
            ["init", "-q"],
            ["remote", "add", "origin", repository["remote"]],
            ["add", "."],
            ["commit", "-q", "-m", "Open the shop"],
        ):
            subprocess.run(["git", *arguments], cwd=self.shop, env=env, check=True)

    def restore(self, release, *parts):
        """Put back the shop, and these folders of the release's state, as if from a backup."""
        self.clone(read(release, "repository.json"))
        for part in parts:
            shutil.copytree(release / "state" / part, self.state / part)
        for record in self.state.rglob("project.json"):
            record.write_text(self.localised(record.read_text()))

    def restore_team(self, release, endpoint):
        """Put back the copy and the queue of the team, as if its server had always been at `endpoint`."""
        address = f"{TEAM_URI} at {endpoint}"
        folder = shutil.copytree(release / "team/replica", self.state / "team" / released_key(address))
        (folder / "address").write_text(address)

    def join_team(self, endpoint, credentials="~/no-credentials", more=""):
        self.configure(
            f'[team]\nuri = "{TEAM_URI}"\nname = "platform"\nendpoint = "{endpoint}"\n'
            f'credentials_file = "{credentials}"\npoll_seconds = 0.3\n{more}'
        )

    def wait_for_team(self, state, queued):
        def has_arrived():
            team = self.result("Status")["team"]
            return team and (team["state"], team["queued"]) == (state, queued)

        eventually(has_arrived)

    def localised(self, text):
        return text.replace(RECORDED_HOME, str(self.path))

    def send(self, method, arguments):
        """The daemon's last reply to one request, which is framed here as a released client frames it."""
        arguments = {
            name: b64encode(os.fsencode(value)).decode() if name == "folder" else value
            for name, value in arguments.items()
        }
        request = json.dumps({"version": self.version, "method": method, "arguments": arguments}).encode()
        with self.connect() as connection, connection.makefile("rb") as incoming:
            connection.sendall(len(request).to_bytes(4, "big") + request)
            while True:
                reply = json.loads(incoming.read(int.from_bytes(incoming.read(4), "big")))
                if not reply.get("progress"):
                    return reply

    def result(self, method, **arguments):
        """The result of a request that must succeed. It is about the shop unless `folder` is given."""
        reply = self.send(method, {} if method in PROMISED_METHODS else {"folder": self.shop} | arguments)
        assert not reply.get("error") and not reply.get("outdated"), f"{method}: {reply}"
        return reply.get("result")

    def hook(self, command, event, conversation=None, env=None, **fields):
        """Run a hook's shell command in the shop, as Claude Code does."""
        common = {"session_id": conversation or str(uuid.uuid4()), "cwd": str(self.shop)}
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            input=json.dumps(common | {"hook_event_name": event} | fields),
            cwd=self.shop,
            env=self.env | {"CLAUDE_PROJECT_DIR": str(self.shop)} | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return Said(done.stdout)

    @contextmanager
    def mcp(self, command=None):
        """Start an MCP server on stdio, and yield a function that makes one request of it."""
        command = command or [self.python, "-m", "hookd", "mcp"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, cwd=self.shop, env=self.env, **pipes) as server:

            def tell(**message):
                print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

            def ask(method, **params):
                tell(id=(number := uuid.uuid4().hex), method=method, params=params)
                for reply in map(json.loads, server.stdout):
                    if reply.get("id") == number:
                        return reply
                raise AssertionError(f"the MCP server exited without answering {method}")

            try:
                client = {"name": "test", "version": "1"}
                ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
                tell(method="notifications/initialized")
                yield ask
            finally:
                server.kill()
