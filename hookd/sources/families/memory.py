"""Turns a stored memory or a shared file into a record, which is ranked and shown like any document."""

import re
import textwrap
from contextlib import suppress
from typing import get_args

from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.memory_format import file_format
from hookd.memory_format.instructions import is_always_on_instruction
from hookd.memory_format.model import Memory, MemoryType
from hookd.memory_format.sanitize import sanitize_labels
from hookd.records import Document, Kind, Passage, Record, Role, Status
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.sources.parse.describe import derive_triggers, describe
from hookd.sources.parse.links import find_mentions
from hookd.sources.parse.page import Page, plain_title
from hookd.sources.parse.passages import MAX_PASSAGE
from hookd.text.clean import comment_spans, visible
from hookd.text.format import shorten
from hookd.text.redact import redact
from hookd.text.terms import keywords

_FAMILY = "shared-memory"
_ESCAPED_COMMENT = "&lt;!--"
_LONGEST_TITLE = 80
# A title runs on past "Careful!" and "Ask Dr.", which would make poor titles by themselves.
_TITLE_END = re.compile(r"(?<=[^\s.]{3})\.(?:\s|$)|。|\n")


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
        is_instruction=is_always_on_instruction(memory),
        mentions=find_mentions(text, ""),
        triggers=derive_triggers(text, title=title),
        keywords=keywords(text),
        origin=origin,
    )


def title_of(memory: Memory) -> str:
    return first_sentence(_displayed_text(memory))


def first_sentence(text: str) -> str:
    """Return as many words of the first sentence as fit in a title."""
    sentence = " ".join(_TITLE_END.split(text.lstrip("#\n "), maxsplit=1)[0].split())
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


def read_shared_memory(page: Page) -> Document | None:
    """Read a memory file as a document. Return None if the page is not a memory file.

    The fields come from the reader of stored memories. The text comes from the page, which knows its lines.
    """
    if "hookd_schema" not in page.front:
        return None
    if not page.path.startswith(SHARED_MEMORIES):
        return Document(skipped="an export of captured memories")  # It would repeat what the store holds.
    if page.front.first("hookd_schema") != str(file_format.SCHEMA):
        reason = "written by a newer hookd; upgrade to read it"
        return Document(skipped=reason, warning=reason)
    memory = _parse(page) or _guess_fields(page)
    if memory.forgotten:
        return Document(skipped="a forgotten memory")
    record = describe(page, _FAMILY, Kind(memory.type))
    passages = tuple(
        replace(passage, text=passage.text.replace(_ESCAPED_COMMENT, "<!--")) for passage in _whole_text(page)
    )
    text = "\n".join(passage.text for passage in passages)
    memory = replace(memory, text=text, applies_to=memory.applies_to or record.governs)
    record = replace(
        record,
        title=page.title or first_sentence(passages[0].text if passages else ""),
        passages=passages,
        label=memory.source,
        namespace=memory.namespace,
        tags=memory.tags,
        tier=memory.tier,
        date=memory.date or record.date,
        status=Status.ACCEPTED if memory.type == "decision" else None,
        status_note="",
        supersedes=memory.supersedes,
        superseded_by=(),
        governs=memory.applies_to,
        is_instruction=is_always_on_instruction(memory),
    )
    return Document((record,))


def with_comments_escaped(memory: Memory) -> Memory:
    """Make HTML comments show on the rendered page. Hidden ones are dropped, as from any file in a clone."""
    text = memory.text
    while spans := comment_spans(text):
        for start, end in reversed(spans):
            text = text[:start] + text[start:end].replace("<!--", _ESCAPED_COMMENT) + text[end:]
    return replace(memory, text=text)


def _parse(page: Page) -> Memory | None:
    """Read the fields as `hookd import` does. Return None if it would refuse them."""
    with suppress(HookdError):
        if found := file_format.parse("\n".join(page.lines)):
            return sanitize_labels(found.memory)
    return None


def _guess_fields(page: Page) -> Memory:
    """A file written by hand may lack an id or be invalid YAML. Read its fields as any document's are."""
    stated = page.front.first("type").lower()
    memory_type: MemoryType = next((name for name in get_args(MemoryType) if name == stated), "fact")
    record = describe(page, _FAMILY, Kind(memory_type))
    return Memory(
        id=plain_title(page.front.first("id")) or page.stem,
        text="",
        type=memory_type,
        namespace=record.namespace,
        tier=record.tier,
        tags=record.tags,
        supersedes=page.front.items("supersedes"),
        ranked=page.front.first("ranked").lower() == "true",
        forgotten=page.front.first("forgotten").lower() == "true",
    )


def _whole_text(page: Page) -> list[Passage]:
    """Keep a memory word for word, even if it looks like metadata, as "Owner: Ops" or front matter does."""
    fences = [number for number, line in enumerate(page.lines[: page.body_start]) if line.rstrip() == "---"]
    start = fences[1] + 1 if len(fences) > 1 else page.body_start
    return split_into_passages("\n".join(page.lines[start:]), first_line=start + 1)


def _displayed_text(memory: Memory) -> str:
    return redact(visible(memory.text)).strip()
