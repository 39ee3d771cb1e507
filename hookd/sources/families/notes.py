"""Spec Kit Memory's notes, memory/DD-MM-YY_HH-MM__topic.md. Most of a generated one is boilerplate.

The topic files of Claude Code's auto memory, which the index presents under one folder name.
"""

import re
from dataclasses import replace as replace_in_page

from msgspec.structs import replace

from hookd.records import Document, Kind, Tier
from hookd.sources.discovery.instructions import LOADED
from hookd.sources.families.specs import spec_folder_of
from hookd.sources.markup.page import Page, Section
from hookd.sources.parse.describe import describe, first_date, humanised, tidy_triggers, tier_named
from hookd.sources.parse.front_matter import Fields, parse_leniently
from hookd.sources.parse.links import find_mentions
from hookd.sources.parse.roles import heading_name

_NAME = re.compile(r"(?P<day>\d\d)-(?P<month>\d\d)-(?P<year>\d\d)_\d\d-\d\d__(?P<topic>.+)")
_STOCK_TITLE = "session summary"
_WANTED_ANCHORS = ("summary", "decision", "detailed-changes")
_WANTED_HEADING = re.compile(r"(?:overview|summary|(?:key )?decisions?|(?:detailed )?changes)\b")
# The generator fills these with the decision's own words again.
_ECHOES = ("options considered", "chosen approach")
_NOISE = re.compile(r"\*\*(?:Timestamp|Importance|Confidence)\*\*:|- Decision: |\|.*\(description pending\)")

AUTO_MEMORY = "auto-memory"

_NAMESPACES = {"feedback": "learnings", "user": "context", "project": "context", "reference": "context"}


def read_session_note(page: Page) -> Document | None:
    name = _NAME.fullmatch(page.stem)
    if page.folders[-1:] != ["memory"]:
        return None
    metadata = _metadata(page)
    is_generated = "importance tier" in metadata or page.title.lower() == _STOCK_TITLE
    if not name and not is_generated:
        return None
    is_marked_up = is_generated or bool(page.anchors)
    wanted = {section for section in page.sections if is_marked_up and _is_wanted(page, section)}
    page = replace_in_page(page, lines=[_without_noise(line) for line in page.lines])
    record = describe(page, "spec-kit-memory", Kind.NOTE, lambda section: section in wanted or not wanted)
    stated_tier = metadata.first("importance tier")
    phrases = sorted(metadata.items("trigger phrases"), key=lambda phrase: " " not in phrase)
    key_files = find_mentions("\n".join(metadata.items("key files")), page.path)
    record = replace(
        record,
        title=humanised(name["topic"] if name else page.stem),
        tier=tier_named(stated_tier) if stated_tier and record.tier is Tier.NORMAL else record.tier,
        date=first_date(name.expand(r"20\g<year>-\g<month>-\g<day>") if name else "", record.date),
        spec_folder=spec_folder_of(page.path),
        supersedes=record.supersedes + metadata.items("supersedes"),
        mentions=tuple(dict.fromkeys(key_files + record.mentions)),
        triggers=record.triggers or tidy_triggers(phrases),
        declares_triggers=record.declares_triggers and not is_generated,
    )
    return Document((record,))


def _without_noise(line: str) -> str:
    """What the generator calls a decision's context is the second half of the decision."""
    return "" if _NOISE.match(line) else line.removeprefix("**Context**: ")


def _metadata(page: Page) -> Fields:
    for section in reversed(page.sections):
        if heading_name(section.heading) == "memory metadata":
            listings = [page.text_of(block) for block in section.blocks if block.kind == "code"]
            return parse_leniently("".join(listings[:1]).partition("\n")[2].rstrip("`~ \n"))
    return Fields()


def _is_wanted(page: Page, section: Section) -> bool:
    names = [heading_name(above.heading) for above in page.trail(section)]
    if not names:  # the text under the title
        last = max((n for n in page.prose(section) if not page.lines[n].startswith("<")), default=-1)
        return any(mark.line <= last and mark.name.startswith(_WANTED_ANCHORS) for mark in page.anchors)
    if names[-1] in _ECHOES and "Chosen Approach" in "".join(map(page.text_of, section.blocks)):
        return False
    return any(name.startswith(_WANTED_ANCHORS) for name in section.anchors) or bool(
        _WANTED_HEADING.match(names[0])
    )


def read_auto_memory(page: Page) -> Document | None:
    if not page.path.startswith(f"{AUTO_MEMORY}/"):
        return None
    if page.path == f"{AUTO_MEMORY}/MEMORY.md":
        return Document(skipped=LOADED)
    record = describe(page, AUTO_MEMORY, Kind.NOTE)
    topic_type = page.front.first("type").lower()
    record = replace(
        record,
        title=humanised(page.front.first("name")) or record.title,
        namespace=_NAMESPACES.get(topic_type, record.namespace),
        tags=(*record.tags, topic_type) if topic_type in _NAMESPACES else record.tags,
    )
    return Document((record,))
