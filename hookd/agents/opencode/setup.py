"""Installs hookd for OpenCode, whose hooks are the functions of a plugin."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from hookd import paths
from hookd.agents.guest import Guest
from hookd.agents.guest_setup import GuestSetup
from hookd.agents.interface import SERVED_AGENT
from hookd.agents.opencode.read_rules import CONFIG_NAMES
from hookd.agents.setup.diagnosis import Diagnosis, problem
from hookd.agents.setup.edited_file import EditedFile, OwnFile
from hookd.agents.setup.entries import (
    SERVER_ARGUMENTS,
    remove_server,
    set_server,
)
from hookd.files import read_start
from hookd.restrictions import Reader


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

    def obstacles(self) -> Iterator[Diagnosis]:
        root = paths.project_root(here := os.getcwdb())
        rules = self.agent.rules_of(Reader(here, self.agent.name), [root]).restrictions().rules
        if any(rule.covers(f"{root}/README.md") for rule in rules):
            yield problem(
                "opencode",
                "OpenCode may not read this project's files without asking, so hookd shows it nothing",
                'end "permission" in opencode.json with "read": "allow"',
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
