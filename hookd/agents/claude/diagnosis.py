"""Checks Claude Code's side: that it would run hookd's hooks and MCP server, and that they would work."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hookd import __version__, paths
from hookd.agents.claude import plugin
from hookd.agents.claude.files import (
    claude_dir,
    managed_settings,
    settings_read_in,
)
from hookd.agents.claude.registration import (
    Registration,
    applicable_scopes,
    scope_named,
    unmatched_tools,
    wanted_hooks,
)
from hookd.agents.setup.command import FOLDER_VARIABLES, folder_variables, launcher_path
from hookd.agents.setup.diagnosis import Diagnosis, ok, problem, warning
from hookd.agents.setup.entries import commands_in
from hookd.agents.setup.json_file import JsonFile
from hookd.agents.setup.trial import environment_with, round_trip
from hookd.errors import HookdError
from hookd.hook import relay
from hookd.settings import load_configuration

# Claude Code ignores a whole settings file, hooks and all, if one value has the wrong type. It knows many
# more keys than these, which are the ones that people most often write by hand.
_SETTING_TYPES: dict[tuple[str, ...], type] = {
    ("model",): str,
    ("cleanupPeriodDays",): int,
    ("includeCoAuthoredBy",): bool,
    ("disableAllHooks",): bool,
    ("statusLine",): dict,
    ("env",): dict,
    ("enabledPlugins",): dict,
    ("permissions",): dict,
    ("permissions", "allow"): list,
    ("permissions", "ask"): list,
    ("permissions", "deny"): list,
}
_TYPE_NAMES = {str: "a string", int: "a number", bool: "true or false", dict: "an object", list: "a list"}
_OUR_VARIABLES = (*FOLDER_VARIABLES, "HOOKD_HOME", "HOOKD_MODEL_DIR", "HOOKD_DEADLINE_MS")
_MODES_WITHOUT_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
_TRIES_IF_SLOW = 3


def check_hooks(folder: Path) -> Iterator[Diagnosis]:
    """Check what a Claude Code that is started in `folder` would run."""
    managed, files = [*managed_settings(), claude_dir() / "remote-settings.json"], []
    for path in [*settings_read_in(folder), *managed]:
        try:
            files.append(JsonFile(path))
        except (HookdError, OSError) as error:
            yield problem("hooks", str(error), "correct the file; Claude Code cannot read it either")
    yield from _check_switches(files, managed)

    # Claude Code's settings can set variables, for itself and for every hook.
    variables = {name: str(value) for file in files for name, value in file.find("env").items()}
    for name in _MODES_WITHOUT_HOOKS:
        if (os.environ | variables).get(name, "").lower() in ("1", "true", "yes", "on"):
            yield problem(
                "hooks", f"{name} turns all hooks off", "unset it, here or in Claude Code's settings"
            )
    given = {name: value for name, value in variables.items() if name in _OUR_VARIABLES}
    installed = [file for file in files if commands_in(file)]
    for file in files:
        if file in installed or plugin.is_enabled([file]):
            yield from _check_types(file)
    for file in installed:
        yield from _check_registration(file, folder, given)
    if plugin.is_enabled(files):
        yield from _check_plugin(given)
    elif installed:
        yield from _check_servers(folder)
    else:
        yield _explain_absence(folder)


def _check_switches(files: list[JsonFile], managed: list[Path]) -> Iterator[Diagnosis]:
    switches = [file for file in files if "disableAllHooks" in file.data]
    if switches and switches[-1].data["disableAllHooks"]:
        yield problem("hooks", f"{switches[-1].path} turns all hooks off", 'remove "disableAllHooks" from it')
    policies = [file for file in files if file.path in managed]
    if not any(map(commands_in, policies)) and not plugin.is_enabled(policies):
        for file in policies:
            if file.data.get("allowManagedHooksOnly"):
                fix = "ask your administrator to add hookd's hooks or plugin to it"
                yield problem("hooks", f"{file.path} allows only its own hooks", fix)


def _check_types(file: JsonFile) -> Iterator[Diagnosis]:
    for keys, expected in _SETTING_TYPES.items():
        table: dict[str, Any] = file.find(*keys[:-1])
        if keys[-1] in table and not isinstance(table[keys[-1]], expected):
            detail = (
                f"Claude Code ignores {file.path}, because {'.'.join(keys)} is not {_TYPE_NAMES[expected]}"
            )
            yield problem("hooks", detail, "correct it; claude doctor lists every invalid setting")


def _explain_absence(folder: Path) -> Diagnosis:
    root = paths.project_root(folder)
    for path in settings_read_in(root):
        with suppress(HookdError, OSError):
            if commands_in(JsonFile(path)):
                detail = f"Claude Code does not read {path} when it is started in a subfolder"
                return problem("hooks", detail, f"start it in {root}, or run hookd install")
    if wanted_hooks(load_configuration(root).settings.surface):
        return problem("hooks", "none is registered with Claude Code", "run hookd install")
    return warning("hooks", "all of [surface] is off", "turn a kind on, then run hookd install")


def _check_registration(file: JsonFile, folder: Path, given: dict[str, str]) -> Iterator[Diagnosis]:
    is_user = file.path == scope_named("user", folder).settings_file
    scope = "user" if is_user else "local" if file.path.name == "settings.local.json" else "project"
    reinstall = "run hookd install" + ("" if is_user else f" --scope {scope}")
    yield _check_events(file, scope_named(scope, folder).root, reinstall)

    commands = commands_in(file)
    words = [word for command in commands.values() for word in _words_run_by(command)]
    needed = list(dict.fromkeys(word for word in words if word.startswith("/")))
    if gone := [path for path in needed if not os.path.exists(path)]:
        yield problem("interpreter", f"the hooks need {gone[0]}, which is not there", reinstall)
        return
    yield ok("interpreter", " ".join(needed))
    prompt_command = commands.get("UserPromptSubmit") or next(iter(commands.values()))
    yield _check_round_trip(prompt_command, given, reinstall)

    assigned = {name: value for name, _, value in (word.partition("=") for word in words)}
    pinned = {name: assigned[name] for name in FOLDER_VARIABLES if name in assigned}
    yield from _check_folders(given | pinned, reinstall)
    if loose := [name for name, value in folder_variables().items() if value and name not in given | pinned]:
        detail = f"the hooks use other folders than this command if Claude Code lacks {loose[0]}"
        yield warning("folders", detail, reinstall)


def _check_events(file: JsonFile, root: Path | None, reinstall: str) -> Diagnosis:
    commands = commands_in(file)
    surface = load_configuration(root).settings.surface
    wanted = wanted_hooks(surface)
    # An installation that is older than the checks of changes still works without their hooks.
    required = wanted_hooks(replace(surface, plans=False, edits=False, commands=False))
    if missing := [event for event in required if event not in commands]:
        return problem("hooks", f"{file.path} lacks {', '.join(missing)}", reinstall)
    if unwanted := [event for event in commands if event not in wanted]:
        return warning("hooks", f"{file.path} has {', '.join(unwanted)}, now turned off", reinstall)
    if tools := [tool for event in wanted for tool in unmatched_tools(file, event, wanted[event])]:
        return warning("hooks", f"{file.path} does not run hookd after {', '.join(tools)}", reinstall)
    return ok("hooks", f"{len(commands)} in {file.path}")


def _check_folders(variables: dict[str, str], reinstall: str) -> Iterator[Diagnosis]:
    """Compare the folders that the hooks get from these variables with those of this command."""
    for locate in (paths.state_dir, paths.user_config, paths.model_dir):
        with environment_with(variables):
            theirs = locate()
        if os.path.realpath(theirs) != os.path.realpath(locate()):
            differing = [name for name, value in variables.items() if value != os.environ.get(name, "")]
            fix = (
                f"give {', '.join(differing)} one value, here and in Claude Code's settings; then {reinstall}"
            )
            yield problem("folders", f"the hooks use {theirs}, but this command uses {locate()}", fix)
            return


def _check_servers(folder: Path) -> Iterator[Diagnosis]:
    working = []
    for scope in applicable_scopes(folder):
        try:
            registration = Registration(scope)
        except (HookdError, OSError) as error:
            yield warning("mcp", str(error), "correct the file; Claude Code cannot read it either")
            return
        if registration.has_committed_server:
            detail = "the server in .mcp.json fails for a teammate who does not have hookd"
            yield warning("mcp", detail, "run hookd install --scope project, and commit")
        if shutil.which(str(registration.server().get("command", ""))):
            working.append(scope.servers_file)
    if working:
        yield ok("mcp", f"registered in {working[0]}")
    else:
        fix = "run hookd install, or hookd install --scope local"
        yield warning("mcp", "Claude Code has no hookd server that can run here", fix)


def _check_plugin(given: dict[str, str]) -> Iterator[Diagnosis]:
    if plugin.has_failed():
        retry = f"mend what {plugin.setup_log()} reports, then start Claude Code again"
        yield problem("hooks", "the plugin could not set itself up", retry)
    elif command := plugin.prompt_command():
        yield ok("hooks", "the plugin is enabled")
        reinstall = f"run claude plugin update {plugin.PLUGIN_ID}, or reinstall it"
        yield _check_round_trip(command, given, reinstall)
        yield from _check_folders(given, "start Claude Code again")
    else:
        yield warning("hooks", "the plugin is not set up yet", "start Claude Code, and give it two minutes")


def _check_round_trip(command: str, given: dict[str, str], reinstall: str) -> Diagnosis:
    chosen = (os.environ | given).get("HOOKD_DEADLINE_MS", "")
    deadline = int(chosen) if chosen.isdecimal() else relay.DEADLINE_MS
    for _ in range(_TRIES_IF_SLOW):
        trip = round_trip(command)
        if trip is None:
            return problem("prompt", "the registered command did not carry a prompt and its reply", reinstall)
        if trip.version != __version__:
            return warning(
                "versions", f"the hook is {trip.version}; this command is {__version__}", reinstall
            )
        took = f"went through the registered command in {trip.milliseconds:.0f} ms"
        if trip.milliseconds <= deadline:
            return ok("prompt", took)
    fix = "if the machine is always this slow, raise HOOKD_DEADLINE_MS"
    return warning("prompt", f"{took}, but a hook gives up after {deadline} ms", fix)


def _words_run_by(command: str) -> list[str]:
    """Return the words of a hook command or, if it is a committed one, of the launcher that it runs."""
    try:
        if '/hook.sh"' in command:
            command = launcher_path().read_text(errors="surrogateescape")
        return shlex.split(command, comments=True)
    except OSError:
        return [str(launcher_path())]
    except ValueError:  # The command was edited by hand. The round trip shows if it works.
        return []
