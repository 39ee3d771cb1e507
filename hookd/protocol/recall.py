"""Asking for records outright, and asking why hookd spoke or stayed silent."""

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest, Request
from hookd.records import Kind, Status, Tier

DEFAULT_LIMIT = 10


class Hit(Struct, kw_only=True):
    id: str
    source: str
    title: str
    status: Status | None  # as it stands, whatever the record says of itself
    score: float  # 1 for the best; it orders one search, and says nothing across searches
    text: str
    lines: str  # "14-22"; empty when there is no file
    kind: Kind
    namespace: str
    tier: Tier
    origin: str
    note: str  # what it replaces or is replaced by


class Search(ProjectRequest[list[Hit]], kw_only=True):
    query: str
    limit: int = DEFAULT_LIMIT
    namespace: str | None = None
    deep: bool = False


class LoadReranker(Request[None]):
    """The first time, this downloads the model of a deep search."""


class TriggerMatch(Struct, kw_only=True):
    id: str
    source: str
    title: str
    status: Status | None
    phrases: list[str]  # its trigger phrases that occur in the text


class MatchTriggers(ProjectRequest[list[TriggerMatch]], kw_only=True):
    text: str
    limit: int = DEFAULT_LIMIT


class Considered(Struct, kw_only=True):
    id: str
    source: str
    title: str
    status: Status | None
    outcome: str  # "quoted", "pointer" or "held"
    reason: str
    relevance: float | None = None  # a file's records are looked up, not judged
    evidence: dict[str, float] = {}


class Explanation(Struct, kw_only=True):
    subject: str  # the prompt or the file
    spoke: bool
    reason: str
    candidates: list[Considered]
    context: str = ""  # exactly what Claude is given
    intent: str = ""
    topics: list[str] = []
    used_meaning: bool = False


class Why(ProjectRequest[Explanation], kw_only=True):
    prompt: str | None = None  # None for the project's last one


class WhyFile(ProjectRequest[Explanation], kw_only=True):
    path: bytes  # absolute, or relative to `folder`


class LabelledPrompt(Struct, kw_only=True):
    """One line of the file that `hookd eval` reads."""

    prompt: str
    relevant: list[str]  # sources, any of which is a hit; none means that silence is right
    id: str | int = ""
    kind: str = ""
    history: list[str] = []
    also_ok: list[str] = []
    stale: list[str] = []


class Miss(Struct, kw_only=True):
    id: str | int
    prompt: str
    relevant: list[str]
    shown: list[str]


class Scores(Struct, kw_only=True):
    """A share is None when the file has no prompt that it could be taken over."""

    prompts: int
    hit: float | None
    quoted: float | None
    silence: float | None
    precision: float | None
    stale: int
    chars: float
    p50: float  # milliseconds inside the daemon
    p95: float
    by_kind: dict[str, float]
    misses: list[Miss]
    unknown_sources: list[str]  # labelled relevant, but not indexed


class Evaluate(ProjectRequest[Scores], kw_only=True):
    prompts: list[LabelledPrompt]
