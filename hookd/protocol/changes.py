"""The request of `hookd check`: which decisions a change to the code touches."""

from msgspec import Struct

from hookd.changes.change import Change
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
