"""OpenCode, as the rest of hookd sees it. Its events are those that `plugin.js` sends."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import structs

from hookd import events
from hookd.agents import instructions, payloads
from hookd.agents.guest import Guest
from hookd.agents.interface import LoadedFiles, Setup
from hookd.agents.opencode import read_rules
from hookd.agents.patches import patch_applied
from hookd.agents.payloads import JsonObject
from hookd.events import Event, Session
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader, RuleSource


class OpenCode(Guest):
    name = "opencode"
    title = "OpenCode"
    shell_variable = "OPENCODE_PID"
    home_folder, home_variable = ".config/opencode", "XDG_CONFIG_HOME"
    instruction_names = ("agents.md", "claude.md")

    def decode(self, call: HookCall) -> Event:
        fields = JsonObject.parse(call.event)
        name, folder, subagent = call.name, fields.text("directory"), fields.text("subagent")
        cwd = os.path.join(folder, fields.within("args").text("workdir") or ".")
        session = self.session_of(call, fields.text("session"), os.path.normpath(cwd), folder, subagent)
        session = structs.replace(session, rules=tuple(fields.texts("permissions")))
        match name:
            case "SessionStart" if subagent and fields.text("source") != "compact":
                return events.SubagentStarted(name, session, "", is_fork=False)
            case "SessionStart":
                return payloads.started(name, session, fields.text("source"))
            case "Prompt":
                return events.Prompted(name, session, fields.text("prompt"))
            case "Tool":
                return _tool_event(name, session, fields)
            case "Idle" if not subagent:
                return events.TurnEnded(name, session)
        return Event(name, session)

    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        return payloads.nested_answer(event, context, message)

    def as_reader(self, folder: bytes) -> Reader | None:
        reader = super().as_reader(folder)
        return reader and structs.replace(reader, rules=read_rules.from_environment())

    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        return read_rules.OpenCodeRules.of(
            self.home_of(reader), self.folders_of(reader, roots[0]), reader.rules
        )

    def moved_home(self, variables: Mapping[str, str]) -> str:
        parent = super().moved_home(variables)
        return parent and os.path.join(parent, self.name)

    def transcripts_dir(self) -> Path:
        return Path.home() / ".local/share/opencode"

    def is_instruction_path(self, path: str) -> bool:
        return instructions.is_named(path, ["AGENTS.md", "CLAUDE.md"])

    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        own, fallback = (
            instructions.files_named(root, folder, names, [n]) for n in ("AGENTS.md", "CLAUDE.md")
        )
        return instructions.loaded(root, folder, own or fallback)

    def setup(self) -> Setup:
        from hookd.agents.opencode.setup import OpenCodeSetup

        return OpenCodeSetup(self)


def _tool_event(name: str, session: Session, fields: JsonObject) -> Event:
    arguments = fields.within("args")
    path = arguments.text("filePath")
    match fields.text("tool"):
        case "bash":
            has_failed = bool(fields.number("exit"))
            return payloads.command_run(
                name, session, arguments.text("command"), has_failed, fields.text("output")
            )
        case "read":
            return payloads.file_read(
                name, session, path, arguments.number("offset"), arguments.number("limit")
            )
        case "write":
            is_new = fields.values.get("existed") is False
            return payloads.file_written(name, session, path, arguments.text("content"), is_new)
        case "edit":
            old, new = arguments.text("oldString"), arguments.text("newString")
            return payloads.text_replaced(name, session, path, old, new)
        case "apply_patch":
            return patch_applied(name, session, arguments.text("patchText"))
    return Event(name, session)


AGENT = OpenCode()
