"""Handles requests that look for records: `search`, trigger phrases, `why` and `eval`."""

import functools
import os
import time
from collections.abc import Generator

import msgspec
from msgspec.structs import replace

from hookd import paths
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.commands.records import until_embedded
from hookd.daemon.explanations import explain_file, explain_prompt, without_credentials
from hookd.daemon.hooks.tools import quote_for_file
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.paths import relative_path
from hookd.protocol.recall import (
    Evaluate,
    Explanation,
    Hit,
    LoadReranker,
    MatchTriggers,
    Scores,
    Search,
    TriggerMatch,
    Why,
    WhyChange,
    WhyFile,
)
from hookd.protocol.records import naming
from hookd.protocol.wire import Progress
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.evaluation import run_trial, score
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.prompt import PromptResult
from hookd.recall.ranking.query import read_prompt
from hookd.recall.ranking.query_embedder import COMMAND_WAIT_SECONDS
from hookd.recall.render.block import Citation
from hookd.recall.render.excerpt import excerpt
from hookd.recall.search import Searcher, SearchMatch, expanded, matching_triggers, reranked
from hookd.store.table import StoreError
from hookd.text.terms import terms

LONGEST_QUERY = 20_000
TEXT_CHARACTERS = 1200


@handles(Search)
def search(services: Services, request: Search) -> list[Hit]:
    query = request.query.strip()
    if not query or len(query) > LONGEST_QUERY:
        raise HookdError(f"a query has 1 to {LONGEST_QUERY:,} characters; give a few words to search for")
    project = services.projects.open_scanned(request)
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
        matches = reranked(expanded(searcher, query, request.limit), query, rerank)
    else:
        matches = searcher.matches(query, request.limit)
    if not matches:
        project.refuse_if_closed()
    wanted = set(terms(query))
    return [
        _hit(searcher.catalog, each, wanted) for each in searcher.apply_precedence(matches)[: request.limit]
    ]


@handles(LoadReranker)
def load_reranker(services: Services, request: LoadReranker) -> None:
    services.reranker.load(services.settings.model.reranker)


@handles(MatchTriggers)
def match_triggers(services: Services, request: MatchTriggers) -> list[TriggerMatch]:
    catalog = services.projects.open_scanned(request).catalog()
    return [
        TriggerMatch(**naming(record, catalog.status(record)), phrases=phrases)
        for record, phrases in matching_triggers(catalog, request.text)[: request.limit]
    ]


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
        **naming(record, citation.status),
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
    project = services.projects.open_scanned(request)
    if request.prompt is None:
        explanation = _last_explanation(project)
    else:
        services.embedder.loader.wait()
        found = _recall_as_the_hook_would(services, project, request.prompt, Conversation())
        explanation = _unless_silenced(explain_prompt(project, request.prompt, found), project, "prompts")
    return _unless_private(project, without_credentials(explanation))


def _unless_private(project: Project, explanation: Explanation) -> Explanation:
    """The last answer may have been for another reader, who may read more than this one."""
    text = msgspec.json.encode(explanation)
    if any(msgspec.json.encode(source)[1:-1] in text for source in project.hidden_sources()):
        raise HookdError(
            f"the last answer is about a file that may not be read from here; run hookd why in {project.root}"
        )
    return explanation


def _last_explanation(project: Project) -> Explanation:
    last_prompt, last_shown = project.last_answers.prompt, project.last_answers.shown
    if last_prompt is None:
        if explain := last_shown or project.last_answers.change:
            return explain()
        raise HookdError(
            "no prompt has come from this project since the daemon started; try hookd why PROMPT"
        )
    explanation = _unless_silenced(last_prompt(), project, "prompts")
    if last_shown and last_shown is not last_prompt:
        explanation.last_shown = last_shown()
    return explanation


@handles(WhyChange)
def why_change(services: Services, request: WhyChange) -> Explanation:
    project = services.projects.open_scanned(request)
    if explain := project.last_answers.change:
        return _unless_private(project, explain())
    raise HookdError(
        "no plan, edit or install has been checked here since the daemon started; try hookd check"
    )


@handles(WhyFile)
def why_file(services: Services, request: WhyFile) -> Explanation:
    project = services.projects.open_scanned(request)
    named = os.fsdecode(request.path)
    path = relative_path(project.root, os.path.join(os.fsdecode(request.folder), named))
    if not path:
        raise HookdError(
            paths.printable(f"{named} is not inside {project.root}; name a file of this project")
        )
    catalog = project.catalog()
    listed = records_for_file(catalog, claims_on(catalog.corpus, path), path)
    explanation = explain_file(
        catalog, path, quote_for_file(catalog, listed, path, Conversation()), listed.held
    )
    return _unless_silenced(explanation, project, "files")


def _recall_as_the_hook_would(
    services: Services, project: Project, prompt: str, conversation: Conversation
) -> PromptResult | None:
    """There is no hurry here, unlike in the hook. Return None if the prompt has nothing to search for."""
    query = read_prompt(prompt, tuple(conversation.history))
    conversation.opened.note_prompt(project.catalog(), prompt)
    if query is None:
        return None
    deadline = time.monotonic() + COMMAND_WAIT_SECONDS
    return services.prompt_recall.recall(
        project.catalog(), query, conversation, project.settings.detector, deadline
    )


def _unless_silenced(explanation: Explanation, project: Project, switch: str) -> Explanation:
    """`switch` is the setting under [surface] that turns this kind of answer off."""
    if project.controls.paused:
        return replace(explanation, spoke=False, reason="it is paused in this project; run hookd resume")
    is_on = getattr(project.settings.surface, switch)
    return explanation if is_on else replace(explanation, spoke=False, reason=f"surface.{switch} is off")


@handles(Evaluate)
def evaluate(services: Services, request: Evaluate) -> Generator[Progress, None, Scores]:
    if not request.prompts:
        raise HookdError("there are no prompts to score; write one JSON object a line")
    project = services.projects.open_scanned(request)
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
