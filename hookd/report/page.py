"""Renders a `ProjectReport` as HTML, with the style and the script inlined from templates/."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path, PurePath

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from hookd import __version__
from hookd.checks.guards.trial import audit_findings
from hookd.protocol.guards import GuardSurvey
from hookd.protocol.records import Concern, ProjectReport, ReportedRecord
from hookd.records import Kind, is_in_force, status_label
from hookd.report import graph
from hookd.text.format import counted

_TEMPLATES = Path(__file__).with_name("templates")
_KIND_ORDER = {kind: rank for rank, kind in enumerate(Kind)}


def add_guards(report: ProjectReport, survey: GuardSurvey) -> None:
    """Join what the client has found out about the guards to the daemon's report."""
    for guard in survey.guards:
        tally = report.guard_tallies.get(guard.id, {})
        guard.catches, guard.waivers = tally.get("caught", 0), tally.get("waived", 0)
    report.guards, report.unguarded = survey.guards, survey.unguarded
    report.audit += [finding for finding in audit_findings(survey) if finding.kind != "no-guards"]


def render(report: ProjectReport) -> str:
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("report.css", "report.js"))
    records = sorted(report.records, key=lambda record: _KIND_ORDER[record.kind])
    by_id = {record.id: record for record in records}
    unused = [record for record in records if not record.surfaced]
    template = _environment().get_template("report.html")
    return template.render(
        report=report,
        name=PurePath(report.root).name or report.root,
        version=__version__,
        records=records,
        by_id=by_id,
        anchors={record.id: f"record-{number}" for number, record in enumerate(records)},
        kinds=Counter(record.kind for record in records),
        statuses=Counter(record.status for record in records if record.status),
        most_used=_most_first(records, lambda record: record.surfaced),
        concerns=_concerns(report),
        conflicts=sum(sum(record.conflicts.values()) for record in records)
        + sum(g.catches for g in report.guards if g.level == "conflict" and g.source not in by_id),
        guards=sorted(
            report.guards, key=lambda guard: (-guard.catches - guard.waivers, guard.state == "off")
        ),
        caught=_most_first(records, lambda record: sum(record.conflicts.values())),
        taken_up=_most_first(records, lambda record: record.opened + record.cited),
        rated=_most_first(records, lambda record: record.good + record.bad),
        unused=sorted(
            unused, key=lambda record: record.muted or not is_in_force(record.status, record.status_note)
        ),
        drawings=graph.drawings(report.supersessions),
        box_size=(graph.BOX_WIDTH, graph.BOX_HEIGHT),
        style=Markup(style),
        script=Markup(script),
        policy=_content_security_policy(style, script),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, grouped="{:,}".format, timestamp=_timestamp)
    environment.globals.update(status_label=status_label)
    return environment


def _most_first(
    records: list[ReportedRecord], count: Callable[[ReportedRecord], int]
) -> list[ReportedRecord]:
    return sorted(filter(count, records), key=count, reverse=True)


def _concerns(report: ProjectReport) -> list[Concern]:
    """Return the audit's findings, and then the concerns that it does not already cover."""
    sources = {record.id: record.source for record in report.records}
    audited = {(finding.source, finding.kind) for finding in report.audit}
    return [
        *(Concern(finding.source, finding.message, finding.kind) for finding in report.audit),
        *(each for each in report.concerns if (sources.get(each.subject), each.kind) not in audited),
    ]


def _timestamp(seconds: float) -> Markup:
    return Markup("<time>{}</time>").format(datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M"))


def _content_security_policy(style: str, script: str) -> str:
    """Return a policy that lets the browser load nothing, and run only this style and script."""

    def digest(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {digest(style)}; script-src {digest(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
