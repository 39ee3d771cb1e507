"""What the daemon says of itself, or why it cannot."""

import time
from collections.abc import Iterator
from pathlib import Path

from hookd import __version__, client, launch, paths
from hookd.doctor.finding import Finding, ok, problem, warning
from hookd.doctor.machine import check_model_files, without_model
from hookd.errors import HookdError, NotRunningError
from hookd.protocol.lifecycle import DaemonStatus, ModelStatus, ProjectStatus, PromptCounts, Status

_STATUS_SECONDS = 10
_TOLERABLE_MISSES = 0.2  # the share of prompts that a busy machine may cost
_FEWEST_MISSES = 3
_RECENT_SECONDS = 24 * 3600
_RESTART = "run hookd stop; the next prompt starts it again"


def check_daemon(root: Path) -> Iterator[Finding]:
    try:
        status = client.call(Status(), start=False, timeout=_STATUS_SECONDS)
    except HookdError as error:
        cause = str(error).partition(";")[0]
        yield (_check_absence() if isinstance(error, NotRunningError) else problem("daemon", cause, _RESTART))
        yield check_model_files()
        yield ok("watcher", "runs only while the daemon does")
        return
    yield from _check_running(status)
    yield _check_prompts(status.prompts)
    yield _check_model(status.model)
    project = next((project for project in status.projects if project.root == str(root)), None)
    if project:
        yield from _check_project(project)
    else:
        yield ok("watcher", f"{root} is not open; a prompt or hookd sync opens it")


def _check_absence() -> Finding:
    if launch.failed_starts():
        detail = f"could not start: {client.last_words()}"
        return problem(
            "daemon", detail, "mend that, then run hookd start; hookd daemon shows the whole error"
        )
    return ok("daemon", "not running; the next session starts it")


def _check_running(status: DaemonStatus) -> Iterator[Finding]:
    yield ok("daemon", f"running as process {status.pid}")
    if status.version != __version__:
        detail = f"the daemon is {status.version}; this command is {__version__}"
        yield warning("versions", detail, "upgrade this installation, or remove the other")
    for incident in status.incidents:
        if time.time() - incident.time < _RECENT_SECONDS:
            yield warning("daemon", incident.message, f"if it happens again, see {paths.log_file()}")
    if status.team and status.team.problem:
        report = problem if status.team.state == "refused" else warning
        yield report("team", status.team.problem, f"check the server, and [team] in {paths.user_config()}")


def _check_prompts(prompts: PromptCounts) -> Finding:
    missed = prompts.late + prompts.failed
    total = missed + prompts.answered + prompts.silent
    detail = f"of {total} prompts, {prompts.late} were late and {prompts.failed} failed"
    if missed < max(_FEWEST_MISSES, total * _TOLERABLE_MISSES):
        return ok("answers", detail)
    if prompts.failed > prompts.late:
        return problem("answers", detail, f"see {paths.log_file()}, then run hookd sync --force")
    return problem("answers", detail, "index less with [index] exclude, or raise HOOKD_DEADLINE_MS")


def _check_model(model: ModelStatus) -> Finding:
    detail = f"{model.name or 'the model'} is {model.state}"
    return without_model(detail) if model.state in ("missing", "damaged") else ok("model", detail)


def _check_project(project: ProjectStatus) -> Iterator[Finding]:
    if project.paused:
        yield warning("project", "paused, so nothing is surfaced", "run hookd resume")
    held = f"documents: {project.documents}, memories: {project.memories}"
    if project.documents or project.memories or project.indexing:
        yield ok("project", f"{held}, passages waiting for the model: {project.pending_embeddings}")
    else:
        yield warning("project", held, "write markdown here, or name it in [index] include")
    for fault in project.problems:
        yield warning("project", fault, "correct the file, or leave it out with [index] exclude")
    if project.watcher == "polling":
        fix = "on Linux, raise fs.inotify.max_user_watches; then run hookd stop"
        yield warning("watcher", "polling, so changes are noticed later", fix)
    else:
        yield ok("watcher", project.watcher)
