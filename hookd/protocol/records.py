"""Indexing a project, and looking through its records.

How one project's records stand and have been used.
"""

from msgspec import Struct

from hookd.memories.model import Memory
from hookd.protocol.daemon import PromptCounts
from hookd.protocol.wire import ProjectRequest
from hookd.records import Kind, Status, Tier


class SyncResult(Struct):
    indexed: int
    unchanged: int
    removed: int
    skipped: int
    warnings: list[str]
    settings_are_wrong: bool = False  # so the index may not be what was meant


class Sync(ProjectRequest[SyncResult]):
    force: bool = False


class RecordSummary(Struct, kw_only=True):
    id: str
    source: str
    title: str
    status: Status | None  # with what other records say of it taken into account
    kind: Kind
    family: str
    namespace: str
    tier: Tier
    tags: tuple[str, ...]
    date: str
    spec_folder: str
    origin: str
    muted: bool


class RecordDetail(RecordSummary, kw_only=True):
    label: str
    status_note: str
    superseded_by: list[str]  # ids
    supersedes: list[str]
    triggers: list[str]
    topics: list[str]
    governs: list[str]
    mentions: list[str]
    sha256: str
    text: str
    also_in_file: list[str]  # the ids of the other records of a file that holds several
    memory: Memory | None = None  # for a captured one


class Show(ProjectRequest[RecordDetail]):
    name: str


class ListRecords(ProjectRequest[list[RecordSummary]]):
    kind: Kind | None = None
    status: Status | None = None
    namespace: str | None = None
    spec_folder: str | None = None
    captured: bool = False  # memories alone
    recent: bool = False  # only those that have surfaced, the latest first


class SkippedFile(Struct):
    source: str
    reason: str


class ListSkipped(ProjectRequest[list[SkippedFile]]):
    pass


class TopicCount(Struct):
    topic: str
    count: int


class Topics(ProjectRequest[list[TopicCount]]):
    namespace: str | None = None


class TopicRecords(ProjectRequest[list[RecordSummary]]):
    topic: str
    namespace: str | None = None


class ReportedRecord(RecordSummary, kw_only=True):
    label: str
    gist: str  # the start of its decision or summary
    surfaced: int  # how many times


class Supersession(Struct):
    old: str  # ids
    new: str


class Concern(Struct):
    subject: str  # a record's id or a file's path; empty for the project as a whole
    message: str


class Spending(Struct):
    name: str  # an occasion, or a day in ISO 8601
    times: int
    tokens: int  # estimated from the number of characters


class ProjectReport(Struct, kw_only=True):
    root: str
    time: float
    paused: bool
    records: list[ReportedRecord]
    supersessions: list[Supersession]
    concerns: list[Concern]
    spending_since: float | None  # the journal's oldest entry
    spending_by_occasion: list[Spending]
    spending_by_day: list[Spending]  # the latest days, oldest first, quiet ones included
    daemon_started: float
    prompts: PromptCounts  # in every project, since the daemon started; so is the latency
    latency_ms: dict[str, float]


class GetReport(ProjectRequest[ProjectReport]):
    pass
