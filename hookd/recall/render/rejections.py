"""Finds why a design or an option was turned down.

A request for a rejected idea has the same words as the passage that argues for it, so that passage matches
best. What Claude needs is the passage that argues against it.
"""

import re
from collections.abc import Callable

from msgspec.structs import replace

from hookd.records import Passage, Record, Role, Status
from hookd.sources.parse.roles import is_verdict, role_of

_REASON_HEADING = re.compile(
    r"(?i)\b(?:rejection|withdrawal|(?:why|reasons?)\b.*\b(?:reject|withdr|not?\W*$))"
)
_DRAWBACKS_HEADING = re.compile(r"(?i)^[\W\d]*(?:cons|drawbacks|disadvantages|downsides|negative)\b")
_BENEFITS_HEADING = re.compile(r"(?i)\W*(?:pros|advantages|benefits|positive)\W*")
_SAYS_REJECTED = re.compile(
    r"(?im)^.*(?:\b(?:rejected|withdrawn|declined|abandoned|turned (?:\w+ )?down)\W+(?:\w+\W+){0,4}"
    r"(?:because|since|due to|in favou?r)|^\W*(?:why )?rejected\W*[:.]\W*\w|\bdecided (?:against|not to))"
)
_INNER_HEADING = re.compile(r"^#{1,6} (.+)\n", re.MULTILINE)
# A label such as "Pros:" with the list under it, or one line such as "Good, because it is fast".
_BENEFITS = re.compile(
    r"(?im)^(?:#+ |\*\*)?(?:pros|advantages|benefits)[:*]*\n\n?(?:(?:[-*+] (?!\W*cons\b)| ).*\n?)+"
    r"|^( *)[-*+] \W*(?:good, because|(?:pros?|advantages|benefits)\**:)"
    r"(?!.*\b(?:but|cons?)\b).*\n?(?:\1 .*\n?)*"
)


def reason_for_rejecting(record: Record, matched: int) -> tuple[int, Passage] | None:
    """Return the passage that says why a record, or else the option that matched, was rejected.

    It comes with its number, and starts where the reason does.
    """
    passages = dict(enumerate(record.passages))
    if record.status is Status.REJECTED:
        own = {number: each for number, each in passages.items() if not _is_about_another_option(each)}
        return (
            _under(_REASON_HEADING.search, own)
            or _stated(own)
            or _under(is_verdict, own)
            or _under(_DRAWBACKS_HEADING.search, own)
        )
    option, _, heading = passages[matched].heading.rpartition(" > ")
    if passages[matched].role is Role.ALTERNATIVES and _BENEFITS_HEADING.fullmatch(heading):
        own = {number: each for number, each in passages.items() if each.heading.startswith(option)}
        return _under(_REASON_HEADING.search, own) or _under(_DRAWBACKS_HEADING.search, own)
    return None


def without_benefits(text: str) -> str:
    """Remove what speaks for an option, unless nothing else is said of it."""
    return _BENEFITS.sub("", text).strip() or text


def _is_about_another_option(passage: Passage) -> bool:
    """A rejected design weighs options too, and has reasons for rejecting those."""
    *outer, own = passage.heading.split(" > ")
    is_own_reason = _REASON_HEADING.search(own) and role_of(outer, is_decision=True) is not Role.ALTERNATIVES
    return passage.role is Role.ALTERNATIVES and not is_own_reason


def _under(is_wanted: Callable[[str], object], passages: dict[int, Passage]) -> tuple[int, Passage] | None:
    for number, passage in passages.items():
        if any(map(is_wanted, passage.heading.split(" > "))):
            return number, passage
        for inner in _INNER_HEADING.finditer(passage.text):
            if is_wanted(inner[1]):
                path = " > ".join([*passage.heading.split(" > ")[:-1], inner[1]])
                return number, replace(passage, heading=path, text=passage.text[inner.end() :].strip())
    return None


def _stated(passages: dict[int, Passage]) -> tuple[int, Passage] | None:
    for number, passage in passages.items():
        if found := _SAYS_REJECTED.search(passage.text):
            paragraph = passage.text.rfind("\n\n", 0, found.start() + 1) + 1
            return number, replace(passage, text=passage.text[paragraph:].strip())
    return None
