"""A memory as a record, to be ranked and shown like any other."""

import textwrap

from hookd.memory import Memory
from hookd.records import Kind, Passage, Record, Role, Status
from hookd.sources.families.captured import first_sentence
from hookd.sources.mentions import find_mentions
from hookd.sources.passages import MAX_PASSAGE
from hookd.sources.triggers import derive_triggers
from hookd.text.clean import clean
from hookd.text.redact import redact
from hookd.text.topics import keywords


def to_record(memory: Memory, origin: str = "") -> Record:
    text = _shown(memory.text)
    title = first_sentence(text)
    is_decision = memory.type == "decision"
    return Record(
        id=memory.source,
        source=memory.source,
        title=title,
        passages=tuple(
            Passage(part, role=Role.DECISION if is_decision else Role.BODY) for part in _cut(text)
        ),
        kind=Kind(memory.type),
        family="memory",
        namespace=memory.namespace,
        tags=memory.tags,
        tier=memory.tier,
        date=memory.created[:10],
        status=Status.ACCEPTED if is_decision else None,
        supersedes=memory.supersedes,
        mentions=find_mentions(text, ""),
        triggers=derive_triggers(text, title=title),
        keywords=keywords(text),
        origin=origin,
    )


def title_of(memory: Memory) -> str:
    return first_sentence(_shown(memory.text))


def _shown(text: str) -> str:
    return redact(clean(text)).strip()


def _cut(text: str) -> list[str]:
    """Whole lines where they fit."""
    parts = [""]
    for line in text.split("\n"):
        for piece in textwrap.wrap(line, MAX_PASSAGE) if len(line) > MAX_PASSAGE else [line]:
            if len(parts[-1]) + len(piece) > MAX_PASSAGE:
                parts.append("")
            parts[-1] += piece + "\n"
    return [part.strip("\n") for part in parts if part.strip()]
