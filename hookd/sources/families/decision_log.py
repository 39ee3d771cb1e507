"""Several decisions in one file, each under a heading such as "ADR-002: ...", or with a status of its own."""

import re
from collections import Counter
from dataclasses import replace as replace_in_page

from msgspec.structs import replace

from hookd.records import Document, Kind, Record
from hookd.sources import places
from hookd.sources.describe import describe
from hookd.sources.families.spec_kit import family_of
from hookd.sources.header import read_header
from hookd.sources.page import Page, Section
from hookd.sources.references import leading_label
from hookd.sources.spec_folders import spec_folder_of, titled_by_folder
from hookd.sources.standing import stated_statuses
from hookd.text.topics import normalise_topic

_MOST_DECISIONS = 2000
_NUMBERED = re.compile(r"(\d{1,5})[.:)] +(.*)")


def read(page: Page) -> Document | None:
    is_log = places.is_decision_folder(page.stem)  # a log is named as a folder of decisions would be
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
