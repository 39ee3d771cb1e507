"""Handles requests that index a project's files, and that list or show its records."""

import time
from collections import Counter
from collections.abc import Generator, Iterable
from concurrent.futures import wait

from msgspec.structs import asdict

from hookd.checks.guesses.judge import binding_rows
from hookd.checks.guesses.options import Options, options_of
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.paths import printable
from hookd.protocol.records import (
    ListRecords,
    ListSkipped,
    RecordDetail,
    RecordSummary,
    Show,
    SkippedFile,
    Sync,
    SyncResult,
    TopicCount,
    Topics,
)
from hookd.protocol.wire import Progress
from hookd.recall.catalog import lineage_of
from hookd.recall.files import is_binding
from hookd.records import Record
from hookd.text.terms import topics_of

_PROGRESS_SECONDS = 0.1
_STALLED_SECONDS = 300


@handles(Sync)
def sync(services: Services, request: Sync) -> Generator[Progress, None, SyncResult]:
    began = time.monotonic()
    project = services.projects.open(request)
    yield from until_current(services, project, request.force)
    warnings = [*project.problems(), *project.warnings()]
    if (state := services.embedder.loader.state) in ("missing", "damaged"):
        warnings.append(f"the model is {state}, so only keywords are indexed; run hookd install to fetch it")
    return _count(project, began, list(map(printable, warnings)))


def until_current(services: Services, project: Project, force: bool = False) -> Generator[Progress]:
    """Yield progress until the index, its vectors and the scan of the code match the files on disk."""
    services.embedder.loader.follow(services.settings.model)
    yield from until_read(services, project, force)
    yield from until_embedded(services, project)


def until_read(services: Services, project: Project, force: bool = False) -> Generator[Progress]:
    """Do as `until_current` does, without waiting for vectors."""
    for folder in project.folders:
        scan = folder.rescan("sync", force=force, retry_failed=True)
        while not wait([scan], _PROGRESS_SECONDS).done:
            yield Progress("Reading", *folder.reconciler.progress)
        scan.result()
    has_decisions = project.corpus().derived(binding_rows).any()
    scans = [services.code_scanner.rescan(project.root)] if has_decisions else []
    while wait(scans, _PROGRESS_SECONDS).not_done:
        yield Progress("Scanning the code", 0, 1)


def _count(project: Project, since: float, warnings: list[str]) -> SyncResult:
    """Count what has changed since the sync began. The watcher or the first scan may have done some of it."""
    result = SyncResult(indexed=0, unchanged=0, removed=0, skipped=0, warnings=warnings)
    result.settings_are_wrong = project.configuration.has_mistakes
    for reconciler in (folder.reconciler for folder in project.folders):
        read = [file.path for file in reconciler.files_for(project.agent) if not file.skipped]
        indexed = sum(reconciler.indexed_at.get(path, 0) >= since for path in read)
        result.indexed += indexed
        result.unchanged += len(read) - indexed
        result.removed += sum(when >= since for when in list(reconciler.removed_at))
        result.skipped += sum(not path.endswith("/") for path in reconciler.left_out(project.agent))
    return result


def until_embedded(services: Services, project: Project) -> Generator[Progress]:
    """Yield progress until every one of the project's records has its vectors."""
    embedder = services.embedder
    embedder.loader.wait()
    embedder.wake()
    total, before, moved = 0, 0, time.monotonic()
    while pending := sum(map(embedder.pending, project.indexes())):
        if pending != before or embedder.loader.state == "fetching":
            before, moved = pending, time.monotonic()
        elif time.monotonic() - moved > _STALLED_SECONDS:
            raise HookdError("embedding has stalled, though keywords work; see hookd status")
        total = max(total, pending)
        yield Progress("Embedding" if embedder.loader.model else "Getting the model", total - pending, total)
        time.sleep(_PROGRESS_SECONDS)


@handles(Show)
def show(services: Services, request: Show) -> RecordDetail:
    project = services.projects.open_scanned(request)
    record, *others = records = project.find(request.name, near=request.folder)
    lineage = project.corpus().derived(lineage_of)
    file = project.documents.reconciler.files.get(record.source)
    options = options_of(record) if is_binding(record) else Options()
    return RecordDetail(
        **asdict(summaries(project, [record])[0]),
        label=record.label,
        superseded_by=[successor.id for successor in lineage.successors(record)],
        supersedes=[predecessor.id for predecessor in lineage.predecessors(record)],
        triggers=list(record.triggers),
        topics=sorted(topics_of(record)),
        governs=list(record.governs),
        mentions=list(record.mentions),
        chosen=[option.name for option in options.chosen],
        rejected=[*record.forbids, *(option.name for option in options.rejected)],
        sha256=file.sha256 if file else "",
        text="\n\n".join(_text(each, titled=bool(others)) for each in records),
        also_in_file=[other.id for other in others],
        memory=services.memories.get(project.root, record.id) if record.is_captured else None,
    )


@handles(ListRecords)
def list_records(services: Services, request: ListRecords) -> list[RecordSummary]:
    project = services.projects.open_scanned(request)
    records = [each for each in _candidates(project, request) if each.is_captured or not request.captured]
    return [
        summary
        for summary in summaries(project, records)
        if request.kind in (None, summary.kind)
        and request.status in (None, summary.status)
        and request.namespace in (None, summary.namespace)
        and request.spec_folder in (None, summary.spec_folder)
    ]


@handles(ListSkipped)
def list_skipped(services: Services, request: ListSkipped) -> list[SkippedFile]:
    project = services.projects.open_scanned(request)
    return [
        SkippedFile(folder.location.source(path), reason)
        for folder in project.folders
        for path, reason in sorted(folder.reconciler.left_out(project.agent).items())
    ]


@handles(Topics)
def topics(services: Services, request: Topics) -> list[TopicCount]:
    counts: Counter[str] = Counter()
    for index in services.projects.open_scanned(request).indexes():
        counts.update(index.topic_counts(request.namespace))
    return [TopicCount(*pair) for pair in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))]


def summaries(project: Project, records: Iterable[Record]) -> list[RecordSummary]:
    catalog = project.catalog()
    copied = [name for name in RecordSummary.__struct_fields__ if name not in ("status", "muted")]
    return [
        RecordSummary(
            **{name: getattr(record, name) for name in copied},
            status=catalog.status(record),
            muted=catalog.is_muted(record),
        )
        for record in records
    ]


def _candidates(project: Project, request: ListRecords) -> list[Record]:
    if request.recent:
        return [record for use in project.activity.usage() if (record := project.get(use.id))]
    if (topic := request.topic) is not None:
        records = [record for index in project.indexes() for record in index.on_topic(topic)]
        return sorted(records, key=lambda record: record.id)
    if request.spec_folder is None:
        return sorted(project.corpus().records, key=lambda record: record.source)
    records = [record for index in project.indexes() for record in index.in_spec_folder(request.spec_folder)]
    return sorted(records, key=lambda record: record.source)


def _text(record: Record, titled: bool) -> str:
    blocks, heading = [f"# {record.title}"] if titled else [], ""
    for passage in record.passages:
        if passage.heading and passage.heading != heading:
            blocks.append(f"## {passage.heading}")
        blocks.append(passage.text)
        heading = passage.heading
    return "\n\n".join(blocks)
