"""What hookd knows: a record is one decision, spec, note or captured memory, cut into passages.

How records have been used.
"""

from enum import StrEnum

from msgspec import Struct

MEMORY_PREFIX = "memory:"


class Status(StrEnum):
    ACCEPTED = "accepted"
    PROPOSED = "proposed"
    REJECTED = "rejected"
    DEPRECATED = "deprecated"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"


class Tier(StrEnum):
    CONSTITUTIONAL = "constitutional"
    CRITICAL = "critical"
    IMPORTANT = "important"
    NORMAL = "normal"
    TEMPORARY = "temporary"
    DEPRECATED = "deprecated"


class Kind(StrEnum):
    DECISION = "decision"
    SPEC = "spec"
    PLAN = "plan"
    TASKS = "tasks"
    RULE = "rule"
    NOTE = "note"
    DOC = "doc"
    FACT = "fact"
    IDENTITY = "identity"
    PREFERENCE = "preference"


class Role(StrEnum):
    """The part a passage plays in its record."""

    DECISION = "decision"  # what was decided or is required
    SUMMARY = "summary"
    CONTEXT = "context"
    ALTERNATIVES = "alternatives"  # options weighed and not taken: never to be quoted as the decision
    CONSEQUENCES = "consequences"
    REMOVED = "removed"  # a requirement that a change withdraws
    BODY = "body"


class Passage(Struct, frozen=True, array_like=True, gc=False):
    text: str  # markdown, with comments, invisible characters and credentials taken out
    heading: str = ""  # the headings above it, without the title, joined by " > "
    start_line: int = 0  # from 1 and inclusive; 0 when there is no file
    end_line: int = 0
    role: Role = Role.BODY


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str  # the source, with "#anchor" added where one file holds several records
    source: str  # a path relative to the project, or "memory:ID"
    title: str
    passages: tuple[Passage, ...]
    kind: Kind = Kind.DOC
    family: str = "docs"
    namespace: str = "context"
    tags: tuple[str, ...] = ()
    tier: Tier = Tier.NORMAL
    date: str = ""  # ISO 8601, as the record states it
    spec_folder: str = ""  # relative to the project
    label: str = ""  # what people call it: "ADR-7", "RFC-12"
    status: Status | None = None  # as the record states it; `Lineage` knows what others say of it
    status_note: str = ""  # such as "partially superseded by ADR-47"
    supersedes: tuple[str, ...] = ()  # references as written: paths, labels or "memory:ID"
    superseded_by: tuple[str, ...] = ()
    governs: tuple[str, ...] = ()  # declared globs of the source files it applies to
    mentions: tuple[str, ...] = ()  # paths and file names in its text
    triggers: tuple[str, ...] = ()
    declares_triggers: bool = False  # its author chose the triggers; derived ones are weaker evidence
    keywords: tuple[str, ...] = ()
    only_when_named: bool = False  # a manual rule
    origin: str = ""  # the shared folder or team it came from; empty for the project's own
    clashes: tuple[str, ...] = ()  # where it contradicts itself, such as two statuses

    @property
    def is_captured(self) -> bool:
        return self.source.startswith(MEMORY_PREFIX)


class Document(Struct, frozen=True, omit_defaults=True):
    """What reading one file gave."""

    records: tuple[Record, ...] = ()
    skipped: str = ""  # why there are no records
    warning: str = ""  # something wrong with the file that its owner should hear about


class Usage(Struct, frozen=True, gc=False):
    id: str
    times: int
    last_access: float


class Surfacing(Struct, frozen=True, gc=False):
    """One time that hookd spoke."""

    time: float
    occasion: str  # "prompt", "start", "file", "failure" or "subagent"
    ids: tuple[str, ...]
    characters: int
