"""Pausing, muting, and the log of what was surfaced."""

from msgspec.structs import replace

from hookd.daemon.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.paths import printable
from hookd.protocol.controls import ControlState, Journal, Mute, Pause
from hookd.usage import Surfacing


@handles(Pause)
def pause(services: Services, request: Pause) -> ControlState:
    project = services.projects.open(request.folder)
    project.change_controls(lambda controls: replace(controls, paused=request.paused))
    return _state(project)


@handles(Mute)
def mute(services: Services, request: Mute) -> ControlState:
    project = services.projects.open_scanned(request.folder)
    if request.name is not None:
        muted = project.controls.muted
        # A muted file may have been deleted since, and can still be unmuted.
        source = (
            request.name if request.name in muted else project.find(request.name, request.folder)[0].source
        )
        combine = frozenset.union if request.muted else frozenset.difference
        project.change_controls(lambda controls: replace(controls, muted=combine(controls.muted, {source})))
    return _state(project)


@handles(Journal)
def journal(services: Services, request: Journal) -> list[Surfacing]:
    return services.projects.open(request.folder).activity.journal()[: request.limit]


def _state(project: Project) -> ControlState:
    return ControlState(printable(project.root), project.controls.paused, sorted(project.controls.muted))
