"""The part that a section plays, told from its heading."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hookd.records import Role

_NUMBERING = re.compile(r"^[\W_]*+(?:l\d\+?:|(?:\d{1,3}\.)*\d{1,3}[.)]?(?=\s)|[ivx]{1,4}\.)?[\W_]*+")
# The first that matches the start of a heading wins.
_WORDINGS = (
    (Role.REMOVED, r"removed requirements?$"),
    (Role.CONTEXT, r"decision (?:drivers?|criteria|factors|context|makers)"),
    (Role.DECISION, r"decision(?! tree| matrix| flow)s?\b|chosen\b|selected (?:option|approach|solution)"),
    (
        Role.ALTERNATIVES,
        r"(?:(?:other|possible|rationale and|prior art and) )?alternatives?\b|pros (?:and|&) cons of"
        r"|(?:considered|rejected|discarded|evaluated|other) (?:options?|alternatives?|approach|solution)"
        r"|(?:options?|approaches|solutions) (?:considered|rejected|evaluated|comparison|analysis)"
        r"|option (?:\d+|[a-z])\b|why not\b|prior art|rejected\b|.*\((?:rejected|not chosen)\)$"
        r"|alternativas|alternativen|备选方案|代替案",
    ),
    (
        Role.CONSEQUENCES,
        r"(?:(?:positive|negative|neutral) )?consequences?\b|(?:trade-?offs?|drawbacks|implications|impact)$"
        r"|risks?(?: (?:and|&|/) .*| matrix)?$|(?:known )?limitations$"
        r"|consecuencias|konsequenzen|conséquences|后果|影响",
    ),
    (
        Role.DECISION,
        r"(?:(?:key|design|technical|architectur(?:e|al)|final|the|our) )+decisions?\b|(?:core )?principles$"
        r"|(?:(?:added|modified|renamed|(?:non-)?functional) )?requirements?(?:$|:| \d)"
        r"|(?:(?:the|proposed) )?solution$|(?:proposal|resolution|outcome|rationale|what changes)$"
        r"|proposed (?:design|changes?|approach)|detailed (?:explanation|design)|withdrawal amendment"
        r"|decisión|décision|decisão|entscheidung|决策|决定|決定|결정",
    ),
    (
        Role.SUMMARY,
        r"(?:(?:executive|session) )?summary$|(?:overview|abstract|tl;? ?dr|purpose|introduction|objective)$"
        r"|what was built|概要|概述",
    ),
    (
        Role.CONTEXT,
        r"context(?:$| and problem statement| and| &| /)|(?:the )?problem(?: statement)?\b|root cause"
        r"|(?:background|motivation|why|constraints|assumptions|current state|issue)$"
        r"|contexto|contexte|kontext|背景|배경",
    ),
)
_HEADINGS = tuple((role, re.compile(pattern)) for role, pattern in _WORDINGS)
_CHOSEN = re.compile(
    r"(?<!not )\b(?:chosen|selected)\b(?:\W*$| (?:option|approach|solution))|\(accepted\)|✅"
)
_BOILERPLATE = re.compile(
    r"(?:table of )?contents|toc|licen[cs]e|copyright|(?:revision|version|document|status) history"
    r"|approval workflow|sign-?offs?|verification protocol|task notation|memory metadata|recovery hints"
    r"|(?:pre|post)flight (?:baseline|learning delta)|trigger phrases|contributors|star history|目录|目次"
)
_LINK_LISTS = re.compile(
    r"(?:more|further|additional|relevant|external|useful) (?:information|reading|resources|links)"
    r"|links|(?:cross-)?references|resources|see also|related(?: \w+){0,2}"
)
_LABEL = re.compile(r"(?:[-*+] )?[*_]{0,2}([A-Za-z][A-Za-z -]{2,30}?)[*_]{0,2} ?:")
_LABELS = (
    (Role.DECISION, re.compile(r"decision|chosen(?: option| approach)?|rationale")),
    (
        Role.ALTERNATIVES,
        re.compile(r"(?:rejected |other )?alternatives?(?: considered| rejected)?|options considered"),
    ),
    (Role.CONSEQUENCES, re.compile(r"consequences")),
    (Role.CONTEXT, re.compile(r"context")),
)
_ANCHORS = (("summary", Role.SUMMARY), ("decision", Role.DECISION))


@lru_cache(maxsize=4096)
def heading_name(heading: str) -> str:
    """In lower case, without its numbering or emoji."""
    return _NUMBERING.sub("", heading.lower()).rstrip(" :.?*_")


def is_part_name(heading: str) -> bool:
    """Whether it names a part that any record may have, and so is no title."""
    name = heading_name(heading)
    if name == "status" or is_boilerplate(heading):
        return True
    return any(pattern.fullmatch(name) for _, pattern in _HEADINGS)


@lru_cache(maxsize=4096)
def is_boilerplate(heading: str) -> bool:
    return _BOILERPLATE.fullmatch(heading_name(heading)) is not None


def is_link_list(heading: str) -> bool:
    return _LINK_LISTS.fullmatch(heading_name(heading)) is not None


def role_of(headings: Iterable[str], anchors: Iterable[str] = (), *, weighs_options: bool = False) -> Role:
    """From the headings above a section, outermost first. In a decision, "Options" are not a command's."""
    role = Role.BODY
    for heading in headings:
        is_options = weighs_options and heading_name(heading) in ("options", "pros and cons", "comparison")
        role = _within(role, Role.ALTERNATIVES if is_options else _own_role(heading), heading)
    if role is Role.BODY:
        return next((held for name in anchors for start, held in _ANCHORS if name.startswith(start)), role)
    return role


def role_from_label(line: str, section_role: Role) -> Role | None:
    """The role that a line such as "**Decision**: ..." gives to itself and what follows it."""
    label = _LABEL.match(line)
    if not label or section_role is Role.REMOVED:
        return None
    name = label[1].lower()
    if section_role is Role.ALTERNATIVES and not name.startswith("chosen "):
        return None  # each option may have a rationale and a verdict of its own
    return next((role for role, pattern in _LABELS if pattern.fullmatch(name)), None)


@lru_cache(maxsize=4096)
def _own_role(heading: str) -> Role:
    name = heading_name(heading)
    return next((role for role, pattern in _HEADINGS if pattern.match(name)), Role.BODY)


def _within(outer: Role, own: Role, heading: str) -> Role:
    if outer is Role.REMOVED:
        return outer
    if Role.ALTERNATIVES in (outer, own):
        return Role.DECISION if _CHOSEN.search(heading.lower()) else Role.ALTERNATIVES
    return outer if own is Role.BODY or (own is Role.SUMMARY and outer is not Role.BODY) else own
