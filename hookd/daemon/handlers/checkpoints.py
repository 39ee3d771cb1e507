"""Requests about checkpoints."""

from hookd.daemon.dispatch import handles
from hookd.daemon.services import Services
from hookd.index.memories import snapshots
from hookd.index.memories.bank import LocalScope
from hookd.protocol.checkpoints import (
    CheckpointInfo,
    CreateCheckpoint,
    DeleteCheckpoint,
    ListCheckpoints,
    RestoreCheckpoint,
    Restored,
)


@handles(CreateCheckpoint)
def create(services: Services, request: CreateCheckpoint) -> CheckpointInfo:
    return snapshots.create(_scope(services, request.folder), request.name, services.embedder)


@handles(RestoreCheckpoint)
def restore(services: Services, request: RestoreCheckpoint) -> Restored:
    project = services.projects.open(request.folder)
    reply = snapshots.restore(services.memories.project(project.root), request.name, services.embedder)
    project.documents.rescan("a checkpoint was restored").result()
    project.prepare()
    return reply


@handles(DeleteCheckpoint)
def delete(services: Services, request: DeleteCheckpoint) -> CheckpointInfo:
    return snapshots.delete(_scope(services, request.folder), request.name)


@handles(ListCheckpoints)
def listing(services: Services, request: ListCheckpoints) -> list[CheckpointInfo]:
    return snapshots.listing(_scope(services, request.folder))


def _scope(services: Services, folder: bytes) -> LocalScope:
    return services.memories.project(services.projects.open(folder).root)
