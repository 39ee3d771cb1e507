"""Requests about the daemon itself: its status, stopping it, pausing and muting, and the status line."""

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest, Request
from hookd.records import Surfacing


class ProjectStatus(Struct, kw_only=True):
    root: str
    documents: int
    passages: int
    memories: int
    pending_embeddings: int
    indexing: bool
    paused: bool
    watcher: str  # "starting", "watching" or "polling"
    last_scan: float  # seconds since the epoch
    last_scan_reason: str
    problems: list[str]  # wrong settings, unreadable files


class ModelStatus(Struct):
    name: str
    state: str  # "ready", "loading", "fetching", "missing", "damaged" or "off"


class PromptCounts(Struct):
    answered: int = 0
    silent: int = 0
    degraded: int = 0  # of the answered and silent: judged without the model, or on a part of the index
    late: int = 0
    failed: int = 0


class Incident(Struct):
    time: float
    message: str


class TeamStatus(Struct, kw_only=True):
    name: str
    state: str  # "following", "connecting", "offline" or "refused"
    lag_seconds: float | None  # since the table was last read; None if it never was
    queued: int  # writes waiting to be delivered
    problem: str = ""


class DaemonStatus(Struct, kw_only=True):
    running: bool = True
    pid: int
    version: str
    uptime_seconds: float
    model: ModelStatus
    projects: list[ProjectStatus]
    prompts: PromptCounts
    latency_ms: dict[str, float]  # p50, p95 and p99 of recent prompts, inside the daemon
    incidents: list[Incident]  # what went wrong lately, and what was done about it
    problems: list[str]  # in the user's settings
    team: TeamStatus | None = None


class Status(Request[DaemonStatus]):
    pass


class Stop(Request[None]):
    pass


class ControlState(Struct):
    root: str
    paused: bool
    muted: list[str]


class Pause(ProjectRequest[ControlState]):
    paused: bool


class Mute(ProjectRequest[ControlState]):
    name: str | None  # None changes nothing
    muted: bool = True


class GetLog(ProjectRequest[list[Surfacing]]):
    limit: int


class StatusLine(Struct, kw_only=True):
    paused: bool
    records: int | None = None  # None while the project is not open
    indexing: bool = False
    last_surfaced: str = ""  # the name of the best record of the latest answer


class GetStatusLine(ProjectRequest[StatusLine], kw_only=True):
    """It opens no project, and keeps none open."""

    conversation: str
