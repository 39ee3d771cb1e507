"""Works out a record's status from everything that its page and its folder say.

A page may state a status in its front matter, its header or a "Status" section. It may also imply one, with a
"Superseded by" field, a banner or its folder's name. `status_phrases` reads each such text, and this module
combines the results. What other records say about this one is left to `decisions.lineage`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hookd.records import Status
from hookd.sources.discovery.conventions import is_archive, status_of_folder
from hookd.sources.markup.page import Page
from hookd.sources.parse.header import STATUS_NAMES, STATUS_SECTION, Header
from hookd.sources.parse.links import MAX_REFERENCES, names_a_record
from hookd.sources.parse.roles import is_link_list
from hookd.sources.parse.status_phrases import (
    Statement,
    fully_replaced_records,
    is_about_something_else,
    is_partial,
    leading_status,
    lists_status_choices,
    parse_banner,
    parse_status,
    parse_supersession,
)
from hookd.text.markdown import LINK

_CURRENT_FIRST = (
    Status.ACCEPTED,
    Status.PROPOSED,
    Status.ARCHIVED,
    Status.DEPRECATED,
    Status.REJECTED,
    Status.SUPERSEDED,
)
_SUPERSEDES_FIELDS = ("supersedes", "supercedes", "replaces", "obsoletes")
_SUPERSEDED_BY_FIELDS = ("superseded by", "superceded by", "replaced by", "obsoleted by")
_SEE_OR_BY = re.compile(r"(?:see|by)\b", re.IGNORECASE)
# In the body, a supersession is trusted only as a whole sentence, such as "This ADR supersedes ADR-3."
_SUPERSEDES_SENTENCE = re.compile(
    rf"(?:^|(?<=\. ))This (?:ADR|RFC|decision|record) (?:super[sc]edes|replaces) "
    rf"(?:{LINK.pattern}|(?:ADR|RFC)[ -]?\d{{1,8}})\.(?!\S)"
)
_MAX_LINES = 60
_LONGEST_STATEMENT = 1000


class ResolvedStatus(NamedTuple):
    """A record's status and supersession references, once all its statements are combined."""

    status: Status | None
    note: str
    supersedes: tuple[str, ...]
    superseded_by: tuple[str, ...]
    clashes: tuple[str, ...]


def resolve_status(page: Page, header: Header, *, is_decision: bool) -> ResolvedStatus:
    """Combine everything that a page says about its status. If statements differ, the least current wins."""
    texts = [
        text for text in stated_statuses(page, header) if is_decision or not is_about_something_else(text)
    ]
    stated = [parse_status(text, page.path) for text in texts]
    implied = [*_from_fields(page, header), *_from_lines(page, header, is_decision)]
    statuses = list(dict.fromkeys(statement.status for statement in stated if statement.status))
    if statuses == [Status.ACCEPTED]:
        # Template text such as "Superseded by: link here, if any" does not override an accepted status.
        implied = [s for s in implied if not s.superseded_by or any(map(_is_specific, s.superseded_by))]
    parsed = stated + implied
    candidates = [*statuses, *(s.status for s in implied), _folder_status(page, is_decision=is_decision)]
    status = max(filter(None, candidates), key=_CURRENT_FIRST.index, default=None)
    # Unknown wording becomes the note only for a decision that has no other status.
    notes = [s.note for s in stated if s.status or (is_decision and not status)] + [s.note for s in implied]
    return ResolvedStatus(
        status,
        "" if status is Status.SUPERSEDED else next(filter(None, notes), ""),
        tuple(dict.fromkeys(name for s in parsed for name in s.supersedes))[:MAX_REFERENCES],
        tuple(dict.fromkeys(name for s in parsed for name in s.superseded_by))[:MAX_REFERENCES],
        (f"states two statuses: {' and '.join(statuses)}",) if len(statuses) > 1 else (),
    )


