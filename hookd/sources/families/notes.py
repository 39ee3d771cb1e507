"""Reads the notes that agents write for themselves.

Spec Kit Memory saves session notes as memory/DD-MM-YY_HH-MM__topic.md. Claude Code's auto memory keeps one
file for each topic, and the index presents those files under the folder name AUTO_MEMORY.
"""

import re
from dataclasses import replace as replace_in_page

from msgspec.structs import replace

from hookd.records import Document, Kind, Tier
from hookd.sources.families.specs import spec_folder_of
from hookd.sources.parse.dates import first_date
from hookd.sources.parse.describe import describe, normalise_triggers, parse_tier, title_from_name
from hookd.sources.parse.front_matter import Fields, parse_leniently
from hookd.sources.parse.links import find_mentions
from hookd.sources.parse.page import Page, Section
from hookd.sources.parse.roles import heading_name

AUTO_MEMORY = "auto-memory"

_SESSION_NOTE_NAME = re.compile(r"(?P<day>\d\d)-(?P<month>\d\d)-(?P<year>\d\d)_\d\d-\d\d__(?P<topic>.+)")
_GENERATED_TITLE = "session summary"
_WANTED_ANCHORS = ("summary", "decision", "detailed-changes")
_WANTED_HEADING = re.compile(r"(?:overview|summary|(?:key )?decisions?|(?:detailed )?changes)\b")
# The generator fills these sections by repeating the decision.
_REPEATED_SECTIONS = ("options considered", "chosen approach")
_NOISE = re.compile(r"\*\*(?:Timestamp|Importance|Confidence)\*\*:|- Decision: |\|.*\(description pending\)")

_NAMESPACE_OF_TOPIC_TYPE = {
    "feedback": "learnings",
    "user": "context",
    "project": "context",
    "reference": "context",
}


def read_session_note(page: Page) -> Document | None:
    """Read a Spec Kit Memory note.

    Most of a generated note is boilerplate, so only its summary, decisions and changes are kept. A note that
    was written by hand is kept whole.
    """
    name = _SESSION_NOTE_NAME.fullmatch(page.stem)
    if page.folders[-1:] != ["memory"]:
        return None
    metadata = _metadata(page)
    is_generated = "importance tier" in metadata or page.title.lower() == _GENERATED_TITLE
    if not name and not is_generated:
        return None
    is_structured = is_generated or bool(page.anchors)
    wanted = {section for section in page.sections if is_structured and _is_wanted(page, section)}
    page = replace_in_page(page, lines=[_without_noise(line) for line in page.lines])
    record = describe(page, "spec-kit-memory", Kind.NOTE, lambda section: section in wanted or not wanted)
    stated_tier = metadata.first("importance tier")
    phrases = sorted(metadata.items("trigger phrases"), key=lambda phrase: " " not in phrase)
    key_files = find_mentions("\n".join(metadata.items("key files")), page.path)
    record = replace(
        record,
        title=title_from_name(name["topic"] if name else page.stem),
        tier=parse_tier(stated_tier) if stated_tier and record.tier is Tier.NORMAL else record.tier,
        date=first_date(name.expand(r"20\g<year>-\g<month>-\g<day>") if name else "", record.date),
        spec_folder=spec_folder_of(page.path),
        supersedes=record.supersedes + metadata.items("supersedes"),
        mentions=tuple(dict.fromkeys(key_files + record.mentions)),
        triggers=record.triggers or normalise_triggers(phrases),
        declares_triggers=record.declares_triggers and not is_generated,
    )
    return Document((record,))


def read_auto_memory(page: Page) -> Document | None:
    if not page.path.startswith(f"{AUTO_MEMORY}/"):
        return None
    if page.path == f"{AUTO_MEMORY}/MEMORY.md":
        return Document(skipped="the agent loads it by itself")
    record = describe(page, AUTO_MEMORY, Kind.NOTE)
    topic_type = page.front.first("type").lower()
    record = replace(
        record,
        title=title_from_name(page.front.first("name")) or record.title,
        namespace=_NAMESPACE_OF_TOPIC_TYPE.get(topic_type, record.namespace),
        tags=(*record.tags, topic_type) if topic_type in _NAMESPACE_OF_TOPIC_TYPE else record.tags,
    )
    return Document((record,))


def _without_noise(line: str) -> str:
    """Blank a line of the generator's bookkeeping, and remove its "Context" label.

    The text under that label is really the second half of the decision.
    """
    return "" if _NOISE.match(line) else line.removeprefix("**Context**: ")


def _metadata(page: Page) -> Fields:
    """Return the fields in the code block under the "Memory metadata" heading."""
    for section in reversed(page.sections):
        if heading_name(section.heading) == "memory metadata":
            listings = [page.text_of(block) for block in section.blocks if block.kind == "code"]
            return parse_leniently("".join(listings[:1]).partition("\n")[2].rstrip("`~ \n"))
    return Fields()


def _is_wanted(page: Page, section: Section) -> bool:
    """Tell whether a section of a generated note belongs to its summary, decisions or changes."""
    names = [heading_name(above.heading) for above in page.heading_path(section)]
    if not names:  # This is the text directly under the title.
        last = max((n for n in page.prose(section) if not page.lines[n].startswith("<")), default=-1)
        return any(mark.line <= last and mark.name.startswith(_WANTED_ANCHORS) for mark in page.anchors)
    if names[-1] in _REPEATED_SECTIONS and "Chosen Approach" in "".join(map(page.text_of, section.blocks)):
        return False
    return any(name.startswith(_WANTED_ANCHORS) for name in section.anchors) or bool(
        _WANTED_HEADING.match(names[0])
    )
