"""Reads a file that holds several decisions, such as DECISIONS.md or a spec's decision-record.md."""

import re
from collections import Counter
from dataclasses import replace as replace_in_page

from msgspec.structs import replace

from hookd.records import Document, Kind, Record
from hookd.sources.discovery import conventions
from hookd.sources.families.specs import family_of, qualify_title, spec_folder_of
from hookd.sources.parse.describe import describe
from hookd.sources.parse.header import read_header
from hookd.sources.parse.links import leading_label
from hookd.sources.parse.page import Page, Section
from hookd.sources.parse.status import stated_statuses
from hookd.text.terms import normalise_topic

_MAX_DECISIONS = 2000
_NUMBERED_HEADING = re.compile(r"(\d{1,5})[.:)] +(.*)")


def read_decision_log(page: Page) -> Document | None:
    """Return one record for each decision in the file, and one for any text that lies outside them.

    A file that is not named like a log must hold at least two decisions, each with its own status.
    """
    # A log is named like a folder of decisions, as in DECISIONS.md or adrs.md.
    is_log = conventions.is_decision_folder(page.stem)
    parts = _decision_pages(page, is_log)
    if not is_log and (len(parts) < 2 or spec_folder_of(page.path) or not all(map(_states_status, parts))):
        return None
    folder = spec_folder_of(page.path)
    if not parts and not folder:
        return None
    taken = {section for part in parts for section in part.sections}
    rest = replace_in_page(page, sections=[section for section in page.sections if section not in taken])
    file_record = describe(rest, family_of(page) if folder else "adr", Kind.DOC if parts else Kind.DECISION)
    file_record = replace(file_record, title=qualify_title(file_record.title, folder), spec_folder=folder)
    seen: Counter[str] = Counter()
    decisions = [_decision_record(part, file_record, seen) for part in parts]
    return Document((*decisions, file_record) if file_record.passages or not parts else tuple(decisions))


def _decision_pages(page: Page, is_log: bool) -> list[Page]:
    """Split a page into one page for each decision.

    A decision starts at a labelled heading such as "ADR-002: ...". A log without such headings is split into
    the sections that state a status.
    """
    headed = [section for section in page.sections if leading_label(section.heading)[0]]
    if len(headed) > 1 and headed[0] is page.title_section and headed[1].level > headed[0].level:
        if not is_log:
            return []
        headed = headed[1:]
    if not is_log and len({leading_label(section.heading)[0] for section in headed}) == 1:
        return []  # It is one decision, written twice in different languages.
    if not headed and is_log:
        below_title = _split(
            page, [section for section in page.sections if len(page.heading_path(section)) == 1]
        )
        with_status = list(filter(_states_status, below_title))
        return with_status if len(with_status) > 1 else []
    return _split(page, headed)


def _split(page: Page, headed: list[Section]) -> list[Page]:
    groups: dict[Section, list[Section]] = {section: [] for section in headed[:_MAX_DECISIONS]}
    for section in page.sections:
        if owner := next((above for above in section.ancestry if above in groups), None):
            groups[owner].append(section)
    return [page.part(sections) for sections in groups.values() if any(s.blocks for s in sections)]


def _states_status(part: Page) -> bool:
    return bool(stated_statuses(part, read_header(part, is_decision=True)))


def _decision_record(part: Page, file_record: Record, seen: Counter[str]) -> Record:
    """Build the record of one decision. A field that its section does not set comes from the whole file."""
    record = describe(part, file_record.family, Kind.DECISION)
    label, title = leading_label(record.title)
    if not label and (heading := _NUMBERED_HEADING.match(title)):
        label, title = f"ADR-{int(heading[1])}", heading[2]
    name = label.lower() or normalise_topic(title)
    seen[name] += 1
    anchor = name + (f"--{seen[name]}" if seen[name] > 1 else "")
    return replace(
        record,
        id=f"{record.source}#{anchor}",
        title=title or f"{file_record.title}: {label}",
        label=label,
        spec_folder=file_record.spec_folder,
        status=record.status or (None if record.status_note else file_record.status),
        tags=record.tags or file_record.tags,
        tier=file_record.tier,
        date=record.date or file_record.date,
        governs=record.governs or file_record.governs,
        triggers=file_record.triggers,
        declares_triggers=file_record.declares_triggers,
    )
