"""hookd's entries in Claude Code's files: the hooks and the MCP server.

Claude Code reads them from three scopes: the user's, the project's committed files, and the project's local
files. An `InstallScope` says where one scope's files are, and a `Registration` edits them.
"""

import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookd import paths
from hookd.files import replace_file
from hookd.install import SCOPES
from hookd.install.json_file import Json, JsonFile
from hookd.protocol.events import AGENT_TOOLS, FILE_TOOLS, WRITING_TOOLS
from hookd.settings import SurfaceSettings

# Every hook command starts with this mark, so that any release can recognise hookd's entries whatever paths
# they hold. The shell treats it as a command that does nothing.
MARK = ": hookd;"
SERVER_NAME = "hookd"
# Claude Code kills a hook after this many seconds. The hook exits long before, unless the machine stalls.
TIMEOUT = 10

# A hook command must succeed even if the interpreter or the script is gone. Python exits with 2 when its
# script is missing, and Claude Code takes that as an order to block the prompt.
_ALWAYS_SUCCEED = "2>/dev/null || true"
# This is `launcher_path()`, written for the shell of whichever machine runs the command.
_LAUNCHER = '"${HOOKD_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/hookd}/hook.sh"'


@dataclass(frozen=True)
class InstallScope:
    """The two files in which Claude Code keeps one scope's hooks and MCP servers."""

    name: str
    root: Path | None  # The project that it is limited to, or None for the user's scope.
    settings_file: Path
    servers_file: Path
    servers_keys: tuple[str, ...]  # The keys that lead to the MCP servers inside `servers_file`.

    @property
    def is_shared(self) -> bool:
        """Tell whether its files are committed, and so are read on machines where our paths mean nothing."""
        return self.name == "project"


def scope_named(name: str, folder: str | Path) -> InstallScope:
    claude_json = (
        paths.claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    ) / ".claude.json"
    if name == "user":
        return InstallScope(name, None, paths.claude_dir() / "settings.json", claude_json, ("mcpServers",))
    root = paths.project_root(folder)
    if name == "project":
        return InstallScope(name, root, root / ".claude/settings.json", root / ".mcp.json", ("mcpServers",))
    keys = ("projects", str(root), "mcpServers")
    return InstallScope(name, root, root / ".claude/settings.local.json", claude_json, keys)


def applicable_scopes(folder: str | Path) -> list[InstallScope]:
    """Return the scopes that apply in a folder.

    In the home directory, the project's settings file is also the user's, and is listed only once.
    """
    by_file: dict[str, InstallScope] = {}
    for name in SCOPES:
        scope = scope_named(name, folder)
        by_file.setdefault(os.path.realpath(scope.settings_file), scope)
    return list(by_file.values())


