"""Bringing a project's index up to the disk, and counting what changed."""

import time
from collections.abc import Generator
from concurrent.futures import wait

from hookd.daemon.backlog import REPORT_SECONDS, until_embedded
from hookd.daemon.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.paths import printable
from hookd.protocol.records import Sync, SyncResult
from hookd.protocol.wire import Progress


@handles(Sync)
def sync(services: Services, request: Sync) -> Generator[Progress, None, SyncResult]:
    began = time.monotonic()
    project = services.projects.open(request.folder)
    services.embedder.slot.follow(services.settings.model)
    yield from _read_files(project, request.force)
    yield from until_embedded(services, project)
    warnings = [*project.configuration.problems, *project.warnings()]
    if (state := services.embedder.slot.state) in ("missing", "damaged"):
        warnings.append(f"the model is {state}, so only keywords are indexed; run hookd install to fetch it")
    return _count(project, began, list(map(printable, warnings)))


def _read_files(project: Project, force: bool) -> Generator[Progress]:
    for folder in project.folders:
        scan = folder.rescan("sync", force=force, mend=True)
        while not wait([scan], REPORT_SECONDS).done:
            yield Progress("Reading", *folder.reconciler.progress)
        scan.result()


def _count(project: Project, since: float, warnings: list[str]) -> SyncResult:
    """By time, since the watcher or the first scan may have done part of this sync's work."""
    result = SyncResult(indexed=0, unchanged=0, removed=0, skipped=0, warnings=warnings)
    result.settings_are_wrong = project.configuration.has_mistakes
    for reconciler in (folder.reconciler for folder in project.folders):
        read = [file.path for file in list(reconciler.files.values()) if not file.skipped]
        indexed = sum(reconciler.indexed_at.get(path, 0) >= since for path in read)
        result.indexed += indexed
        result.unchanged += len(read) - indexed
        result.removed += sum(moment >= since for moment in list(reconciler.removed_at))
        result.skipped += sum(not path.endswith("/") for path in reconciler.left_out())
    return result
