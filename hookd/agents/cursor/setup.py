"""Installs hookd for Cursor."""

from typing import ClassVar

from hookd.agents.guest_setup import TIMEOUT_SECONDS, GuestSetup
from hookd.agents.setup.edited_file import EditedFile


class CursorSetup(GuestSetup):
    hooks_name, servers_name = "hooks.json", "mcp.json"
    may_have_comments = True
    events: ClassVar = {
        "sessionStart": "",
        "beforeSubmitPrompt": "",
        "postToolUse": "Shell|Read|Write|Delete",
        "preCompact": "",
    }
    advice = ("hookd follows Cursor's documentation, but has not been tested with Cursor itself.",)

    def with_hooks(self, is_added: bool) -> EditedFile:
        return self.versioned_hooks(is_added, {"timeout": TIMEOUT_SECONDS}, key="command")

    def server_variables(self) -> dict[str, str]:
        return super().server_variables() | {"CURSOR_PROJECT_DIR": "${workspaceFolder}"}
