"""Telling when two records say the same thing."""

from itertools import pairwise

from hookd.records import Passage, Record, Role

_SAME = 0.8  # share of word pairs in common
_REVISED = 0.5  # an archived passage has been edited since, as a rule
_SPECIFIC_HEADING_WORDS = 3


def says_the_same(one: Record, passage: int, other: Record, other_passage: int) -> bool:
    """Both the passages that matched and the decisions must agree: records share boilerplate."""
    if not one.passages or not other.passages:
        return False
    return _likeness(one.passages[passage], other.passages[other_passage]) >= _SAME and (
        _likeness(_decision(one, passage), _decision(other, other_passage)) >= _SAME
    )


def counterpart(archived: Passage, current: Record, matched: int) -> int | None:
    """The passage of a current record that an archived one is an earlier copy of."""
    heading = _last_heading(archived)
    if len(heading.split()) >= _SPECIFIC_HEADING_WORDS:
        for number, passage in enumerate(current.passages):
            if passage.heading.endswith(heading) and (
                heading.startswith("Requirement:") or _likeness(archived, passage) >= _REVISED
            ):
                return number
    is_copy = current.passages and _likeness(archived, current.passages[matched]) >= _REVISED
    return matched if is_copy else None


def _decision(record: Record, matched: int) -> Passage:
    passages = (record.passages[matched], *record.passages)
    return next((passage for passage in passages if passage.role is Role.DECISION), passages[0])


def _last_heading(passage: Passage) -> str:
    return passage.heading.rpartition(" > ")[2]


def _likeness(one: Passage, other: Passage) -> float:
    pairs, other_pairs = (set(pairwise(["", *passage.text.lower().split()])) for passage in (one, other))
    return 2 * len(pairs & other_pairs) / (len(pairs) + len(other_pairs) or 1)
