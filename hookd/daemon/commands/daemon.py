"""Handles requests about the daemon itself: its status, stopping, pausing, muting, and the status line."""

import os
import time
from pathlib import Path

import psutil
from msgspec.structs import replace

from hookd import __version__, paths
from hookd.daemon import footprint, logs
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.controls import read_controls
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.disks import DISKS
from hookd.paths import printable
from hookd.protocol.daemon import (
    ControlState,
    DaemonStatus,
    GetLog,
    GetStatus,
    GetStatusLine,
    ModelStatus,
    Mute,
    Pause,
    ProjectStatus,
    Start,
    StatusLine,
    Stop,
    StopIfUnwanted,
)
from hookd.records import Surfacing
from hookd.text.clean import one_line
from hookd.text.format import shorten

_PROBLEMS_SHOWN = 20
_LONGEST_NAME = 40


@handles(GetStatus)
def status(services: Services, request: GetStatus) -> DaemonStatus:
    loader = services.embedder.loader
    services.projects.look_at_all()
    return DaemonStatus(
        pid=os.getpid(),
        version=__version__,
        uptime_seconds=round(time.monotonic() - services.started, 1),
        model=ModelStatus(loader.settings.name, loader.state),
        projects=[_project_status(services, Project(project)) for project in services.projects.all()],
        prompts=services.prompt_stats.counts(),
        latency_ms=services.prompt_stats.latency_ms(),
        incidents=logs.incidents(),
        problems=list(map(printable, services.configuration.current().problems)),
        team=services.memories.team.status(),
        ram=footprint.memory_use(psutil.Process()),
    )


@handles(Stop)
def stop(services: Services, request: Stop) -> None:
    services.stop("hookd stop")


@handles(Start)
def start(services: Services, request: Start) -> None:
    pass


@handles(StopIfUnwanted)
def stop_if_unwanted(services: Services, request: StopIfUnwanted) -> bool:
    if services.is_wanted:
        return False
    services.stop("the commands that it was started for have finished")
    return True


def _project_status(services: Services, project: Project) -> ProjectStatus:
    indexes, own = project.indexes(), project.documents
    records = [record for index in indexes for record in index.records()]
    users_own = services.configuration.current().problems
    problems = [problem for problem in project.problems() if problem not in users_own]
    if problem := project.shared.monitor.problem:
        problems.insert(0, problem)
    return ProjectStatus(
        root=printable(project.root),
        documents=len({record.source for record in records if not record.is_captured}),
        passages=sum(len(record.passages) for record in records),
        memories=sum(record.is_captured for record in records),
        pending_embeddings=sum(map(services.embedder.pending, indexes)),
        indexing=any(folder.is_busy for folder in project.folders),
        paused=project.controls.paused,
        watcher=own.watch.state,
        last_scan=own.last_scan,
        last_scan_reason=own.last_scan_reason,
        problems=list(map(printable, [*problems, *project.warnings()][:_PROBLEMS_SHOWN])),
    )


@handles(Pause)
def pause(services: Services, request: Pause) -> ControlState:
    project = services.projects.open(request)
    project.shared.change_controls(lambda controls: replace(controls, paused=request.paused))
    return _state(project)


@handles(Mute)
def mute(services: Services, request: Mute) -> ControlState:
    project = services.projects.open_scanned(request)
    if request.names:
        project.set_muted(list(request.names), request.folder, request.muted)
    return _state(project)


@handles(GetLog)
def get_log(services: Services, request: GetLog) -> list[Surfacing]:
    """Leave out the records that have become private, as even a file's name may tell too much."""
    project = services.projects.open(request)
    entries = []
    for entry in project.activity.journal():
        ids = tuple(filter(project.may_name, entry.ids))
        if ids or not entry.ids:  # One that never had any stands for the decision list alone.
            entries.append(replace(entry, ids=ids))
    return entries[: request.limit]


def _state(project: Project) -> ControlState:
    controls = project.controls
    muted = sorted(project.muted_by(controls))
    return ControlState(printable(project.root), controls.paused, muted, sorted(controls.muted_globs))


@handles(GetStatusLine)
def status_line(services: Services, request: GetStatusLine) -> StatusLine:
    with DISKS.using(Path(os.fsdecode(request.folder))):
        root = paths.project_root(request.folder)
    if request.cwd:
        with DISKS.using(Path(os.fsdecode(request.cwd))):
            root = paths.work_tree_at(request.cwd, root) or root
    project = next((Project(each) for each in services.projects.all() if each.root == root), None)
    if project is None:
        return StatusLine(paused=read_controls(root).paused)
    return StatusLine(
        paused=project.controls.paused,
        records=len(project.corpus().records),
        indexing=any(not folder.scanned.is_set() for folder in project.folders)
        or any(map(services.embedder.pending, project.indexes())),
        last_surfaced=_last_surfaced(project, request.conversation),
    )


def _last_surfaced(project: Project, conversation: str) -> str:
    ids = project.shared.last_surfaced.get(conversation) or ()
    record = next(filter(None, map(project.get, ids)), None)
    return shorten(one_line(record.title or record.source), _LONGEST_NAME) if record else ""
