"""Handles requests that look for records: `search`, trigger phrases, `why` and `eval`."""

import functools
import os
import time
from collections.abc import Generator, Sequence

from hookd import paths
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.commands.records import until_embedded
from hookd.daemon.hooks.tools import quote_for_file, relative_path
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.recall import (
    Evaluate,
    ExplainedCandidate,
    Explanation,
    Hit,
    LoadReranker,
    MatchTriggers,
    Scores,
    Search,
    TriggerMatch,
    Why,
    WhyFile,
)
from hookd.protocol.wire import Progress
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.evaluation import run_trial, score
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.prompt import PromptResult
from hookd.recall.ranking.query import read_prompt
from hookd.recall.ranking.query_embedder import COMMAND_WAIT_SECONDS
from hookd.recall.render.block import Citation, render
from hookd.recall.render.excerpt import excerpt
from hookd.recall.search import Searcher, SearchMatch, deep_matches, matching_triggers
from hookd.records import Record
from hookd.store.table import StoreError
from hookd.text.terms import terms, words

LONGEST_QUERY = 20_000
TEXT_CHARACTERS = 1200

MOST_CANDIDATES = 8
MOST_TOPICS = 10
_NOT_A_QUERY = "it is not a query: chatter, a notification, a bare command or hookd's own text"


@handles(Search)
def search(services: Services, request: Search) -> list[Hit]:
    query = request.query.strip()
    if not query or len(query) > LONGEST_QUERY:
        raise HookdError(f"a query has 1 to {LONGEST_QUERY:,} characters; give a few words to search for")
    _check_limit(request.limit)
    project = services.projects.open_scanned(request.folder)
    services.embedder.loader.wait()
    embedder = services.prompt_recall.embedder
    searcher = Searcher(
        project.catalog(),
        lambda text: embedder.begin([text], time.monotonic() + COMMAND_WAIT_SECONDS),
        functools.partial(_full_text, project),
        request.namespace,
    )
    if request.deep:
        rerank = functools.partial(services.reranker.scores, project.settings.model.reranker)
        matches = deep_matches(searcher, query, request.limit, rerank)
    else:
        matches = searcher.matches(query, request.limit)
    wanted = set(terms(query))
    return [
        _hit(searcher.catalog, each, wanted) for each in searcher.apply_precedence(matches)[: request.limit]
    ]


@handles(LoadReranker)
def load_reranker(services: Services, request: LoadReranker) -> None:
    services.reranker.load(services.settings.model.reranker)


@handles(MatchTriggers)
def match_triggers(services: Services, request: MatchTriggers) -> list[TriggerMatch]:
    _check_limit(request.limit)
    catalog = services.projects.open_scanned(request.folder).catalog()
    return [
        TriggerMatch(id=r.id, source=r.source, title=r.title, status=catalog.status(r), phrases=phrases)
        for r, phrases in matching_triggers(catalog, request.text)[: request.limit]
    ]


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise HookdError(f"the limit is {limit}; give a whole number from 1 up")


def _full_text(project: Project, query: str, limit: int) -> list[str]:
    reconciler = project.documents.reconciler
    try:
        return reconciler.table.search(query, min(limit, len(reconciler.files) or 1))
    except StoreError as error:
        reconciler.table_failed(error)
        return []


def _hit(catalog: Catalog, found: SearchMatch, wanted: set[str]) -> Hit:
    record = found.record
    citation = Citation(
        record, catalog.status(record), parts=excerpt(record, found.passage, wanted, TEXT_CHARACTERS)
    )
    return Hit(
        id=record.id,
        source=record.source,
        title=record.title,
        status=citation.status,
        score=round(found.score, 4),
        text=citation.text,
        lines=citation.lines,
        kind=record.kind,
        namespace=record.namespace,
        tier=record.tier,
        origin=record.origin,
        note=catalog.note(record, found.replaces),
    )


@handles(Why)
def why(services: Services, request: Why) -> Explanation:
    project = services.projects.open_scanned(request.folder)
    silenced = _why_silenced(project, "prompts", project.settings.surface.prompts)
    if request.prompt is not None:
        services.embedder.loader.wait()
        prompt, found = (
            request.prompt,
            _recall_as_the_hook_would(services, project, request.prompt, Conversation()),
        )
    elif last := project.last_prompt:
        prompt, found = last.text, last.result
        silenced = "the answer was not ready in time; see hookd status" if last.was_late else silenced
    else:
        raise HookdError(
            "no prompt has come from this project since the daemon started; try hookd why PROMPT"
        )
    if found is None:
        return Explanation(subject=prompt, spoke=False, reason=silenced or _NOT_A_QUERY, candidates=[])
    is_held_back = bool(found.held) and not found.citations
    return Explanation(
        subject=prompt,
        spoke=bool(found.citations) and not silenced,
        reason=silenced
        or ("all that passed the gate was held back" if is_held_back else found.judgement.reason),
        candidates=_candidates(project.catalog(), found),
        context=render(found.citations),
        intent=found.intent,
        topics=_topics(project, found),
        used_meaning=found.judgement.used_meaning,
    )