def stated_statuses(page: Page, header: Header) -> list[str]:
    """Return the texts in which a page states its status: the front matter's, and then the header's.

    The header gives its first status, unless a "Status" section lists a history. Then it gives the latest
    entry.
    """
    written = header.fields.first(*STATUS_NAMES)
    history = header.fields.values(STATUS_SECTION)
    if leading_status(written) in (None, Status.PROPOSED, Status.ACCEPTED) and history[:1] == [written]:
        later = [line for line in history[1:] if _is_history_entry(line)]
        written = later[-1] if later and not lists_status_choices(" | ".join([written, *later])) else written
    if written.strip("*_ .").lower() == Status.SUPERSEDED and _SEE_OR_BY.match("".join(history[1:2])):
        written = f"{Status.SUPERSEDED} {history[1]}"
    return [text[:_LONGEST_STATEMENT] for text in (*page.front.values("status")[:2], written) if text]


def _is_history_entry(line: str) -> bool:
    """Tell whether a line is a status alone or with a date, as in "Deprecated on 2024-03-01".

    A sentence, or a legend that explains the statuses, is not.
    """
    words = [
        word for word in line.replace("*", " ").split() if word[0].isalpha() and word not in ("on", "in")
    ]
    return len(words) == 1 and not words[0].islower() and leading_status(line) is not None


def _from_fields(page: Page, header: Header) -> list[Statement]:
    found = [Statement(Status.DEPRECATED)] if page.front.first("deprecated").lower() == "true" else []
    for fields in (page.front, header.fields):
        for value in fields.values(*_SUPERSEDES_FIELDS):
            found.append(Statement(supersedes=fully_replaced_records(value[:_LONGEST_STATEMENT], page.path)))
        for value in (value[:_LONGEST_STATEMENT] for value in fields.values(*_SUPERSEDED_BY_FIELDS)):
            if is_partial(value):
                found.append(parse_supersession(f"superseded by {value}", page.path))
            elif successors := fully_replaced_records(value, page.path):
                found.append(Statement(Status.SUPERSEDED, superseded_by=successors))
    return found


def _from_lines(page: Page, header: Header, is_decision: bool) -> list[Statement]:
    lines = [*header.other_lines[:_MAX_LINES], *header.fields.values(*STATUS_NAMES)[:1]]
    if is_decision:
        lines += islice(_supersessions_in_body(page), _MAX_LINES)
    lines = [line for line in lines if not lists_status_choices(line)]
    parsed = [parse_supersession(line, page.path) for line in lines]
    banners = map(parse_banner, (page.title, *header.other_lines[:_MAX_LINES]))
    return [
        *(
            statement
            for statement in parsed
            if statement.superseded_by or statement.supersedes or statement.note
        ),
        *(banner for banner in banners if banner.status),
    ]


def _supersessions_in_body(page: Page) -> Iterator[str]:
    """Yield the few lines outside the header that are trusted to declare a supersession."""
    for section in page.sections:
        lists_links = is_link_list(section.heading)  # log4brains keeps "Supersedes" under "Links".
        for number in page.prose(section):
            line = page.lines[number][:_LONGEST_STATEMENT].lstrip(" -*+")
            if lists_links and line.lower().startswith(("supers", "superc")):
                yield line
            elif "This " in line and (sentence := _SUPERSEDES_SENTENCE.search(line)):
                yield sentence[0]


def _folder_status(page: Page, *, is_decision: bool) -> Status | None:
    """Return the status that a folder such as rejected/ or archive/ implies."""
    names = page.folders
    named = next(filter(None, map(status_of_folder, reversed(names[-2:]))), None)
    if named and (is_decision or named in (Status.DEPRECATED, Status.SUPERSEDED)):
        return named
    # A spec's own folder does not count: specs/archive/spec.md is the spec of an archiving feature.
    containers = names[:-1] if page.stem == "spec" else names
    return Status.ARCHIVED if any(map(is_archive, containers)) else None


def _is_specific(reference: str) -> bool:
    return " " not in reference or names_a_record(reference)
