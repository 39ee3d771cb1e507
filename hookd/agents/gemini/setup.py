"""Installs hookd for Gemini CLI, which keeps its hooks and its MCP servers in one file."""

from collections.abc import Iterator
from typing import ClassVar

from hookd.agents.guest_setup import TIMEOUT_SECONDS, GuestSetup
from hookd.agents.payloads import JsonObject
from hookd.agents.setup.diagnosis import Diagnosis, problem
from hookd.agents.setup.edited_file import EditedFile


class GeminiSetup(GuestSetup):
    hooks_name = servers_name = "settings.json"
    may_have_comments = True
    events: ClassVar = {
        "SessionStart": "",
        "BeforeAgent": "",
        "AfterTool": "^(read_file|write_file|replace|run_shell_command)$",
        "PreCompress": "manual",
        "AfterAgent": "",
    }
    advice = ("Gemini CLI runs hooks only in the folders that you have trusted.",)

    def with_hooks(self, is_added: bool) -> EditedFile:
        usual = {"type": "command", "name": "hookd", "timeout": TIMEOUT_SECONDS * 1000}
        return self.grouped_hooks(is_added, usual)

    def obstacles(self) -> Iterator[Diagnosis]:
        switches = self.json_file(self.hooks_path).find("hooksConfig")
        if switches.get("enabled") is False or "hookd" in JsonObject(switches).texts("disabled"):
            yield problem("gemini", f"{self.hooks_path} turns hookd's hooks off", 'correct its "hooksConfig"')
