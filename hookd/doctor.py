"""The checks behind `hookd doctor`. None of them starts the daemon or changes what it stores."""

import importlib.metadata
import os
import platform
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hookd import __version__, client, endpoint, launch, paths, relay
from hookd.errors import HookdError, NotRunningError
from hookd.install import installer, plugin
from hookd.install.registration import Registration, applicable_scopes, launcher_path, wanted_hooks
from hookd.install.trial import round_trip
from hookd.protocol.daemon import DaemonStatus, ModelStatus, ProjectStatus, PromptCounts, Status
from hookd.settings import configuration_files, load_configuration
from hookd.sources.discovery.access import LiveAccess

_MIN_FREE_BYTES = 100 * 2**20
_STATUS_TIMEOUT_SECONDS = 10
_RECENT_INCIDENT_SECONDS = 24 * 3600
_RESTART_FIX = "run hookd stop; the next prompt starts it again"

# A busy machine misses some prompts. Late and failed ones are a problem only once they reach both limits.
_MISSED_SHARE_LIMIT = 0.2
_MISSED_COUNT_LIMIT = 3


class Finding(Struct):
    """The result of one check, with the fix if something is wrong."""

    check: str
    level: Literal["ok", "warning", "problem"]  # With a warning, hookd works but could work better.
    detail: str
    fix: str = ""


def run_checks(root: Path) -> list[Finding]:
    """Check the installation as it applies to the project at `root`."""
    return [
        _check_packages(),
        *_check_config(root),
        *_check_hooks(root),
        _check_store(),
        _check_socket(),
        *_check_daemon(root),
    ]


def _check_packages() -> Finding:
    required = (re.split(r"[^\w.-]", line)[0] for line in importlib.metadata.requires("hookd") or [])
    if missing := [name for name in required if not any(importlib.metadata.distributions(name=name))]:
        return problem("versions", f"not installed: {', '.join(missing)}", "install hookd again")
    return ok("versions", f"hookd {__version__}, Python {platform.python_version()}, {platform.system()}")


def _check_config(root: Path) -> Iterator[Finding]:
    configuration = load_configuration(root)
    problems = [*configuration.problems, *LiveAccess(root).current(configuration.settings.index).problems]
    for message in problems:
        yield problem("config", message, "edit that file; hookd config shows what is in force")
    if not problems:
        present = [str(file) for file in configuration_files(root) if file.exists()]
        yield ok("config", ", ".join(present) or "the defaults")


def _check_hooks(root: Path) -> Iterator[Finding]:
    registrations = []
    for scope in applicable_scopes(root):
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
    elif not installed and wanted_hooks(load_configuration(root).settings.surface):
        yield problem("hooks", "none is registered with Claude Code", "run hookd install")
    elif not installed:
        yield warning("hooks", "all of [surface] is off", "turn a kind on, then run hookd install")


def _check_registration(registration: Registration) -> Iterator[Finding]:
    scope, commands = registration.scope, registration.commands()
    reinstall = "run hookd install" + ("" if scope.name == "user" else f" --scope {scope.name}")
    surface = load_configuration(scope.root).settings.surface
    wanted = wanted_hooks(surface)
    # An installation that is older than the checks of changes still works without their hooks.
    required = wanted_hooks(replace(surface, plans=False, edits=False, commands=False))
    if missing := [event for event in required if event not in commands]:
        yield problem("hooks", f"{scope.settings_file} lacks {', '.join(missing)}", reinstall)
    elif unwanted := [event for event in commands if event not in wanted]:
        yield warning("hooks", f"{scope.settings_file} has {', '.join(unwanted)}, now turned off", reinstall)
    elif tools := registration.unmatched_tools("PostToolUse", wanted.get("PostToolUse", "")):
        yield warning(
            "hooks", f"{scope.settings_file} does not run hookd after {', '.join(tools)}", reinstall
        )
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
    """Return the absolute paths that a shell command names."""
    with suppress(ValueError):  # The command was edited by hand. The round trip shows if it works.
        return [word for word in shlex.split(command, comments=True) if word.startswith("/")]
    return []


