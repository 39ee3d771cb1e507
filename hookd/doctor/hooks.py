"""Whether Claude Code will run the hooks, and whether they work when it does."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hookd import __version__, relay
from hookd.claude import plugin
from hookd.claude.registration import Registration, launcher_path, wanted_events
from hookd.claude.scopes import scopes_in_sight
from hookd.doctor.finding import Finding, ok, problem, warning
from hookd.doctor.round_trip import round_trip
from hookd.errors import HookdError
from hookd.settings import layers


def check_hooks(root: Path) -> Iterator[Finding]:
    registrations = []
    for scope in scopes_in_sight(root):
        try:
            registrations.append(Registration(scope))
        except (HookdError, OSError) as error:
            yield problem("hooks", str(error), "correct the file; Claude Code cannot read it either")
    settings_files = [registration.settings for registration in registrations]
    switches = [file for file in settings_files if "disableAllHooks" in file.data]
    if switches and switches[-1].data["disableAllHooks"]:
        yield problem("hooks", f"{switches[-1].path} turns all hooks off", 'remove "disableAllHooks" from it')

    installed = [registration for registration in registrations if registration.commands()]
    for registration in installed:
        yield from _check_registration(registration)
    if plugin.is_enabled(settings_files):
        yield from _check_plugin()
    elif not installed and wanted_events(layers.load(root).settings.surface):
        yield problem("hooks", "none is registered with Claude Code", "run hookd install")
    elif not installed:
        yield warning("hooks", "all of [surface] is off", "turn a kind on, then run hookd install")


def _check_registration(registration: Registration) -> Iterator[Finding]:
    scope, commands = registration.scope, registration.commands()
    reinstall = "run hookd install" + ("" if scope.name == "user" else f" --scope {scope.name}")
    wanted = wanted_events(layers.load(scope.root).settings.surface)
    if missing := [event for event in wanted if event not in commands]:
        yield problem("hooks", f"{scope.settings_file} lacks {', '.join(missing)}", reinstall)
    elif spare := [event for event in commands if event not in wanted]:
        yield warning("hooks", f"{scope.settings_file} has {', '.join(spare)}, now turned off", reinstall)
    else:
        yield ok("hooks", f"{len(commands)} in {scope.settings_file}")

    command = commands.get("UserPromptSubmit") or next(iter(commands.values()))
    needed = _files_run_by_launcher() if scope.is_shared else _files_in(command)
    if gone := [file for file in needed if not os.path.exists(file)]:
        yield problem("interpreter", f"the hooks need {gone[0]}, which is not there", reinstall)
    else:
        yield ok("interpreter", " ".join(needed))
        yield _check_round_trip(command, reinstall)

    server = registration.server().get("command")
    if server and shutil.which(str(server)):
        yield ok("mcp", f"registered in {scope.servers_file}")
    elif server and scope.is_shared:
        yield warning("mcp", f"{scope.servers_file} runs {server}, which is not on PATH", "add it to PATH")
    else:
        yield warning("mcp", f"{scope.servers_file} has no hookd server that can run", reinstall)


def _check_plugin() -> Iterator[Finding]:
    if plugin.has_failed():
        retry = f"mend what {plugin.setup_log()} reports, then start Claude Code again"
        yield problem("hooks", "the plugin could not set itself up", retry)
    elif command := plugin.prompt_command():
        yield ok("hooks", "the plugin is enabled")
        yield _check_round_trip(command, f"run claude plugin update {plugin.PLUGIN_ID}, or reinstall it")
    else:
        yield warning("hooks", "the plugin is not set up yet", "start Claude Code, and give it two minutes")


def _check_round_trip(command: str, reinstall: str) -> Finding:
    trip = round_trip(command)
    if trip is None:
        return problem("prompt", "the registered command did not carry a prompt and its reply", reinstall)
    if trip.version != __version__:
        return warning("versions", f"the hook is {trip.version}; this command is {__version__}", reinstall)
    took = f"went through the registered command in {trip.milliseconds:.0f} ms"
    if trip.milliseconds > relay.DEADLINE_MS:
        return warning("prompt", took, "if the machine is always this slow, raise HOOKD_DEADLINE_MS")
    return ok("prompt", took)


def _files_run_by_launcher() -> list[str]:
    with suppress(OSError):
        return _files_in(launcher_path().read_text(errors="surrogateescape"))
    return [str(launcher_path())]


def _files_in(command: str) -> list[str]:
    with suppress(ValueError):  # edited by hand: the round trip will tell
        return [word for word in shlex.split(command, comments=True) if word.startswith("/")]
    return []
