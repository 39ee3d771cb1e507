"""Where Claude Code keeps hooks and MCP servers, for each of its scopes."""

import os
from dataclasses import dataclass
from pathlib import Path

from hookd import paths
from hookd.install import SCOPES


@dataclass(frozen=True)
class InstallScope:
    name: str
    root: Path | None  # the project it is limited to
    settings_file: Path
    servers_file: Path
    servers_keys: tuple[str, ...]  # where in that file the MCP servers are

    @property
    def is_shared(self) -> bool:
        """Whether its files are committed, and so read on machines where our paths mean nothing."""
        return self.name == "project"


def scope_named(name: str, folder: str | Path) -> InstallScope:
    client_state = (
        paths.claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    ) / ".claude.json"
    if name == "user":
        return InstallScope(name, None, paths.claude_dir() / "settings.json", client_state, ("mcpServers",))
    root = paths.project_root(folder)
    if name == "project":
        return InstallScope(name, root, root / ".claude/settings.json", root / ".mcp.json", ("mcpServers",))
    keys = ("projects", str(root), "mcpServers")
    return InstallScope(name, root, root / ".claude/settings.local.json", client_state, keys)


def scopes_in_sight(folder: str | Path) -> list[InstallScope]:
    """The scopes that apply in a folder. In the home directory, the project's file is the user's."""
    by_file: dict[str, InstallScope] = {}
    for name in SCOPES:
        scope = scope_named(name, folder)
        by_file.setdefault(os.path.realpath(scope.settings_file), scope)
    return list(by_file.values())
