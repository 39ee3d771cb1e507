"""How one project's records stand and have been used."""

from msgspec import Struct

from hookd.protocol.lifecycle import PromptCounts
from hookd.protocol.records import RecordSummary
from hookd.protocol.wire import ProjectRequest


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


class Survey(Struct, kw_only=True):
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


class TakeSurvey(ProjectRequest[Survey]):
    pass
