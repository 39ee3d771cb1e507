"""One statement of status, however it is spelled.

Whether a record still stands, weighing all that its header and its folder say.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hookd.records import Status
from hookd.sources.discovery.conventions import is_archive, status_of_folder
from hookd.sources.markup.page import Page, without_markup
from hookd.sources.parse.header import STATUS_NAMES, STATUS_SECTION, Header
from hookd.sources.parse.links import LINK, MOST_REFERENCES, names_a_record, targets
from hookd.sources.parse.roles import is_link_list

_SPELLINGS = {
    Status.ACCEPTED: """accepted approved active implemented adopted decided agreed ratified final done
        complete completed amended current shipped aceptado aceptada accepté acceptée akzeptiert angenommen
        aceito aprovado 已接受 已采纳 已批准 承認 承認済み 採用 승인 승인됨""",
    Status.PROPOSED: """proposed draft review pending wip discussion proposal provisional propuesto
        propuesta proposé vorgeschlagen proposto 提议 草案 提案 제안""",
    Status.REJECTED: """rejected withdrawn declined abandoned cancelled canceled rechazado rechazada rejeté
        abgelehnt rejeitado 已拒绝 却下 거부""",
    Status.DEPRECATED: """deprecated obsolete retired outdated reverted revoked obsoleto déprécié veraltet
        已废弃 已弃用 非推奨 廃止 폐기""",
    Status.SUPERSEDED: """superseded superceded superseeded replaced obsoleted reemplazado remplacé ersetzt
        已取代 대체됨""",
    Status.ARCHIVED: "archived",
}
_STATUS_OF = {word: status for status, words in _SPELLINGS.items() for word in words.split()}
_LEADING_WORDS = 3
_MENU_SIZE = 3

# What no longer holds: "~~Accepted~~", "(was: Accepted)".
_VOID = re.compile(
    r"~~[^~]{0,300}~~|<(s|del|strike)>.{0,300}?</\1>|\((?:was|formerly|previously|originally)\b[^()]{0,100}\)",
    re.IGNORECASE,
)
# What leads from one state to the next: "Proposed -> Accepted", "Accepted, deprecated on 2024-03-01".
_NEXT_STATE = re.compile(
    r"→|->|=>|⇒|\b(?:now|later|then)\b"
    r"|[,;.(] ?(?=(?:deprecated|rejected|withdrawn|reverted)(?: on| in| since| as of)? \d)"
)
_IN_FAVOUR = re.compile(r"\bin favou?r of\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_WORD_PAIR = re.compile(r"([^\W\d_]++)(?= ([^\W\d_]+)|)")
_CONNECTIVES = frozenset(
    {"after", "and", "as", "at", "because", "but", "by", "due", "for", "in", "on", "since", "via", "with"}
)
_CHOICES = re.compile(r"[|/,]| or ")
_BACKWARD = re.compile(r"\b(?:super[sc]ee?ded|(?:replaced|obsoleted)(?=[*_ ]{1,4}by))\b", re.IGNORECASE)
_FORWARD = re.compile(r"\b(?:super[sc]ee?des|replaces|obsoletes)\b(?: and replaces)?", re.IGNORECASE)
# Between the verb and the successor: ": by", "on 2024-03-01 by".
_BY = re.compile(
    r"[\s*_:,(—–-]*+(?:(?:on|in|as of) [\w ,-]{4,20}?(?= by))?\s*+(?:(?:by|with|see)\b)?", re.IGNORECASE
)
_CLAUSE_BREAK = re.compile(r"[.;:,(—–→>]|\s-\s")
# What may stand before the verb when its subject is the whole record.
_WHOLE_SUBJECT = re.compile(
    r"(?:(?:accepted|deprecated|and|but|now|later|then|since|fully|status|note|it|is|was|has|been|this|the|adr|rfc"
    r"|decision|record|document|proposal|spec|design|warning|important)\b ?)*"
)
_PARTLY = re.compile(r"\b(?:partial(?:ly)?|partly|in part|parts? of|only|sections?)\b|§", re.IGNORECASE)
# Another record's title, in a link or after its number.
_TITLE = re.compile(r"\[[^\[\]]{0,300}\](?:\([^()]{0,500}\))?|(?<=\d)(?::| [A-Z])[^()]{0,200}")
_ASIDE = re.compile(r"[.;]\s|,? (?:which|because)\b")
_ENDED = "deprecated|obsolete|rejected|withdrawn|super[sc]eded|archived"
_BANNER = re.compile(
    rf"^\W*[\[(]({_ENDED}|draft)[\])]|[\[(]({_ENDED}|draft)[\])]$"
    rf"|^\W*(?-i:({_ENDED.upper()}))[*_]*(?::|$| [-–—])"
    rf"|(?:^|[:.] |\*)this (?:adr|rfc|decision|record|document|proposal|spec) (?:is|was|has been) (?:now )?"
    rf"[*_]*({_ENDED})[*_]*(?:[.,:;]|$| and | as of | in favou?r)",
    re.IGNORECASE,
)
# "Replaces ADR-3" names a record straight away, and "Replaces the parser of ADR-3" does not.
_NAMES_AT_ONCE = re.compile(
    r"[\s*_:`]*+(?:the )?(?:\[|#?\d|memory:|https?:|\S+\.md|[A-Za-z]{1,8}[ _#-]{0,2}\d)"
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


class Statement(NamedTuple):
    status: Status | None = None
    note: str = ""
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()


def read_status(text: str, source: str) -> Statement:
    """The value of a status field. A word that is no state of life is kept as the note."""
    if is_menu(text):
        return Statement()
    text = _VOID.sub("", text)
    said = read_remark(text, source)
    if said.status:
        return said
    status = leading_status(text)
    if said.note:  # replaced in part, so still in force
        return said._replace(status=Status.ACCEPTED if status in (None, Status.SUPERSEDED) else status)
    wording = without_markup(text).strip(" *_.")
    if status is None:
        return said._replace(note=wording if _WORD.search(wording) else "")
    if status is Status.DEPRECATED:
        named = targets("".join(_IN_FAVOUR.split(text)[1:]), source)
        said = said._replace(superseded_by=tuple(filter(names_a_record, named)))
    return said._replace(status=status, note=wording if re.search(r"(?i)\bamended\b", wording) else "")


def read_remark(text: str, source: str) -> Statement:
    """What a line of the header says about replacing or being replaced."""
    text = _VOID.sub("", text)
    forward, backward = _FORWARD.search(text), _BACKWARD.search(text)
    supersedes: tuple[str, ...] = ()
    if forward and _is_about_the_whole(text[: forward.start()]):
        named = text[
            forward.end() : backward.start() if backward and backward.start() > forward.end() else None
        ]
        supersedes = whole_targets(named, source) if _NAMES_AT_ONCE.match(named) else ()
    if not backward:
        return Statement(supersedes=supersedes)
    before = text[: backward.start()]
    after = text[backward.end() : forward.start() if forward and forward.start() > backward.end() else None]
    if is_partial(_CLAUSE_BREAK.split(before)[-1]) or is_partial(after):
        return Statement(note=_partial_note(text), supersedes=supersedes)
    if not _is_about_the_whole(before) or _describes_a_noun(after):
        return Statement(supersedes=supersedes)
    named = _BY.sub("", after, count=1)
    successors = tuple(targets(named, source))
    if _WORD.search(named) and not successors:  # "Superseded by: N/A"
        return Statement(supersedes=supersedes)
    return Statement(Status.SUPERSEDED, "", supersedes, successors)


def whole_targets(text: str, source: str) -> tuple[str, ...]:
    """What a supersession field names, unless it speaks of a part."""
    return () if is_partial(text) else tuple(targets(_VOID.sub("", text), source))


def is_partial(text: str) -> bool:
    """Only the sentence's own words count: another record's title may well hold "only"."""
    return _PARTLY.search(_ASIDE.split(_TITLE.sub("", text))[0]) is not None


def read_banner(line: str) -> Statement:
    """A line such as "This ADR is deprecated", or a title marked "[Superseded]"."""
    match = _BANNER.search(line)
    status = leading_status(match[match.lastindex or 0]) if match else None
    return Statement(None if status is Status.ACCEPTED else status)


def leading_status(text: str) -> Status | None:
    """The state that a text opens with, or that it says came later."""
    for step in reversed(_NEXT_STATE.split(text.lower())):
        words = _WORD.findall(step)[:_LEADING_WORDS]
        for position, word in enumerate(words):
            if word in _STATUS_OF:
                return _negated(word, words[:position]) if _is_denied(words[:position]) else _STATUS_OF[word]
    return None


def is_about_something_else(text: str) -> bool:
    """Whether its word of state only describes a noun, as in "Rejected orders are kept"."""
    for word, following in _WORD_PAIR.findall(text)[:_LEADING_WORDS]:
        if word.lower() in _STATUS_OF:
            return following.islower() and following not in _STATUS_OF and following not in _CONNECTIVES
    return False


def is_menu(text: str) -> bool:
    """Whether it lists the states to choose from, as an unfilled template does."""
    offered = {leading_status(choice) for choice in _CHOICES.split(text)} - {None}
    return len(offered) >= _MENU_SIZE and not any(
        character in "123456789" for character in text.partition("by")[0]
    )


def _is_denied(words: list[str]) -> bool:
    return not {"not", "never", "no", "be", "needs", "awaiting"}.isdisjoint(words)


def _negated(word: str, before: list[str]) -> Status | None:
    if word not in ("accepted", "approved", "adopted"):
        return None
    return Status.REJECTED if before in (["not"], ["never"]) else Status.PROPOSED


def _is_about_the_whole(before: str) -> bool:
    words = _WORD.findall(_CLAUSE_BREAK.split(before)[-1].lower())
    return _WHOLE_SUBJECT.fullmatch(" ".join(words)) is not None


def _describes_a_noun(after: str) -> bool:
    """As in "superseded decisions are kept", but not "superseded entirely by" or "superseded, see"."""
    word = after[1:].partition(" ")[0] if after.startswith(" ") else ""
    return (
        word.isalpha() and word.islower() and not word.endswith("ly") and word not in (*_CONNECTIVES, "see")
    )


def _partial_note(text: str) -> str:
    wording = without_markup(text).strip(" *_.")
    first, _, rest = wording.partition(" ")
    if leading_status(first) is Status.ACCEPTED:
        wording = rest.strip(" ,;—–-")
    return wording[1:-1] if wording.startswith("(") and wording.endswith(")") else wording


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
