"""Gemini CLI, as the rest of hookd sees it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import structs

from hookd import events
from hookd.agents import instructions, payloads
from hookd.agents.gemini import settings
from hookd.agents.gemini.brackets import with_square_tags
from hookd.agents.guest import Guest
from hookd.agents.interface import LoadedFiles, Setup
from hookd.agents.payloads import JsonObject
from hookd.events import Change, Event, Session
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader, RuleSource

# Without a terminal, the client puts the answer to SessionStart in front of the prompt.
_HOOK_CONTEXT = re.compile(r"\A(?:<hook_context>[^<]*</hook_context>\s*)+")
_FAILURE = re.compile(r"^Exit Code: (?!0)\d+$", re.M)


class Gemini(Guest):
    name = "gemini"
    title = "Gemini CLI"
    unheard_events = ("PreCompress",)
    shell_variable = "GEMINI_CLI"
    home_folder, home_variable, transcripts_folder = ".gemini", "GEMINI_CLI_HOME", "tmp"
    instruction_names = ("gemini.md", "agents.md", "claude.md")  # Its settings may choose any of these.
    reserved_tags = ("(?:hook|untrusted|session)_context",)

    def decode(self, call: HookCall) -> Event:
        fields = JsonObject.parse(call.event)
        name, launch_folder = fields.text("hook_event_name"), call.variables.get("project_dir", "")
        session = self.session_of(call, fields.text("session_id"), fields.text("cwd"), launch_folder)
        match name:
            case "SessionStart":  # A resumed conversation has lost what came with its prompts.
                return events.Started(name, session, "new")
            case "PreCompress" if fields.text("trigger") == "manual":  # "auto" comes before every request.
                return events.Started(name, session, "compacted")
            case "BeforeAgent":
                return events.Prompted(name, session, _HOOK_CONTEXT.sub("", fields.text("prompt")))
            case "AfterTool" if not fields.within("tool_response").values.get("error"):
                return _tool_event(name, session, fields)
            case "AfterAgent":
                return events.TurnEnded(name, session)
        return Event(name, session)

    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        return payloads.nested_answer(event, with_square_tags(context), message)

    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        return settings.GeminiRules.of(self.home_of(reader), self.folders_of(reader, roots[0]))

    def moved_home(self, variables: Mapping[str, str]) -> str:
        parent = super().moved_home(variables)
        return parent and os.path.join(parent, self.home_folder)

    def is_instruction_path(self, path: str) -> bool:
        return instructions.is_named(path, ["GEMINI.md"])

    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        files = instructions.files_named(root, folder, names, settings.instruction_names(self.home(), root))
        return instructions.loaded(root, folder, files, with_imports=True)

    def setup(self) -> Setup:
        from hookd.agents.gemini.setup import GeminiSetup

        return GeminiSetup(self)


def _tool_event(name: str, session: Session, fields: JsonObject) -> Event:
    arguments, response = fields.within("tool_input"), fields.within("tool_response")
    path, shown = arguments.text("file_path"), response.within("returnDisplay")
    match tool := fields.text("tool_name"):
        case "run_shell_command":
            there = structs.replace(session, cwd=os.path.join(session.cwd, arguments.text("dir_path") or "."))
            output, command = response.text("llmContent"), arguments.text("command")
            return payloads.command_run(name, there, command, bool(_FAILURE.search(output)), output)
        case "read_file":
            first = max(arguments.number("start_line"), 1)
            return payloads.file_read(name, session, path, first, arguments.number("end_line") - first + 1)
        case "write_file" | "replace" if "newContent" in shown.values:
            before = None if shown.values.get("isNewFile") else shown.text("originalContent") or None
            change = Change.between(shown.text("filePath") or path, before, shown.text("newContent"))
            return events.Edited(name, session, (change,), is_whole=tool == "write_file")
        case "write_file" | "replace":
            old, new = arguments.text("old_string"), arguments.text("new_string", "content")
            return payloads.text_replaced(name, session, path, old, new)
    return Event(name, session)


AGENT = Gemini()
