"""hookd's entries in Claude Code's files: the hooks and the MCP server.

Claude Code reads them from three scopes: the user's, the project's committed files, and the project's local
files. An `InstallScope` says where one scope's files are, and a `Registration` edits them.
"""

import functools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hookd import paths
from hookd.agents.claude.files import (
    claude_dir,
    local_settings,
)
from hookd.agents.claude.payloads import AGENT_TOOLS, FILE_TOOLS, WRITING_TOOLS
from hookd.agents.interface import SCOPES
from hookd.agents.setup.command import folder_variables, hook_command, shared_hook_command
from hookd.agents.setup.entries import (
    SERVER_ARGUMENTS,
    SERVER_NAME,
    commands_in,
    our_hooks,
    remove_server,
    set_hooks,
    set_server,
)
from hookd.agents.setup.json_file import Json, JsonFile
from hookd.settings import SurfaceSettings

# Claude Code kills a hook after this many seconds. The hook exits long before, unless the machine stalls.
TIMEOUT = 10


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
        """Tell whether its hooks are committed, and so are read on machines where our paths mean nothing."""
        return self.name == "project"


def scope_named(name: str, folder: str | Path) -> InstallScope:
    """Return the scope that `hookd install` writes to in a folder.

    The project scope's MCP server is not committed in .mcp.json. A teammate without hookd would be asked to
    approve it, and would then see it fail. Each teammate's own `hookd install` registers it instead.
    """
    claude_json = (claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    if name == "user":
        return InstallScope(name, None, claude_dir() / "settings.json", claude_json, ("mcpServers",))
    root = paths.project_root(folder)
    keys = ("projects", str(paths.main_work_tree(root)), "mcpServers")
    settings_file = root / ".claude/settings.json" if name == "project" else local_settings(root)
    return InstallScope(name, root, settings_file, claude_json, keys)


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

    Every file is read before any is written, so an error in one leaves all unchanged.
    """

    def __init__(self, scope: InstallScope) -> None:
        self.scope = scope
        self.settings, self.servers = JsonFile(scope.settings_file), JsonFile(scope.servers_file)
        self.files = [self.settings, self.servers]
        # A server that the project has committed is taken out, for the reason that `scope_named` gives.
        self._committed = JsonFile(scope.root / ".mcp.json") if scope.root and scope.is_shared else None
        if self._committed and self.has_committed_server:
            self.files.append(self._committed)

    @property
    def has_hooks(self) -> bool:
        return bool(commands_in(self.settings))

    @property
    def has_committed_server(self) -> bool:
        return bool(self._committed and self._committed.find("mcpServers", SERVER_NAME))

    @property
    def is_present(self) -> bool:
        return self.has_hooks or self.has_committed_server or bool(self.server())

    def server(self) -> Json:
        """Return hookd's MCP server entry, which is empty if there is none."""
        return self.servers.find(*self.scope.servers_keys, SERVER_NAME)

    def add(self, surface: SurfaceSettings) -> None:
        variables = folder_variables()
        own_command = functools.partial(hook_command, variables=variables)
        command = shared_hook_command if self.scope.is_shared else own_command
        set_hooks(self.settings, hook_groups(wanted_hooks(surface), command))
        entry = {"type": "stdio", "command": sys.executable, "args": SERVER_ARGUMENTS}
        set_server(self.servers, self.scope.servers_keys, entry, variables)
        self._remove_committed_server()

    def remove(self) -> None:
        set_hooks(self.settings, {})
        self._remove_committed_server()
        # The project scope and the local one have the same server, which the local one may still need.
        root = self.scope.root
        if not (root and self.scope.is_shared and Registration(scope_named("local", root)).has_hooks):
            remove_server(self.servers, self.scope.servers_keys)

    def save(self) -> None:
        for file in self.files:
            file.check_writable()
        for file in self.files:
            file.save(mode=0o644 if self.scope.is_shared and file is self.settings else 0o600)
            if file is self._committed and not file.data:
                file.path.unlink()  # Claude Code rejects a .mcp.json that lists no servers.

    def _remove_committed_server(self) -> None:
        if self._committed:
            remove_server(self._committed, ("mcpServers",))


def unmatched_tools(settings: JsonFile, event: str, matcher: str) -> list[str]:
    """Return the tools of a wanted matcher that hookd's entry for the event would not be run for."""
    groups = settings.find("hooks").get(event)
    ours = [group for group in groups if our_hooks([group])] if isinstance(groups, list) else []
    matched = {tool for group in ours for tool in str(group.get("matcher") or "*").split("|")}
    return [] if "*" in matched else [tool for tool in matcher.split("|") if tool and tool not in matched]


def wanted_hooks(surface: SurfaceSettings) -> dict[str, str]:
    """Return the events that need a hook under these settings, each with the tools that it should match."""
    file_tools = FILE_TOOLS if surface.files else WRITING_TOOLS if surface.edits or surface.plans else ()
    tools = [*file_tools, *(["Bash"] if surface.commands else [])]
    before = [*AGENT_TOOLS * surface.subagents, *(*WRITING_TOOLS, "Bash") * surface.ask_before_conflict]
    wanted = {
        "UserPromptSubmit": (surface.prompts or surface.spec_folder_gate, ""),
        "PostToolUse": (bool(tools), "|".join(tools)),
        "PostToolUseFailure": (surface.failures or surface.commands, "Bash"),
        "PreToolUse": (bool(before), "|".join(before)),
        "SubagentStart": (surface.subagents, ""),
        "Stop": (surface.edits, ""),
    }
    hooks = {event: matcher for event, (is_on, matcher) in wanted.items() if is_on}
    # Every kind needs SessionStart, which opens the project and tells of compaction.
    return {"SessionStart": ""} | hooks if hooks or surface.briefing or surface.decision_list else {}


def hook_groups(hooks: dict[str, str], command: Callable[[str], str]) -> dict[str, Json]:
    """Return the entry to put in each event's list of hooks."""
    return {
        event: ({"matcher": matcher} if matcher else {})
        | {"hooks": [{"type": "command", "command": command(event), "timeout": TIMEOUT}]}
        for event, matcher in hooks.items()
    }
