"""Looking through records and their topics."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import asdict

from hookd.daemon.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.protocol.records import (
    ListRecords,
    ListSkipped,
    RecordDetail,
    RecordSummary,
    Show,
    SkippedFile,
    TopicCount,
    TopicRecords,
    Topics,
)
from hookd.recall.library import lineage_of
from hookd.records import Record
from hookd.text.topics import topics_of


@handles(Show)
def show(services: Services, request: Show) -> RecordDetail:
    project = services.projects.open_scanned(request.folder)
    record, *others = records = project.find(request.name, near=request.folder)
    lineage = project.corpus().derived(lineage_of)
    file = project.documents.reconciler.files.get(record.source)
    return RecordDetail(
        **asdict(summaries(project, [record])[0]),
        label=record.label,
        status_note=record.status_note,
        superseded_by=[successor.id for successor in lineage.successors(record)],
        supersedes=[predecessor.id for predecessor in lineage.predecessors(record)],
        triggers=list(record.triggers),
        topics=sorted(topics_of(record)),
        governs=list(record.governs),
        mentions=list(record.mentions),
        sha256=file.sha256 if file else "",
        text="\n\n".join(_text(each, titled=bool(others)) for each in records),
        also_in_file=[other.id for other in others],
        memory=services.memories.get(project.root, record.id) if record.is_captured else None,
    )


@handles(ListRecords)
def list_records(services: Services, request: ListRecords) -> list[RecordSummary]:
    project = services.projects.open_scanned(request.folder)
    records = [
        record for record in _candidates(project, request) if record.is_captured or not request.captured
    ]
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
    return [
        SkippedFile(folder.place.source(path), reason)
        for folder in services.projects.open_scanned(request.folder).folders
        for path, reason in sorted(folder.reconciler.left_out().items())
    ]


@handles(Topics)
def topics(services: Services, request: Topics) -> list[TopicCount]:
    counts: Counter[str] = Counter()
    for shelf in services.projects.open_scanned(request.folder).shelves():
        counts.update(shelf.topics.counts(request.namespace))
    return [TopicCount(*pair) for pair in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))]


@handles(TopicRecords)
def topic_records(services: Services, request: TopicRecords) -> list[RecordSummary]:
    project = services.projects.open_scanned(request.folder)
    records = (
        r for shelf in project.shelves() for r in shelf.topics.lookup(request.topic, request.namespace)
    )
    return summaries(project, sorted(records, key=lambda record: record.id))


def summaries(project: Project, records: Iterable[Record]) -> list[RecordSummary]:
    lineage = project.corpus().derived(lineage_of)
    copied = [name for name in RecordSummary.__struct_fields__ if name not in ("status", "muted")]
    return [
        RecordSummary(
            **{name: getattr(record, name) for name in copied},
            status=lineage.status(record),
            muted=record.source in project.controls.muted,
        )
        for record in records
    ]


def _candidates(project: Project, request: ListRecords) -> list[Record]:
    shelves = project.shelves()
    if request.recent:
        return [
            record for use in project.activity.usage() for shelf in shelves if (record := shelf.get(use.id))
        ]
    if request.spec_folder is None:
        return sorted(project.corpus().records, key=lambda record: record.source)
    records = (record for shelf in shelves for record in shelf.in_spec_folder(request.spec_folder))
    return sorted(records, key=lambda record: record.source)


def _text(record: Record, titled: bool) -> str:
    blocks, heading = [f"# {record.title}"] if titled else [], ""
    for passage in record.passages:
        if passage.heading and passage.heading != heading:
            blocks.append(f"## {passage.heading}")
        blocks.append(passage.text)
        heading = passage.heading
    return "\n\n".join(blocks)
