"""Requests that index a project, look through its records, and gather the data for its report."""

from typing import Any

from msgspec import Struct

from hookd.memory_format.model import Memory
from hookd.protocol.changes import AuditFinding
from hookd.protocol.daemon import PromptCounts
from hookd.protocol.guards import GuardSummary, Unguarded
from hookd.protocol.wire import ProjectRequest
from hookd.records import Kind, Record, Status, Tier


class SyncResult(Struct):
    indexed: int
    unchanged: int
    removed: int
    skipped: int
    warnings: list[str]
    settings_are_wrong: bool = False  # If so, the index may not hold what the user meant it to.


class Sync(ProjectRequest[SyncResult]):
    """Index and embed a project, and reply when that is done. `force` reads unchanged files again too."""

    force: bool = False


class NamedRecord(Struct, kw_only=True):
    """What every reply about a record begins with."""

    id: str
    source: str
    title: str
    status: Status | None  # The effective status, which takes account of what other records say.
    status_note: str = ""  # With no status, this is a wording that is not understood.


def naming(record: Record, status: Status | None) -> dict[str, Any]:
    """Return the fields of a `NamedRecord`."""
    return {name: getattr(record, name) for name in NamedRecord.__struct_fields__} | {"status": status}


class RecordSummary(NamedRecord, kw_only=True):
    kind: Kind
    family: str
    namespace: str
    tier: Tier
    tags: tuple[str, ...]
    date: str
    spec_folder: str
    origin: str
    muted: bool
    is_instruction: bool = False  # It is a memory that its wording makes an always-on rule.


class RecordDetail(RecordSummary, kw_only=True):
    label: str
    superseded_by: list[str]  # This and `supersedes` hold record ids.
    supersedes: list[str]
    triggers: list[str]
    topics: list[str]
    governs: list[str]
    mentions: list[str]
    sha256: str
    text: str
    also_in_file: list[str]  # The ids of the other records in the same file.
    chosen: list[str] = []  # What a decision chose and what it turned down, in its own words.
    rejected: list[str] = []
    memory: Memory | None = None  # It is set only for a captured memory.


class Show(ProjectRequest[RecordDetail]):
    name: str


class ListRecords(ProjectRequest[list[RecordSummary]]):
    kind: Kind | None = None
    status: Status | None = None
    namespace: str | None = None
    spec_folder: str | None = None
    topic: str | None = None
    captured: bool = False  # List only captured memories.
    recent: bool = False  # List only records that have surfaced, the latest first.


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


class ReportedRecord(RecordSummary, kw_only=True):
    label: str
    gist: str  # The start of the record's decision or summary.
    surfaced: int  # How many times it has surfaced.
    conflicts: dict[str, int] = {}  # How many it has caught, by occasion: "plan", "edit" or "command".
    opened: int = 0  # In how many conversations Claude went on to read it, and to name it in a reply.
    cited: int = 0
    good: int = 0  # These three are from `hookd feedback`.
    bad: int = 0
    raised_bar: float = 0.0


class Supersession(Struct):
    """The ids of a record and of the record that replaces it."""

    old: str
    new: str


class Concern(Struct):
    """One entry in the report's "Needs attention" section."""

    subject: str  # A record's id or a file's path. It is empty for the project as a whole.
    message: str
    kind: str = ""  # What the audit calls this, if it looks for it too.


class TokenUse(Struct):
    """What hookd added to conversations on one day, on one kind of occasion, or in one agent."""

    name: str  # An occasion such as "prompt", an agent's title, or a day in ISO 8601.
    times: int
    tokens: int  # Estimated from the number of characters.


class ProjectReport(Struct, kw_only=True):
    """Everything that `hookd report` shows: a project's records, and how they have been used."""

    root: str
    time: float
    paused: bool
    records: list[ReportedRecord]
    supersessions: list[Supersession]
    concerns: list[Concern]
    audit: list[AuditFinding] = []
    guard_tallies: dict[str, dict[str, int]] = {}  # By id, the times that each was "caught" and "waived".
    guards: list[GuardSummary] = []  # The client adds these two, which need a search of the code.
    unguarded: list[Unguarded] = []
    spending_since: float | None  # The time of the oldest entry in the project's log.
    spending_by_occasion: list[TokenUse]
    spending_by_agent: list[TokenUse]
    spending_by_day: list[TokenUse]  # The latest days, oldest first, including days with nothing spent.
    daemon_started: float
    prompts: PromptCounts  # This and the latency cover all projects since the daemon started.
    latency_ms: dict[str, float]


class GetReport(ProjectRequest[ProjectReport]):
    pass
