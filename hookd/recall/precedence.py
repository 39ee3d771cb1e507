"""Which of the relevant records come first, and which stand in for others. Nothing here opens the gate.

Telling when two records say the same thing.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from hookd.recall.catalog import Catalog, age_in_days
from hookd.recall.ranking.gate import Candidate, Verdict
from hookd.records import Kind, Passage, Record, Role, Status, Tier
from hookd.text.terms import fold

# A weight of 2 is worth 15% of relevance: enough to settle a close call, and no more.
GENTLENESS = 0.2
HALF_LIFE_DAYS = 90
LEAST_FRESHNESS = 0.6
ARCHIVED_WEIGHT = 0.8
TIER_WEIGHTS = {Tier.CONSTITUTIONAL: 3.0, Tier.CRITICAL: 2.0, Tier.IMPORTANT: 1.5, Tier.TEMPORARY: 0.5}

_SAME = 0.8  # share of word pairs in common
_REVISED = 0.5  # an archived passage has been edited since, as a rule
_SPECIFIC_HEADING_WORDS = 3


@dataclass(frozen=True)
class Choice:
    record: Record
    passage: int | None  # None when it only stands in for a record that matched
    relevance: float
    verdict: Verdict
    replaces: Record | None = None


@dataclass
class Shortlist:
    choices: list[Choice] = field(default_factory=list)  # best first
    held: dict[str, str] = field(default_factory=dict)  # why each of the others is not on it, by id


def shortlist(
    catalog: Catalog, candidates: Sequence[Candidate], request: str, namespace_weights: Mapping[str, float]
) -> Shortlist:
    found = Shortlist()
    passed = [candidate for candidate in candidates if candidate.verdict is not Verdict.HOLD]
    current = [choice for each in passed for choice in _current(catalog, each, candidates, found.held)]
    current.sort(
        key=lambda choice: (
            choice.verdict is Verdict.QUOTE,
            choice.relevance * weight(catalog, choice.record, namespace_weights),
        ),
        reverse=True,
    )
    for choice in _merged(current):
        reason = catalog.why_hidden(choice.record) or _why_unnamed(choice.record, request)
        if reason := reason or _why_needless(choice, found.choices, catalog.settings.max_memories):
            found.held[choice.record.id] = reason
        else:
            found.choices.append(choice)
    return found


def weight(catalog: Catalog, record: Record, namespace_weights: Mapping[str, float]) -> float:
    status = catalog.status(record)
    product = TIER_WEIGHTS.get(record.tier, 1.0) * namespace_weights.get(record.namespace, 1.0)
    product *= _freshness(record, status) * (ARCHIVED_WEIGHT if status is Status.ARCHIVED else 1.0)
    return float(product**GENTLENESS)


def _freshness(record: Record, status: Status | None) -> float:
    stands = status is Status.ACCEPTED or (record.kind in (Kind.DECISION, Kind.RULE) and status is None)
    if stands or record.tier not in (Tier.NORMAL, Tier.TEMPORARY):
        return 1.0
    halvings = max(age_in_days(record) or 0.0, 0.0) / HALF_LIFE_DAYS
    return float(LEAST_FRESHNESS + (1 - LEAST_FRESHNESS) * 0.5**halvings)


def _current(
    catalog: Catalog, candidate: Candidate, everyone: Sequence[Candidate], held: dict[str, str]
) -> Iterator[Choice]:
    """The candidate, or what has taken its place."""
    record = candidate.record
    choice = Choice(record, candidate.passage, candidate.relevance, candidate.verdict)
    successors = catalog.in_place_of(record)
    if successors[0] is not record:
        held[record.id] = f"it is superseded by {', '.join(later.id for later in successors)}"
        matched = {each.record.id: each.passage for each in everyone if each.verdict is not Verdict.HOLD}
        for later in successors:
            yield replace(choice, record=later, passage=matched.get(later.id), replaces=record)
    elif original := _current_copy(catalog, candidate, everyone):
        held[record.id] = f"it is an archived copy of {original[0].id}"
        yield replace(choice, record=original[0], passage=original[1])
    else:
        yield choice


def _current_copy(
    catalog: Catalog, archived: Candidate, everyone: Sequence[Candidate]
) -> tuple[Record, int] | None:
    if archived.record.status is not Status.ARCHIVED or not archived.record.passages:
        return None
    for other in everyone:
        if catalog.status(other.record) in (None, Status.ACCEPTED) and not catalog.why_hidden(other.record):
            passage = counterpart(archived.record.passages[archived.passage], other.record, other.passage)
            if passage is not None:
                return other.record, passage
    return None


def _merged(choices: list[Choice]) -> list[Choice]:
    """Each record once, in its best place, still saying what it replaced."""
    merged: dict[str, Choice] = {}
    for choice in choices:
        best = merged.setdefault(choice.record.id, choice)
        merged[choice.record.id] = replace(best, replaces=best.replaces or choice.replaces)
    return list(merged.values())


def _why_unnamed(record: Record, request: str) -> str:
    if not record.only_when_named:
        return ""
    name = fold(posixpath.splitext(posixpath.basename(record.source))[0])
    spelled = r"[-_ ]".join(map(re.escape, parts := re.split(r"[-_ ]", name)))
    # One common word, such as "testing", names a rule only when it is marked as a name.
    pattern = rf"\b{spelled}\b" if len(parts) > 1 else rf"[@#]{spelled}\b|\b{spelled}(?:\.md| rule| steering)"
    return "" if re.search(pattern, fold(request)) else "it is a manual rule, and the prompt does not name it"


def _why_needless(choice: Choice, better: list[Choice], most: int) -> str:
    if len(better) >= most:
        return f"recall.max_memories is {most}, and others rank higher"
    for other in better:
        if says_the_same(choice.record, choice.passage or 0, other.record, other.passage or 0):
            return f"it says the same as {other.record.id}"
    return ""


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
