"""Codex, as the rest of hookd sees it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hookd import events
from hookd.agents import instructions, payloads
from hookd.agents.guest import Guest
from hookd.agents.interface import LoadedFiles, Setup
from hookd.agents.patches import patch_applied
from hookd.agents.payloads import JsonObject
from hookd.events import Event
from hookd.files import stamp_of
from hookd.lru import LruCache
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader, RuleSource

_LOADED_BYTES = 32 * 1024  # Codex cuts its instructions off here.
_MOST_SESSIONS = 256


class Codex(Guest):
    name = "codex"
    title = "Codex"
    counts_bytes = True
    shell_variable = "CODEX_THREAD_ID"
    home_folder, home_variable, transcripts_folder = ".codex", "CODEX_HOME", "sessions"
    instruction_names = ("agents.md", "agents.override.md")
    reserved_tags = ("environment_context", "(?:user|skills|permissions)[ _]instructions", "turn_aborted")
    notification_marks = ("<subagent_notification>",)

    def __init__(self) -> None:
        self._launch_folders: LruCache[str, str] = LruCache(_MOST_SESSIONS)

    def decode(self, call: HookCall) -> Event:
        fields = JsonObject.parse(call.event)
        name, own_id, cwd = fields.text("hook_event_name"), fields.text("session_id"), fields.text("cwd")
        subagent, command = fields.text("agent_id"), fields.within("tool_input").text("command")
        if name != "PostToolUse" and not subagent:  # A command's `cwd` is wherever it ran.
            self._launch_folders.put(own_id, cwd)
        session = self.session_of(call, own_id, cwd, self._launch_folders.get(own_id) or "", subagent)
        match name, fields.text("tool_name"):
            case _ if fields.values.get("tool_target_is_remote"):
                pass
            case "SessionStart", _:
                return payloads.started(name, session, fields.text("source"))
            case "UserPromptSubmit", _:
                return events.Prompted(name, session, fields.text("prompt"))
            case "PostToolUse", "apply_patch":
                return patch_applied(name, session, command)
            case "PostToolUse", "Bash":  # It reads files this way too, and does not say if a command failed.
                return events.Ran(name, session, command)
            case "SubagentStart", _ if subagent:
                return events.SubagentStarted(name, session, fields.text("agent_type"), is_fork=False)
            case "Stop", _:
                return events.TurnEnded(name, session)
        return Event(name, session)

    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        return payloads.nested_answer(event, context, message)

    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        from hookd.agents.codex.read_rules import CodexRules

        return CodexRules.of(reader.pid, self.home_of(reader), self.folders_of(reader, roots[0]))

    def is_instruction_path(self, path: str) -> bool:
        return path in ("AGENTS.md", "AGENTS.override.md")

    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        """Only the root's file is sure to be loaded. One further down is not, unless Codex starts there."""
        file = root / ("AGENTS.override.md" if "AGENTS.override.md" in names else "AGENTS.md")
        if folder or not (stamp := stamp_of(file)) or stamp[1] > _LOADED_BYTES:
            return LoadedFiles()
        return instructions.loaded(root, folder, [file])

    def setup(self) -> Setup:
        from hookd.agents.codex.setup import CodexSetup

        return CodexSetup(self)


AGENT = Codex()
