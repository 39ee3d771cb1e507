"""Checks a git diff against the project's decisions, and formats the result."""

import re
from collections.abc import Callable, Iterator, Sequence

from hookd import client, paths
from hookd.checks.diff import read_changes
from hookd.protocol.changes import Check, CheckFinding
from hookd.protocol.wire import Progress
from hookd.records import status_label
from hookd.text.format import counted

_MARKDOWN_MARK = re.compile(r"[\\`*_{}\[\]()#+!|~$:@.<>&-]")
# GitHub turns these into links and mentions even after a backslash, unless a zero-width space follows.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}


def check(
    folder: bytes,
    revisions: str,
    *,
    staged: bool,
    to_publish: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> list[CheckFinding]:
    """Check the project that holds a folder. Claude Code's Read rules are those for that folder."""
    if not (changes := read_changes(paths.project_root(folder), revisions, staged=staged)):
        return []
    return client.call(Check(folder=folder, changes=changes, to_publish=to_publish), on_progress=on_progress)


def summary(findings: Sequence[CheckFinding]) -> str:
    if not findings:
        return "No recorded decision bears on this change."
    records = counted(len({finding.source for finding in findings}), "record")
    return f"This change touches {records}, with {counted(sum(f.conflict for f in findings), 'conflict')}."


def as_markdown(findings: Sequence[CheckFinding]) -> Iterator[str]:
    """Yield the lines of a pull request comment."""
    yield f"**hookd:** {summary(findings)}"
    for finding in findings:
        label = status_label(finding.status, finding.status_note)
        status = f", {_escaped(label)}" if label else ""
        yield ""
        yield f"- {'**Conflict** with' if finding.conflict else 'See'} **{_escaped(finding.title.strip())}**"
        yield f"  ({_code(finding.source)}{status}), at {_code(f'{finding.path}:{finding.line}')}."
        # Only hookd writes backticks in a reason, around a name that it has taken from the code.
        parts = finding.reason.split("`")
        yield "  " + "".join(_code(part) if n % 2 else _escaped(part) for n, part in enumerate(parts))
        if finding.quote:
            yield f"  > {_escaped(finding.quote)}"


def as_annotations(findings: Sequence[CheckFinding]) -> Iterator[str]:
    """Yield a workflow command for each finding, which GitHub Actions shows beside the changed line."""
    for finding in findings:
        properties = {"file": finding.path, "line": str(finding.line), "title": finding.title}
        listed = ",".join(f"{name}={_percent_encoded(value, '%:,')}" for name, value in properties.items())
        message = "\n".join(filter(None, (finding.reason, finding.quote, finding.source)))
        yield f"::{'warning' if finding.conflict else 'notice'} {listed}::{_percent_encoded(message, '%')}"


def _escaped(text: str) -> str:
    return _MARKDOWN_MARK.sub(lambda mark: _ENTITIES.get(mark[0], f"\\{mark[0]}"), re.sub(r"\s+", " ", text))


def _code(text: str) -> str:
    """Put text in a code span, with more backticks around it than any run of them inside it."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def _percent_encoded(text: str, marks: str) -> str:
    return "".join(f"%{ord(each):02X}" if each in f"{marks}\r\n" else each for each in text)
