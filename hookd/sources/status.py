"""One statement of status, however it is spelled."""

import re
from typing import NamedTuple

from hookd.records import Status
from hookd.sources.page import without_markup
from hookd.sources.references import names_a_record, targets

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
