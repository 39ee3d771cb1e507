"""Explicit search, and matching trigger phrases."""

import functools
import time

from hookd.daemon.dispatch import handles
from hookd.daemon.occasions.moment import library_of
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.recall import Hit, LoadReranker, MatchTriggers, Search, TriggerMatch
from hookd.recall.block import Memory
from hookd.recall.deep_search import deep_matches
from hookd.recall.excerpt import excerpt
from hookd.recall.library import Library
from hookd.recall.meaning import PATIENCE_SECONDS
from hookd.recall.search import Found, Searcher
from hookd.recall.triggers import matching_triggers
from hookd.store.table import StoreError
from hookd.text.terms import terms

LONGEST_QUERY = 20_000
TEXT_CHARACTERS = 1200


@handles(Search)
def search(services: Services, request: Search) -> list[Hit]:
    query = request.query.strip()
    if not query or len(query) > LONGEST_QUERY:
        raise HookdError(f"a query has 1 to {LONGEST_QUERY:,} characters; give a few words to search for")
    _check_limit(request.limit)
    project = services.projects.open_scanned(request.folder)
    services.embedder.slot.wait()
    embedder = services.responder.deliberator.embedder
    searcher = Searcher(
        library_of(project),
        lambda text: embedder.begin([text], time.monotonic() + PATIENCE_SECONDS),
        functools.partial(_full_text, project),
        request.namespace,
    )
    if request.deep:
        rerank = functools.partial(services.responder.reranker.scores, project.settings.model.reranker)
        matches = deep_matches(searcher, query, request.limit, rerank)
    else:
        matches = searcher.matches(query, request.limit)
    wanted = set(terms(query))
    return [_hit(searcher.library, each, wanted) for each in searcher.as_they_stand(matches)[: request.limit]]


@handles(LoadReranker)
def load_reranker(services: Services, request: LoadReranker) -> None:
    services.responder.reranker.load(services.settings.model.reranker)


@handles(MatchTriggers)
def match_triggers(services: Services, request: MatchTriggers) -> list[TriggerMatch]:
    _check_limit(request.limit)
    library = library_of(services.projects.open_scanned(request.folder))
    return [
        TriggerMatch(id=r.id, source=r.source, title=r.title, status=library.status(r), phrases=phrases)
        for r, phrases in matching_triggers(library, request.text)[: request.limit]
    ]


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise HookdError(f"the limit is {limit}; give a whole number from 1 up")


def _full_text(project: Project, query: str, limit: int) -> list[str]:
    reconciler = project.documents.reconciler
    try:
        return reconciler.table.search(query, min(limit, len(reconciler.files) or 1))
    except StoreError as error:
        reconciler.fall_behind(error)
        return []


def _hit(library: Library, found: Found, wanted: set[str]) -> Hit:
    record = found.record
    memory = Memory(
        record, library.status(record), parts=excerpt(record, found.passage, wanted, TEXT_CHARACTERS)
    )
    return Hit(
        id=record.id,
        source=record.source,
        title=record.title,
        status=memory.status,
        score=round(found.score, 4),
        text=memory.text,
        lines=memory.lines,
        kind=record.kind,
        namespace=record.namespace,
        tier=record.tier,
        origin=record.origin,
        note=library.note(record, found.replaces),
    )
