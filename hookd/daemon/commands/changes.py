"""Handles `hookd check`, whose diff the client has read, and `hookd audit`."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from hookd.checks.audit import audit_decisions
from hookd.checks.diff import explaining_git
from hookd.checks.guards.engine import GuardRun
from hookd.checks.guards.forbids import guards_of
from hookd.checks.guesses.additions import Additions, additions_of
from hookd.checks.guesses.finding import Finding
from hookd.checks.guesses.judge import judge_change
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.commands.records import until_current, until_read
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.events import Change
from hookd.index.staged import as_staged
from hookd.protocol.changes import Audit, AuditFinding, Check, CheckFinding
from hookd.protocol.wire import Progress
from hookd.recall.catalog import Catalog
from hookd.recall.files import claims_on, is_binding, records_for_file
from hookd.recall.ranking.query_embedder import COMMAND_WAIT_SECONDS
from hookd.recall.render.excerpt import excerpt
from hookd.records import is_in_force
from hookd.text.clean import one_line
from hookd.text.sentences import sentences_of

_QUOTE_CHARACTERS = 300
_CLAIM_SCORE = 0.6  # A record that names the file is listed after those that match the change closely.


@handles(Check)
def check(services: Services, request: Check) -> Generator[Progress, None, list[CheckFinding]]:
    project = services.projects.open(request)
    yield from until_current(services, project)
    project.refuse_if_closed()
    project.shared.guards.files.current()
    catalog = _publishable(services, project) if request.to_publish else project.catalog()
    changes = [change for change in request.changes if project.access.allows(change.path)]
    counts = services.code_scanner.counts(project.root).before(project.root, changes)
    found = list(_forbidden_names(catalog, changes))
    for done, change in enumerate(changes):
        yield Progress("Checking", done, len(changes))
        additions = additions_of(change, counts)
        deadline = time.monotonic() + COMMAND_WAIT_SECONDS
        vectors = services.prompt_recall.embedder.begin([additions.summary], deadline)
        shown = [each for each in judge_change(catalog, additions, counts, vectors) if each.is_shown]
        judged = {finding.record.id for finding in shown}
        shown += [
            finding for finding in _naming_the_file(catalog, additions) if finding.record.id not in judged
        ]
        found += [(finding, change.path) for finding in shown]
    return [_described(catalog, *each) for each in sorted(found, key=lambda each: -each[0].score)]


@handles(Audit)
def audit(services: Services, request: Audit) -> Generator[Progress, None, list[AuditFinding]]:
    project = services.projects.open(request)
    yield from until_read(services, project)
    return audit_of(project)


def audit_of(project: Project) -> list[AuditFinding]:
    project.refuse_if_closed()
    catalog = project.catalog()
    return audit_decisions(project.access, catalog.corpus.records, catalog.lineage)


def _publishable(services: Services, project: Project) -> Catalog:
    """Return a catalog of the staged records alone, so that no other can even supersede one of them."""
    catalog, words = project.catalog(), project.settings.index.status_words
    with explaining_git(project.root):
        corpus = as_staged(
            catalog.corpus, project.documents.reconciler, words, services.embedder.loader.model
        )
    return replace(catalog, corpus=corpus)


def _forbidden_names(catalog: Catalog, changes: list[Change]) -> Iterator[tuple[Finding, str]]:
    """Apply every `forbids`, for the records that the client cannot see, such as those of a shared folder.

    Those are no conflicts, because a colleague's check would not have them.
    """
    records = {
        record.id: record
        for record in catalog.corpus.records
        if record.forbids and is_in_force(catalog.status(record), record.status_note)
    }
    guards = [
        guard for record in records.values() if not catalog.why_hidden(record) for guard in guards_of(record)
    ]
    for breach in GuardRun(guards).on_changes(changes).breaches:
        yield Finding(records[breach.guard.source], breach.guard.say, 1.0, breach.line), breach.path


def _naming_the_file(catalog: Catalog, additions: Additions) -> Iterator[Finding]:
    """Yield the decisions and rules that Claude would be shown on opening the file."""
    path = additions.path
    for choice in records_for_file(catalog, claims_on(catalog.corpus, path), path).choices:
        if is_binding(choice.record):
            reason = "This record may bear on the change: it is about this file."
            yield Finding(choice.record, reason, _CLAIM_SCORE, additions.first_line, passage=choice.passage)


def _described(catalog: Catalog, finding: Finding, path: str) -> CheckFinding:
    record = finding.record
    opening = next(iter(excerpt(record, finding.passage, finding.terms, _QUOTE_CHARACTERS).values()), "")
    without_label = opening.partition("]\n")[2] if opening.startswith("[") else opening
    return CheckFinding(
        source=record.source,
        title=one_line(record.title),
        status=catalog.status(record),
        status_note=record.status_note,
        path=path,
        line=max(finding.line, 1),
        reason=finding.reason,
        quote=finding.sentence or " ".join(sentences_of(without_label)),
    )
