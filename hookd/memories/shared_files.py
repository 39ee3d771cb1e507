"""hookd's own files: memories shared with a team, and exports, which would repeat the store."""

import re

from msgspec.structs import replace

from hookd.records import MEMORY_PREFIX, Document, Kind, Passage, Status
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.sources.markup.page import Page, without_markup
from hookd.sources.parse.describe import describe
from hookd.sources.parse.passages import MAX_PASSAGE
from hookd.text.format import shorten

_SCHEMA = "1"
_KINDS = {kind.value: kind for kind in (Kind.DECISION, Kind.FACT, Kind.IDENTITY, Kind.PREFERENCE)}
_LONGEST_TITLE = 80
_SENTENCE_END = re.compile(r"(?<=[^\s.]{3})\.(?:\s|$)|。|\n")


def read_shared_memory(page: Page) -> Document | None:
    if "hookd_schema" not in page.front:
        return None
    if not page.path.startswith(SHARED_MEMORIES):
        return Document(skipped="an export of captured memories")
    if page.front.first("hookd_schema") != _SCHEMA:
        reason = "written by a newer hookd; upgrade to read it"
        return Document(skipped=reason, warning=reason)
    kind = _KINDS.get(page.front.first("type").lower(), Kind.FACT)
    record = describe(page, "shared-memory", kind)
    passages = _whole_text(page) or record.passages
    record = replace(
        record,
        title=page.title or first_sentence(passages[0].text if passages else ""),
        passages=passages,
        label=MEMORY_PREFIX + (without_markup(page.front.first("id")) or page.stem),
        status=Status.ACCEPTED if kind is Kind.DECISION else None,
        status_note="",
        supersedes=page.front.items("supersedes"),
        superseded_by=(),
    )
    return Document((record,))


def _whole_text(page: Page) -> tuple[Passage, ...]:
    """A short memory is kept word for word, even if it looks like metadata."""
    written = [n for n in range(page.body_start, len(page.lines)) if page.lines[n].strip()]
    text = "\n".join(page.lines[page.body_start :]).strip()
    return (Passage(text, "", written[0] + 1, written[-1] + 1),) if 0 < len(text) <= MAX_PASSAGE else ()


def first_sentence(text: str) -> str:
    """A memory's title: as many words of that sentence as fit."""
    sentence = " ".join(_SENTENCE_END.split(text.lstrip("#\n "), maxsplit=1)[0].split())
    return shorten(sentence, _LONGEST_TITLE, at_word=True)