@handles(WhyFile)
def why_file(services: Services, request: WhyFile) -> Explanation:
    project = services.projects.open_scanned(request.folder)
    named = os.fsdecode(request.path)
    path = relative_path(project.root, os.path.join(os.fsdecode(request.folder), named))
    if not path:
        raise HookdError(
            paths.printable(f"{named} is not inside {project.root}; name a file of this project")
        )
    catalog = project.catalog()
    claims = claims_on(catalog.corpus, path)
    listed = records_for_file(catalog, claims, path)
    citations = quote_for_file(catalog, listed, path, Conversation())
    grounds = {
        claim.record.id: claim.grounds
        for claim in sorted(claims, key=lambda c: (not c.objection, c.specificity))
    }
    grounds |= {c.record.id: f"it replaces {c.replaces.id}" for c in listed.choices if c.replaces}
    records = {each.record.id: each.record for each in citations} | {c.record.id: c.record for c in claims}
    candidates = [_considered(catalog, r, citations, listed.held, grounds[r.id]) for r in records.values()]
    silenced = _why_silenced(project, "files", project.settings.surface.files)
    reason = "a record governs it" if citations else "no record governs it"
    return Explanation(
        subject=paths.printable(path),
        spoke=bool(citations) and not silenced,
        reason=silenced or reason,
        candidates=candidates,
        context=render(citations),
    )


def _recall_as_the_hook_would(
    services: Services, project: Project, prompt: str, conversation: Conversation
) -> PromptResult | None:
    """There is no hurry here, unlike in the hook. Return None if the prompt has nothing to search for."""
    query = read_prompt(prompt, tuple(conversation.history))
    if query is None:
        return None
    deadline = time.monotonic() + COMMAND_WAIT_SECONDS
    return services.prompt_recall.recall(
        project.catalog(), query, conversation, project.settings.detector, deadline
    )


def _why_silenced(project: Project, switch: str, is_on: bool) -> str:
    if project.controls.paused:
        return "hookd is paused in this project; run hookd resume"
    return "" if is_on else f"surface.{switch} is off"


def _candidates(catalog: Catalog, found: PromptResult) -> list[ExplainedCandidate]:
    """List the records that were shown, then the best of the others."""
    judged = {candidate.record.id: candidate for candidate in found.judgement.candidates[:MOST_CANDIDATES]}
    chosen = {choice.record.id: choice for choice in found.choices}
    records = {m.record.id: m.record for m in found.citations} | {key: c.record for key, c in judged.items()}
    rows = []
    for key, record in records.items():
        choice = chosen.get(key)
        if choice and choice.replaces:
            grounds = f"it replaces {choice.replaces.id}, which matched"
        else:
            grounds = "it passed the gate" if choice or key in found.held else "it is below the gate"
        row = _considered(catalog, record, found.citations, found.held, grounds)
        if candidate := judged.get(key):
            row.relevance = round(float(candidate.relevance), 3)
            row.evidence = {name: round(float(value), 3) for name, value in candidate.evidence.items()}
        rows.append(row)
    return rows


def _considered(
    catalog: Catalog, record: Record, citations: Sequence[Citation], held: dict[str, str], grounds: str
) -> ExplainedCandidate:
    shown = next((citation for citation in citations if citation.record.id == record.id), None)
    return ExplainedCandidate(
        id=record.id,
        source=record.source,
        title=record.title,
        status=catalog.status(record),
        outcome="held" if shown is None else "quoted" if shown.parts else "pointer",
        reason=f"{grounds}, but {held[record.id]}" if shown is None and record.id in held else grounds,
    )


def _topics(project: Project, found: PromptResult) -> list[str]:
    """List the topics that the detector proposed, and those of the project that the request names."""
    indexes = project.indexes()
    named = [
        word for word in words(found.query.request) if any(index.topics.lookup(word) for index in indexes)
    ]
    return list(dict.fromkeys([*found.proposed_topics, *named]))[:MOST_TOPICS]


@handles(Evaluate)
def evaluate(services: Services, request: Evaluate) -> Generator[Progress, None, Scores]:
    if not request.prompts:
        raise HookdError("there are no prompts to score; write one JSON object a line")
    project = services.projects.open_scanned(request.folder)
    yield from until_embedded(services, project)  # With only some of the vectors, scores would vary.
    catalog = project.catalog()

    def ask(prompt: str, conversation: Conversation) -> list[Citation]:
        found = _recall_as_the_hook_would(services, project, prompt, conversation)
        return found.citations if found else []

    trials = []
    for done, label in enumerate(request.prompts):
        yield Progress("Scoring", done, len(request.prompts))
        trials.append(run_trial(catalog, label, ask))
    return score(catalog, trials)
