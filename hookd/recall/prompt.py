"""From a prompt to the memories for it. The hook, `hookd why` and `hookd eval` all come through here.

What a prompt is after.
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.detector import Detector
from hookd.recall.precedence import Choice, shortlist
from hookd.recall.ranking.gate import Judgement, judge
from hookd.recall.ranking.query import Query, read_search
from hookd.recall.ranking.query_embedder import QueryEmbedder
from hookd.recall.render.block import Citation
from hookd.recall.render.budget import quote
from hookd.settings import DetectorSettings, Intent
from hookd.text.terms import terms

# Waiting for the model or the detector ends this long before the deadline, to judge and reply in time.
RESERVE_SECONDS = 0.025
_WARM_UP_SECONDS = 0.05

_SAMPLE = 600  # characters; a request has shown its intent by then

# The first that matches wins: "why does it fail" is about the failure, and "how does it work" asks no steps.
_SIGNALS: dict[Intent, str] = {
    "comparison": r"differences?\s+between|differs?\s+from|vs|versus|compar(?:e[ds]?|ing|ison)|"
    r"pros\s+and\s+cons|trade-?offs?|(?:better|worse)\s+than|which\s+is\s+(?:better|best|faster)|"
    r"should\s+(?:we|i)\s+use\s+\S+\s+or",
    "troubleshooting": r"fail(?:s|ed|ing)?|crash\w*|broken?|breaks|bugs?|debug\w*|fix(?:ing)?|traceback|"
    r"panic\w*|hangs?|flaky|troubleshoot\w*|(?:error|exception|failure)s?(?!\s+(?:handl|type|code|messag))|"
    r"(?:not|isn't|doesn't|won't|stopped)\s+work\w*",
    "location": r"where(?:'s)?|which\s+(?:file|module|folder|directory|package|class)|locate|find",
    "explanation": r"why|what(?:'s|\s+(?:is|are|does|was))|explain|describe|purpose\s+of|"
    r"how\s+(?:does|is|are)",
    "how-to": r"how\s+(?:do|to|can|should|would)|steps\s+(?:to|for)|implement|create|build|add|write|"
    r"set\s+up|configure",
}
_PATTERNS = {intent: re.compile(rf"\b(?:{signals})\b") for intent, signals in _SIGNALS.items()}


@dataclass(frozen=True)
class PromptResult:
    """What was decided for one query, and the grounds."""

    query: Query
    judgement: Judgement
    intent: Intent = "general"
    proposed_topics: tuple[str, ...] = ()
    choices: list[Choice] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    held: dict[str, str] = field(default_factory=dict)  # why a record that passed the gate is not shown
    degraded: bool = False


@dataclass(frozen=True)
class PromptRecall:
    embedder: QueryEmbedder
    detector: Detector

    def recall(
        self,
        catalog: Catalog,
        query: Query,
        conversation: Conversation,
        detector: DetectorSettings,
        deadline: float,
        reserved: int = 0,
    ) -> PromptResult:
        """It changes nothing. `reserved` is the part of the budget that other lines of the block need."""
        if not catalog.corpus.records:
            return PromptResult(query, Judgement([], "this project has no records", used_meaning=False))
        deadline -= RESERVE_SECONDS
        meaning = self.embedder.begin(query.texts, deadline)
        proposal = self.detector.begin(detector, query.request, deadline)
        judgement = judge(catalog.corpus, query, meaning, catalog.settings.eagerness)
        proposed = proposal()
        topics = proposed.topics if proposed else ()
        if (widened := _with_topics(query, topics)).terms != query.terms:
            second = judge(catalog.corpus, widened, meaning, catalog.settings.eagerness)
            judgement = max(judgement, second, key=_confidence)  # a poor proposal takes nothing away
        meaning.abandon()

        intent = proposed.intent if proposed else detect_intent(query.request)
        weights = catalog.settings.intent_weights.get(intent, {})
        listed = shortlist(catalog, judgement.candidates, query.request, weights)
        citations = quote(catalog, listed.choices, set(query.terms), conversation, listed.held, reserved)
        nothing_is_embedded = (
            query.is_english and not judgement.used_meaning and self.embedder.loader.model is not None
        )
        degraded = meaning.was_missed or nothing_is_embedded
        return PromptResult(
            query, judgement, intent, topics, listed.choices, citations, listed.held, degraded
        )

    def prepare(self, catalog: Catalog, detector: DetectorSettings) -> None:
        """Load and build now what the first prompt would otherwise wait for."""
        self.detector.prepare(detector)
        query = read_search(catalog.corpus.records[0].title if catalog.corpus.records else "")
        meaning = self.embedder.begin(query.texts, time.monotonic() + _WARM_UP_SECONDS)
        judge(catalog.corpus, query, meaning, catalog.settings.eagerness)

    def close(self) -> None:
        self.embedder.close()
        self.detector.close()


def _with_topics(query: Query, topics: Sequence[str]) -> Query:
    added = [term for term in dict.fromkeys(terms(" ".join(topics))) if term not in query.terms]
    return replace(query, terms=(*query.terms, *added)) if added else query


def _confidence(judgement: Judgement) -> float:
    return max((candidate.relevance for candidate in judgement.candidates), default=0.0)


def detect_intent(request: str) -> Intent:
    sample = request[:_SAMPLE].lower().replace("’", "'")
    return next((intent for intent, pattern in _PATTERNS.items() if pattern.search(sample)), "general")
