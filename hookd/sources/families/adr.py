"""Reads decisions that are kept one to a file.

These are architecture decision records (adr-tools, MADR, log4brains and free-form), and requests for comments
such as RFCs, PEPs and KEPs.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Role, Status
from hookd.sources.discovery import conventions
from hookd.sources.families.specs import spec_folder_of
from hookd.sources.parse.boilerplate import is_placeholder_title
from hookd.sources.parse.describe import describe, title_from_name
from hookd.sources.parse.header import read_header
from hookd.sources.parse.links import leading_label, number_of, possible_label
from hookd.sources.parse.page import Page, plain_title
from hookd.sources.parse.roles import heading_name, role_of
from hookd.sources.parse.status import stated_statuses
from hookd.sources.parse.vocabulary import STATUS, in_any_language, name_key

_NUMBERED_NAME = re.compile(r"(\d{1,5})(?:[-_. ](?!\d\d-\d\d)|$)")
_NUMBERED_TITLE = re.compile(
    r"(?:[\[#]|(?:N[or]\.|N[°º]|№) ?)?(\d{1,5})(?:(?: ?[.:)\]]| [-–—|]) +|[：、．] *)"
)
_UNNUMBERED_LABEL = re.compile(
    r"(?:\[(?:ADR|RFC)\]|(?:ADR|RFC|KEP|(?i:architectur(?:e|al) decision record))(?: ?[:：]| [-–—])) *"
    r"|(?:ADR|RFC|KEP)(?:[ -](?:N{3,}|X{3,}|TBD)\b:? *|$)"  # The template's number was never filled in.
)
_NUMBER = re.compile(r"[0-9]{1,8}")
_PADDED_NUMBER = re.compile(r"\D+0\d")
_PROPOSAL_PREFIX = re.compile(r"(?!step)[a-z]{1,4}[ei]p")  # for an enhancement or improvement proposal
_BEFORE_TITLE = re.compile(r"^[^\w*\[]{1,8}")
_HTML_TITLE = re.compile(r"<h1\b[^<>]*>(.{1,1000}?)</h1>", re.IGNORECASE)
_OPENING_LINES = 20
_LOG4BRAINS_NAME = re.compile(r"\d{8}-")
_FRONT_PAGES = ("readme", "index", "contributing", "changelog", "process", "glossary")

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
    prefix = "KEP" if "keps" in page.folders else "RFC"
    return Document((_with_label(describe(page, "rfc", Kind.DECISION), page, prefix),))


def _is_adr(page: Page) -> bool:
    if _is_front_page(page) and not _is_numbered(page) and STATUS not in page.metadata:
        return False
    labels = (leading_label(page.stem)[0], leading_label(page.title)[0])
    if any(label.startswith(("ADR", "MADR", "DR")) for label in labels):
        return True
    if page.front.first("type").lower() in ("adr", "decision"):
        return True
    if any(map(conventions.is_decision_folder, page.folders)):
        return True
    if conventions.is_conversation_log(page.path):
        return False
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
    if any(map(conventions.is_decision_folder, page.folders)):
        return False
    if _numbered_by_field(page) or STATUS in page.metadata:
        return True
    if _is_front_page(page) and not _is_numbered(page):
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
    written = list(filter(None, [*(page.titles or [_unmarked_title(page)]), *_other_titles(page)]))
    readings = [_label_and_title(title, page, prefix) for title in written or [record.title]]
    titles = (title for _, title in readings if title and not is_placeholder_title(title))
    slug = possible_label(name)[1] if _own_label(page) else leading_label(name)[1]
    title = next(titles, "") or title_from_name(slug) or record.title
    return replace(record, label=readings[0][0], title=title)


def _label_and_title(written: str, page: Page, prefix: str) -> tuple[str, str]:
    name, own_label = _record_name(page), _own_label(page)
    if own_label and possible_label(written)[0] == own_label:
        return own_label, possible_label(written)[1]
    in_title, title = leading_label(written)
    number = _NUMBERED_NAME.match(name)
    if in_title and number_of(name) not in (None, number_of(in_title)) and not in_title.startswith(prefix):
        in_title, title = "", written  # "RFC 7807 for errors" is about that RFC.
    elif not in_title:
        title = _UNNUMBERED_LABEL.sub("", title) if _UNNUMBERED_LABEL.match(title) else title
    if not in_title and (leading := _NUMBERED_TITLE.match(title)):
        number, title = number or leading, title[leading.end() :]
    elif not in_title and number and re.match(rf"\\?0*{int(number[1])} ", title):
        title = title.partition(" ")[2].strip()
    label = leading_label(name)[0] or own_label or in_title
    return label or (f"{prefix}-{int(number[1])}" if number else ""), title


def _own_label(page: Page) -> str:
    """Return a label with a prefix of the project's own, such as "ARCH-2" or "PEP-8".

    A name such as UTF-8-everywhere.md starts the same way, so a field, a padded number or a colon in the
    title must confirm it.
    """
    name = _record_name(page)
    declared, rest = possible_label(page.front.first("id"))
    if label := _numbered_by_field(page) or (declared if not rest and not _NUMBERED_NAME.match(name) else ""):
        return label
    label = possible_label(name)[0]
    is_in_title = ":" in page.title and possible_label(page.title.partition(":")[0]) == (label, "")
    return label if is_in_title or _PADDED_NUMBER.match(name) else ""


def _numbered_by_field(page: Page) -> str:
    """Return the label of a proposal that has a status, and a field such as "PEP: 8" or "kep-number: 12"."""
    for key in page.front.names() if STATUS in page.front else ():
        prefix, number = key.removesuffix("number"), page.front.first(key)
        if _PROPOSAL_PREFIX.fullmatch(prefix) and _NUMBER.fullmatch(number):
            is_in_name = re.match(rf"{prefix}[-_ ]?0*{int(number)}(?!\d)", _record_name(page).lower())
            if is_in_name or prefix in ("pep", "kep"):
                return f"{prefix.upper()}-{int(number)}"
    return ""


def _unmarked_title(page: Page) -> str:
    """Return a first line such as "ADR-7: Use cents" that was meant as the title, but is no heading."""
    first = "".join(page.lines[number] for number in page.prose(page.sections[0])[:1])
    line = plain_title(_BEFORE_TITLE.sub("", first))
    return line if leading_label(line)[1] != line or _UNNUMBERED_LABEL.match(line) else ""


def _other_titles(page: Page) -> Iterator[str]:
    """Yield the titles given by an HTML heading, or by a field or a section that is named "Title"."""
    names = set(map(name_key, in_any_language("title")))
    opening = [page.lines[n] for s in page.sections[:2] if not page.heading_path(s) for n in page.prose(s)]
    yield from map(plain_title, _HTML_TITLE.findall(" ".join(opening[:_OPENING_LINES]))[:1])
    for name, _, value in (plain_title(line).partition(":") for line in opening[:_OPENING_LINES]):
        if name_key(name) in names:
            yield value.strip()
    for section in page.sections[:3]:
        if name_key(heading_name(section.heading)) in names and section is not page.title_section:
            yield from (plain_title(page.lines[number]) for number in page.prose(section)[:1])


def _record_name(page: Page) -> str:
    """Return the file's name, or the folder's name if the record is a folder with its text in README.md."""
    return page.folders[-1] if _is_front_page(page) and page.folders else page.stem


def _is_front_page(page: Page) -> bool:
    name = page.stem.lower().lstrip("_").partition(".")[0]  # A translation is named like README.de.md.
    return name in _FRONT_PAGES or name_key(name) in map(name_key, in_any_language("index"))


def _is_numbered(page: Page) -> bool:
    name = _record_name(page)
    return name[:1].isdigit() or bool(leading_label(name)[0])
