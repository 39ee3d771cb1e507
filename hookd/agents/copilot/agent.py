"""GitHub Copilot CLI, as the rest of hookd sees it.

It also runs the hooks that a project has for Claude Code. Those get its own events, under Claude Code's names
and with fields in snake case, and must answer in its own form.
"""

import json
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd import events
from hookd.agents import instructions, payloads
from hookd.agents.guest import Guest
from hookd.agents.interface import LoadedFiles, Setup
from hookd.agents.patches import patch_applied
from hookd.agents.payloads import JsonObject
from hookd.agents.processes import command_line, values_of
from hookd.events import Event, Session
from hookd.hook.relay import MAX_REPLY_BYTES
from hookd.protocol.wire import HookCall
from hookd.restrictions import Denial, Reader, Restrictions, RuleSource
from hookd.text.wildcards import without_braces

_FAILURE = re.compile(r"exit code (?!0)\d+>\s*\Z")
_DENIED_READ = re.compile(r"(?:^|(?<=[\s,]))read(?:\((.*?)\))?(?=[\s,]|$)")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_RULE_FOLDERS = (".claude/rules", ".github/instructions")
_LONGEST_PROMPT_BYTES = MAX_REPLY_BYTES * 3 // 4  # The answer has to repeat it.


class _DeniedReads(Struct, frozen=True):
    """The rules of `--deny-tool 'read(PATH)'`. A relative path matches the end of a file's."""

    paths: tuple[str, ...]

    def watched_files(self) -> list[Path]:
        return []

    def restrictions(self) -> Restrictions:
        expanded = (each for path in self.paths for each in without_braces(path or "*"))
        paths = [os.path.normpath(os.path.expanduser(path)) for path in expanded]
        lines = [path if os.path.isabs(path) else "**/" + re.sub(r"^(?:\.\./)+", "", path) for path in paths]
        lines += [os.path.realpath(path) for path in paths if os.path.isabs(path)]
        return Restrictions(
            (Denial.of(Path("/"), lines, "denied by Copilot's --deny-tool"),) if lines else ()
        )


class Copilot(Guest):
    name = "copilot"
    title = "Copilot CLI"
    unheard_events = ("preCompact",)
    shell_variable = "COPILOT_CLI"
    home_folder, home_variable, transcripts_folder = ".copilot", "COPILOT_HOME", "session-state"
    instruction_names = ("agents.md", "claude.md", "gemini.md", ".claude", ".github")
    reserved_tags = ("current_datetime", "shellid")
    notification_marks = ("<system_notification>",)

    def has_borrowed(self, call: HookCall) -> bool:
        """A Claude Code that Copilot has started inherits the variable too, but its events have no time."""
        return (
            bool(call.variables.get(self.shell_variable))
            and "timestamp" in JsonObject.parse(call.event).values
        )

    def decode(self, call: HookCall) -> Event:
        fields = JsonObject.parse(call.event)
        name, subagent = call.name, fields.text("agentId", "agent_id")
        own_id = fields.text("parentAgentId", "parent_agent_id", "sessionId", "session_id")
        launch_folder = call.variables.get("project_dir", "")
        session = self.session_of(call, own_id, fields.text("cwd"), launch_folder, subagent)
        match name:
            case "sessionStart" | "SessionStart":
                return payloads.started(name, session, fields.text("source"))
            case "preCompact":  # No start follows it.
                return events.Started(name, session, "compacted")
            case "userPromptTransformed" if len(_prompt_answer(fields, "")) > _LONGEST_PROMPT_BYTES:
                pass
            case "userPromptTransformed" | "userPromptSubmitted" | "UserPromptSubmit":
                return events.Prompted(name, session, fields.text("prompt"))
            case "postToolUse" | "PostToolUse":
                return _tool_event(name, session, fields)
            case "subagentStart" | "SubagentStart" if subagent:
                return events.SubagentStarted(name, session, fields.text("agentType", "agent_type"), False)
            case "agentStop" | "Stop" if not subagent:
                return events.TurnEnded(name, session)
        return Event(name, session)

    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        lines = [msgspec.json.encode({"type": "progress", "message": message})] if message else []
        if context and event.name == "userPromptTransformed":
            lines.append(_prompt_answer(JsonObject.parse(call.event), context))
        elif context:
            lines.append(msgspec.json.encode({"additionalContext": context}))
        return b"\n".join(lines)

    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        denied = values_of(command_line(reader.pid), "--deny-tool")
        return _DeniedReads(tuple(path for value in denied for path in _DENIED_READ.findall(value)))

    def is_instruction_path(self, path: str) -> bool:
        return instructions.is_named(path, _INSTRUCTIONS) or path == instructions.COPILOTS_FILE

    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        files = instructions.files_named(root, folder, names, _INSTRUCTIONS)
        files += [root / folder / name for name in (instructions.COPILOTS_FILE, ".claude/CLAUDE.md")]
        files += [
            rule for name in _RULE_FOLDERS for rule in instructions.rules_in(root, root / folder / name)
        ]
        return instructions.loaded(root, folder, files)

    def setup(self) -> Setup:
        from hookd.agents.copilot.setup import CopilotSetup

        return CopilotSetup(self)


def _prompt_answer(fields: JsonObject, context: str) -> bytes:
    """Give the prompt back exactly as it came, even with half a surrogate pair, and the block after it."""
    prompt = next(iter(fields.texts("transformedPrompt") + fields.texts("prompt")), "")
    answer = {"modifiedTransformedPrompt": f"{prompt}\n\n{context}"}
    return json.dumps(answer, ensure_ascii=False).encode(errors="backslashreplace")


def _tool_event(name: str, session: Session, fields: JsonObject) -> Event:
    arguments = JsonObject(fields.values.get("toolArgs") or fields.values.get("tool_input"))
    path = arguments.text("path")
    match fields.text("toolName", "tool_name"):
        case "bash" | "Bash":
            result = JsonObject(fields.values.get("toolResult") or fields.values.get("tool_result"))
            output, command = (
                result.text("textResultForLlm", "text_result_for_llm"),
                arguments.text("command"),
            )
            return payloads.command_run(name, session, command, bool(_FAILURE.search(output)), output)
        case "view" | "Read":
            match arguments.values.get("view_range"):
                case [int(first), int(last)]:
                    return payloads.file_read(name, session, path, first, last - first + 1)
            return payloads.file_read(name, session, path)
        case "create" | "Write":  # It refuses a file that is there.
            return payloads.file_written(name, session, path, arguments.text("file_text"), is_new=True)
        case "edit" | "Edit" if path:
            old, new = arguments.text("old_str"), arguments.text("new_str")
            return payloads.text_replaced(name, session, path, old, new)
        case "apply_patch" | "Edit":
            return patch_applied(name, session, fields.text("toolArgs", "tool_input"))
    return Event(name, session)


AGENT = Copilot()
