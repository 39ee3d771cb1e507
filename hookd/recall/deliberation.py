"""From a prompt to the memories for it. The hook, `hookd why` and `hookd eval` all come through here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hookd.recall.block import Memory
from hookd.recall.conversation import Conversation
from hookd.recall.detector import Detector
from hookd.recall.intent import detect_intent
from hookd.recall.library import Library
from hookd.recall.meaning import QueryEmbedder
from hookd.recall.precedence import Choice, shortlist
from hookd.recall.quoting import quote
from hookd.recall.relevance.judge import Judgement, judge
from hookd.recall.relevance.query import Query, read_search
from hookd.settings.schema import DetectorSettings, Intent
from hookd.text.terms import terms

# Waiting for the model or the detector ends this long before the deadline, to judge and reply in time.
RESERVE_SECONDS = 0.025
_WARM_UP_SECONDS = 0.05


@dataclass(frozen=True)
class Deliberation:
    """What was decided for one query, and the grounds."""

    query: Query
    judgement: Judgement
    intent: Intent = "general"
    proposed_topics: tuple[str, ...] = ()
    choices: list[Choice] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    held: dict[str, str] = field(default_factory=dict)  # why a record that passed the gate is not shown
    degraded: bool = False


@dataclass(frozen=True)
class Deliberator:
    embedder: QueryEmbedder
    detector: Detector

    def consider(
        self,
        library: Library,
        query: Query,
        conversation: Conversation,
        detector: DetectorSettings,
        deadline: float,
        reserved: int = 0,
    ) -> Deliberation:
        """It changes nothing. `reserved` is the part of the budget that other lines of the block need."""
        if not library.corpus.records:
            return Deliberation(query, Judgement([], "this project has no records", used_meaning=False))
        deadline -= RESERVE_SECONDS
        meaning = self.embedder.begin(query.texts, deadline)
        proposal = self.detector.begin(detector, query.request, deadline)
        judgement = judge(library.corpus, query, meaning, library.settings.eagerness)
        proposed = proposal()
        topics = proposed.topics if proposed else ()
        if (widened := _with_topics(query, topics)).terms != query.terms:
            second = judge(library.corpus, widened, meaning, library.settings.eagerness)
            judgement = max(judgement, second, key=_confidence)  # a poor proposal takes nothing away
        meaning.abandon()

        intent = proposed.intent if proposed else detect_intent(query.request)
        weights = library.settings.intent_weights.get(intent, {})
        listed = shortlist(library, judgement.candidates, query.request, weights)
        memories = quote(library, listed.choices, set(query.terms), conversation, listed.held, reserved)
        nothing_is_embedded = (
            query.is_english and not judgement.used_meaning and self.embedder.slot.model is not None
        )
        degraded = meaning.was_missed or nothing_is_embedded
        return Deliberation(query, judgement, intent, topics, listed.choices, memories, listed.held, degraded)

    def prepare(self, library: Library, detector: DetectorSettings) -> None:
        """Load and build now what the first prompt would otherwise wait for."""
        self.detector.prepare(detector)
        query = read_search(library.corpus.records[0].title if library.corpus.records else "")
        meaning = self.embedder.begin(query.texts, time.monotonic() + _WARM_UP_SECONDS)
        judge(library.corpus, query, meaning, library.settings.eagerness)

    def close(self) -> None:
        self.embedder.close()
        self.detector.close()


def _with_topics(query: Query, topics: Sequence[str]) -> Query:
    added = [term for term in dict.fromkeys(terms(" ".join(topics))) if term not in query.terms]
    return replace(query, terms=(*query.terms, *added)) if added else query


def _confidence(judgement: Judgement) -> float:
    return max((candidate.relevance for candidate in judgement.candidates), default=0.0)
