"""One file's bytes to its records."""

import logging

from msgspec.structs import replace

from hookd.files import decode
from hookd.records import Document, Passage, Record, Role
from hookd.sources.families import read_by_family
from hookd.sources.markup.page import Page, parse_page
from hookd.sources.parse.describe import derive_triggers
from hookd.text.terms import keywords

_SNIFFED_BYTES = 4096
_MOST_CONTROL_SHARE = 0.03  # compressed data has 0.1
_STRAY_CONTROLS = 2  # what a paste can leave in real text
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\r\f\x1b"})
_LFS_POINTER = "version https://git-lfs.github.com/spec/"

_log = logging.getLogger(__name__)


def read_document(path: str, content: bytes) -> Document:
    """Depends on nothing but its arguments, and never raises."""
    text = as_text(content)
    if text is None:
        return Document(skipped="binary, not text", warning="binary, not text; add it to index.exclude")
    if text.startswith(_LFS_POINTER):
        return Document(skipped="a Git LFS pointer")
    try:
        return _read(parse_page(path, text))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the markdown parser is no Exception
        _log.exception("could not read %r", path)
        reason = f"could not be read ({type(error).__name__}); please report this"
        return Document(skipped=reason, warning=reason)


def as_text(content: bytes) -> str | None:
    """None for a binary file."""
    start = content[:_SNIFFED_BYTES]
    for encoding, high_bytes, low_bytes in (
        ("utf-16-le", start[1::2], start[::2]),
        ("utf-16-be", start[::2], start[1::2]),
    ):
        if high_bytes.count(0) * 2 > len(high_bytes) and not low_bytes.count(0):  # UTF-16 with no mark
            content = content.decode(encoding, errors="replace").lstrip("\ufeff").encode()
    text = decode(content)
    sample = text[:_SNIFFED_BYTES].encode("ascii", errors="replace")
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    is_binary = controls > _STRAY_CONTROLS and (
        controls > _MOST_CONTROL_SHARE * len(sample) or b"\0\0" in sample
    )
    return None if is_binary else text


def _read(page: Page) -> Document:
    document = read_by_family(page)
    if document.skipped:
        return document
    records = tuple(_with_terms(_with_a_passage(record, page)) for record in document.records)
    records = tuple(record for record in records if record.passages)
    return replace(document, records=records) if records else Document(skipped="empty")


def _with_a_passage(record: Record, page: Page) -> Record:
    """A title can be all that a short record has to say."""
    if record.passages or not page.title:
        return record
    line = page.title_section.line + 1 if page.title_section else 1
    return replace(record, passages=(Passage(record.title, "", line, line, Role.SUMMARY),))


def _with_terms(record: Record) -> Record:
    # Options that were not taken should not file a record under their names.
    own = [p for p in record.passages if p.role not in (Role.ALTERNATIVES, Role.REMOVED)] or record.passages
    text = "\n".join(passage.text for passage in own)
    triggers = record.triggers or derive_triggers(
        text,
        title=record.title,
        headings=(heading for passage in own for heading in passage.heading.split(" > ")),
        path=record.source,
        spec_folder=record.spec_folder,
    )
    return replace(record, triggers=triggers, keywords=keywords(f"{record.title}\n{text}"))
