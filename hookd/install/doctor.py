"""Runs every check, and holds those of hookd's own side: its packages, settings, folders and daemon."""

import importlib.metadata
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hookd import __version__, client, paths
from hookd.access.policy import Access, LiveAccess
from hookd.agents import agent_named, reader_in
from hookd.agents.setup.diagnosis import Diagnosis, ok, problem, warning
from hookd.agents.setup.trial import environment_with
from hookd.checks.guards.files import FOLDER, guard_files_in, read_guard_file, without_repeated_ids
from hookd.errors import HookdError, NotRunningError, SandboxError
from hookd.hook import endpoint, launch
from hookd.install import installer, uninstaller
from hookd.protocol.daemon import DaemonStatus, GetStatus, ModelStatus, ProjectStatus, PromptCounts
from hookd.settings import configuration_files, load_configuration
from hookd.sources.discovery.walk import discover

_MEND_OR_EXCLUDE = "do as that says, or leave it out with [index] exclude in .hookd.toml"
_WARNINGS_SHOWN = 10
_MIN_FREE_BYTES = 100 * 2**20
_STATUS_TIMEOUT_SECONDS = 10
_RECENT_INCIDENT_SECONDS = 24 * 3600
_RESTART_FIX = "run hookd stop; the next prompt starts it again"

# A busy machine misses some prompts. Late and failed ones are a problem only once they reach both limits.
_MISSED_SHARE_LIMIT = 0.2
_MISSED_COUNT_LIMIT = 3


def run_checks(folder: Path) -> list[Diagnosis]:
    """Check the installation as it applies to an agent that is started in `folder`."""
    root = paths.project_root(folder)
    try:
        client.check_sandbox()
    except SandboxError as error:  # The other checks would fail here, however sound the installation.
        cause, _, fix = str(error).partition("; ")
        return [_check_packages(), *_check_config(root), problem("sandbox", cause, fix)]
    return [
        _check_packages(),
        *_check_config(root),
        *_check_guards(root),
        *_check_agents(folder),
        _check_store(),
        *_check_second_store(),
        _check_socket(),
        *_check_daemon(root),
        *_check_pause(root),
    ]


def _check_agents(folder: Path) -> Iterator[Diagnosis]:
    """That the default agent has no hooks is a problem only if no other has any."""
    default, guests = agent_named().setup(), uninstaller.registered_guests(folder)
    try:
        is_wanted = not guests or any(default.remaining_hooks(folder))
    except (HookdError, OSError):
        is_wanted = True
    if is_wanted:
        yield from default.diagnose(folder)
    for guest in guests:
        yield from guest.setup().diagnose(folder)


def _check_packages() -> Diagnosis:
    required = (re.split(r"[^\w.-]", line)[0] for line in importlib.metadata.requires("hookd") or [])
    if missing := [name for name in required if not any(importlib.metadata.distributions(name=name))]:
        return problem("versions", f"not installed: {', '.join(missing)}", "install hookd again")
    return ok("versions", f"hookd {__version__}, Python {platform.python_version()}, {platform.system()}")


def _check_config(root: Path) -> Iterator[Diagnosis]:
    configuration = load_configuration(root)
    problems = [*configuration.problems, *LiveAccess(root).current(configuration.settings.index).problems]
    for message in problems:
        yield problem("config", message, "edit that file; hookd config shows what is in force")
    if not problems:
        present = [str(file) for file in configuration_files(root) if file.exists()]
        yield ok("config", ", ".join(present) or "the defaults")


def _check_guards(root: Path) -> Iterator[Diagnosis]:
    files = without_repeated_ids(read_guard_file(root, path) for path in guard_files_in(root))
    mistakes = [mistake for file in files for mistake in file.mistakes]
    for mistake in mistakes[:_WARNINGS_SHOWN]:
        yield problem("guards", str(mistake), "edit that file, and run hookd guards test")
    if files and not mistakes:
        yield ok("guards", f"{sum(len(file.guards) for file in files)} in {FOLDER}")


