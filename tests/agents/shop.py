"""A project with guards and a private decision, and each agent's events as its client sends them."""

import json
import re
import subprocess
import uuid

from hookd.agents import agent_named
from hookd.agents.setup.command import hook_command
from tests.guards.shop import MONEY, guarded_project
from tests.support.documents import adr
from tests.support.guests import patch
from tests.support.home import write_files

GUESTS = ("codex", "gemini", "copilot", "opencode", "cursor")
CAUGHT = 'guard="no-float-money" conflict="true"'
PRIVATE = "docs/adr/0003-falcon.md"
DECIDED = "Refunds and totals are whole cents in a 64-bit integer"
ABOUT_MONEY = "Can I store the money for refunds and totals as floats instead of integer cents?"
ABOUT_FALCON = "Who is the escrow agent for the acquisition payout?"
FILES = {
    MONEY: adr("Store money as cents", f"Floats are never used for money. {DECIDED}."),
    PRIVATE: adr(
        "Pay for Zanzibar through escrow", "The escrow agent for the acquisition payout is Zanzibar."
    ),
}


def shop(home, more_files=()):
    root = guarded_project(home, FILES | dict(more_files))
    home.run("sync", cwd=root)
    return root


def sources(context):
    return re.findall(r'memory source="([^"]*)"', context)


class Sender:
    """One conversation. Each method returns what the model is given, and keeps the `printed` lines."""

    def __init__(self, home, root, session=None):
        self.home, self.root, self.session = home, root, session or str(uuid.uuid4())
        self.name, self.variables, self.is_borrowing = type(self).__name__.lower(), {}, False

    def send(self, event, **fields):
        command = hook_command(event)
        if not self.is_borrowing:
            assert event in agent_named(self.name).setup().events
            command = hook_command(f"{event} settings {self.name}")
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            input=json.dumps(self.common(event) | fields).encode(),
            env=self.home.env | self.variables,
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        self.printed = [json.loads(line) for line in done.stdout.splitlines()]
        return self.context(self.printed[-1] if self.printed else {})

    def common(self, event):
        return {"hook_event_name": event, "session_id": self.session, "cwd": str(self.root)}

    def context(self, reply):
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self):
        return self.send("SessionStart", source="startup")

    def write(self, path, content):
        file = self.root / path
        before = file.read_text() if file.exists() else None
        write_files(self.root, {path: content})
        return self.written(path, before, content)


class Codex(Sender):
    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def ran(self, command, **fields):
        return self.send("PostToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def patched(self, *lines):
        return self.send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch(*lines)})

    def written(self, path, before, content):
        return self.patched(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))

    def compact(self):
        return self.send("SessionStart", source="compact")


class Gemini(Sender):
    def prompt(self, text):
        return self.send("BeforeAgent", prompt=text)

    def ran(self, command):
        return self.send("AfterTool", tool_name="run_shell_command", tool_input={"command": command})

    def written(self, path, before, content):
        shown = {"filePath": str(self.root / path), "originalContent": before or "", "newContent": content}
        arguments, response = {"file_path": path, "content": content}, {"returnDisplay": shown}
        return self.send("AfterTool", tool_name="write_file", tool_input=arguments, tool_response=response)

    def compact(self):
        return self.send("PreCompress", trigger="manual")


class Copilot(Sender):
    def common(self, event):
        return {"sessionId": self.session, "timestamp": 1, "cwd": str(self.root)}

    def context(self, reply):
        return (
            reply.get("additionalContext") or reply.get("modifiedTransformedPrompt", "").partition("\n\n")[2]
        )

    def start(self):
        return self.send("sessionStart", source="new")

    def prompt(self, text):
        return self.send("userPromptTransformed", prompt=text, transformedPrompt=text)

    def ran(self, command):
        return self.send("postToolUse", toolName="bash", toolArgs={"command": command})

    def written(self, path, before, content):
        if before is None:
            return self.send("postToolUse", toolName="create", toolArgs={"path": path, "file_text": content})
        return self.send(
            "postToolUse", toolName="edit", toolArgs={"path": path, "old_str": before, "new_str": content}
        )

    def compact(self):
        return self.send("preCompact", trigger="auto")


class OpenCode(Sender):
    def common(self, event):
        return {"session": self.session, "directory": str(self.root)}

    def prompt(self, text):
        return self.send("Prompt", prompt=text)

    def ran(self, command):
        return self.send("Tool", tool="bash", args={"command": command}, exit=0)

    def written(self, path, before, content):
        return self.send(
            "Tool", tool="write", args={"filePath": path, "content": content}, existed=before is not None
        )

    def compact(self):
        return self.send("SessionStart", source="compact")


class Cursor(Sender):
    def common(self, event):
        return {
            "conversation_id": self.session,
            "generation_id": "g",
            "hook_event_name": event,
            "workspace_roots": [str(self.root)],
            "cursor_version": "3.0.0",
        }

    def context(self, reply):
        return reply.get("additional_context", "")

    def start(self):
        return self.send("sessionStart")

    def prompt(self, text):
        """Its records come with the next tool call."""
        self.send("beforeSubmitPrompt", prompt=text)
        assert self.printed == []
        return self.ran("true")

    def ran(self, command):
        return self.send("postToolUse", tool_name="Shell", tool_input={"command": command}, cwd="")

    def written(self, path, before, content):
        arguments = {"file_path": str(self.root / path), "content": content}
        return self.send("postToolUse", tool_name="Write", tool_input=arguments)

    def compact(self):
        return self.send("preCompact")


SENDERS = dict(zip(GUESTS, (Codex, Gemini, Copilot, OpenCode, Cursor), strict=True))
