"""Handles requests about captured memories. `MemoryService` does the work.

What is left here needs the project's documents, which the service does not know.
"""

import os
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from hookd.checks.guesses.plans import decision_on_subject
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.index.record_index import RecordIndex
from hookd.memories.service import UnknownMemoryError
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
    RelatedDecision,
    Remember,
    Remembered,
    RestoreCheckpoint,
    Restored,
    UndoForget,
)
from hookd.recall.catalog import Catalog
from hookd.recall.delivery import delivery_of
from hookd.records import MEMORY_PREFIX
from hookd.text.globs import glob_in_project

Writing = TypeVar("Writing", Remember, Edit)

_SCAN_SECONDS = 3.0  # A write waits no longer than this for the decisions that it may contradict.


@handles(Remember)
def remember(services: Services, request: Remember) -> Remembered:
    project = services.projects.open(request)
    request = _resolve_globs(project, _resolve_supersedes(services, project, request))
    before = _catalog_before(services, project)
    if request.share:
        reply = services.memories.share(
            project.root, request, lambda: _rescan(project, "a memory was shared")
        )
    else:
        reply = services.memories.remember(project.root, request)
    return _with_outlook(services, project, before, reply)


@handles(Edit)
def edit(services: Services, request: Edit) -> Remembered:
    project = services.projects.open(request)
    _find_stored(services, project, request)
    request = _resolve_globs(project, _resolve_supersedes(services, project, request))
    before = _catalog_before(services, project)
    return _with_outlook(services, project, before, services.memories.edit(project.root, request))


@handles(GetMemory)
def get_memory(services: Services, request: GetMemory) -> MemoryInfo:
    return _find_stored(services, services.projects.open(request), request)


@handles(Forget)
def forget(services: Services, request: Forget) -> MemoryInfo:
    project = services.projects.open(request)
    found = _find_stored(services, project, request)
    return services.memories.forget(project.root, found.id, erase=request.purge)


@handles(UndoForget)
def undo_forget(services: Services, request: UndoForget) -> MemoryInfo:
    return services.memories.undo_forget(services.projects.open(request).root, request.id)


@handles(ListForgotten)
def list_forgotten(services: Services, request: ListForgotten) -> list[MemoryInfo]:
    return services.memories.list_forgotten(services.projects.open(request).root)


@handles(Export)
def export(services: Services, request: Export) -> Exported:
    folder = Path(os.fsdecode(request.directory))
    return services.memories.export(services.projects.open(request).root, request.scope, folder)


@handles(Import)
def import_files(services: Services, request: Import) -> Imported:
    path = Path(os.fsdecode(request.directory))
    return services.memories.import_files(services.projects.open(request).root, request.scope, path)


@handles(ListOtherProjects)
def list_other_projects(services: Services, request: ListOtherProjects) -> list[OtherProject]:
    return services.memories.other_projects(services.projects.open(request).root)


@handles(Adopt)
def adopt(services: Services, request: Adopt) -> Imported:
    return services.memories.adopt(services.projects.open(request).root, request.key)


@handles(CreateCheckpoint)
def create_checkpoint(services: Services, request: CreateCheckpoint) -> CheckpointInfo:
    return services.memories.create_checkpoint(services.projects.open(request).root, request.name)


@handles(RestoreCheckpoint)
def restore_checkpoint(services: Services, request: RestoreCheckpoint) -> Restored:
    project = services.projects.open(request)
    reply = services.memories.restore_checkpoint(project.root, request.name)
    _rescan(project, "a checkpoint was restored")
    return reply


@handles(DeleteCheckpoint)
def delete_checkpoint(services: Services, request: DeleteCheckpoint) -> CheckpointInfo:
    return services.memories.delete_checkpoint(services.projects.open(request).root, request.name)


@handles(ListCheckpoints)
def list_checkpoints(services: Services, request: ListCheckpoints) -> list[CheckpointInfo]:
    return services.memories.list_checkpoints(services.projects.open(request).root)


def _rescan(project: Project, reason: str) -> RecordIndex:
    """Read the project's files again, and return the index of its documents."""
    project.documents.rescan(reason).result()
    return project.documents.index


def _find_stored(services: Services, project: Project, request: Edit | Forget | GetMemory) -> MemoryInfo:
    """Find the memory that a request names. If it names a file instead, say so: no command changes one."""
    try:
        return services.memories.find(project.root, request.id)
    except UnknownMemoryError as unknown:
        try:
            source = _find_document(project, request.id, request.folder)
        except HookdError:
            raise unknown from None
        raise HookdError(f"{source} is a file, not a stored memory; edit or delete the file itself") from None


def _resolve_supersedes(services: Services, project: Project, request: Writing) -> Writing:
    """Replace the names that a person gave, such as "26c0" or "ADR-7", with the sources of those records."""
    if not request.supersedes:
        return request
    sources = []
    for name in request.supersedes:
        try:
            sources.append(services.memories.find(project.root, name).memory.source)
        except UnknownMemoryError:
            sources.append(_find_document(project, name, request.folder))
    return structs.replace(request, supersedes=tuple(sources))


def _resolve_globs(project: Project, request: Writing) -> Writing:
    if not request.applies_to:
        return request
    near = Path(os.path.realpath(os.fsdecode(request.folder)))
    globs = (glob_in_project(pattern, project.root, near) for pattern in request.applies_to)
    return structs.replace(request, applies_to=tuple(globs))


def _catalog_before(services: Services, project: Project) -> Catalog:
    """Return the records as they are before a write. Afterwards, the memory would be its own best match."""
    services.memories.identify(project.root)
    project.wait_until_scanned(_SCAN_SECONDS)
    return project.catalog()


def _with_outlook(services: Services, project: Project, before: Catalog, reply: Remembered) -> Remembered:
    """Add when Claude will see the memory, and the decision that it may contradict."""
    if not (record := project.get(reply.source)):
        return structs.replace(reply, delivery="Claude will not see it, because that file is not indexed.")
    catalog, embedder = project.catalog(), services.prompt_recall.embedder
    decision = decision_on_subject(
        before, catalog, record, services.code_scanner.counts(project.root), embedder
    )
    return structs.replace(
        reply,
        delivery=delivery_of(catalog, record, project.settings.surface, project.controls.paused),
        may_contradict=RelatedDecision(decision.source, decision.title) if decision else None,
    )


def _find_document(project: Project, name: str, near: bytes) -> str:
    """Return the source of the document with this name. A shared memory may be named by its id."""
    project.wait_until_scanned()
    label = MEMORY_PREFIX + name.removeprefix(MEMORY_PREFIX)
    shared = [record for record in project.documents.index.records() if record.label == label]
    records = shared or project.find(name, near)
    return records[0].id if len(records) == 1 else records[0].source
