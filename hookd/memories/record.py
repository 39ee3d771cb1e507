"""Turns a memory into a record, so that it is ranked and shown like any document."""

import re
import textwrap

from hookd.memories.instructions import is_standing_instruction
from hookd.memories.model import Memory
from hookd.records import Kind, Passage, Record, Role, Status
from hookd.sources.parse.describe import derive_triggers
from hookd.sources.parse.links import find_mentions
from hookd.sources.parse.passages import MAX_PASSAGE
from hookd.text.clean import visible
from hookd.text.format import shorten
from hookd.text.redact import redact
from hookd.text.terms import keywords

_LONGEST_TITLE = 80
_SENTENCE_END = re.compile(r"(?<=[^\s.]{3})\.(?:\s|$)|。|\n")


def to_record(memory: Memory, origin: str = "") -> Record:
    text = _displayed_text(memory)
    title = first_sentence(text)
    is_decision = memory.type == "decision"
    role = Role.DECISION if is_decision else Role.BODY
    return Record(
        id=memory.source,
        source=memory.source,
        title=title,
        passages=tuple(Passage(part.text, role=role) for part in split_into_passages(text)),
        kind=Kind(memory.type),
        family="memory",
        namespace=memory.namespace,
        tags=memory.tags,
        tier=memory.tier,
        date=memory.date,
        status=Status.ACCEPTED if is_decision else None,
        supersedes=memory.supersedes,
        governs=memory.applies_to,
        is_instruction=is_standing_instruction(memory),
        mentions=find_mentions(text, ""),
        triggers=derive_triggers(text, title=title),
        keywords=keywords(text),
        origin=origin,
    )


def title_of(memory: Memory) -> str:
    return first_sentence(_displayed_text(memory))


def first_sentence(text: str) -> str:
    """Return as many words of the first sentence as fit in a title."""
    sentence = " ".join(_SENTENCE_END.split(text.lstrip("#\n "), maxsplit=1)[0].split())
    return shorten(sentence, _LONGEST_TITLE, at_word=True)


def split_into_passages(text: str, first_line: int = 1) -> list[Passage]:
    """Keep every word, and split between lines. Only a line longer than a passage is split between words."""
    groups: list[list[tuple[int, str]]] = []
    room = 0
    for number, line in enumerate(text.split("\n"), first_line):
        for piece in textwrap.wrap(line, MAX_PASSAGE) if len(line) > MAX_PASSAGE else [line]:
            if not groups or len(piece) > room:
                groups.append([])
                room = MAX_PASSAGE
            groups[-1].append((number, piece))
            room -= len(piece) + 1
    return [
        Passage("\n".join(piece for _, piece in group).strip("\n"), "", written[0], written[-1])
        for group in groups
        if (written := [number for number, piece in group if piece.strip()])
    ]


def _displayed_text(memory: Memory) -> str:
    return redact(visible(memory.text)).strip()
