"""Installs hookd for Claude Code, and removes it again."""

from collections.abc import Iterator
from pathlib import Path

from hookd.agents.claude import plugin
from hookd.agents.claude.diagnosis import check_hooks
from hookd.agents.claude.files import settings_read_in
from hookd.agents.claude.registration import Registration, applicable_scopes, scope_named
from hookd.agents.interface import Setup
from hookd.agents.setup.diagnosis import Diagnosis
from hookd.files import read_start
from hookd.hook.launch import HOOK_MARK
from hookd.settings import SurfaceSettings


class ClaudeSetup(Setup):
    def register(self, scope: str, folder: Path, surface: SurfaceSettings) -> list[str]:
        registration = Registration(scope_named(scope, folder))
        registration.add(surface)
        registration.save()
        lines = [file.outcome(is_added=True) for file in registration.files[:2]]
        lines += [file.outcome(is_added=False) for file in registration.files[2:]]
        if registration.scope.is_shared:
            lines += [
                "Commit the project's changes. A teammate sees nothing until hookd install has run for them.",
                f"Claude Code runs these hooks only when it is started in {registration.scope.root} itself.",
            ]
        return lines

    def unregister(self, scope: str, folder: Path) -> list[str]:
        registration = Registration(scope_named(scope, folder))
        registration.remove()
        registration.save()
        return [file.outcome(is_added=False) for file in registration.files]

    def registrations(self, folder: Path) -> dict[str, Path]:
        return {s.name: s.settings_file for s in applicable_scopes(folder) if Registration(s).is_present}

    def edited_files(self, folder: Path) -> list[Path]:
        scopes = applicable_scopes(folder)
        own = [file for scope in scopes for file in (scope.settings_file, scope.servers_file)]
        return own + [scope.root / ".mcp.json" for scope in scopes if scope.root]

    def remaining_hooks(self, folder: Path) -> Iterator[str]:
        registrations = [Registration(scope) for scope in applicable_scopes(folder)]
        for scope in (registration.scope for registration in registrations if registration.has_hooks):
            yield f"hookd is still in {scope.settings_file}; run hookd uninstall --scope {scope.name}"
        if plugin.is_enabled([registration.settings for registration in registrations]):
            yield f"The plugin is still enabled; run claude plugin uninstall {plugin.PLUGIN_ID}"

    def runs_hooks_in(self, folder: Path) -> bool:
        return any(HOOK_MARK.encode() in read_start(file) for file in settings_read_in(folder))

    def diagnose(self, folder: Path) -> Iterator[Diagnosis]:
        return check_hooks(folder)
