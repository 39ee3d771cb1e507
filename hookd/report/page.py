"""Renders a `ProjectReport` as HTML, with the style and the script inlined from templates/."""

import base64
import hashlib
from collections import Counter
from datetime import datetime
from pathlib import Path, PurePath

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from hookd import __version__
from hookd.protocol.records import ProjectReport, ReportedRecord
from hookd.records import Kind, Status, status_label
from hookd.report import graph
from hookd.text.format import counted

_TEMPLATES = Path(__file__).with_name("templates")
_KIND_ORDER = {kind: rank for rank, kind in enumerate(Kind)}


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
        most_used=sorted((record for record in records if record.surfaced), key=lambda r: -r.surfaced),
        unused=sorted(unused, key=lambda record: not _is_in_force(record)),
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


def _is_in_force(record: ReportedRecord) -> bool:
    return status_label(record.status, record.status_note) in ("", Status.ACCEPTED) and not record.muted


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
