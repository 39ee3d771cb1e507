"""Turns the bytes of one file into its records."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hookd.files import NOT_UTF_8, NotTextError, decode, read_start
from hookd.records import Document, Passage, Record, Role
from hookd.settings import StatusWords
from hookd.sources.families import read_by_family
from hookd.sources.parse.describe import derive_triggers
from hookd.sources.parse.page import Page, TooLargeError, parse_page, with_metadata
from hookd.text.terms import keywords

_LFS_POINTER = "version https://git-lfs.github.com/spec/"

_log = logging.getLogger(__name__)


class MetadataFile(NamedTuple):
    """A file that holds the fields of the document beside it, such as kep.yaml."""

    path: str
    content: bytes


def read_document(
    path: str, content: bytes, words: StatusWords | None = None, metadata: MetadataFile | None = None
) -> Document:
    """Return a file's records, or the reason why it has none.

    `words` are the user's own status words. The result depends only on the arguments. No content makes this
    raise.
    """
    try:
        text, is_windows_1252 = decode(content)
    except NotTextError as error:
        return Document(skipped="binary, not text", warning=f"{error}, or add it to index.exclude")
    if text.startswith(_LFS_POINTER):
        return Document(skipped="a Git LFS pointer")
    try:
        page = parse_page(path, text, words)
        document = _read_with(page, metadata) if metadata else _read(page)
    except TooLargeError as error:
        return Document(skipped=str(error), warning=str(error))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the markdown parser is not an Exception.
        _log.exception("could not read %r", path)
        reason = f"could not be read ({type(error).__name__}); please report this"
        return Document(skipped=reason, warning=reason)
    if is_windows_1252:
        return replace(document, warning="; ".join(filter(None, (document.warning, NOT_UTF_8))))
    return document


def read_files(
    root: Path, paths: Iterable[str], words: StatusWords, metadata: Mapping[str, str] | None = None
) -> list[Record]:
    """Return the records in some files of a project, for a command that runs without the daemon.

    `metadata` is as in `Discovery`.
    """
    records: list[Record] = []
    for path in paths:
        name = (metadata or {}).get(path)
        beside = MetadataFile(name, read_start(root / name)) if name else None
        with suppress(OSError):  # The file may have gone since it was found.
            records += read_document(path, (root / path).read_bytes(), words, beside).records
    return records


def _read_with(page: Page, metadata: MetadataFile) -> Document:
    try:
        document = _read(with_metadata(page, decode(metadata.content).text))
    except NotTextError as error:
        return replace(_read(page), warning=f"its status is in {metadata.path}, but {error}")
    records = tuple(replace(record, metadata_source=metadata.path) for record in document.records)
    return replace(document, records=records)


def _read(page: Page) -> Document:
    document = read_by_family(page)
    if document.skipped:
        return document
    records = tuple(_with_keywords_and_triggers(_with_a_passage(record, page)) for record in document.records)
    records = tuple(record for record in records if record.passages)
    if not records:
        return Document(skipped="empty")
    return replace(document, records=records, warning=document.warning or page.warning)


def _with_a_passage(record: Record, page: Page) -> Record:
    """Use the title as the only passage of a record that has no other text."""
    if record.passages or not page.title:
        return record
    line = page.title_section.line + 1 if page.title_section else 1
    return replace(record, passages=(Passage(record.title, "", line, line, Role.SUMMARY),))


def _with_keywords_and_triggers(record: Record) -> Record:
    """Add the record's keywords, and derive its triggers if it declares none."""
    # Leave out rejected options and removed requirements, or the record would be filed under their names.
    passages = [
        p for p in record.passages if p.role not in (Role.ALTERNATIVES, Role.REMOVED)
    ] or record.passages
    text = "\n".join(passage.text for passage in passages)
    triggers = record.triggers or derive_triggers(
        text,
        title=record.title,
        headings=(heading for passage in passages for heading in passage.heading.split(" > ")),
        path=record.source,
        spec_folder=record.spec_folder,
    )
    return replace(record, triggers=triggers, keywords=keywords(f"{record.title}\n{text}"))
