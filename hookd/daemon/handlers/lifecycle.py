"""The daemon's status, and stopping it."""

import os
import time

from hookd import __version__
from hookd.daemon import logs
from hookd.daemon.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.paths import printable
from hookd.protocol.lifecycle import DaemonStatus, ModelStatus, ProjectStatus, Status, Stop

_PROBLEMS_SHOWN = 20


@handles(Status)
def status(services: Services, request: Status) -> DaemonStatus:
    slot = services.embedder.slot
    return DaemonStatus(
        pid=os.getpid(),
        version=__version__,
        uptime_seconds=round(time.monotonic() - services.started, 1),
        model=ModelStatus(slot.settings.name, slot.state),
        projects=[_project_status(services, project) for project in services.projects.all()],
        prompts=services.tally.counts(),
        latency_ms=services.tally.latency_ms(),
        incidents=logs.incidents(),
        problems=list(map(printable, services.configuration.current().problems)),
        team=services.team.status(),
    )


@handles(Stop)
def stop(services: Services, request: Stop) -> None:
    services.stop("hookd stop")


def _project_status(services: Services, project: Project) -> ProjectStatus:
    shelves, own = project.shelves(), project.documents
    records = [record for shelf in shelves for record in shelf.records()]
    users_own = services.configuration.current().problems
    problems = [problem for problem in project.configuration.problems if problem not in users_own]
    return ProjectStatus(
        root=printable(project.root),
        documents=len({record.source for record in records if not record.is_captured}),
        passages=sum(len(record.passages) for record in records),
        memories=sum(record.is_captured for record in records),
        pending_embeddings=sum(map(services.embedder.pending, shelves)),
        indexing=any(folder.is_busy for folder in project.folders),
        paused=project.controls.paused,
        watcher=own.watcher_state,
        last_scan=own.last_scan,
        last_scan_reason=own.last_scan_reason,
        problems=list(map(printable, [*problems, *project.warnings()][:_PROBLEMS_SHOWN])),
    )
