"""Requests that write memories, or move them in and out.

Requests about checkpoints.
"""

import os
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from hookd.daemon.commands.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.memories import sharing, snapshots, transfer, writing
from hookd.memories.model import ScopeName
from hookd.memories.service import LocalScope, UnknownMemoryError
from hookd.protocol.memories import (
    Adopt,
    CheckpointInfo,
    CreateCheckpoint,
    DeleteCheckpoint,
    Edit,
    Export,
    Exported,
    Forget,
    GetMemory,
    Import,
    Imported,
    ListCheckpoints,
    ListForgotten,
    ListOtherProjects,
    MemoryInfo,
    OtherProject,
    Remember,
    Remembered,
    RestoreCheckpoint,
    Restored,
    UndoForget,
)
from hookd.records import MEMORY_PREFIX

Superseding = TypeVar("Superseding", Remember, Edit)

_BACKLOG_WORTH_WAITING_FOR = 200  # rows


@handles(Remember)
def remember(services: Services, request: Remember) -> Remembered:
    _settle(services, request.scope)
    project = services.projects.open(request.folder)
    request = _with_sources(services, project, request)
    if request.scope != "project" and not all(s.startswith(MEMORY_PREFIX) for s in request.supersedes):
        raise HookdError(
            f"a {request.scope} memory cannot supersede one project's file; use the project scope"
        )
    if request.share:
        reply = sharing.share(services.memories, project.root, request)
        _index_shared(services, project)
    else:
        reply = writing.remember(services.memories, project.root, request)
    project.prepare()
    return reply


@handles(Edit)
def edit(services: Services, request: Edit) -> Remembered:
    project = _holding(services, request.folder, request.id)
    reply = writing.edit(services.memories, project.root, _with_sources(services, project, request))
    project.prepare()
    return reply


@handles(GetMemory)
def get_memory(services: Services, request: GetMemory) -> MemoryInfo:
    root = _holding(services, request.folder, request.id).root
    return writing.described(*services.memories.find(root, request.id))


@handles(Forget)
def forget(services: Services, request: Forget) -> MemoryInfo:
    project = _holding(services, request.folder, request.id)
    reply = writing.forget(services.memories, project.root, request.id, request.purge)
    project.prepare()
    return reply


@handles(UndoForget)
def undo_forget(services: Services, request: UndoForget) -> MemoryInfo:
    project = services.projects.open(request.folder)
    reply = writing.undo_forget(services.memories, project.root, request.id)
    project.prepare()
    return reply


@handles(ListForgotten)
def list_forgotten(services: Services, request: ListForgotten) -> list[MemoryInfo]:
    return writing.forgotten(services.memories, services.projects.open(request.folder).root)


@handles(Export)
def export(services: Services, request: Export) -> Exported:
    _settle(services, request.scope)
    scope = services.memories.scope(services.projects.open(request.folder).root, request.scope)
    return transfer.export_to(Path(os.fsdecode(request.directory)), scope)


@handles(Import)
def import_(services: Services, request: Import) -> Imported:
    bank, project = services.memories, services.projects.open(request.folder)
    scope = bank.scope(project.root, request.scope)
    reply = transfer.import_from(
        Path(os.fsdecode(request.directory)), scope, beside=bank.scopes(project.root)
    )
    project.prepare()
    return reply


@handles(ListOtherProjects)
def list_other_projects(services: Services, request: ListOtherProjects) -> list[OtherProject]:
    return transfer.other_projects(services.memories, services.projects.open(request.folder).root)


@handles(Adopt)
def adopt(services: Services, request: Adopt) -> Imported:
    project = services.projects.open(request.folder)
    reply = transfer.adopt(services.memories, project.root, request.key)
    project.prepare()
    return reply


def _settle(services: Services, scope: ScopeName) -> None:
    if scope == "team":
        services.team.settle(services.settings.team)


def _holding(services: Services, folder: bytes, name: str) -> Project:
    """The project, unless the name is that of one of its files, which no command changes."""
    project = services.projects.open(folder)
    try:
        services.memories.find(project.root, name)
    except UnknownMemoryError as unknown:
        try:
            source = _document(project, name, folder)
        except HookdError:
            raise unknown from None
        raise HookdError(f"{source} is a file, not a stored memory; edit or delete the file itself") from None
    return project


def _with_sources(services: Services, project: Project, request: Superseding) -> Superseding:
    """With what it supersedes named as records name each other."""
    if not request.supersedes:
        return request
    sources = []
    for name in request.supersedes:
        try:
            sources.append(services.memories.find(project.root, name)[1].source)
        except UnknownMemoryError:
            sources.append(_document(project, name, request.folder))
    return structs.replace(request, supersedes=tuple(sources))


def _document(project: Project, name: str, near: bytes) -> str:
    project.wait_until_scanned()
    label = MEMORY_PREFIX + name.removeprefix(MEMORY_PREFIX)
    shared = [record for record in project.documents.index.records() if record.label == label]
    records = shared or project.find(name, near)
    return records[0].id if len(records) == 1 else records[0].source


def _index_shared(services: Services, project: Project) -> None:
    project.documents.rescan("a memory was shared").result()
    if services.embedder.pending(project.documents.index) <= _BACKLOG_WORTH_WAITING_FOR:
        services.embedder.embed_now(project.documents.index)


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
