"""What log4brains and Archgate need of a new decision. Both are stricter about its form than hookd is."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookd.records import Status
from hookd.sources.discovery.selection import adr_folders_named_in

ARCHGATE_FOLDER = ".archgate/adrs"

_SECTIONS = "## Context\n\n## Decision\n\n## Consequences\n"
_NYGARD_TEMPLATE = f"# NUMBER. TITLE\n\nDate: DATE\n\n## Status\n\nSTATUS\n\n{_SECTIONS}"
_LOG4BRAINS_TEMPLATE = f"# TITLE\n\n- Status: status\n- Date: DATE\n\n{_SECTIONS}"
_ARCHGATE_TEMPLATE = f"---\nid: GEN-001\ntitle: TITLE\ndomain: general\nrules: false\n---\n\n{_SECTIONS}"
_LOG4BRAINS_STATUS = re.compile(r"^[-*+] +[*_]*status[*_]* *:[*_]* *(.*?) *(?:<!--.*)?$", re.I | re.M)


def is_archgate(folder: str) -> bool:
    return f"/{ARCHGATE_FOLDER}/" in f"/{folder}/"


def is_log4brains(root: Path, folder: str) -> bool:
    path = root / folder
    return any(
        (above / ".log4brains.yml").is_file() and (above / name).resolve() == path
        for above in (path, *path.parents)
        if above.is_relative_to(root)
        for name in adr_folders_named_in(above)
    )


def first_record(root: Path, folder: str) -> tuple[str, str]:
    """Return a name and a template to imitate, for a folder that has nothing of its own."""
    if is_archgate(folder):
        return "GEN-000-first", _ARCHGATE_TEMPLATE
    if is_log4brains(root, folder):
        return "20000101-first", _LOG4BRAINS_TEMPLATE
    return "0000-first", _NYGARD_TEMPLATE


def log4brains_notes(path: str, text: str, status: Status) -> Iterator[str]:
    """log4brains reads a status only from a list under the title, and takes none for accepted."""
    found = _LOG4BRAINS_STATUS.search(re.split(r"(?m)^## ", text.replace("\r", ""))[0])
    word = found[1].strip("*_").lower() if found else Status.ACCEPTED
    expected = "superseded by" if status is Status.SUPERSEDED else status
    if word != expected and not (status is Status.SUPERSEDED and word.startswith(expected)):
        line = f"- Status: {expected}{' …' if status is Status.SUPERSEDED else ''}"
        yield f'log4brains will not read {path} as {status}; for that, put "{line}" under its title'
