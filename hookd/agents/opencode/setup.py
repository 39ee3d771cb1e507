"""Installs hookd for OpenCode, whose hooks are the functions of a plugin."""

import json
import sys
from pathlib import Path

from hookd.agents.guest import Guest
from hookd.agents.guest_setup import GuestSetup
from hookd.agents.interface import SERVED_AGENT
from hookd.agents.opencode.read_rules import CONFIG_NAMES
from hookd.agents.setup.edited_file import EditedFile, OwnFile
from hookd.agents.setup.entries import (
    SERVER_ARGUMENTS,
    remove_server,
    set_server,
)
from hookd.files import read_start


class OpenCodeSetup(GuestSetup):
    hooks_name, servers_name = "plugins/hookd.js", CONFIG_NAMES[0]
    may_have_comments = True
    events = dict.fromkeys(("SessionStart", "Prompt", "Tool", "Idle"), "")
    advice = (
        "With any plugin, OpenCode fetches a package from npm as it starts. Offline, that takes a minute.",
    )

    def __init__(self, agent: Guest) -> None:
        """Of its two settings files, use the one that hookd is in already, or else one that is there."""
        super().__init__(agent)
        files = (agent.home() / name for name in CONFIG_NAMES)
        self.servers_path = max(
            files, key=lambda file: (SERVED_AGENT.encode() in read_start(file), file.exists())
        )

    def with_hooks(self, is_added: bool) -> EditedFile:
        commands = json.dumps({event: self.command(event) for event in self.events}, indent=2)
        plugin = Path(__file__).with_name("plugin.js").read_text()
        return OwnFile(self.hooks_path, plugin.replace("COMMANDS = {}", f"COMMANDS = {commands}") * is_added)

    def with_server(self, is_added: bool) -> EditedFile:
        file = self.json_file(self.servers_path)
        if is_added:
            entry = {"type": "local", "command": [sys.executable, *SERVER_ARGUMENTS]}
            set_server(file, ("mcp",), entry, self.server_variables(), under="environment")
        else:
            remove_server(file, ("mcp",))
        return file
