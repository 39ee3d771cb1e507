"""Installs hookd for a guest agent, in the user's own settings, and removes it again."""

import shlex
import sys
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from hookd.agents.guest import Guest
from hookd.agents.interface import SERVED_AGENT, Setup
from hookd.agents.setup.command import folder_variables, guest_hook_command
from hookd.agents.setup.diagnosis import Diagnosis, ok, problem, warning
from hookd.agents.setup.edited_file import OWN_MARK, EditedFile, OwnFile
from hookd.agents.setup.entries import SERVER_ARGUMENTS, our_hooks, remove_server, set_hooks, set_server
from hookd.agents.setup.json_file import Json, JsonFile
from hookd.agents.setup.trial import round_trip
from hookd.errors import HookdError
from hookd.files import read_start
from hookd.hook.launch import HOOK_MARK
from hookd.settings import SurfaceSettings

# An agent kills a hook after this long. The hook exits long before, unless the machine stalls.
TIMEOUT_SECONDS = 10

_SKILL = """\
---
name: hookd-guards
description: Write hookd guards, the exact checks that hold every edit to this project's written rules. \
Use it when the user asks for hookd guards.
---
<!-- {mark}, which replaces it. -->

Call the `draft_guards` tool of the MCP server `hookd`, with the sources that the user named, if any.
Follow the instructions that it returns.

If you do not have that tool, run this command in the project, with any sources after it:

    {hookd} guards draft

Where its instructions say `hookd`, run `{hookd}`.
"""


def skill_file(is_added: bool) -> OwnFile:
    """Return the skill for drafting guards, in the folder that all the guest agents read."""
    text = _SKILL.format(mark=OWN_MARK, hookd=shlex.join([sys.executable, "-I", "-m", "hookd"]))
    return OwnFile(Path.home() / ".agents/skills/hookd-guards/SKILL.md", text if is_added else "")


class GuestSetup(Setup):
    """The same hooks are registered whatever hookd's settings are, so changing those changes no entry.

    None comes before a tool, where a failure would block the call.
    """

    scopes = ("user",)
    hooks_name: str  # The file for its hooks, from the agent's home.
    servers_name: str  # The file for its MCP servers, which may be the same.
    events: ClassVar[dict[str, str]]  # Each with the tools that it matches, or "" for all.
    advice: tuple[str, ...] = ()  # What the person must know after installing.
    may_have_comments = False

    def __init__(self, agent: Guest) -> None:
        self.agent = agent
        self.hooks_path = agent.home() / self.hooks_name
        self.servers_path = agent.home() / self.servers_name
        self._json_files: dict[Path, JsonFile] = {}

    @abstractmethod
    def with_hooks(self, is_added: bool) -> EditedFile:
        """Return the file for its hooks, with hookd's added or removed. Nothing is saved."""

    def with_server(self, is_added: bool) -> EditedFile:
        """The same for its MCP server."""
        file = self.json_file(self.servers_path)
        if is_added:
            set_server(file, ("mcpServers",), self.server_entry(), self.server_variables())
        else:
            remove_server(file, ("mcpServers",))
            if file.changed and not file.data:
                file.leave_empty("mcpServers")
        return file

    def server_entry(self) -> Json:
        return {"command": sys.executable, "args": SERVER_ARGUMENTS}

    def server_variables(self) -> dict[str, str]:
        return {SERVED_AGENT: self.agent.name} | folder_variables()

    def obstacles(self) -> Iterator[Diagnosis]:
        """Yield whatever in the agent's own settings keeps it from running hooks that are registered."""
        yield from ()

    def command(self, event: str) -> str:
        return guest_hook_command(event, self.agent.name)

    def json_file(self, path: Path) -> JsonFile:
        if path not in self._json_files:
            self._json_files[path] = JsonFile(path, may_have_comments=self.may_have_comments)
        return self._json_files[path]

    def grouped_hooks(self, is_added: bool, usual: Json, *, keeps_places: bool = False) -> JsonFile:
        """Edit a file in which each hook is in a group. A new one has the `usual` fields."""
        file, wanted = self.json_file(self.hooks_path), {}
        for event, matcher, hook in self._hooks(file, usual, "command") if is_added else ():
            wanted[event] = {**matcher, "hooks": [hook]}
        set_hooks(file, wanted, keeps_places=keeps_places)
        return file

    def versioned_hooks(self, is_added: bool, usual: Json, key: str) -> JsonFile:
        """Edit a file that has a version and plain lists of hooks, each with its command under `key`."""
        file = self.json_file(self.hooks_path)
        if is_added:
            file.data.setdefault("version", 1)
        hooks = self._hooks(file, usual, key) if is_added else ()
        set_hooks(file, {event: hook | matcher for event, matcher, hook in hooks})
        if file.changed and "hooks" not in file.data:
            file.leave_empty("hooks", unless_only="version")
        return file

    def register(self, scope: str, folder: Path, surface: SurfaceSettings) -> list[str]:
        return [*self._save(True, skill_file(is_added=True)), *self.advice]

    def unregister(self, scope: str, folder: Path) -> list[str]:
        return self._save(False)

    def registrations(self, folder: Path) -> dict[str, Path]:
        has_server = SERVED_AGENT.encode() in read_start(self.servers_path)
        return {"user": self.hooks_path} if has_server or self.runs_hooks_in(folder) else {}

    def edited_files(self, folder: Path) -> list[Path]:
        return [self.hooks_path, self.servers_path]

    def remaining_hooks(self, folder: Path) -> Iterator[str]:
        if self.runs_hooks_in(folder):
            yield f"hookd is still in {self.hooks_path}; run hookd uninstall --agent {self.agent.name}"

    def runs_hooks_in(self, folder: Path) -> bool:
        return HOOK_MARK.encode() in read_start(self.hooks_path)

    def diagnose(self, folder: Path) -> Iterator[Diagnosis]:
        if not self.registrations(folder):
            return
        name, reinstall = self.agent.name, f"run hookd install --agent {self.agent.name}"
        try:
            yield from self.obstacles()
            if self.with_hooks(True).changed:
                yield problem(name, f"the hooks in {self.hooks_path} are not this installation's", reinstall)
            elif trip := round_trip(self.command("Trial")):
                yield ok(name, f"the hooks in {self.hooks_path} answer in {trip.milliseconds:.0f} ms")
            else:
                yield problem(name, "the registered command did not carry an event and its reply", reinstall)
            self._json_files.clear()
            for what, file in (("MCP server", self.with_server(True)), ("skill", skill_file(True))):
                if file.changed:
                    yield warning(name, f"the {what} in {file.path} is missing or out of date", reinstall)
        except (HookdError, OSError) as error:
            yield problem(name, str(error), f"correct the file, and {reinstall}")

    def _hooks(self, file: JsonFile, usual: Json, key: str) -> Iterator[tuple[str, Json, Json]]:
        """Yield each event, its matcher and its hook. A timeout that the person has changed stays."""
        for event, tools in self.events.items():
            present = next(iter(our_hooks(file.find("hooks").get(event))), {})
            yield event, {"matcher": tools} if tools else {}, usual | present | {key: self.command(event)}

    def _save(self, is_added: bool, *more: EditedFile) -> list[str]:
        """Every file is read before any is written, so an error in one leaves all unchanged."""
        files = list(dict.fromkeys([self.with_hooks(is_added), self.with_server(is_added), *more]))
        for file in files:
            file.check_writable()
        for file in files:
            file.save()
        self._json_files.clear()
        return [file.outcome(is_added) for file in files]
