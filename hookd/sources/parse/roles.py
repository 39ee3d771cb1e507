"""Tells from a heading or a label what role a text plays in its record, such as decision or context."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from hookd.records import Role
from hookd.sources.parse.vocabulary import STATUS, in_any_language, languages, name_key

_NUMBERING = re.compile(r"^[\W_]*+(?:l\d\+?:|(?:\d{1,3}\.)*\d{1,3}[.)]?(?=\s)|[ivx]{1,4}\.)?[\W_]*+")
# The first pattern that matches the start of a heading gives the role.
# Headings in other languages are listed in the vocabulary.
_HEADING_PATTERNS = (
    (Role.REMOVED, r"removed requirements?$"),
    (Role.CONTEXT, r"decision (?:drivers?|criteria|factors|context|makers)"),
    (Role.DECISION, r"decision(?! tree| matrix| flow)s?\b|chosen\b|selected (?:option|approach|solution)"),
    (
        Role.ALTERNATIVES,
        r"(?:(?:other|possible|rationale and|prior art and) )?alternatives?\b|pros (?:and|&) cons of"
        r"|(?:considered|rejected|discarded|evaluated|other) (?:options?|alternatives?|approach|solution)"
        r"|(?:options?|approaches|solutions) (?:considered|rejected|evaluated|comparison|analysis)"
        r"|(?:options?|approaches) not (?:taken|chosen)|what we (?:rejected|ruled out)"
        r"|option (?:\d+|[a-z])\b|why not\b|prior art|rejected\b|.*\((?:rejected|not chosen)\)$",
    ),
    (
        Role.CONSEQUENCES,
        r"(?:(?:positive|negative|neutral) )?consequences?\b|(?:trade-?offs?|drawbacks|implications|impact)$"
        r"|risks?(?: (?:and|&|/) .*| matrix)?$|(?:known )?limitations$",
    ),
    (
        Role.DECISION,
        r"(?:(?:key|design|technical|architectur(?:e|al)|final|the|our) )+decisions?\b|(?:core )?principles$"
        r"|(?:(?:added|modified|renamed|(?:non-)?functional) )?requirements?(?:$|:| \d)"
        r"|(?:(?:the|proposed) )?solution$|(?:proposal|resolution|outcome|rationale|what changes)$"
        r"|proposed (?:design|changes?|approach)|detailed (?:explanation|design)|withdrawal amendment",
    ),
    (
        Role.SUMMARY,
        r"(?:(?:executive|session) )?summary$|(?:overview|abstract|tl;? ?dr|purpose|introduction|objective)$"
        r"|what was built",
    ),
    (
        Role.CONTEXT,
        r"context(?:$| and problem statement| and| &| /)|(?:the )?problem(?: statement)?\b|root cause"
        r"|(?:background|motivation|why|constraints|assumptions|current state|issue)$",
    ),
)
_ROLE_OF_HEADING = tuple((role, re.compile(pattern)) for role, pattern in _HEADING_PATTERNS)
_HEADING_TAIL = re.compile(r" ?[:：(（/].*| (?:[-–—&]|und|et|y|e|en|и|및) .*|[与和及と・].*")
_CHOSEN = re.compile(
    r"(?<!not )\b(?:chosen|selected)\b(?:\W*$| (?:option|approach|solution))|\(accepted\)|✅"
)
_VERDICT = re.compile(r"(?:the |final )?decision(?: outcome)?|outcome|verdict|resolution")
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
_ROLE_OF_LABEL = (
    (Role.DECISION, re.compile(r"decision|chosen(?: option| approach)?|rationale")),
    (
        Role.ALTERNATIVES,
        re.compile(r"(?:rejected |other )?alternatives?(?: considered| rejected)?|options considered"),
    ),
    (Role.CONSEQUENCES, re.compile(r"consequences")),
    (Role.CONTEXT, re.compile(r"context")),
)
_ROLE_OF_ANCHOR = (("summary", Role.SUMMARY), ("decision", Role.DECISION))


def role_of(headings: Iterable[str], anchors: Iterable[str] = (), *, is_decision: bool = False) -> Role:
    """Return a section's role, given the headings that lead to it, outermost first.

    "Options" means alternatives only in a decision. Elsewhere it may list a command's options. If no heading
    gives a role, the section's anchors may.
    """
    role = Role.BODY
    for heading in headings:
        is_options = is_decision and heading_name(heading) in ("options", "pros and cons", "comparison")
        role = _nested_role(role, Role.ALTERNATIVES if is_options else _own_role(heading), heading)
    by_anchor = (meant for name in anchors for start, meant in _ROLE_OF_ANCHOR if name.startswith(start))
    return next(by_anchor, role) if role is Role.BODY else role


def role_from_label(line: str, section_role: Role) -> Role | None:
    """Return the role that a line such as "**Decision**: ..." gives to itself and to what follows it."""
    label = _LABEL.match(line)
    if not label or section_role is Role.REMOVED:
        return None
    name = label[1].lower()
    if section_role is Role.ALTERNATIVES and not name.startswith("chosen "):
        return None  # Each option may have its own rationale and verdict, which are not the record's.
    return next((role for role, pattern in _ROLE_OF_LABEL if pattern.fullmatch(name)), None)


@lru_cache(maxsize=4096)
def heading_name(heading: str) -> str:
    """Return a heading in lower case, without its numbering, leading emoji or final punctuation."""
    return _NUMBERING.sub("", heading.lower()).rstrip(" :.?*_")


def is_standard_heading(heading: str) -> bool:
    """Tell whether any record might have this heading, as with "Context". Such a heading is not a title."""
    name = heading_name(heading)
    if name_key(name) in _standard_names() or is_boilerplate(heading):
        return True
    return any(pattern.fullmatch(name) for _, pattern in _ROLE_OF_HEADING)


@lru_cache(maxsize=4096)
def is_boilerplate(heading: str) -> bool:
    return _BOILERPLATE.fullmatch(heading_name(heading)) is not None


def is_verdict(heading: str) -> bool:
    """Tell whether a heading is just "Decision" or the like, and so stands over what was decided."""
    return _VERDICT.fullmatch(heading_name(heading)) is not None


def is_link_list(heading: str) -> bool:
    """Tell whether a heading, such as "See also", introduces a list of links."""
    return _LINK_LISTS.fullmatch(heading_name(heading)) is not None


@lru_cache(maxsize=4096)
def _own_role(heading: str) -> Role:
    name = heading_name(heading)
    roles = _translated_roles()
    in_english = next((role for role, pattern in _ROLE_OF_HEADING if pattern.match(name)), None)
    return (
        in_english or roles.get(name_key(name)) or roles.get(name_key(_HEADING_TAIL.sub("", name)), Role.BODY)
    )


@cache
def _translated_roles() -> dict[str, Role]:
    tables = [table for code, table in languages().items() if code != "en"]
    return {name_key(name): role for table in tables for role in Role for name in table.words_for(role)}


@cache
def _standard_names() -> set[str]:
    return {*_translated_roles(), *map(name_key, in_any_language(STATUS))}


def _nested_role(outer: Role, own: Role, heading: str) -> Role:
    """Return the role of a subsection, given its parent's role and the role of its own heading."""
    if outer is Role.REMOVED:
        return outer
    if Role.ALTERNATIVES in (outer, own):
        return Role.DECISION if _CHOSEN.search(heading.lower()) else Role.ALTERNATIVES
    return outer if own is Role.BODY or (own is Role.SUMMARY and outer is not Role.BODY) else own