def _check_store() -> Finding:
    state = paths.state_dir()
    nearest = next(folder for folder in (state, *state.parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return problem("store", f"{nearest} is not a folder you can write to", "mend it, or set HOOKD_HOME")
    free = shutil.disk_usage(nearest).free
    if free < _MIN_FREE_BYTES:
        return problem("store", f"the disk of {state} has {free >> 20} MB free", "make room on it")
    return ok("store", f"{state}, with {free / 2**30:.1f} GB free")


def _check_socket() -> Finding:
    socket = endpoint.socket_path()
    folder = os.path.dirname(socket)
    if os.path.lexists(folder) and not endpoint.is_private(socket):
        fix = "run hookd stop, then remove that folder"
        return problem("socket", f"{folder} is not yours alone, so the hook will not use it", fix)
    return ok("socket", socket)


def _check_daemon(root: Path) -> Iterator[Finding]:
    try:
        status = client.call(Status(), start=False, timeout=_STATUS_TIMEOUT_SECONDS)
    except HookdError as error:
        cause = str(error).partition(";")[0]
        yield (
            _check_stopped_daemon()
            if isinstance(error, NotRunningError)
            else problem("daemon", cause, _RESTART_FIX)
        )
        yield _check_model_files()
        yield ok("watcher", "runs only while the daemon does")
        return
    yield from _check_running_daemon(status)
    yield _check_prompts(status.prompts)
    yield _check_model(status.model)
    project = next((project for project in status.projects if project.root == str(root)), None)
    if project:
        yield from _check_project(project)
    else:
        yield ok("watcher", f"{root} is not open; a prompt or hookd sync opens it")


def _check_stopped_daemon() -> Finding:
    if launch.failed_starts():
        detail = f"could not start: {client.start_failure()}"
        return problem(
            "daemon", detail, "mend that, then run hookd start; hookd daemon shows the whole error"
        )
    return ok("daemon", "not running; the next session starts it")


def _check_running_daemon(status: DaemonStatus) -> Iterator[Finding]:
    yield ok("daemon", f"running as process {status.pid}")
    if status.version != __version__:
        detail = f"the daemon is {status.version}; this command is {__version__}"
        yield warning("versions", detail, "upgrade this installation, or remove the other")
    for incident in status.incidents:
        if time.time() - incident.time < _RECENT_INCIDENT_SECONDS:
            yield warning("daemon", incident.message, f"if it happens again, see {paths.log_file()}")
    if status.team and status.team.problem:
        report = problem if status.team.state == "refused" else warning
        yield report("team", status.team.problem, f"check the server, and [team] in {paths.user_config()}")


def _check_prompts(prompts: PromptCounts) -> Finding:
    missed = prompts.late + prompts.failed
    total = missed + prompts.answered + prompts.silent
    detail = f"of {total} prompts, {prompts.late} were late and {prompts.failed} failed"
    if missed < max(_MISSED_COUNT_LIMIT, total * _MISSED_SHARE_LIMIT):
        return ok("answers", detail)
    if prompts.failed > prompts.late:
        return problem("answers", detail, f"see {paths.log_file()}, then run hookd sync --force")
    return problem("answers", detail, "index less with [index] exclude, or raise HOOKD_DEADLINE_MS")


def _check_model(model: ModelStatus) -> Finding:
    detail = f"{model.name or 'the model'} is {model.state}"
    return _without_model(detail) if model.state in ("missing", "damaged") else ok("model", detail)


def _check_model_files() -> Finding:
    name = load_configuration().settings.model.name
    if not name:
        return ok("model", "turned off: keywords alone")
    if installer.can_load_model():
        return ok("model", name)
    return _without_model(f"{name} is missing or damaged")


def _without_model(reason: str) -> Finding:
    return warning("model", f"{reason}, so only keywords match", "run hookd install, with the network up")


def _check_project(project: ProjectStatus) -> Iterator[Finding]:
    if project.paused:
        yield warning("project", "paused, so nothing is surfaced", "run hookd resume")
    contents = f"documents: {project.documents}, memories: {project.memories}"
    if project.documents or project.memories or project.indexing:
        yield ok("project", f"{contents}, passages waiting for the model: {project.pending_embeddings}")
    else:
        yield warning("project", contents, "write markdown here, or name it in [index] include")
    for message in project.problems:
        yield warning("project", message, "correct the file, or leave it out with [index] exclude")
    if project.watcher == "polling":
        fix = "on Linux, raise fs.inotify.max_user_watches; then run hookd stop"
        yield warning("watcher", "polling, so changes are noticed later", fix)
    else:
        yield ok("watcher", project.watcher)


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "warning", detail, fix)


def problem(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "problem", detail, fix)
