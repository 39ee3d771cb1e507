"""Architecture decision records, one to a file: adr-tools, MADR, log4brains and free-form.

Requests for comments, whose status is often the folder they are in.

Several decisions in one file, each under a heading such as "ADR-002: ...", or with a status of its own.
"""

import re
from collections import Counter
from dataclasses import replace as replace_in_page

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Role, Status
from hookd.sources.discovery import conventions
from hookd.sources.families.specs import family_of, spec_folder_of, titled_by_folder
from hookd.sources.markup.page import Page, Section
from hookd.sources.parse.describe import describe, humanised
from hookd.sources.parse.header import read_header
from hookd.sources.parse.links import leading_label
from hookd.sources.parse.roles import heading_name, role_of
from hookd.sources.parse.status import stated_statuses
from hookd.text.terms import normalise_topic

_NUMBERED_NAME = re.compile(r"(\d{1,5})(?:[-_. ](?!\d\d-\d\d)|$)")
_NUMBERED_TITLE = re.compile(r"(\d{1,5})(?:[.:)]| [-–—]) +")
_LOG4BRAINS_NAME = re.compile(r"\d{8}-")
_FRONT_PAGES = ("readme", "index", "_index", "contributing", "changelog", "process", "glossary")

# A repository of nothing but RFCs keeps them in these, at its root.
_STAGES = ("text", "accepted", "implemented", "withdrawn", "rejected", "proposed", "active-rfcs")

_MOST_DECISIONS = 2000
_NUMBERED = re.compile(r"(\d{1,5})[.:)] +(.*)")


def read_adr(page: Page) -> Document | None:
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
    if any(map(conventions.is_decision_folder, page.folders)):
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


def read_rfc(page: Page) -> Document | None:
    if not _is_rfc(page):
        return None
    return Document((numbered(describe(page, "rfc", Kind.DECISION), page, "RFC"),))


def _is_rfc(page: Page) -> bool:
    if any(map(conventions.is_decision_folder, page.folders)) or (
        is_front_page(page) and not is_numbered(page)
    ):
        return False
    if any(map(conventions.is_rfc_folder, page.folders)) or leading_label(page.stem)[0].startswith("RFC"):
        return True
    is_staged = len(page.folders) == 1 and page.folders[0].lower() in _STAGES and is_numbered(page)
    return is_staged and not any(s.heading.lower().startswith("decision") for s in page.sections)


def read_decision_log(page: Page) -> Document | None:
    is_log = conventions.is_decision_folder(page.stem)  # a log is named as a folder of decisions would be
    parts = _parts(page, is_log)
    if not is_log and (len(parts) < 2 or spec_folder_of(page.path) or not all(map(_states_status, parts))):
        return None
    folder = spec_folder_of(page.path)
    if not parts and not folder:
        return None
    taken = {section for part in parts for section in part.sections}
    rest = replace_in_page(page, sections=[section for section in page.sections if section not in taken])
    whole = describe(rest, family_of(page) if folder else "adr", Kind.DOC if parts else Kind.DECISION)
    whole = replace(whole, title=titled_by_folder(whole.title, folder), spec_folder=folder)
    seen: Counter[str] = Counter()
    decisions = [_decision(part, whole, seen) for part in parts]
    return Document((*decisions, whole) if whole.passages or not parts else tuple(decisions))


def _parts(page: Page, is_log: bool) -> list[Page]:
    headed = [section for section in page.sections if leading_label(section.heading)[0]]
    if len(headed) > 1 and headed[0] is page.title_section and headed[1].level > headed[0].level:
        if not is_log:
            return []
        headed = headed[1:]
    if not headed and is_log:
        below_title = _split(page, [section for section in page.sections if len(page.trail(section)) == 1])
        stating = list(filter(_states_status, below_title))
        return stating if len(stating) > 1 else []
    return _split(page, headed)


def _split(page: Page, headed: list[Section]) -> list[Page]:
    groups: dict[Section, list[Section]] = {section: [] for section in headed[:_MOST_DECISIONS]}
    for section in page.sections:
        if owner := next((above for above in section.ancestry if above in groups), None):
            groups[owner].append(section)
    return [page.part(sections) for sections in groups.values() if any(s.blocks for s in sections)]


def _states_status(part: Page) -> bool:
    return bool(stated_statuses(part, read_header(part, is_decision=True)))


def _decision(part: Page, whole: Record, seen: Counter[str]) -> Record:
    """What its section leaves unsaid, a decision takes from the file."""
    record = describe(part, whole.family, Kind.DECISION)
    label, title = leading_label(record.title)
    if not label and (numbered := _NUMBERED.match(title)):
        label, title = f"ADR-{int(numbered[1])}", numbered[2]
    name = label.lower() or normalise_topic(title)
    seen[name] += 1
    anchor = name + (f"--{seen[name]}" if seen[name] > 1 else "")
    return replace(
        record,
        id=f"{record.source}#{anchor}",
        title=title or f"{whole.title}: {label}",
        label=label,
        spec_folder=whole.spec_folder,
        status=record.status or (None if record.status_note else whole.status),
        tags=record.tags or whole.tags,
        tier=whole.tier,
        date=record.date or whole.date,
        governs=record.governs or whole.governs,
        triggers=whole.triggers,
        declares_triggers=whole.declares_triggers,
    )
