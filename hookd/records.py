"""The types that every layer shares.

A `Record` is one decision, spec, note or captured memory, cut into `Passage`s. `Usage` and `Surfacing` keep
track of when records were shown.
"""

import time
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

MEMORY_PREFIX = "memory:"

_LONGEST_WORDING = 40


class Status(StrEnum):
    ACCEPTED = "accepted"
    PROPOSED = "proposed"
    REJECTED = "rejected"
    DEPRECATED = "deprecated"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"


def is_retired(status: Status | None) -> bool:
    """Tell whether a record was turned down or has had its day. A proposal is not retired, nor in force."""
    return status in (Status.REJECTED, Status.DEPRECATED, Status.SUPERSEDED, Status.ARCHIVED)


def is_in_force(status: Status | None, note: str) -> bool:
    """Tell whether a record is accepted or states no status. Unknown wording, as in "On hold", is neither."""
    return status is Status.ACCEPTED or (status is None and not note)


def status_label(status: Status | None, note: str) -> str:
    """Return a status as it is shown. One that is not understood keeps its wording: "unknown: On hold"."""
    if status or not note:
        return status or ""
    return f"unknown: {note if len(note) <= _LONGEST_WORDING else note[: _LONGEST_WORDING - 1] + '…'}"


class Tier(StrEnum):
    """How much a record matters."""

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
    """The part that a passage plays in its record."""

    DECISION = "decision"  # What was decided or is required.
    SUMMARY = "summary"
    CONTEXT = "context"
    ALTERNATIVES = "alternatives"  # Options that were not taken. They are never quoted as the decision.
    CONSEQUENCES = "consequences"
    REMOVED = "removed"  # A requirement that a change withdraws.
    BODY = "body"


class Passage(Struct, frozen=True, array_like=True, gc=False):
    text: str  # Markdown, with comments, invisible characters and credentials removed.
    heading: str = ""  # The headings above it, without the title, joined by " > ".
    start_line: int = 0  # Lines count from 1 and include `end_line`. Both are 0 if there is no file.
    end_line: int = 0
    role: Role = Role.BODY


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str  # The source, with "#anchor" added if the file holds several records.
    source: str  # A path relative to the project, or "memory:ID".
    title: str
    passages: tuple[Passage, ...]
    kind: Kind = Kind.DOC
    family: str = "docs"
    namespace: str = "context"
    tags: tuple[str, ...] = ()
    tier: Tier = Tier.NORMAL
    date: str = ""  # The date that the record states, in ISO 8601.
    spec_folder: str = ""  # Relative to the project.
    label: str = ""  # What people call the record, such as "ADR-7" or "RFC-12".
    link_names: tuple[str, ...] = ()  # The names that its title declares for links, such as Sphinx's `:ref:`.
    status: Status | None = None  # What the record itself states. `Lineage` adds what others say of it.
    status_note: str = ""  # Such as "partially superseded by ADR-47", or a status that is not understood.
    supersedes: tuple[str, ...] = ()  # References as they were written: paths, labels or "memory:ID".
    superseded_by: tuple[str, ...] = ()
    governs: tuple[str, ...] = ()  # The globs that it declares for the source files it applies to.
    forbids: tuple[str, ...] = ()  # The names that its front matter says the code must not use.
    mentions: tuple[str, ...] = ()  # The paths and file names that occur in its text.
    triggers: tuple[str, ...] = ()
    declares_triggers: bool = False  # Its author chose the triggers. Derived ones are weaker evidence.
    keywords: tuple[str, ...] = ()
    only_when_named: bool = False  # It is a manual rule, which applies only when a prompt names it.
    is_instruction: bool = False  # It is a memory that its wording alone makes an always-on rule.
    origin: str = ""  # The shared folder or team that it came from. It is empty for the project's own.
    clashes: tuple[str, ...] = ()  # Ways in which it contradicts itself, such as stating two statuses.
    metadata_source: str = ""  # A file beside the source that gave some of its fields, such as kep.yaml.

    @property
    def has_unknown_status(self) -> bool:
        """Whether it states a status that hookd does not understand. That is never taken for accepted."""
        return self.status is None and bool(self.status_note)

    @property
    def is_always_on_rule(self) -> bool:
        return self.tier is Tier.CONSTITUTIONAL or self.is_instruction

    @property
    def is_captured(self) -> bool:
        return self.source.startswith(MEMORY_PREFIX)

    @property
    def is_memory(self) -> bool:
        """Whether someone asked hookd to remember it, in the store or as a shared file."""
        return self.is_captured or self.label.startswith(MEMORY_PREFIX)


def age_in_days(record: Record) -> float | None:
    """Return the days since the date that the record states, or None if it states no valid date."""
    try:
        return (time.time() - datetime.fromisoformat(record.date).timestamp()) / 86_400
    except (ValueError, OverflowError, OSError):
        return None


class Document(Struct, frozen=True, omit_defaults=True):
    """The result of reading one file."""

    records: tuple[Record, ...] = ()
    skipped: str = ""  # The reason, if the file gave no records.
    warning: str = ""  # A problem with the file that its owner should be told about.


class Usage(Struct, frozen=True, gc=False):
    """How many times a record has surfaced, and when it last did."""

    id: str
    times: int
    last_access: float


class Surfacing(Struct, frozen=True, gc=False):
    """One entry in a project's log: a time when hookd showed records to an agent."""

    time: float
    occasion: str  # "prompt", "start", "file", "failure", "plan", "edit", "command" or "subagent"
    ids: tuple[str, ...]  # It is empty if only the decision list was given.
    characters: int
    agent: str = "claude"  # Its name in `hookd.agents`. An entry from before there were others has none.
