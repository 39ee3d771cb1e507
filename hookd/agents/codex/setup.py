"""Installs hookd for Codex, whose hooks are in JSON and whose MCP servers are in TOML.

Codex skips a hook until the person has approved it. An approval is for the hook's exact entry, at its place
in the list. So an entry never changes or moves, and removing it moves no other.
"""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import tomlkit
from tomlkit.exceptions import TOMLKitError

from hookd.agents.guest_setup import TIMEOUT_SECONDS, GuestSetup
from hookd.agents.payloads import JsonObject
from hookd.agents.setup.diagnosis import Diagnosis, problem
from hookd.agents.setup.edited_file import EditedFile
from hookd.agents.setup.entries import (
    SERVER_NAME,
    our_hooks,
    set_variables,
)
from hookd.settings import SurfaceSettings

_APPROVE = 'start codex, and approve them where it says "Hooks need review"'
# Codex gives a server only the variables that its entry names.
_PASSED_ON = ("CODEX_HOME", "HOOKD_HOME", "HOOKD_MODEL_DIR")
_SERVERS = "mcp_servers"
# A heading of hookd's table with the blank line before it, and the lines up to that table's last value.
_SERVER_LINES = re.compile(
    rf"^\n?\[{_SERVERS}\.{SERVER_NAME}[\].].*\n?(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?)*", re.M
)


class _TomlFile(EditedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            self.document = tomlkit.parse(self._text)
        except (TOMLKitError, RecursionError) as error:
            self.reject(f"is not valid TOML ({error})")
        self._original = self.document.unwrap()

    @property
    def changed(self) -> bool:
        return self.document.unwrap() != self._original

    def new_text(self) -> str:
        return self.document.as_string()

    def server(self) -> Any:
        """Return hookd's table. A new one goes at the end, where it parts no comment from its subject."""
        if not self._has_server():
            gap = "\n" * (1 if self._text.endswith("\n") else 2 if self._text else 0)
            text = f"{self._text}{gap}[{_SERVERS}.{SERVER_NAME}]\n"
            with suppress(tomllib.TOMLDecodeError):  # The servers are in an inline table.
                tomllib.loads(text)
                self.document = tomlkit.parse(text)
        return self.table(self.table(self.document, _SERVERS), SERVER_NAME)

    def remove_server(self) -> None:
        """tomlkit would remove the comments after the table too, so its lines are cut out if that will do."""
        if self._has_server():
            servers = self.table(self.document, _SERVERS)
            del servers[SERVER_NAME]
            if not servers and f"[{_SERVERS}]" not in self._text:
                del self.document[_SERVERS]
            with suppress(TOMLKitError):
                cut = tomlkit.parse(_SERVER_LINES.sub("", self._text))
                self.document = cut if cut.unwrap() == self.document.unwrap() else self.document

    def table(self, parent: Any, key: str) -> Any:
        if key not in parent:
            parent[key] = tomlkit.inline_table()
        if not isinstance(parent[key], dict):
            self.reject(f'has a "{key}" that is not a table')
        return parent[key]

    def _has_server(self) -> bool:
        return SERVER_NAME in JsonObject(self._original).within(_SERVERS).values


class CodexSetup(GuestSetup):
    hooks_name, servers_name = "hooks.json", "config.toml"
    events: ClassVar = {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PostToolUse": "Bash|apply_patch",
        "SubagentStart": "",
        "Stop": "",
    }

    def register(self, scope: str, folder: Path, surface: SurfaceSettings) -> list[str]:
        are_new = self.with_hooks(True).changed
        lines = super().register(scope, folder, surface)
        if are_new or self._unapproved():
            lines.append(f"Codex skips these hooks, without a word, until you approve them: {_APPROVE}.")
        return lines

    def with_hooks(self, is_added: bool) -> EditedFile:
        usual = {"type": "command", "timeout": TIMEOUT_SECONDS}
        return self.grouped_hooks(is_added, usual, keeps_places=True)

    def with_server(self, is_added: bool) -> EditedFile:
        """The server is not marked as `required`, or Codex would refuse to start whenever it failed."""
        file = _TomlFile(self.servers_path)
        if is_added:
            server = file.server()
            if not isinstance(present := server.get("env_vars", []), list):
                file.reject('has an "env_vars" that is not a list')
            entry = self.server_entry() | {
                "env_vars": [*present, *(n for n in _PASSED_ON if n not in present)]
            }
            server.update({key: value for key, value in entry.items() if server.get(key) != value})
            set_variables(file.table(server, "env"), self.server_variables())
        else:
            file.remove_server()
        return file

    def obstacles(self) -> Iterator[Diagnosis]:
        if self._settings().within("features").values.get("hooks") is False:
            yield problem(
                "codex", f"{self.servers_path} turns all hooks off", "remove hooks from its [features]"
            )
        if events := self._unapproved():
            yield problem(
                "codex", f"Codex skips the hooks that you have not approved: {', '.join(events)}", _APPROVE
            )

    def _settings(self) -> JsonObject:
        return JsonObject(_TomlFile(self.servers_path).document.unwrap())

    def _unapproved(self) -> list[str]:
        """Codex notes an approval under the file's path, the event, and the hook's place in the file."""
        states, events = self._settings().within("hooks", "state"), []
        approved = [
            key.rsplit(":", 3)
            for key in states.values
            if states.within(key).text("trusted_hash") and states.within(key).values.get("enabled", True)
        ]
        places = [
            place for path, *place in approved if os.path.realpath(path) == os.path.realpath(self.hooks_path)
        ]
        for event, groups in self.json_file(self.hooks_path).find("hooks").items():
            label = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
            for number, group in enumerate(groups if our_hooks(groups) else []):
                for hook in our_hooks([group]):
                    if [label, str(number), str(group.get("hooks", [hook]).index(hook))] not in places:
                        events.append(event)
        return events
