"""Requests that search the records, explain why hookd spoke or stayed silent, and score its choices."""

from msgspec import Struct, field

from hookd.protocol.records import NamedRecord
from hookd.protocol.wire import ProjectRequest, Request
from hookd.records import Kind, Tier

DEFAULT_LIMIT = 10


class Hit(NamedRecord, kw_only=True):
    """One search result."""

    score: float  # The best hit scores 1. Scores from different searches cannot be compared.
    text: str
    lines: str  # Such as "14-22". It is empty if the record has no file.
    kind: Kind
    namespace: str
    tier: Tier
    origin: str
    note: str  # A sentence on what the record replaces, or is replaced by.


class Search(ProjectRequest[list[Hit]], kw_only=True):
    query: str
    limit: int = DEFAULT_LIMIT
    namespace: str | None = None
    deep: bool = False


class LoadReranker(Request[None]):
    """Load the model that a deep search uses. The first call downloads it."""


class TriggerMatch(NamedRecord, kw_only=True):
    phrases: list[str]  # The record's trigger phrases that occur in the text.


class MatchTriggers(ProjectRequest[list[TriggerMatch]], kw_only=True):
    text: str
    limit: int = DEFAULT_LIMIT


class ExplainedCandidate(NamedRecord, kw_only=True):
    """A record that was a candidate for a prompt or a file, and what became of it."""

    outcome: str  # "quoted", "pointer" or "held"
    reason: str
    relevance: float | None = None  # It is None for a file, whose records are looked up and not scored.
    evidence: dict[str, float] = field(default_factory=dict)
    match: str = ""  # A sentence on which words or meaning matched.


class Explanation(Struct, kw_only=True):
    occasion: str = "prompt"  # What kind of thing is explained, as `hookd log` names it.
    subject: str  # The prompt, the file or the command that is explained.
    spoke: bool
    reason: str
    candidates: list[ExplainedCandidate]
    agent: str = ""  # The name of the agent that the answer was for.
    context: str = ""  # The block that it is given.
    intent: str = ""
    topics: list[str] = []
    used_meaning: bool = False  # Whether embeddings were used as well as keywords.
    notes: list[str] = []  # Sentences on how the prompt was read, such as what earlier turns added.
    last_shown: "Explanation | None" = None  # The last time that hookd spoke, if it was not for this prompt.


class Why(ProjectRequest[Explanation], kw_only=True):
    prompt: str | None = None  # With None, the project's last prompt is explained.


class WhyChange(ProjectRequest[Explanation], kw_only=True):
    """Explain the last plan, edit or install that was checked in the project."""


class WhyFile(ProjectRequest[Explanation], kw_only=True):
    path: bytes  # Absolute, or relative to `folder`.


class LabelledPrompt(Struct, kw_only=True):
    """One line of the file that `hookd eval` reads."""

    prompt: str
    relevant: list[str]  # Showing any of these sources is a hit. If there are none, silence is right.
    id: str | int = ""
    kind: str = ""
    history: list[str] = []
    also_ok: list[str] = []
    stale: list[str] = []


class Miss(Struct, kw_only=True):
    """A labelled prompt that hookd got wrong."""

    id: str | int
    prompt: str
    relevant: list[str]
    shown: list[str]


class Scores(Struct, kw_only=True):
    """The result of `hookd eval`. A rate is None if the file has no prompt that it applies to."""

    prompts: int
    hit: float | None
    quoted: float | None
    silence: float | None
    precision: float | None
    stale: int
    chars: float
    p50: float  # In milliseconds, measured inside the daemon.
    p95: float
    by_kind: dict[str, float]
    misses: list[Miss]
    unknown_sources: list[str]  # Sources that are labelled relevant but are not indexed.


class Evaluate(ProjectRequest[Scores], kw_only=True):
    prompts: list[LabelledPrompt]
