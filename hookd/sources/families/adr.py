"""Architecture decision records, one to a file: adr-tools, MADR, log4brains and free-form."""

import re

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Role, Status
from hookd.sources import places
from hookd.sources.describe import describe, humanised
from hookd.sources.header import read_header
from hookd.sources.page import Page
from hookd.sources.references import leading_label
from hookd.sources.roles import heading_name, role_of
from hookd.sources.spec_folders import spec_folder_of
from hookd.sources.standing import stated_statuses

_NUMBERED_NAME = re.compile(r"(\d{1,5})(?:[-_. ](?!\d\d-\d\d)|$)")
_NUMBERED_TITLE = re.compile(r"(\d{1,5})(?:[.:)]| [-–—]) +")
_LOG4BRAINS_NAME = re.compile(r"\d{8}-")
_FRONT_PAGES = ("readme", "index", "_index", "contributing", "changelog", "process", "glossary")


def read(page: Page) -> Document | None:
    if not _is_decision(page):
        return None
    record = numbered(describe(page, "adr", Kind.DECISION), page, "ADR")
    if _LOG4BRAINS_NAME.match(page.stem) and not record.status and not record.status_note:
        record = replace(record, status=Status.ACCEPTED)  # as log4brains reads it
    return Document((replace(record, spec_folder=spec_folder_of(page.path)),))


def numbered(record: Record, page: Page, prefix: str) -> Record:
    """Moves the number from the title or the file's name into the label."""
    name = record_name(page)
    in_title, title = leading_label(record.title)
    in_name, slug = leading_label(name)
    number = _NUMBERED_NAME.match(name)
    if not in_title and (leading := _NUMBERED_TITLE.match(title)):
        number, title = number or leading, title[leading.end() :]
    elif not in_title and number and title.startswith(f"{number[1]} "):
        title = title[len(number[1]) :].strip()
    label = in_name or in_title or (f"{prefix}-{int(number[1])}" if number else "")
    return replace(record, label=label, title=title or humanised(slug) or record.title)


def record_name(page: Page) -> str:
    """A record may be a folder, with its text in README.md."""
    return page.folders[-1] if is_front_page(page) and page.folders else page.stem


def is_front_page(page: Page) -> bool:
    return page.stem.lower() in _FRONT_PAGES


def is_numbered(page: Page) -> bool:
    name = record_name(page)
    return name[:1].isdigit() or bool(leading_label(name)[0])


def _is_decision(page: Page) -> bool:
    if is_front_page(page) and not is_numbered(page):
        return False
    labels = (leading_label(page.stem)[0], leading_label(page.title)[0])
    if any(label.startswith(("ADR", "MADR", "DR")) for label in labels):
        return True
    if page.front.first("type").lower() in ("adr", "decision"):
        return True
    if any(map(places.is_decision_folder, page.folders)):
        return True
    return not spec_folder_of(page.path) and _has_the_shape(page)


def _has_the_shape(page: Page) -> bool:
    """Wherever it is kept: a "Decision" section, with a status or with context."""
    parts = [section.heading for section in page.sections if len(page.trail(section)) == 1]
    if not {"decision", "decision outcome"} & set(map(heading_name, parts)):
        return False
    has_context = any(role_of([heading]) is Role.CONTEXT for heading in parts)
    return (
        has_context or is_numbered(page) or bool(stated_statuses(page, read_header(page, is_decision=True)))
    )
