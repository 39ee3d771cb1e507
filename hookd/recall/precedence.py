"""Turns the records that passed the gate into an ordered shortlist.

A superseded record is replaced by its successor, and an archived copy by the current document. Tier, age and
namespace settle close calls in the order. Hidden records and duplicates are dropped. Nothing here can make
hookd speak when no record passed the gate.
"""

import math
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from hookd.recall.catalog import Catalog
from hookd.recall.ranking.gate import Candidate, Verdict
from hookd.recall.render.rulings import Ruling
from hookd.records import Kind, Passage, Record, Role, Status, Tier, age_in_days, is_in_force
from hookd.text.items import Item
from hookd.text.terms import fold

# Weights are raised to this power. A weight of 2 then adds 15% to relevance, which only settles a close call.
WEIGHT_EXPONENT = 0.2
HALF_LIFE_DAYS = 90
LEAST_FRESHNESS = 0.6
ARCHIVED_WEIGHT = 0.8
TIER_WEIGHTS = {Tier.CONSTITUTIONAL: 3.0, Tier.CRITICAL: 2.0, Tier.IMPORTANT: 1.5, Tier.TEMPORARY: 0.5}

_DUPLICATE_SIMILARITY = 0.8  # The share of word pairs that two passages have in common.
_REVISION_SIMILARITY = 0.5  # This is lower, because a passage has usually been edited since it was archived.
_SPECIFIC_HEADING_WORDS = 3


@dataclass(frozen=True)
class Choice:
    """A record that is to be shown, before its quotation is chosen."""

    record: Record
    passage: int | None  # The passage that matched, or None if the record only replaces one that matched.
    relevance: float
    verdict: Verdict
    replaces: Record | None = None
    margin: float = math.inf  # As in `Candidate`.
    ruling: Ruling | None = None  # A sentence of the record that rules out what is asked for.
    items: tuple[Item, ...] = ()  # As in `Candidate`.


@dataclass
class Shortlist:
    choices: list[Choice] = field(default_factory=list)  # Best first.
    held: dict[str, str] = field(default_factory=dict)  # Why each other record was left out, by id.


def shortlist(
    catalog: Catalog, candidates: Sequence[Candidate], request: str, namespace_weights: Mapping[str, float]
) -> Shortlist:
    """Return the records to show for a request, and the reason for each that passed but is left out."""
    found = Shortlist()
    passed = [candidate for candidate in candidates if candidate.verdict is not Verdict.HOLD]
    current = [
        choice for each in passed for choice in _current_choices(catalog, each, candidates, found.held)
    ]
    current.sort(
        key=lambda choice: (
            bool(choice.items),
            choice.verdict is Verdict.QUOTE,
            choice.relevance * weight(catalog, choice.record, namespace_weights),
        ),
        reverse=True,
    )
    for choice in _one_per_record(current):
        reason = catalog.why_hidden(choice.record) or _why_unnamed(choice.record, request)
        if reason := reason or _why_redundant(choice, found.choices, catalog.settings.max_memories):
            found.held[choice.record.id] = reason
        else:
            found.choices.append(choice)
    return found


def weight(catalog: Catalog, record: Record, namespace_weights: Mapping[str, float]) -> float:
    """Return the factor by which a record's tier, namespace, age and status scale its relevance."""
    status = catalog.status(record)
    product = TIER_WEIGHTS.get(record.tier, 1.0) * namespace_weights.get(record.namespace, 1.0)
    product *= _freshness(record, status) * (ARCHIVED_WEIGHT if status is Status.ARCHIVED else 1.0)
    return float(product**WEIGHT_EXPONENT)


def _freshness(record: Record, status: Status | None) -> float:
    """Return a factor that falls with age. Decisions in force and records of a high tier do not age."""
    is_timeless = status is Status.ACCEPTED or (record.kind in (Kind.DECISION, Kind.RULE) and status is None)
    if is_timeless or record.tier not in (Tier.NORMAL, Tier.TEMPORARY):
        return 1.0
    halvings = max(age_in_days(record) or 0.0, 0.0) / HALF_LIFE_DAYS
    return float(LEAST_FRESHNESS + (1 - LEAST_FRESHNESS) * 0.5**halvings)


