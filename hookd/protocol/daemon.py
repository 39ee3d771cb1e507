"""Requests about the daemon itself: its status, stopping it, pausing and muting, and the status line."""

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest, Request
from hookd.records import Surfacing


class ProjectStatus(Struct, kw_only=True):
    """The state of one open project."""

    root: str
    documents: int
    passages: int
    memories: int
    pending_embeddings: int
    indexing: bool
    paused: bool
    watcher: str  # "starting", "watching" or "polling"
    last_scan: float  # In seconds since the epoch.
    last_scan_reason: str
    problems: list[str]  # Such as wrong settings and unreadable files.


class ModelStatus(Struct):
    name: str
    state: str  # "ready", "loading", "fetching", "missing", "damaged" or "off"


class PromptCounts(Struct):
    """How many prompts had each outcome since the daemon started."""

    answered: int = 0
    silent: int = 0
    # Those of the answered and silent prompts that were judged without the model, or on part of the index.
    degraded: int = 0
    late: int = 0
    failed: int = 0


class MemoryUse(Struct, kw_only=True):
    """How much of the machine's RAM the daemon occupies."""

    private_mb: int  # Its own data.
    rss_mb: int  # That, and the libraries' code, which the system takes back when it needs the room.


class Incident(Struct):
    """Something that went wrong in the daemon, and what was done about it."""

    time: float
    message: str


class TeamStatus(Struct, kw_only=True):
    name: str
    state: str  # "following", "connecting", "offline" or "refused"
    lag_seconds: float | None  # The time since the table was last read, or None if it never was.
    queued: int  # How many writes are waiting to be delivered.
    problem: str = ""


class DaemonStatus(Struct, kw_only=True):
    running: bool = True
    pid: int
    version: str
    uptime_seconds: float
    model: ModelStatus
    projects: list[ProjectStatus]
    prompts: PromptCounts
    latency_ms: dict[str, float]  # The p50, p95 and p99 of recent prompts, measured inside the daemon.
    incidents: list[Incident]  # Only the latest are kept.
    problems: list[str]  # Mistakes in the user's settings.
    team: TeamStatus | None = None
    ram: MemoryUse | None = None


class GetStatus(Request[DaemonStatus]):
    """Every release answers this for every other, so it never takes a field.

    Its result loses no field, and a new one has a default.
    """

    @classmethod
    def method(cls) -> str:
        return "Status"


class Stop(Request[None]):
    """Every release obeys this from every other, so it never takes a field."""


class Start(Request[None]):
    """This does nothing itself. Like most requests, it starts a daemon or replaces an older one."""


class StopIfUnwanted(Request[bool]):
    """Stop a daemon that has served only `check` and `audit`, and tell whether it is stopping."""


class ControlState(Struct):
    """Whether a project is paused, and which of its records are muted."""

    root: str
    paused: bool
    muted: list[str]  # Sources and ids, with those that a glob matches at present.
    globs: list[str] = []


class Pause(ProjectRequest[ControlState]):
    paused: bool


class Mute(ProjectRequest[ControlState]):
    """Mute or unmute all that is named. With no names, nothing changes and the current state is returned."""

    names: tuple[str, ...] = ()  # Any name may be a glob. If one is unknown, nothing changes.
    muted: bool = True


class GetLog(ProjectRequest[list[Surfacing]]):
    """List the latest times that hookd surfaced something in a project."""

    limit: int


class StatusLine(Struct, kw_only=True):
    paused: bool
    records: int | None = None  # It is None while the project is not open.
    indexing: bool = False
    last_surfaced: str = ""  # The name of the best record in the latest answer.


class GetStatusLine(ProjectRequest[StatusLine], kw_only=True):
    """Ask what the status line should show. This neither opens a project nor keeps one open."""

    conversation: str
    cwd: bytes = b""  # Where the conversation is now.
