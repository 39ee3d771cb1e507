"""Installs hookd for Copilot CLI, in a file of hooks that is hookd's alone."""

from typing import ClassVar

from hookd.agents.guest_setup import TIMEOUT_SECONDS, GuestSetup
from hookd.agents.setup.edited_file import EditedFile
from hookd.agents.setup.entries import SERVER_NAME
from hookd.agents.setup.json_file import Json


class CopilotSetup(GuestSetup):
    hooks_name, servers_name = "hooks/hookd.json", "mcp-config.json"
    events: ClassVar = {
        "sessionStart": "",
        # Of the hooks for `userPromptSubmitted`, only the last is heard. There hookd would silence the
        # person's own, or be silenced by them.
        "userPromptTransformed": "",
        "postToolUse": "view|create|edit|apply_patch|bash",
        "subagentStart": "",
        "preCompact": "",
        "agentStop": "",
    }

    def with_hooks(self, is_added: bool) -> EditedFile:
        return self.versioned_hooks(is_added, {"type": "command", "timeoutSec": TIMEOUT_SECONDS}, key="bash")

    def server_entry(self) -> Json:
        present = self.json_file(self.servers_path).find("mcpServers", SERVER_NAME)
        return {"type": "local", **super().server_entry(), "tools": present.get("tools", ["*"])}
