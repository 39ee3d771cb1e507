"""The requests that compare decisions with the code: those of `hookd check` and `hookd audit`."""

from typing import Literal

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
    reason: str  # For a guard, what it says.
    conflict: bool = False  # A guard of that level has fired, and is not waived.
    quote: str = ""  # The words of the record that a guess rests on, or else the start of its decision.
    kind: Literal["guard", "guess", "rule-change"] = "guess"
    guard: str | None = None  # The id of the guard that has fired.
    text: str = ""  # The line that it has fired on.
    waived: bool = False
    waiver: str = ""  # The reason that was given for waiving it.


class Check(ProjectRequest[list[CheckFinding]], kw_only=True):
    """Asks for hookd's guesses, surest first. The client runs the guards itself."""

    changes: list[Change]
    to_publish: bool = False  # Others will read the result, so only what git has committed or staged counts.


class AuditFinding(Struct, frozen=True, kw_only=True):
    kind: str  # Such as "dead-link". `hookd audit --help` lists them.
    source: str  # The record's.
    message: str
    line: int = 0  # In the record, if it is about one place.


class Audit(ProjectRequest[list[AuditFinding]], kw_only=True):
    """Which decisions look stale."""
