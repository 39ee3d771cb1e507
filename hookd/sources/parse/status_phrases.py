"""Parses one field or line that states a status, however it is worded.

For example, "Approved" is accepted, "~~Accepted~~ Superseded by ADR-9" is superseded and names its successor,
and "Partially superseded by ADR-9" is accepted with a note. `status` combines all such statements on a page.
"""

import re
from typing import NamedTuple

from hookd.records import Status
from hookd.sources.markup.page import plain_title
from hookd.sources.parse.links import names_a_record, parse_references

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
_STATUS_OF_WORD = {word: status for status, words in _SPELLINGS.items() for word in words.split()}
_LEADING_WORDS = 3
_MIN_CHOICES = 3

# An earlier status that no longer holds, as in "~~Accepted~~" or "(was: Accepted)".
_FORMER_STATUS = re.compile(
    r"~~[^~]{0,300}~~|<(s|del|strike)>.{0,300}?</\1>|\((?:was|formerly|previously|originally)\b[^()]{0,100}\)",
    re.IGNORECASE,
)
# The step from one status to the next, as in "Proposed -> Accepted" or "Accepted, deprecated on 2024-03-01".
_STATUS_CHANGE = re.compile(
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
_SUPERSEDED = re.compile(r"\b(?:super[sc]ee?ded|(?:replaced|obsoleted)(?=[*_ ]{1,4}by))\b", re.IGNORECASE)
_SUPERSEDES = re.compile(r"\b(?:super[sc]ee?des|replaces|obsoletes)\b(?: and replaces)?", re.IGNORECASE)
# The words between the verb and the successor, as in ": by" or "on 2024-03-01 by".
_BY = re.compile(
    r"[\s*_:,(—–-]*+(?:(?:on|in|as of) [\w ,-]{4,20}?(?= by))?\s*+(?:(?:by|with|see)\b)?", re.IGNORECASE
)
_CLAUSE_BREAK = re.compile(r"[.;:,(—–→>]|\s-\s")
# The words that may come before the verb when its subject is the whole record.
_WHOLE_SUBJECT = re.compile(
    r"(?:(?:accepted|deprecated|and|but|now|later|then|since|fully|status|note|it|is|was|has|been|this|the|adr|rfc"
    r"|decision|record|document|proposal|spec|design|warning|important)\b ?)*"
)
_PARTLY = re.compile(r"\b(?:partial(?:ly)?|partly|in part|parts? of|only|sections?)\b|§", re.IGNORECASE)
# Another record's title, in a link or after its number.
_TITLE = re.compile(r"\[[^\[\]]{0,300}\](?:\([^()]{0,500}\))?|(?<=\d)(?::| [A-Z])[^()]{0,200}")
_ASIDE = re.compile(r"[.;]\s|,? (?:which|because)\b")
_RETIRED_WORDS = "deprecated|obsolete|rejected|withdrawn|super[sc]eded|archived"
_BANNER = re.compile(
    rf"^\W*[\[(]({_RETIRED_WORDS}|draft)[\])]|[\[(]({_RETIRED_WORDS}|draft)[\])]$"
    rf"|^\W*(?-i:({_RETIRED_WORDS.upper()}))[*_]*(?::|$| [-–—])"
    rf"|(?:^|[:.] |\*)this (?:adr|rfc|decision|record|document|proposal|spec) (?:is|was|has been) (?:now )?"
    rf"[*_]*({_RETIRED_WORDS})[*_]*(?:[.,:;]|$| and | as of | in favou?r)",
    re.IGNORECASE,
)
# "Replaces ADR-3" names a record straight away, and "Replaces the parser of ADR-3" does not.
_STARTS_WITH_REFERENCE = re.compile(
    r"[\s*_:`]*+(?:the )?(?:\[|#?\d|memory:|https?:|\S+\.md|[A-Za-z]{1,8}[ _#-]{0,2}\d)"
)


class Statement(NamedTuple):
    """What one field or line says about a record's status and about supersession."""

    status: Status | None = None
    note: str = ""
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()


def parse_status(text: str, source: str) -> Statement:
    """Parse the value of a status field.

    Wording that is no known status, such as "On hold", is kept as the note.
    """
    if lists_status_choices(text):
        return Statement()
    text = _FORMER_STATUS.sub("", text)
    parsed = parse_supersession(text, source)
    if parsed.status:
        return parsed
    status = leading_status(text)
    if parsed.note:  # The record is only partly replaced, so it is still in force.
        return parsed._replace(status=Status.ACCEPTED if status in (None, Status.SUPERSEDED) else status)
    wording = plain_title(text).strip(" *_.")
    if status is None:
        return parsed._replace(note=wording if _WORD.search(wording) else "")
    if status is Status.DEPRECATED:
        named = parse_references("".join(_IN_FAVOUR.split(text)[1:]), source)
        parsed = parsed._replace(superseded_by=tuple(filter(names_a_record, named)))
    return parsed._replace(status=status, note=wording if re.search(r"(?i)\bamended\b", wording) else "")


def parse_supersession(text: str, source: str) -> Statement:
    """Parse what a line says about this record replacing another, or being replaced by one."""
    text = _FORMER_STATUS.sub("", text)
    active, passive = _SUPERSEDES.search(text), _SUPERSEDED.search(text)
    supersedes: tuple[str, ...] = ()
    if active and _subject_is_whole_record(text[: active.start()]):
        named = text[active.end() : passive.start() if passive and passive.start() > active.end() else None]
        supersedes = fully_replaced_records(named, source) if _STARTS_WITH_REFERENCE.match(named) else ()
    if not passive:
        return Statement(supersedes=supersedes)
    before = text[: passive.start()]
    after = text[passive.end() : active.start() if active and active.start() > passive.end() else None]
    if is_partial(_CLAUSE_BREAK.split(before)[-1]) or is_partial(after):
        return Statement(note=_partial_note(text), supersedes=supersedes)
    if not _subject_is_whole_record(before) or _describes_a_noun(after):
        return Statement(supersedes=supersedes)
    named = _BY.sub("", after, count=1)
    successors = tuple(parse_references(named, source))
    if _WORD.search(named) and not successors:  # "Superseded by: N/A"
        return Statement(supersedes=supersedes)
    return Statement(Status.SUPERSEDED, "", supersedes, successors)


def parse_banner(line: str) -> Statement:
    """Parse a line such as "This ADR is deprecated", or a title that is marked "[Superseded]"."""
    match = _BANNER.search(line)
    status = leading_status(match[match.lastindex or 0]) if match else None
    return Statement(None if status is Status.ACCEPTED else status)


def leading_status(text: str) -> Status | None:
    """Return the status that a text starts with. "Proposed -> Accepted" gives the later one."""
    for step in reversed(_STATUS_CHANGE.split(text.lower())):
        words = _WORD.findall(step)[:_LEADING_WORDS]
        for position, word in enumerate(words):
            if word in _STATUS_OF_WORD:
                return (
                    _negated_status(word, words[:position])
                    if _has_negation(words[:position])
                    else _STATUS_OF_WORD[word]
                )
    return None


def fully_replaced_records(text: str, source: str) -> tuple[str, ...]:
    """Return the references in a supersession field, or nothing if only a part is replaced."""
    return () if is_partial(text) else tuple(parse_references(_FORMER_STATUS.sub("", text), source))


def is_partial(text: str) -> bool:
    """Tell whether a text says that only part of a record is replaced.

    Only the sentence's own words count, because the other record's title may contain a word such as "only".
    """
    return _PARTLY.search(_ASIDE.split(_TITLE.sub("", text))[0]) is not None


def is_about_something_else(text: str) -> bool:
    """Tell whether the status word only describes a noun, as in "Rejected orders are kept"."""
    for word, following in _WORD_PAIR.findall(text)[:_LEADING_WORDS]:
        if word.lower() in _STATUS_OF_WORD:
            return following.islower() and following not in _STATUS_OF_WORD and following not in _CONNECTIVES
    return False


def lists_status_choices(text: str) -> bool:
    """Tell whether a text lists the statuses to choose from, as an unfilled template does."""
    offered = {leading_status(choice) for choice in _CHOICES.split(text)} - {None}
    return len(offered) >= _MIN_CHOICES and not any(
        character in "123456789" for character in text.partition("by")[0]
    )


def _has_negation(words: list[str]) -> bool:
    return not {"not", "never", "no", "be", "needs", "awaiting"}.isdisjoint(words)


def _negated_status(word: str, before: list[str]) -> Status | None:
    """Read "not accepted" as rejected, and wording such as "not yet accepted" as proposed."""
    if word not in ("accepted", "approved", "adopted"):
        return None
    return Status.REJECTED if before in (["not"], ["never"]) else Status.PROPOSED


def _subject_is_whole_record(before: str) -> bool:
    """Tell whether the words before a verb make the whole record its subject."""
    words = _WORD.findall(_CLAUSE_BREAK.split(before)[-1].lower())
    return _WHOLE_SUBJECT.fullmatch(" ".join(words)) is not None


def _describes_a_noun(after: str) -> bool:
    """Tell from the text after "superseded" whether that word is an adjective.

    It is one in "superseded decisions are kept", but not in "superseded entirely by" or "superseded, see".
    """
    word = after[1:].partition(" ")[0] if after.startswith(" ") else ""
    return (
        word.isalpha() and word.islower() and not word.endswith("ly") and word not in (*_CONNECTIVES, "see")
    )


def _partial_note(text: str) -> str:
    wording = plain_title(text).strip(" *_.")
    first, _, rest = wording.partition(" ")
    if leading_status(first) is Status.ACCEPTED:
        wording = rest.strip(" ,;—–-")
    return wording[1:-1] if wording.startswith("(") and wording.endswith(")") else wording
