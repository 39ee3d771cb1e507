"""hookd's entries in Claude Code's files: the hooks and the MCP server."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hookd import paths
from hookd.files import replace_file
from hookd.install.json_file import Json, JsonFile
from hookd.install.scopes import InstallScope
from hookd.protocol.events import AGENT_TOOLS, FILE_TOOLS
from hookd.settings import SurfaceSettings

# How every release knows its own entries, whatever paths they hold. To the shell it is a no-op.
MARK = ": hookd;"
SERVER_NAME = "hookd"
# Claude Code's own limit, in seconds. The hook leaves long before, unless the machine has stalled.
TIMEOUT = 10

MATCHERS = {
    "PostToolUse": "|".join(FILE_TOOLS),
    "PostToolUseFailure": "Bash",
    "PreToolUse": "|".join(AGENT_TOOLS),
}
# Also when the interpreter or the script is gone: Python would exit 2, which blocks the prompt.
_SUCCEED = "2>/dev/null || true"
_LAUNCHER = '"${HOOKD_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/hookd}/hook.sh"'


def hook_command(event: str) -> str:
    """The shell command that this installation registers for an event."""
    return f"{MARK} {_run_hook()} {event} {_SUCCEED}"


def shared_hook_command(event: str) -> str:
    """The same for a committed file: it runs whichever hookd that machine has, if any."""
    return f"{MARK} /bin/sh {_LAUNCHER} {event} project {_SUCCEED}"


def launcher_path() -> Path:
    return paths.user_config().with_name("hook.sh")


def write_launcher() -> None:
    script = f'# Written by hookd install, for hooks that a project has committed.\nexec {_run_hook()} "$@"\n'
    replace_file(launcher_path(), script.encode(errors="surrogateescape"))


def wanted_events(surface: SurfaceSettings) -> list[str]:
    wanted = {
        "UserPromptSubmit": surface.prompts or surface.spec_folder_gate,
        "PostToolUse": surface.files,
        "PostToolUseFailure": surface.failures,
        "PreToolUse": surface.subagents,
        "SubagentStart": surface.subagents,
    }
    events = [event for event, is_on in wanted.items() if is_on]
    # Every kind needs SessionStart: it opens the project, and tells of compaction.
    return ["SessionStart", *events] if events or surface.briefing else []


def hook_groups(events: list[str], command: Callable[[str], str]) -> dict[str, Json]:
    """For each event, the entry that goes in its list."""
    return {
        event: ({"matcher": MATCHERS[event]} if event in MATCHERS else {})
        | {"hooks": [{"type": "command", "command": command(event), "timeout": TIMEOUT}]}
        for event in events
    }


class Registration:
    """One scope's files. Both are read first, so that a fault in either changes neither."""

    def __init__(self, scope: InstallScope) -> None:
        self.scope = scope
        self.settings = JsonFile(scope.settings_file)
        self.servers = JsonFile(scope.servers_file)

    @property
    def is_present(self) -> bool:
        return bool(self.commands() or self.server())

    def commands(self) -> dict[str, str]:
        """Our registered command, by event."""
        hooks = self.settings.find("hooks")
        return {event: hook["command"] for event, groups in hooks.items() for hook in _our_hooks(groups)}

    def server(self) -> Json:
        return self.servers.find(*self.scope.servers_keys, SERVER_NAME)

    def add(self, surface: SurfaceSettings) -> None:
        command = shared_hook_command if self.scope.is_shared else hook_command
        self._set_hooks(hook_groups(wanted_events(surface), command))
        start = ["hookd"] if self.scope.is_shared else [sys.executable, "-I", "-m", "hookd"]
        server = self.servers.table(*self.scope.servers_keys, SERVER_NAME)  # an "env" of the user's stays
        server.update(type="stdio", command=start[0], args=[*start[1:], "mcp"])

    def remove(self) -> None:
        self._set_hooks({})
        if self.server():
            del self.servers.table(*self.scope.servers_keys)[SERVER_NAME]
            self.servers.drop_if_empty(*self.scope.servers_keys)

    def save(self) -> None:
        for file in (self.settings, self.servers):
            file.check_writable()
        for file in (self.settings, self.servers):
            file.save(mode=0o644 if self.scope.is_shared else 0o600)
        if self.scope.is_shared and self.servers.changed and not self.servers.data:
            self.servers.path.unlink()  # Claude Code rejects a .mcp.json that lists no servers

    def _set_hooks(self, wanted: dict[str, Json]) -> None:
        events = dict.fromkeys([*self.commands(), *wanted])
        for event in events:
            hooks = self.settings.table("hooks")
            groups = hooks.get(event) or []
            if not isinstance(groups, list):
                self.settings.refuse(f'has a "{event}" that is not a list')
            ours = [wanted[event]] if event in wanted else []
            if [group for group in groups if _our_hooks([group])] != ours:
                hooks[event] = [*_without_ours(groups), *ours]
            if not hooks[event]:
                del hooks[event]
        if events:
            self.settings.drop_if_empty("hooks")


def _run_hook() -> str:
    return shlex.join([sys.executable, "-I", "-S", str(paths.bundled("hooks/hook.py"))])


def _our_hooks(groups: Any) -> list[Json]:
    """Tolerates any shape: the rest of the file is not ours to judge."""
    return [
        hook
        for group in (groups if isinstance(groups, list) else [])
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for hook in group["hooks"]
        if isinstance(hook, dict) and MARK in str(hook.get("command"))
    ]


def _without_ours(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not (ours := _our_hooks([group])):
            kept.append(group)
        elif others := [hook for hook in group["hooks"] if hook not in ours]:
            kept.append(group | {"hooks": others})
    return kept
