"""Works out a record's status from everything that its page and its folder say.

A page may state a status in its front matter, its header or a "Status" section. It may also imply one, with a
"Superseded by" field, a banner, or the name of its file or folder. `status_phrases` reads each such text, and
this module combines the results. What other records say about this one is left to `decisions.lineage`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hookd.records import Status, is_retired
from hookd.sources.discovery.conventions import is_archive, status_of_folder
from hookd.sources.parse.badges import spell_out_badges
from hookd.sources.parse.dates import first_date
from hookd.sources.parse.header import STATUS_SECTION, Header, front_values
from hookd.sources.parse.links import MAX_REFERENCES, names_a_record, number_of
from hookd.sources.parse.page import Page
from hookd.sources.parse.roles import is_link_list
from hookd.sources.parse.status_phrases import (
    StatusStatement,
    bare_status,
    is_about_something_else,
    is_history_entry,
    leading_status,
    lists_status_choices,
    own_number,
    parse_link_field,
    parse_status,
    parse_supersession,
    plain_declarations,
    status_in_notice,
    status_in_sentence,
    status_in_title,
)
from hookd.sources.parse.vocabulary import STATUS, Direction, any_of, lower

_CURRENT_FIRST = (
    Status.ACCEPTED,
    Status.PROPOSED,
    Status.ARCHIVED,
    Status.DEPRECATED,
    Status.REJECTED,
    Status.SUPERSEDED,
)
_MAX_LINES = 60
_LONGEST_STATEMENT = 1000
_MOST_UNKNOWN_WORDS = 3  # Outside decisions, more than this under "Status" is prose.
# A word that is set off in a name, as in "0005-REJECTED-redis", "0005-redis-REJECTED" or
# "0005-redis.rejected". There is none in "0007-handle-rejected-payments".
_NAME_MARK = re.compile(
    r"^(?:\w*-?\d+[-_ ])?([A-Z]+)[-_ ](?=.*[a-z])|[a-z][-_ ]([A-Z]+)$|[.(\[]([A-Za-z]+)[)\]]?$"
)


class ResolvedStatus(NamedTuple):
    """A record's status and supersession references, once all its statements are combined."""

    status: Status | None
    note: str
    supersedes: tuple[str, ...]
    superseded_by: tuple[str, ...]
    clashes: tuple[str, ...]


def resolve_status(page: Page, header: Header, *, is_decision: bool) -> ResolvedStatus:
    """Combine everything that a page says about its status. If statements differ, the least current wins."""
    texts = stated_statuses(page, header)
    stated = [parse_status(t, page) for t in texts if is_decision or not is_about_something_else(t, page)]
    if not is_decision:
        stated = [s for s in stated if s.status or len(s.note.split()) <= _MOST_UNKNOWN_WORDS]
    statuses = list(dict.fromkeys(statement.status for statement in stated if statement.status))
    implied = [*_from_fields(page, header), *_from_lines(page, header, is_decision)]
    if statuses == [Status.ACCEPTED]:
        # Template text such as "Superseded by: link here, if any" does not override an accepted status.
        implied = [s for s in implied if not s.superseded_by or any(map(_is_specific, s.superseded_by))]
    parsed = [_with_direction(statement, statuses, page) for statement in stated + implied]
    doubts = _doubts(parsed)
    note = next((s.note for s in parsed if s.note), "" if statuses or not doubts else doubts[0].wording)
    folder = _folder_status(page, is_decision=is_decision)
    if note and folder is Status.ACCEPTED:  # A status that is not understood is never taken for accepted.
        folder = None
    status = max(filter(None, [*(s.status for s in parsed), folder]), key=_CURRENT_FIRST.index, default=None)
    if statuses == [Status.REJECTED]:  # It was never in force, even if it names what was done instead.
        status = Status.REJECTED
    clashes = [f"states two statuses: {' and '.join(statuses)}"] if len(statuses) > 1 else []
    clashes += map(_explain_doubt, doubts[:1])
    return ResolvedStatus(
        status,
        "" if status is Status.SUPERSEDED else note,
        tuple(dict.fromkeys(name for s in parsed for name in s.supersedes))[:MAX_REFERENCES],
        tuple(dict.fromkeys(name for s in parsed for name in s.superseded_by))[:MAX_REFERENCES],
        tuple(clashes),
    )


