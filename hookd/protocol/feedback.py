"""The request that tells hookd whether what it showed was welcome."""

from typing import Literal

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest

FeedbackVerdict = Literal["good", "bad", "undo"]


class RatedRecord(Struct, kw_only=True):
    id: str
    source: str
    title: str
    good: int  # These count all of its votes in the project.
    bad: int
    raised_bar: float  # In log-odds.


class FeedbackGiven(Struct, kw_only=True):
    verdict: FeedbackVerdict
    occasion: str  # What the records were shown for, as `hookd log` names it. It is empty after an undo.
    records: list[RatedRecord]


class GiveFeedback(ProjectRequest[FeedbackGiven], kw_only=True):
    """Vote on the last thing shown, or on one record's last showing.

    "undo" takes back the last feedback, or all feedback on the record that is named.
    """

    verdict: FeedbackVerdict
    name: str = ""
