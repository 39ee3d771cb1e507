"""Whether a record still stands, weighing all that its header and its folder say."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hookd.records import Status
from hookd.sources.header import STATUS_NAMES, STATUS_SECTION, Header
from hookd.sources.page import Page
from hookd.sources.places import is_archive, status_of_folder
from hookd.sources.references import LINK, MOST_REFERENCES, names_a_record
from hookd.sources.roles import is_link_list
from hookd.sources.status import (
    Statement,
    is_about_something_else,
    is_menu,
    is_partial,
    leading_status,
    read_banner,
    read_remark,
    read_status,
    whole_targets,
)

_MOST_TO_LEAST_CURRENT = (
    Status.ACCEPTED,
    Status.PROPOSED,
    Status.ARCHIVED,
    Status.DEPRECATED,
    Status.REJECTED,
    Status.SUPERSEDED,
)
_FORWARD_FIELDS = ("supersedes", "supercedes", "replaces", "obsoletes")
_BACKWARD_FIELDS = ("superseded by", "superceded by", "replaced by", "obsoleted by")
_POINTER = re.compile(r"(?:see|by)\b", re.IGNORECASE)
# The one thing believed outside the header: a whole sentence that can mean nothing else.
_DECLARATION = re.compile(
    rf"(?:^|(?<=\. ))This (?:ADR|RFC|decision|record) (?:super[sc]edes|replaces) "
    rf"(?:{LINK.pattern}|(?:ADR|RFC)[ -]?\d{{1,8}})\.(?!\S)"
)
_MOST_REMARKS = 60
_LONGEST_STATEMENT = 1000


class Standing(NamedTuple):
    status: Status | None
    note: str
    supersedes: tuple[str, ...]
    superseded_by: tuple[str, ...]
    clashes: tuple[str, ...]


def read_standing(page: Page, header: Header, *, is_decision: bool) -> Standing:
    texts = [
        text for text in stated_statuses(page, header) if is_decision or not is_about_something_else(text)
    ]
    stated = [read_status(text, page.path) for text in texts]
    implied = [*_from_fields(page, header), *_from_remarks(page, header, is_decision)]
    states = list(dict.fromkeys(statement.status for statement in stated if statement.status))
    if states == [Status.ACCEPTED]:  # "Superseded by: link here, if any" does not outweigh that
        implied = [s for s in implied if not s.superseded_by or any(map(_is_specific, s.superseded_by))]
    said = stated + implied
    candidates = [*states, *(s.status for s in implied), folder_status(page, is_decision=is_decision)]
    status = max(filter(None, candidates), key=_MOST_TO_LEAST_CURRENT.index, default=None)
    # An unknown word matters only where nothing else gives a decision's status.
    notes = [s.note for s in stated if s.status or (is_decision and not status)] + [s.note for s in implied]
    return Standing(
        status,
        "" if status is Status.SUPERSEDED else next(filter(None, notes), ""),
        tuple(dict.fromkeys(name for s in said for name in s.supersedes))[:MOST_REFERENCES],
        tuple(dict.fromkeys(name for s in said for name in s.superseded_by))[:MOST_REFERENCES],
        (f"states two statuses: {' and '.join(states)}",) if len(states) > 1 else (),
    )


def stated_statuses(page: Page, header: Header) -> list[str]:
    """That of the front matter, and the first in the text or the latest of a history under "Status"."""
    written = header.fields.first(*STATUS_NAMES)
    history = header.fields.values(STATUS_SECTION)
    if leading_status(written) in (None, Status.PROPOSED, Status.ACCEPTED) and history[:1] == [written]:
        later = [line for line in history[1:] if _is_history_entry(line)]
        written = later[-1] if later and not is_menu(" | ".join([written, *later])) else written
    if written.strip("*_ .").lower() == Status.SUPERSEDED and _POINTER.match("".join(history[1:2])):
        written = f"{Status.SUPERSEDED} {history[1]}"
    return [text[:_LONGEST_STATEMENT] for text in (*page.front.values("status")[:2], written) if text]


def folder_status(page: Page, *, is_decision: bool) -> Status | None:
    names = page.folders
    named = next(filter(None, map(status_of_folder, reversed(names[-2:]))), None)
    if named and (is_decision or named in (Status.DEPRECATED, Status.SUPERSEDED)):
        return named
    # specs/archive/spec.md describes archiving.
    holders = names[:-1] if page.stem == "spec" else names
    return Status.ARCHIVED if any(map(is_archive, holders)) else None


def _is_specific(reference: str) -> bool:
    return " " not in reference or names_a_record(reference)


def _is_history_entry(line: str) -> bool:
    """A state alone or with a date, as in "Deprecated on 2024-03-01", and not a legend or a sentence."""
    words = [
        word for word in line.replace("*", " ").split() if word[0].isalpha() and word not in ("on", "in")
    ]
    return len(words) == 1 and not words[0].islower() and leading_status(line) is not None


def _from_fields(page: Page, header: Header) -> list[Statement]:
    found = [Statement(Status.DEPRECATED)] if page.front.first("deprecated").lower() == "true" else []
    for fields in (page.front, header.fields):
        for value in fields.values(*_FORWARD_FIELDS):
            found.append(Statement(supersedes=whole_targets(value[:_LONGEST_STATEMENT], page.path)))
        for value in (value[:_LONGEST_STATEMENT] for value in fields.values(*_BACKWARD_FIELDS)):
            if is_partial(value):
                found.append(read_remark(f"superseded by {value}", page.path))
            elif successors := whole_targets(value, page.path):
                found.append(Statement(Status.SUPERSEDED, superseded_by=successors))
    return found


def _from_remarks(page: Page, header: Header, is_decision: bool) -> list[Statement]:
    lines = [*header.remarks[:_MOST_REMARKS], *header.fields.values(*STATUS_NAMES)[:1]]
    if is_decision:
        lines += islice(_remarks_in_the_body(page), _MOST_REMARKS)
    lines = [line for line in lines if not is_menu(line)]
    said = [read_remark(line, page.path) for line in lines]
    banners = map(read_banner, (page.title, *header.remarks[:_MOST_REMARKS]))
    return [
        *(
            statement
            for statement in said
            if statement.superseded_by or statement.supersedes or statement.note
        ),
        *(banner for banner in banners if banner.status),
    ]


def _remarks_in_the_body(page: Page) -> Iterator[str]:
    for section in page.sections:
        lists_links = is_link_list(section.heading)  # where log4brains keeps "Supersedes"
        for number in page.prose(section):
            line = page.lines[number][:_LONGEST_STATEMENT].lstrip(" -*+")
            if lists_links and line.lower().startswith(("supers", "superc")):
                yield line
            elif "This " in line and (sentence := _DECLARATION.search(line)):
                yield sentence[0]