def stated_statuses(page: Page, header: Header) -> list[str]:
    """Return the texts in which a page states its status: the front matter's, and then the header's.

    The header gives its first status, unless a "Status" section lists a history. Then it gives the latest
    entry.
    """
    written = header.fields.first(STATUS)
    lines = [line[:_LONGEST_STATEMENT] for line in header.fields.values(STATUS_SECTION)]
    if lines[:1] == [written]:
        written = _latest_entry(lines, page)
    following = "".join(lines[1:2])
    if bare_status(written, page) is Status.SUPERSEDED and any_of("connectives").match(lower(following)):
        written = f"{written.strip('*_ .')} {following}"  # "Superseded", and "See ADR-9" on the next line
    texts = (*front_values(page, STATUS)[:2], written)
    return [spell_out_badges(text[:_LONGEST_STATEMENT], page) for text in texts if text]


def _latest_entry(lines: list[str], page: Page) -> str:
    """Return the line of a "Status" section that holds today: the first, unless there is a history."""
    first = lines[0]
    entries = [first, *(line for line in lines[1:] if is_history_entry(line, page))]
    dates = list(map(first_date, entries))
    if all(dates) and leading_status(first, page):
        ordered = entries if dates[0] <= dates[-1] else entries[::-1]  # The newest may come first.
        return max(reversed(ordered), key=first_date)
    is_open = not is_retired(leading_status(first, page))
    return entries[-1] if is_open and not lists_status_choices(" | ".join(entries), page) else first


def _with_direction(statement: StatusStatement, stated: list[Status], page: Page) -> StatusStatement:
    """Settle a link whose wording can be read both ways, if the rest of the record does.

    "Ersetzt ADR-1" on a record that is accepted means "supersedes", unless that would retire a later record.
    """
    own = own_number(page)
    is_live = bool(stated) and not any(map(is_retired, stated))
    names_later = own is not None and any((number_of(name) or 0) > own for name in statement.either_way)
    if is_live and not names_later:
        return statement._replace(supersedes=statement.supersedes + statement.either_way, either_way=())
    if stated == [Status.SUPERSEDED]:
        # It is retired either way, and a later record can only be its successor.
        successors = statement.either_way if names_later else ()
        return statement._replace(superseded_by=statement.superseded_by + successors, either_way=())
    return statement


def _doubts(parsed: list[StatusStatement]) -> list[StatusStatement]:
    """Return the statements whose direction is still unclear, and is not settled by another one."""
    settled = {name for statement in parsed for name in (*statement.supersedes, *statement.superseded_by)}
    return [statement for statement in parsed if set(statement.either_way) - settled]


def _explain_doubt(statement: StatusStatement) -> str:
    other = statement.either_way[0]
    return (
        f"does not make clear whether it supersedes {other} or is superseded by it, so the link retires "
        'neither; write "Supersedes" or "Superseded by"'
    )


def _from_fields(page: Page, header: Header) -> list[StatusStatement]:
    found = [StatusStatement(Status.DEPRECATED)] if page.front.first("deprecated").lower() == "true" else []
    for direction in Direction:
        values = (*front_values(page, direction.name), *header.fields.values(direction.name))
        found += (parse_link_field(direction, value[:_LONGEST_STATEMENT], page) for value in values)
    return found


def _from_lines(page: Page, header: Header, is_decision: bool) -> list[StatusStatement]:
    lines = [*header.other_lines[:_MAX_LINES], *header.fields.values(STATUS)[:1]]
    if is_decision:
        lines += islice(_supersessions_in_body(page), _MAX_LINES)
    parsed = [parse_supersession(line, page) for line in lines if not lists_status_choices(line, page)]
    banners = [
        status_in_title(page),
        _status_in_name(page) if is_decision else None,
        *(status_in_sentence(line, page) for line in header.other_lines[:_MAX_LINES]),
        *(status_in_notice(line, page) for line in header.notices[:_MAX_LINES]),
    ]
    return [
        *(s for s in parsed if s.superseded_by or s.supersedes or s.either_way or s.note),
        *(StatusStatement(status) for status in banners if status),
    ]


def _supersessions_in_body(page: Page) -> Iterator[str]:
    """Yield the few lines outside the header that are trusted to declare a supersession."""
    for section in page.sections:
        lists_links = is_link_list(section.heading)  # log4brains keeps "Supersedes" under "Links".
        for number in page.prose(section):
            line = page.lines[number][:_LONGEST_STATEMENT].lstrip(" -*+")
            if lists_links and page.vocabulary.supersessions.pattern.match(lower(line)):
                yield line
            else:
                yield from plain_declarations(page.lines[number][:_LONGEST_STATEMENT], page)


def _status_in_name(page: Page) -> Status | None:
    """Return the status with which a file's name retires it. A word that the title has too is its subject."""
    words = ("".join(groups).lower() for groups in _NAME_MARK.findall(page.stem))
    statuses = (status_of_folder(word) for word in words if word not in page.title.lower())
    return next(filter(is_retired, statuses), None)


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