def _current_choices(
    catalog: Catalog, candidate: Candidate, candidates: Sequence[Candidate], held: dict[str, str]
) -> Iterator[Choice]:
    """Yield the candidate, or else its successors, or the current document that it is an archived copy of."""
    record = candidate.record
    choice = Choice(
        record, candidate.passage, candidate.relevance, candidate.verdict, margin=candidate.margin
    )
    successors = catalog.current_versions(record)
    if successors[0] is not record:
        held[record.id] = f"it is superseded by {', '.join(later.id for later in successors)}"
        matched = {each.record.id: each.passage for each in candidates if each.verdict is not Verdict.HOLD}
        for later in successors:
            yield replace(choice, record=later, passage=matched.get(later.id), replaces=record)
    elif not candidate.items and (original := _current_copy(catalog, candidate, candidates)):
        held[record.id] = f"it is an archived copy of {original[0].id}"
        yield replace(choice, record=original[0], passage=original[1])
    else:
        yield replace(choice, items=candidate.items)


def _current_copy(
    catalog: Catalog, archived: Candidate, candidates: Sequence[Candidate]
) -> tuple[Record, int] | None:
    """Return the record and passage number that an archived candidate is an old copy of, if there is one."""
    if archived.record.status is not Status.ARCHIVED or not archived.record.passages:
        return None
    for other in candidates:
        is_current = is_in_force(catalog.status(other.record), other.record.status_note)
        if is_current and not catalog.why_hidden(other.record):
            passage = _current_passage(
                archived.record.passages[archived.passage], other.record, other.passage
            )
            if passage is not None:
                return other.record, passage
    return None


def _current_passage(archived: Passage, current: Record, matched: int) -> int | None:
    """Return the number of the passage in `current` that the archived passage is an earlier copy of."""
    heading = _last_heading(archived)
    if len(heading.split()) >= _SPECIFIC_HEADING_WORDS:
        for number, passage in enumerate(current.passages):
            if passage.heading.endswith(heading) and (
                heading.startswith("Requirement:") or _similarity(archived, passage) >= _REVISION_SIMILARITY
            ):
                return number
    is_copy = current.passages and _similarity(archived, current.passages[matched]) >= _REVISION_SIMILARITY
    return matched if is_copy else None


def _one_per_record(choices: list[Choice]) -> list[Choice]:
    """Keep only the first choice of each record, without losing which record it replaces."""
    merged: dict[str, Choice] = {}
    for choice in choices:
        best = merged.setdefault(choice.record.id, choice)
        merged[choice.record.id] = replace(best, replaces=best.replaces or choice.replaces)
    return list(merged.values())


def _why_unnamed(record: Record, request: str) -> str:
    """Return why a manual rule is left out, or "" if the request names it or it is not a manual rule."""
    if not record.only_when_named:
        return ""
    name = fold(posixpath.splitext(posixpath.basename(record.source))[0])
    spelled = r"[-_ ]".join(map(re.escape, parts := re.split(r"[-_ ]", name)))
    # A one-word name such as "testing" counts only when it is marked: "@testing", "testing rule".
    pattern = rf"\b{spelled}\b" if len(parts) > 1 else rf"[@#]{spelled}\b|\b{spelled}(?:\.md| rule| steering)"
    return "" if re.search(pattern, fold(request)) else "it is a manual rule, and the prompt does not name it"


def _why_redundant(choice: Choice, better: list[Choice], most: int) -> str:
    if len(better) >= most:
        return f"recall.max_memories is {most}, and others rank higher"
    for other in better:
        if not choice.items and _says_the_same(
            choice.record, choice.passage or 0, other.record, other.passage or 0
        ):
            return f"it says the same as {other.record.id}"
    return ""


def _says_the_same(one: Record, passage: int, other: Record, other_passage: int) -> bool:
    """Tell whether two records are duplicates.

    Their decisions must agree as well as the passages that matched, because records share boilerplate.
    """
    if not one.passages or not other.passages:
        return False
    return _similarity(one.passages[passage], other.passages[other_passage]) >= _DUPLICATE_SIMILARITY and (
        _similarity(_decision_passage(one, passage), _decision_passage(other, other_passage))
        >= _DUPLICATE_SIMILARITY
    )


def _decision_passage(record: Record, matched: int) -> Passage:
    passages = (record.passages[matched], *record.passages)
    return next((passage for passage in passages if passage.role is Role.DECISION), passages[0])


def _last_heading(passage: Passage) -> str:
    return passage.heading.rpartition(" > ")[2]


def _similarity(one: Passage, other: Passage) -> float:
    pairs, other_pairs = (set(pairwise(["", *passage.text.lower().split()])) for passage in (one, other))
    return 2 * len(pairs & other_pairs) / (len(pairs) + len(other_pairs) or 1)
