"""The real Claude Code client, against a fake API, with no network, a scratch home and a dummy key.

claude = ClaudeCode(environment, project)
run = claude.prompt("tidy the cart", tool("Read", file_path=str(project / "cart.py")))
assert run.last.count("Prices are stored in cents") == 1
"""

import functools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

FAKE_API = Path(__file__).with_name("fake_api.py")
UNSHARE = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"])]
HISTORY = ("messages", "input", "contents")  # Each API has its own name for it.
PASSED_ON = ("HOME", "CLAUDE_CONFIG_DIR", "PATH", "HOOKD_")


def require(missing):
    """Skip with the reason, if there is one. CI may skip only what its platform cannot have."""
    if missing and os.environ.get("CI") and sys.platform == "linux":
        pytest.fail(f"required in CI: {missing}")
    if missing:
        pytest.skip(missing)


@functools.cache
def what_is_missing(client="claude"):
    if not shutil.which(client):
        return f"the client {client} is not on PATH; tests/run installs it where there is npm"
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return f"this machine cannot make a network namespace to hold the client {client}"
    return ""


def run_beside_fake_api(job, project, environment):
    done = subprocess.run(
        [shutil.which(UNSHARE[0]), *UNSHARE[1:], sys.executable, "-I", FAKE_API],
        input=json.dumps(job),
        cwd=project,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return Run(**json.loads(done.stdout))


def tool(name, /, **arguments):
    """A tool call for the fake model to make."""
    return {"name": name, "input": arguments}


def subagent(task):
    """In the foreground, so that the next scripted replies go to it, until one is plain text."""
    return tool(
        "Agent", description="A task", prompt=task, subagent_type="general-purpose", run_in_background=False
    )


def text_of(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(text_of, value)) if isinstance(value, list) else str(value)


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    requests: list  # the bodies sent to the model, in order

    @property
    def texts(self):
        """What the model read in each request, in messages of every role."""
        return [text_of([request.get(key, []) for key in HISTORY]) for request in self.requests]

    @property
    def last(self):
        """Each request repeats the history, so count injections in this one."""
        assert self.requests, f"nothing reached the model: {self.stdout[-2000:]} {self.stderr}"
        return self.texts[-1]

    @property
    def tools(self):
        return [offered["name"] for offered in self.requests[-1]["tools"]]


class ClaudeCode:
    """`environment` must name a scratch HOME and CLAUDE_CONFIG_DIR. Only those, PATH and HOOKD_* are used."""

    def __init__(self, environment, project, **more_environment):
        require(what_is_missing())
        self.project = project
        self.environment = {
            "PATH": os.environ["PATH"],
            **{name: str(value) for name, value in environment.items() if name.startswith(PASSED_ON)},
            "HOME": str(environment["HOME"]),
            "CLAUDE_CONFIG_DIR": str(environment["CLAUDE_CONFIG_DIR"]),
            "ANTHROPIC_BASE_URL": "{API}",
            "ANTHROPIC_API_KEY": "dummy-key-for-a-fake-api",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Or a busy machine would send the first request before the MCP server is up.
            "MCP_CONNECTION_NONBLOCKING": "false",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
            **more_environment,
        }

    def prompt(self, text, *replies, resume=False, arguments=()):
        """Each reply is one turn of the model: text, a `tool`, or a list of tools. Then it says "Done."."""
        turns = [reply if isinstance(reply, list) else [reply] for reply in replies]
        tools = {block["name"] for turn in turns for block in turn if isinstance(block, dict)}
        options = ["--output-format", "stream-json", "--verbose", *(["-c"] if resume else []), *arguments]
        allowed = ["--allowedTools", ",".join(sorted(tools))] if tools else []
        return self.run("-p", *options, *allowed, stdin=text, replies=turns)

    def compact(self):
        return self.prompt("/compact", resume=True)

    def interact(self, *steps, replies=(), trusted=()):
        """Use the client on a terminal. Each step is the keys to press, and the text to wait for."""
        file = Path(self.environment["CLAUDE_CONFIG_DIR"], ".claude.json")
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [self.environment["ANTHROPIC_API_KEY"][-20:]]},
            "projects": {str(each): {"hasTrustDialogAccepted": True} for each in (self.project, *trusted)},
        }
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | answers))
        turns = [reply if isinstance(reply, list) else [reply] for reply in replies]
        return self.run(steps=[("", "Claude Code"), *steps], replies=turns)

    def run(self, *arguments, stdin="", replies=(), steps=()):
        """Any command of the client, such as `plugin install`."""
        command = [shutil.which("claude"), *map(str, arguments)]
        job = {"command": command, "stdin": stdin, "replies": replies, "steps": steps}
        return run_beside_fake_api(job, self.project, self.environment)
