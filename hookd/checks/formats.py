"""Writes the result of `hookd check` for a pull request: as a comment, as annotations, or as SARIF."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from hookd import __version__
from hookd.checks.check import CheckResult
from hookd.protocol.changes import CheckFinding
from hookd.records import status_label
from hookd.text.format import counted

_MARKDOWN_MARK = re.compile(r"[\\`*_{}\[\]()#+!|~$:@.<>&-]")
# GitHub turns these into links and mentions even after a backslash, unless a zero-width space follows.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}
_OPENINGS = {
    "conflict": "**Conflict** with",
    "waived": "**Waived:**",
    "reminder": "Reminder of",
    "changed": "**Changed:**",
    "see": "See",
}
_KINDS = {"guess": "A record may bear on this change.", "rule-change": "This change alters a rule."}
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def summary(result: CheckResult) -> str:
    """Return the line that ends a check. It is empty if nothing has changed, which a note then says."""
    findings = result.findings
    if not findings:
        return "No recorded decision bears on this change." if result.files else ""
    records = counted(len({finding.source for finding in findings}), "record")
    waivers = sum(finding.waived for finding in findings)
    conflicts = counted(sum(finding.conflict for finding in findings), "conflict")
    waived = f" and {counted(waivers, 'waiver')}" if waivers else ""
    return f"This change touches {records}, with {conflicts}{waived}."


def label_of(finding: CheckFinding) -> str:
    if finding.guard:
        return "waived" if finding.waived else "conflict" if finding.conflict else "reminder"
    return "changed" if finding.kind == "rule-change" else "see"


def as_markdown(result: CheckResult) -> Iterator[str]:
    """Yield the lines of a pull request comment."""
    opening, *notes = filter(None, (summary(result), *map(_escaped, result.notes)))
    yield f"**hookd:** {opening}"
    for finding in result.findings:
        label = status_label(finding.status, finding.status_note)
        details = [_code(finding.source), _escaped(label), finding.guard and f"guard {_code(finding.guard)}"]
        yield ""
        yield f"- {_OPENINGS[label_of(finding)]} **{_escaped(finding.title.strip())}**"
        yield f"  ({', '.join(filter(None, details))}), at {_code(f'{finding.path}:{finding.line}')}."
        parts = finding.reason.split("`")
        yield "  " + "".join(
            _code(part) if n % 2 and part.strip() else _escaped(part) for n, part in enumerate(parts)
        )
        if finding.waived:
            yield f"  The reason given: {_escaped(finding.waiver)}"
        if finding.quote or finding.text:
            yield f"  > {_escaped(finding.quote) or _code(finding.text)}"
    for note in (*notes, *(f"**Not checked:** {_escaped(failure)}" for failure in result.failures)):
        yield from ("", note)


def as_annotations(result: CheckResult) -> Iterator[str]:
    """Yield a workflow command for each finding, which GitHub Actions shows beside the changed line."""
    for finding in result.findings:
        properties = {"file": finding.path, "line": str(finding.line), "title": finding.title}
        listed = ",".join(f"{name}={_percent_encoded(value, '%:,')}" for name, value in properties.items())
        message = _percent_encoded(_message(finding), "%")
        yield f"::{'warning' if finding.conflict else 'notice'} {listed}::{message}"
    yield from (annotation("error", failure) for failure in result.failures)
    yield from (annotation("notice", note) for note in result.notes)


def annotation(level: str, text: str) -> str:
    return f"::{level} title=hookd::{_percent_encoded(text, '%')}"


def as_sarif(result: CheckResult) -> dict[str, Any]:
    """Return a log in SARIF 2.1.0. Each guard is a rule. So are the guesses, and the changes to rules."""
    rules = {finding.guard or f"hookd/{finding.kind}": finding for finding in result.findings}
    descriptions = {key: _KINDS.get(finding.kind, finding.reason) for key, finding in rules.items()}
    notices = [*(("error", each) for each in result.failures), *(("note", each) for each in result.notes)]
    driver = {
        "name": "hookd",
        "version": __version__,
        "rules": [{"id": key, "shortDescription": _sarif_text(text)} for key, text in descriptions.items()],
    }
    invocation = {
        "executionSuccessful": not result.failures,
        "toolExecutionNotifications": [
            {"level": level, "message": _sarif_text(text)} for level, text in notices
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": list(map(_sarif_result, result.findings)),
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _sarif_result(finding: CheckFinding) -> dict[str, Any]:
    location = {"artifactLocation": {"uri": quote(finding.path)}, "region": {"startLine": finding.line}}
    return {
        "ruleId": finding.guard or f"hookd/{finding.kind}",
        "level": "error" if finding.conflict else "note",
        "message": _sarif_text(f"{finding.title}: {_message(finding)}"),
        "locations": [{"physicalLocation": location}],
        "suppressions": [{"kind": "inSource", "justification": finding.waiver}] if finding.waived else [],
    }


def _sarif_text(text: str) -> dict[str, str]:
    """Even in plain text, SARIF takes square brackets for a link and braces for a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}


def _message(finding: CheckFinding) -> str:
    waiver = f"Waived: {finding.waiver}" if finding.waived else ""
    source = f"{finding.source} (guard {finding.guard})" if finding.guard else finding.source
    return "\n".join(filter(None, (finding.reason, finding.quote, finding.text, waiver, source)))


def _escaped(text: str) -> str:
    return _MARKDOWN_MARK.sub(lambda mark: _ENTITIES.get(mark[0], f"\\{mark[0]}"), re.sub(r"\s+", " ", text))


def _code(text: str) -> str:
    """Put text in a code span, with more backticks around it than any run of them inside it."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def _percent_encoded(text: str, marks: str) -> str:
    return "".join(f"%{ord(each):02X}" if each in f"{marks}\r\n" else each for each in text)
