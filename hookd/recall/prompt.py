"""Finds the records to show for a prompt. The hook, `hookd why` and `hookd eval` all come through here.

`PromptRecall.recall` takes a prompt that `ranking/query.py` has read as a query, and runs four steps. It
starts embedding the query (`ranking/query_embedder.py`). It ranks the records, decides which are relevant
enough (`ranking/gate.py`), and puts first any part that the prompt names by its id (`ids.py`). It replaces
superseded records and drops duplicates (`precedence.py`). Last, it fits quotations from the rest into the
budget (`budget.py`), and holds back those that add too little to what the conversation has been told
(`pacing.py`).
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hookd.recall.budget import quote
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.detector import Detector
from hookd.recall.ids import with_named_items
from hookd.recall.pacing import needed_margin
from hookd.recall.precedence import Choice, Shortlist, shortlist
from hookd.recall.ranking.features import request_weights
from hookd.recall.ranking.gate import Candidate, Judgement, judge
from hookd.recall.ranking.query import Query, read_search, subject_of
from hookd.recall.ranking.query_embedder import QueryEmbedder
from hookd.recall.ranking.vocabulary import common_rates
from hookd.recall.render.block import Citation
from hookd.recall.render.rulings import best_ruling
from hookd.settings import DetectorSettings, Intent
from hookd.text.terms import terms

# Stop waiting for the model and the detector this long before the deadline, to leave time to rank and reply.
RESERVE_SECONDS = 0.025
_WARM_UP_SECONDS = 0.05

_INTENT_CHARACTERS = 600  # Only this much of a request is read for its intent.
# The first intent that matches wins. So "why does it fail" is troubleshooting, not a request for an
# explanation, and "how does it work" asks for an explanation, not a how-to.
_INTENT_SIGNALS: dict[Intent, str] = {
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
_INTENT_PATTERNS = {intent: re.compile(rf"\b(?:{signals})\b") for intent, signals in _INTENT_SIGNALS.items()}


@dataclass(frozen=True)
class PromptResult:
    """What was decided for one query, and why."""

    query: Query
    judgement: Judgement
    intent: Intent = "general"
    proposed_topics: tuple[str, ...] = ()
    choices: list[Choice] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    # Why a record that passed the gate is not shown, by id.
    held: dict[str, str] = field(default_factory=dict)
    degraded: bool = False  # The embedding model should have been used, and was not.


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
        feature: str = "",
    ) -> PromptResult:
        """Decide what to show for a query. This does not change the conversation.

        `reserved` is the part of the budget that other lines of the block need. `feature` is the spec
        that the agent's environment names.
        """
        if not catalog.corpus.records:
            return PromptResult(query, Judgement([], "this project has no records", used_meaning=False))
        deadline -= RESERVE_SECONDS
        vectors = self.embedder.begin(query.all_texts, deadline)
        await_proposal = self.detector.begin(detector, query.request, deadline)
        judgement = judge(catalog.corpus, query, vectors, catalog.settings.eagerness)
        proposal = await_proposal()
        topics = proposal.topics if proposal else ()
        if (widened := _with_topics(query, topics)).terms != query.terms:
            second = judge(catalog.corpus, widened, vectors, catalog.settings.eagerness)
            # Keep the better of the two, so that poor topics from the detector do no harm.
            judgement = max(judgement, second, key=_best_relevance)
        vectors.abandon()
        judgement = with_named_items(catalog, query, judgement, feature)

        intent = proposal.intent if proposal else detect_intent(query.request)
        listed, citations = cite(catalog, query, judgement.candidates, intent, conversation, reserved)
        nothing_is_embedded = (
            query.is_english and not judgement.used_meaning and self.embedder.loader.model is not None
        )
        degraded = vectors.was_missed or nothing_is_embedded
        return PromptResult(
            query, judgement, intent, topics, listed.choices, citations, listed.held, degraded
        )

    def prepare(self, catalog: Catalog, detector: DetectorSettings) -> None:
        """Run a trial query, to load and build what the first prompt would otherwise wait for."""
        self.detector.prepare(detector)
        query = read_search(catalog.corpus.records[0].title if catalog.corpus.records else "")
        vectors = self.embedder.begin(query.texts, time.monotonic() + _WARM_UP_SECONDS)
        judge(catalog.corpus, query, vectors, catalog.settings.eagerness)

    def close(self) -> None:
        self.embedder.close()
        self.detector.close()


def cite(
    catalog: Catalog,
    query: Query,
    candidates: Sequence[Candidate],
    intent: Intent,
    conversation: Conversation,
    reserved: int = 0,
) -> tuple[Shortlist, list[Citation]]:
    """Turn the gate's verdicts into the citations that this conversation is to be shown."""
    listed = shortlist(catalog, candidates, query.request, catalog.settings.intent_weights.get(intent, {}))
    if not listed.choices:
        return listed, []
    weights = request_weights(catalog.corpus, query, common_rates())
    choices = {
        choice.record.id: replace(choice, ruling=best_ruling(catalog.corpus, choice.record, weights))
        for choice in listed.choices
    }
    wanted = {*query.terms, *query.identifiers}
    citations = []
    for citation in quote(catalog, list(choices.values()), wanted, conversation, listed.held, reserved):
        choice = choices[citation.record.id]
        has_ruling = choice.ruling is not None and choice.ruling.sentence in citation.text
        is_first = choice.record is listed.choices[0].record
        needed = needed_margin(catalog, choice.record, candidates, conversation, is_first=is_first)
        if reason := _why_unwelcome(catalog, choice, query):
            listed.held[choice.record.id] = reason
        elif has_ruling or choice.margin >= needed:
            citations.append(citation)
        else:
            listed.held[choice.record.id] = (
                "this conversation has been told enough about the topic"
                if is_first
                else "it adds too little to a better record"
            )
    return listed, citations


def _why_unwelcome(catalog: Catalog, choice: Choice, query: Query) -> str:
    """This is asked after the room has been shared out, so that no weaker record takes the place."""
    feedback, record = catalog.feedback, choice.record
    if not feedback.bad[record.id]:
        return ""
    return (
        feedback.why_unwanted(record, subject_of(query))
        or feedback.why_unwanted_for_terms(record, query.terms)
        or feedback.why_below_bar(record, choice.margin)
    )


def detect_intent(request: str) -> Intent:
    """Guess from its wording what a request is after. The intent selects weights for the namespaces."""
    sample = request[:_INTENT_CHARACTERS].lower().replace("’", "'")
    return next((intent for intent, pattern in _INTENT_PATTERNS.items() if pattern.search(sample)), "general")


def _with_topics(query: Query, topics: Sequence[str]) -> Query:
    added = [term for term in dict.fromkeys(terms(" ".join(topics))) if term not in query.terms]
    return replace(query, terms=(*query.terms, *added)) if added else query


def _best_relevance(judgement: Judgement) -> float:
    return max((candidate.relevance for candidate in judgement.candidates), default=0.0)
