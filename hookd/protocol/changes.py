"""The requests that compare decisions with the code: those of `hookd check` and `hookd audit`."""

from msgspec import Struct

from hookd.events import Change
from hookd.protocol.wire import ProjectRequest
from hookd.records import Status


class CheckFinding(Struct, kw_only=True):
    source: str  # The record's.
    title: str
    status: Status | None
    status_note: str = ""
    path: str  # The changed file.
    line: int
    reason: str
    conflict: bool  # The change uses what the record rejects.
    quote: str  # The words of the record that reject it, or else the start of its decision.


class Check(ProjectRequest[list[CheckFinding]], kw_only=True):
    """The findings come surest first."""

    changes: list[Change]
    to_publish: bool = False  # Others will read the result, so only what git has committed or staged counts.


class AuditFinding(Struct, frozen=True, kw_only=True):
    kind: str  # Such as "dead-link". `hookd audit --help` lists them.
    source: str  # The record's.
    message: str
    line: int = 0  # In the record, if it is about one place.


class Audit(ProjectRequest[list[AuditFinding]], kw_only=True):
    """Which decisions look stale."""