class Registration:
    """hookd's entries in one scope. Call `add` or `remove`, and then `save`.

    Both files are read before either is written, so an error in one leaves both unchanged.
    """

    def __init__(self, scope: InstallScope) -> None:
        self.scope = scope
        self.settings = JsonFile(scope.settings_file)
        self.servers = JsonFile(scope.servers_file)

    @property
    def is_present(self) -> bool:
        return bool(self.commands() or self.server())

    def commands(self) -> dict[str, str]:
        """Return hookd's registered command for each event."""
        hooks = self.settings.find("hooks")
        return {event: hook["command"] for event, groups in hooks.items() for hook in _our_hooks(groups)}

    def unmatched_tools(self, event: str, matcher: str) -> list[str]:
        """Return the tools of a wanted matcher that hookd's entry for the event would not be run for."""
        groups = self.settings.find("hooks").get(event)
        ours = [group for group in groups if _our_hooks([group])] if isinstance(groups, list) else []
        matched = {tool for group in ours for tool in str(group.get("matcher") or "*").split("|")}
        return [] if "*" in matched else [tool for tool in matcher.split("|") if tool and tool not in matched]

    def server(self) -> Json:
        """Return hookd's MCP server entry, which is empty if there is none."""
        return self.servers.find(*self.scope.servers_keys, SERVER_NAME)

    def add(self, surface: SurfaceSettings) -> None:
        command = shared_hook_command if self.scope.is_shared else hook_command
        self._set_hooks(hook_groups(wanted_hooks(surface), command))
        start = ["hookd"] if self.scope.is_shared else [sys.executable, "-I", "-m", "hookd"]
        # The entry is updated rather than replaced, so that an "env" that the user added is kept.
        server = self.servers.table(*self.scope.servers_keys, SERVER_NAME)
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
            self.servers.path.unlink()  # Claude Code rejects a .mcp.json that lists no servers.

    def _set_hooks(self, wanted: dict[str, Json]) -> None:
        """Replace hookd's hook entries with the wanted ones, and leave everyone else's alone."""
        events = dict.fromkeys([*self.commands(), *wanted])
        for event in events:
            hooks = self.settings.table("hooks")
            groups = hooks.get(event) or []
            if not isinstance(groups, list):
                self.settings.reject(f'has a "{event}" that is not a list')
            ours = [wanted[event]] if event in wanted else []
            if [group for group in groups if _our_hooks([group])] != ours:
                hooks[event] = [*_without_ours(groups), *ours]
            if not hooks[event]:
                del hooks[event]
        if events:
            self.settings.drop_if_empty("hooks")


def wanted_hooks(surface: SurfaceSettings) -> dict[str, str]:
    """Return the events that need a hook under these settings, each with the tools that it should match."""
    file_tools = FILE_TOOLS if surface.files else WRITING_TOOLS if surface.edits or surface.plans else ()
    tools = [*file_tools, *(["Bash"] if surface.commands else [])]
    wanted = {
        "UserPromptSubmit": (surface.prompts or surface.spec_folder_gate, ""),
        "PostToolUse": (bool(tools), "|".join(tools)),
        "PostToolUseFailure": (surface.failures, "Bash"),
        "PreToolUse": (surface.subagents, "|".join(AGENT_TOOLS)),
        "SubagentStart": (surface.subagents, ""),
    }
    hooks = {event: matcher for event, (is_on, matcher) in wanted.items() if is_on}
    # Every kind needs SessionStart, which opens the project and tells of compaction.
    return {"SessionStart": ""} | hooks if hooks or surface.briefing else {}


def hook_groups(hooks: dict[str, str], command: Callable[[str], str]) -> dict[str, Json]:
    """Return the entry to put in each event's list of hooks."""
    return {
        event: ({"matcher": matcher} if matcher else {})
        | {"hooks": [{"type": "command", "command": command(event), "timeout": TIMEOUT}]}
        for event, matcher in hooks.items()
    }


def hook_command(event: str) -> str:
    """Return the shell command that this installation registers for an event."""
    return f"{MARK} {_script_command()} {event} {_ALWAYS_SUCCEED}"


def shared_hook_command(event: str) -> str:
    """Return the command for a committed file. It runs whichever hookd each machine has, if any."""
    return f"{MARK} /bin/sh {_LAUNCHER} {event} project {_ALWAYS_SUCCEED}"


def launcher_path() -> Path:
    return paths.user_config().with_name("hook.sh")


def write_launcher() -> None:
    """Write the script through which committed hooks reach this installation."""
    comment = "# Written by hookd install, for hooks that a project has committed."
    script = f'{comment}\nexec {_script_command()} "$@"\n'
    replace_file(launcher_path(), script.encode(errors="surrogateescape"))


def _script_command() -> str:
    return shlex.join([sys.executable, "-I", "-S", str(paths.bundled("hooks/hook.py"))])


def _our_hooks(groups: Any) -> list[Json]:
    """Return hookd's hooks in an event's list. Malformed entries belong to others, and are skipped."""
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
