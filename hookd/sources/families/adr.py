"""Reads decisions that are kept one to a file.

These are architecture decision records (adr-tools, MADR, log4brains and free-form) and requests for comments.
"""

import re

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Role, Status
from hookd.sources.discovery import conventions
from hookd.sources.families.specs import spec_folder_of
from hookd.sources.parse.describe import describe, title_from_name
from hookd.sources.parse.header import read_header
from hookd.sources.parse.links import leading_label, number_of
from hookd.sources.parse.page import Page, plain_title
from hookd.sources.parse.roles import heading_name, role_of
from hookd.sources.parse.status import stated_statuses
from hookd.sources.parse.vocabulary import in_any_language, name_key

_NUMBERED_NAME = re.compile(r"(\d{1,5})(?:[-_. ](?!\d\d-\d\d)|$)")
_NUMBERED_TITLE = re.compile(
    r"(?:[\[#]|(?:N[or]\.|N[°º]|№) ?)?(\d{1,5})(?:(?: ?[.:)\]]| [-–—|]) +|[：、．] *)"
)
_UNNUMBERED_LABEL = re.compile(
    r"(?:\[ADR\]|(?:ADR|(?i:architectur(?:e|al) decision record))(?: ?[:：]| [-–—])) *"
)
_BEFORE_TITLE = re.compile(r"^[^\w*\[]{1,8}")
_LOG4BRAINS_NAME = re.compile(r"\d{8}-")
_FRONT_PAGES = ("readme", "index", "_index", "contributing", "changelog", "process", "glossary")

# A repository that holds only RFCs keeps them in these folders at its root.
_RFC_STAGE_FOLDERS = ("text", "accepted", "implemented", "withdrawn", "rejected", "proposed", "active-rfcs")


def read_adr(page: Page) -> Document | None:
    if not _is_adr(page):
        return None
    record = _with_label(describe(page, "adr", Kind.DECISION), page, "ADR")
    if _LOG4BRAINS_NAME.match(page.stem) and not record.status and not record.has_unknown_status:
        record = replace(record, status=Status.ACCEPTED)  # log4brains treats no status as accepted.
    return Document((replace(record, spec_folder=spec_folder_of(page.path)),))


def read_rfc(page: Page) -> Document | None:
    if not _is_rfc(page):
        return None
    return Document((_with_label(describe(page, "rfc", Kind.DECISION), page, "RFC"),))


def _is_adr(page: Page) -> bool:
    if _is_front_page(page) and not _is_numbered(page):
        return False
    labels = (leading_label(page.stem)[0], leading_label(page.title)[0])
    if any(label.startswith(("ADR", "MADR", "DR")) for label in labels):
        return True
    if page.front.first("type").lower() in ("adr", "decision"):
        return True
    if any(map(conventions.is_decision_folder, page.folders)):
        return True
    return not spec_folder_of(page.path) and _has_adr_sections(page)


def _has_adr_sections(page: Page) -> bool:
    """Tell whether a page has a "Decision" section, together with a context section, a number or a status."""
    parts = [section.heading for section in page.sections if len(page.heading_path(section)) == 1]
    if set(map(name_key, in_any_language("decision"))).isdisjoint(
        name_key(heading_name(part)) for part in parts
    ):
        return False
    has_context = any(role_of([heading]) is Role.CONTEXT for heading in parts)
    return (
        has_context or _is_numbered(page) or bool(stated_statuses(page, read_header(page, is_decision=True)))
    )


def _is_rfc(page: Page) -> bool:
    if any(map(conventions.is_decision_folder, page.folders)) or (
        _is_front_page(page) and not _is_numbered(page)
    ):
        return False
    if any(map(conventions.is_rfc_folder, page.folders)) or leading_label(page.stem)[0].startswith("RFC"):
        return True
    is_staged = (
        len(page.folders) == 1 and page.folders[0].lower() in _RFC_STAGE_FOLDERS and _is_numbered(page)
    )
    return is_staged and not any(s.heading.lower().startswith("decision") for s in page.sections)


def _with_label(record: Record, page: Page, prefix: str) -> Record:
    """Move the record's number from its title or file name into its label.

    The title "7. Use cents" becomes "Use cents", with the label "ADR-7". `prefix` is used for a bare number.
    """
    name = _record_name(page)
    in_title, title = leading_label(record.title if page.title else _unmarked_title(page) or record.title)
    in_name, slug = leading_label(name)
    number = _NUMBERED_NAME.match(name)
    own_number = number_of(name)
    if in_title and own_number not in (None, number_of(in_title)) and not in_title.startswith(prefix):
        in_title, title = "", record.title  # "RFC 7807 for errors" is about that RFC.
    elif not in_title:
        title = _UNNUMBERED_LABEL.sub("", title) if _UNNUMBERED_LABEL.match(title) else title
    if not in_title and (leading := _NUMBERED_TITLE.match(title)):
        number, title = number or leading, title[leading.end() :]
    elif not in_title and number and re.match(rf"\\?0*{int(number[1])} ", title):
        title = title.partition(" ")[2].strip()
    label = in_name or in_title or (f"{prefix}-{int(number[1])}" if number else "")
    return replace(record, label=label, title=title or title_from_name(slug) or record.title)


def _unmarked_title(page: Page) -> str:
    """Return a first line such as "ADR-7: Use cents" that was meant as the title, but is no heading."""
    first = "".join(page.lines[number] for number in page.prose(page.sections[0])[:1])
    line = plain_title(_BEFORE_TITLE.sub("", first))
    return line if leading_label(line)[1] != line or _UNNUMBERED_LABEL.match(line) else ""


def _record_name(page: Page) -> str:
    """Return the file's name, or the folder's name if the record is a folder with its text in README.md."""
    return page.folders[-1] if _is_front_page(page) and page.folders else page.stem


def _is_front_page(page: Page) -> bool:
    name = page.stem.lower().partition(".")[0]  # A translation is named like README.de.md.
    return name in _FRONT_PAGES or name_key(name) in map(name_key, in_any_language("index"))


def _is_numbered(page: Page) -> bool:
    name = _record_name(page)
    return name[:1].isdigit() or bool(leading_label(name)[0])