def _check_store() -> Diagnosis:
    state = paths.state_dir()
    nearest = next(folder for folder in (state, *state.parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return problem("store", f"{nearest} is not a folder you can write to", "mend it, or set HOOKD_HOME")
    free = shutil.disk_usage(nearest).free
    if free < _MIN_FREE_BYTES:
        return problem("store", f"the disk of {state} has {free >> 20} MB free", "make room on it")
    return ok("store", f"{state}, with {free / 2**30:.1f} GB free")


def _check_second_store() -> Iterator[Diagnosis]:
    """Look in the default state folder, which a Claude Code without this command's variables would use."""
    if endpoint.hookd_home() and reader_in(b"").settings_folder:
        return  # This is a private installation, which is meant to be apart.
    variable = "HOOKD_HOME" if endpoint.hookd_home() else "XDG_DATA_HOME"
    own = paths.state_dir()
    with environment_with({"HOOKD_HOME": "", "XDG_DATA_HOME": ""}):
        other = paths.state_dir()
        if not os.path.exists(launch.lock_path()) or os.path.realpath(other) == os.path.realpath(own):
            return
        report, state = (problem, "is running") if launch.is_locked() else (warning, "has run")
    yield report(
        "store",
        f"a second daemon {state} in {other} with its own memories, because something lacks {variable}",
        f"set {variable} for Claude Code too; export the memories there, stop it, and delete its folder",
    )


def _check_socket() -> Diagnosis:
    socket = endpoint.socket_path()
    folder = os.path.dirname(socket)
    if os.path.lexists(folder) and not endpoint.is_private(socket):
        fix = "run hookd stop, then remove that folder"
        return problem("socket", f"{folder} is not yours alone, so the hook will not use it", fix)
    return ok("socket", socket)


def _check_daemon(root: Path) -> Iterator[Diagnosis]:
    try:
        status = client.call(GetStatus(), start=False, timeout=_STATUS_TIMEOUT_SECONDS)
    except HookdError as error:
        cause = str(error).partition(";")[0]
        yield (
            _check_stopped_daemon()
            if isinstance(error, NotRunningError)
            else problem("daemon", cause, _RESTART_FIX)
        )
        yield _check_model_files()
        yield ok("watcher", "runs only while the daemon does")
        yield from _check_documents(root)
        return
    yield from _check_running_daemon(status)
    yield _check_prompts(status.prompts)
    yield _check_model(status.model)
    project = next((project for project in status.projects if project.root == str(root)), None)
    if project:
        yield from _check_project(project)
    else:
        yield ok("watcher", f"{root} is not open; a prompt or hookd sync opens it")
        yield from _check_documents(root)


def _check_documents(root: Path) -> Iterator[Diagnosis]:
    """Say what a project that is not open would leave out. No document is parsed."""
    if not paths.contains_home(root):
        found = discover(Access.of(root))
        for path, reason in islice(found.warnings.items(), _WARNINGS_SHOWN):
            yield warning("project", f"{path}: {reason}", _MEND_OR_EXCLUDE)


def _check_stopped_daemon() -> Diagnosis:
    if launch.failed_starts():
        detail = f"could not start: {client.start_failure()}"
        return problem(
            "daemon", detail, "mend that, then run hookd start; hookd daemon shows the whole error"
        )
    # A library that is installed may still not load, on an old processor or after a change to the system.
    command = [sys.executable, "-I", "-c", "import hookd.daemon.lifecycle"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"Python ended with code {done.returncode}"
        return problem("daemon", f"its libraries do not load: {cause}", "install hookd again")
    return ok("daemon", "not running; the next session starts it")


def _check_running_daemon(status: DaemonStatus) -> Iterator[Diagnosis]:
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


def _check_prompts(prompts: PromptCounts) -> Diagnosis:
    missed = prompts.late + prompts.failed
    total = missed + prompts.answered + prompts.silent
    detail = f"of {total} prompts, {prompts.late} were late and {prompts.failed} failed"
    if missed < max(_MISSED_COUNT_LIMIT, total * _MISSED_SHARE_LIMIT):
        return ok("answers", detail)
    if prompts.failed > prompts.late:
        return problem("answers", detail, f"see {paths.log_file()}, then run hookd sync --force")
    return problem("answers", detail, "index less with [index] exclude, or raise HOOKD_DEADLINE_MS")


def _check_model(model: ModelStatus) -> Diagnosis:
    detail = f"{model.name or 'the model'} is {model.state}"
    return _without_model(detail) if model.state in ("missing", "damaged") else ok("model", detail)


def _check_model_files() -> Diagnosis:
    name = load_configuration().settings.model.name
    if not name:
        return ok("model", "turned off: keywords alone")
    if installer.can_load_model():
        return ok("model", name)
    return _without_model(f"{name} is missing or damaged")


def _without_model(reason: str) -> Diagnosis:
    return warning("model", f"{reason}, so only keywords match", "run hookd install, with the network up")


def _check_pause(root: Path) -> Iterator[Diagnosis]:
    """Read the daemon's own file, because a pause holds while the daemon is stopped or the project closed."""
    with suppress(OSError, ValueError, AttributeError):
        if json.loads(paths.controls_file(root).read_bytes()).get("paused"):
            yield warning("project", "paused, so nothing is shown", "run hookd resume")


def _check_project(project: ProjectStatus) -> Iterator[Diagnosis]:
    contents = f"documents: {project.documents}, your own memories: {project.memories}"
    if project.documents or project.memories or project.indexing:
        yield ok("project", f"{contents}, passages waiting for the model: {project.pending_embeddings}")
    else:
        yield warning("project", contents, "see hookd list --skipped for what is left out, and why")
    for message in project.problems:
        yield warning("project", message, _MEND_OR_EXCLUDE)
    if project.watcher == "polling":
        fix = "keep it on a local disk; on Linux, raise fs.inotify.max_user_watches; then run hookd stop"
        yield warning("watcher", "polling, so changes are noticed later", fix)
    else:
        yield ok("watcher", project.watcher)
