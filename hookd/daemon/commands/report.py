"""Gathers what `hookd report` shows: the records, what needs attention, what hookd has done, and its cost."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from datetime import date, timedelta

from msgspec.structs import asdict

from hookd.agents import all_agents
from hookd.checks.audit import OPEN_PROPOSAL_DAYS
from hookd.daemon.commands.changes import audit_of
from hookd.daemon.commands.dispatch import handles
from hookd.daemon.commands.records import summaries, until_read
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.feedback.store import GUARD_PREFIX
from hookd.paths import printable
from hookd.protocol.records import (
    Concern,
    GetReport,
    ProjectReport,
    ReportedRecord,
    Supersession,
    TokenUse,
)
from hookd.protocol.wire import Progress
from hookd.recall.catalog import Catalog
from hookd.recall.session_start import CHARACTERS_PER_TOKEN
from hookd.records import Kind, Record, Role, Status, Surfacing, age_in_days
from hookd.text.clean import one_line
from hookd.text.format import shorten
from hookd.text.markdown import strip_markdown

CHARTED_DAYS = 30
_CHECKED = ("plan", "edit", "command")
_GIST_CHARACTERS = 240
_GIST_ROLES = (Role.DECISION, Role.SUMMARY, Role.BODY, Role.CONTEXT)  # Never a rejected option.


@handles(GetReport)
def get_report(services: Services, request: GetReport) -> Generator[Progress, None, ProjectReport]:
    project = services.projects.open_scanned(request)
    yield from until_read(services, project)
    catalog, journal = project.catalog(), project.activity.journal()
    by_occasion = _spending(journal, lambda each: each.occasion)
    titles = {agent.name: agent.title for agent in all_agents()}
    by_agent = _spending(journal, lambda each: titles.get(each.agent, each.agent))
    by_day = _spending(journal, lambda each: date.fromtimestamp(each.time).isoformat())
    days = [(date.today() - timedelta(back)).isoformat() for back in reversed(range(CHARTED_DAYS))]
    return ProjectReport(
        root=printable(project.root),
        time=time.time(),
        paused=project.controls.paused,
        records=list(_reported(project, catalog)),
        supersessions=[Supersession(old.id, new.id) for old, new in catalog.lineage.links],
        concerns=[*_file_concerns(project), *_record_concerns(catalog)],
        audit=[] if project.access.is_closed else audit_of(project),
        guard_tallies={
            key.removeprefix(GUARD_PREFIX): tally
            for key, tally in project.feedback.tallies.items()
            if key.startswith(GUARD_PREFIX)
        },
        spending_since=journal[-1].time if journal else None,
        spending_by_occasion=sorted(by_occasion.values(), key=lambda each: -each.tokens),
        spending_by_agent=sorted(by_agent.values(), key=lambda each: -each.tokens),
        spending_by_day=[by_day.get(day, TokenUse(day, 0, 0)) for day in days],
        daemon_started=time.time() - (time.monotonic() - services.started),
        prompts=services.prompt_stats.counts(),
        latency_ms=services.prompt_stats.latency_ms(),
    )


def _reported(project: Project, catalog: Catalog) -> Iterator[ReportedRecord]:
    records = sorted(catalog.corpus.records, key=lambda record: record.source)
    times = {usage.id: usage.times for usage in project.activity.usage()}
    for record, summary in zip(records, summaries(project, records), strict=True):
        tally = project.feedback.tallies.get(record.id, {})
        yield ReportedRecord(
            **asdict(summary),
            label=record.label,
            gist=_gist(record),
            surfaced=times.get(record.id, 0),
            conflicts={occasion: tally[occasion] for occasion in _CHECKED if occasion in tally},
            opened=tally.get("opened", 0),
            cited=tally.get("cited", 0),
            good=catalog.feedback.good[record.id],
            bad=catalog.feedback.bad[record.id],
            raised_bar=catalog.feedback.raised_bar(record.id),
        )


def _gist(record: Record) -> str:
    texts = (passage.text for role in _GIST_ROLES for passage in record.passages if passage.role is role)
    return shorten(one_line(strip_markdown(next(texts, ""))), _GIST_CHARACTERS)


def _spending(journal: list[Surfacing], name_of: Callable[[Surfacing], str]) -> dict[str, TokenUse]:
    tokens = defaultdict(list)
    for surfacing in journal:
        tokens[name_of(surfacing)].append(surfacing.characters // CHARACTERS_PER_TOKEN)
    return {name: TokenUse(name, len(each), sum(each)) for name, each in tokens.items()}


def _file_concerns(project: Project) -> Iterator[Concern]:
    for line in map(printable, (*project.problems(), *project.warnings())):
        path, separator, message = line.partition(": ")
        yield Concern(path, message) if separator else Concern("", line)


def _record_concerns(catalog: Catalog) -> Iterator[Concern]:
    for problem in catalog.lineage.problems:
        yield Concern(problem.id, printable(problem.message), "dead-link" if problem.missing else "")
    explained = {problem.id for problem in catalog.lineage.problems}
    explained.update(old.id for old, _ in catalog.lineage.links)
    for record in catalog.corpus.records:
        if record.kind is not Kind.DECISION or record.id in explained:
            continue
        if record.status is Status.PROPOSED and (age_in_days(record) or 0) > OPEN_PROPOSAL_DAYS:
            yield Concern(
                record.id,
                f"is dated {record.date[:10]} and still proposed; accept or reject it",
                "open-proposal",
            )
        elif record.has_unknown_status:
            yield Concern(record.id, "has a status that hookd does not know; add it to index.status_words")
        elif record.status is Status.SUPERSEDED:
            yield Concern(record.id, "is superseded, but by no known record; link to its successor")
