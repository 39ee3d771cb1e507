"""Claude Code, as the rest of hookd sees it."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.agents.claude import files, instructions, payloads, read_rules, transcript
from hookd.agents.claude.rewinds import Rewinds
from hookd.agents.interface import Agent, LoadedFiles, Setup
from hookd.events import Event, Rewound, Session
from hookd.files import read_start
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader, RuleSource


class _Workspace(Struct):
    project_dir: str = ""


class _StatusInput(Struct):
    session_id: str = ""
    cwd: str = ""
    workspace: _Workspace = msgspec.field(default_factory=_Workspace)


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    context_limit = payloads.MAX_CONTEXT_UNITS
    project_settings = (".claude/settings.json", ".claude/settings.local.json")
    work_tree_folders = (".claude/worktrees",)
    instruction_names = ("claude.md", "claude.local.md", "agents.md", ".claude")
    reserved_tags = (
        *("antml", "system[-_]", "(?:local-)?command-(?:name|message|args|std)", "task-notification"),
        *("user-prompt", "pasted_content", "function_(?:calls|results)", "tool_(?:use|result)"),
    )
    injected_tags = ("system-reminder",)
    notification_marks = ("<task-notification>", "<local-command-", "<bash-stdout>")
    paste_tag = "pasted_content"

    def __init__(self) -> None:
        self._rewinds = Rewinds()

    def decode(self, call: HookCall) -> Event:
        return payloads.decode_event(call)

    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        return payloads.encode_answer(event, context, message)

    def rewind_before(self, event: Event) -> Rewound | None:
        return self._rewinds.before(event)

    def last_reply(self, session: Session) -> str:
        return transcript.last_reply(session.transcript)

    def launching_call(self, session: Session) -> str:
        return transcript.launching_call(session.transcript, session.subagent)

    def as_reader(self, folder: bytes) -> Reader | None:
        # Claude Code tells a shell command its pid, and an MCP server the folder that it was started in.
        started_in = os.environb.get(b"CLAUDE_PROJECT_DIR", b"")
        pid = payloads.pid_from(os.environ.get("CLAUDE_PID", "")) or (os.getppid() if started_in else 0)
        settings_folder = bytes(files.claude_dir()) if os.environ.get("CLAUDE_CONFIG_DIR") else b""
        if not (pid or settings_folder):
            return None
        return Reader(folder, self.name, started_in and os.path.abspath(started_in), pid, settings_folder)

    def launch_folder(self, reader: Reader) -> Path:
        return read_rules.launch_folder(reader)

    def working_folder(self, reader: Reader) -> str:
        note = read_start(files.claude_dir() / "sessions" / f"{os.getppid()}.json")
        with suppress(ValueError, LookupError, TypeError):
            folder: str = msgspec.json.decode(note)["cwd"]
            return folder if os.path.isdir(folder) else ""
        return ""

    def read_status_line(self, payload: bytes) -> Session:
        given = msgspec.json.decode(payload, type=_StatusInput)
        return Session(id=given.session_id, cwd=given.cwd, launch_folder=given.workspace.project_dir)

    def rules_at(self, root: Path) -> RuleSource:
        return read_rules.rules_at(root)

    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        return read_rules.rules_of(reader, roots)

    def home(self) -> Path:
        return files.claude_dir()

    def transcripts_dir(self) -> Path:
        return files.claude_dir() / "projects"

    def auto_memory_dir(self, root: Path) -> Path:
        return files.auto_memory_dir(root)

    def is_instruction_path(self, path: str) -> bool:
        return instructions.is_instruction_path(path)

    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        return instructions.files_loaded_from(root, folder, names)

    def setup(self) -> Setup:
        from hookd.agents.claude.setup import ClaudeSetup

        return ClaudeSetup()


AGENT = Claude()
