"""Cursor, as the rest of hookd sees it. This follows its documentation, and has not met the real client.

It also runs the hooks that are registered for Claude Code, and gives them its own events.
"""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from msgspec import structs

from hookd import events
from hookd.agents import instructions, payloads
from hookd.agents.guest import Guest
from hookd.agents.interface import LoadedFiles, Setup
from hookd.agents.payloads import JsonObject
from hookd.agents.rule_files import IgnoreFiles
from hookd.events import Change, Event, Session
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader, RuleSource

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", ".cursorrules")


class Cursor(Guest):
    name = "cursor"
    title = "Cursor"
    unheard_events = ("beforeSubmitPrompt", "UserPromptSubmit", "preCompact")
    shell_variable = "CURSOR_AGENT"
    home_folder, transcripts_folder = ".cursor", "projects"
    instruction_names = ("agents.md", "claude.md", ".cursorrules", ".cursor")
    reserved_tags = ("user_(?:query|info)", "attached_files")

    def has_borrowed(self, call: HookCall) -> bool:
        return b'"cursor_version"' in call.event and "cursor_version" in JsonObject.parse(call.event).values

    def decode(self, call: HookCall) -> Event:
        fields = JsonObject.parse(call.event)
        name = fields.text("hook_event_name")
        workspace = next(iter(fields.texts("workspace_roots")), call.variables.get("project_dir", ""))
        session = self.session_of(call, fields.text("conversation_id"), fields.text("cwd"), workspace)
        match name:
            case "sessionStart" | "SessionStart":
                return events.Started(name, session, "new")
            case "preCompact":  # No start follows it.
                return events.Started(name, session, "compacted")
            case "beforeSubmitPrompt" | "UserPromptSubmit":
                return events.Prompted(name, session, fields.text("prompt"))
            case "postToolUse" | "PostToolUse":
                return _tool_event(name, session, fields.text("tool_name"), fields.within("tool_input"))
        return Event(name, session)

    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        """Cursor has no way to show the person a message."""
        return msgspec.json.encode({"additional_context": context}) if context else b""

    def as_reader(self, folder: bytes) -> Reader | None:
        """Cursor does not start an MCP server in the project, so its entry names that."""
        reader, project = super().as_reader(folder), os.environ.get("CURSOR_PROJECT_DIR", "")
        if reader and os.path.isdir(project):
            return structs.replace(reader, started_in=os.fsencode(os.path.abspath(project)))
        return reader

    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        return IgnoreFiles(
            tuple((each / ".cursorignore", each) for each in self.folders_of(reader, roots[0]))
        )

    def is_instruction_path(self, path: str) -> bool:
        return instructions.is_named(path, _INSTRUCTIONS) or "/.cursor/rules/" in f"/{path}"

    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        rules = instructions.rules_in(root, root / folder / ".cursor/rules")
        files = instructions.files_named(root, folder, names, _INSTRUCTIONS)
        return instructions.loaded(root, folder, files + [rule for rule in rules if rule.suffix == ".mdc"])

    def setup(self) -> Setup:
        from hookd.agents.cursor.setup import CursorSetup

        return CursorSetup(self)


def _tool_event(name: str, session: Session, tool: str, arguments: JsonObject) -> Event:
    """The names of a tool's arguments are not documented, so the likely ones are all accepted."""
    path = arguments.text("file_path", "path")
    match tool:
        case "Shell":
            return events.Ran(name, session, arguments.text("command"))
        case "Read":
            return payloads.file_read(
                name, session, path, arguments.number("offset"), arguments.number("limit")
            )
        case "Write" if arguments.values.keys() & {"content", "contents", "new_string"}:
            old, new = arguments.text("old_string"), arguments.text("new_string", "content", "contents")
            return payloads.text_replaced(name, session, path, old, new)
        case "Write" | "Delete":
            return events.Edited(
                name, session, (Change(path, (), is_deleted=tool == "Delete"),), unseen=(path,)
            )
    return Event(name, session)


AGENT = Cursor()
