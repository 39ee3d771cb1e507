"""What to quote from a record: its decision, and the passage that matched."""

from collections.abc import Set

from hookd.recall.block import shortened
from hookd.recall.cutting import cut
from hookd.records import Kind, Passage, Record, Role
from hookd.text.terms import terms

_DECISION_SHARE = 0.55  # of the room, when another passage wants some
_LEAST_ROOM = 120  # less would hold no whole sentence
_LONGEST_HEADING = 80
_MOST_COMPARED = 12  # passages that are read for the wanted terms
_CAVEATS = {
    Role.ALTERNATIVES: "Options weighed, not the decision",
    Role.REMOVED: "Removed, no longer required",
}


def excerpt(record: Record, matched: int | None, wanted: Set[str], room: int) -> dict[int, str]:
    """Text by passage number, in reading order: at most `room` characters in all."""
    return {number: text for number, text in _parts(record, matched, wanted, room).items() if text}


def in_full(passage: Passage) -> str:
    return _part(passage, len(passage.text) + 2 * _LONGEST_HEADING)


def _parts(record: Record, matched: int | None, wanted: Set[str], room: int) -> dict[int, str]:
    passages = record.passages
    if not passages:
        return {}
    if matched is None:
        matched = _closest(passages, wanted)
    gist = _gist(record, matched)
    if gist == matched:
        parts = {matched: _part(passages[matched], room, wanted)}
    else:
        parts = _gist_and_match(passages, gist, matched, wanted, room)
    return _continued(passages, parts, room)


def _gist(record: Record, matched: int) -> int:
    """The passage that says what the record settles, where the one that matched may not."""
    role = record.passages[matched].role
    is_one_decision = record.kind is Kind.DECISION
    if not is_one_decision and role not in (Role.CONTEXT, Role.ALTERNATIVES):
        return matched
    for telling in (Role.DECISION, Role.SUMMARY):
        numbers = [number for number, passage in enumerate(record.passages) if passage.role is telling]
        if numbers and is_one_decision:
            return numbers[0]
        if numbers:
            return min(numbers, key=lambda number: abs(number - matched))
    return matched


def _gist_and_match(
    passages: tuple[Passage, ...], gist: int, matched: int, wanted: Set[str], room: int
) -> dict[int, str]:
    alone = _part(passages[gist], room)
    opening = _part(passages[gist], int(room * _DECISION_SHARE))
    rest = room - len(opening) - 1
    addition = _part(passages[matched], rest, wanted) if rest >= _LEAST_ROOM else ""
    adds_terms = bool(wanted & set(terms(addition)) - set(terms(alone)))
    costs_nothing = opening == alone and passages[matched].role is not Role.ALTERNATIVES
    if addition and (adds_terms or costs_nothing):
        return {gist: _part(passages[gist], room - len(addition) - 1), matched: addition}
    return {gist: alone}


def _continued(passages: tuple[Passage, ...], parts: dict[int, str], room: int) -> dict[int, str]:
    """A passage that only introduces the next ("We will do the following:") says nothing without it."""
    first, text = next(iter(parts.items()))
    following = first + 1
    rest = room - sum(len(part) + 1 for part in parts.values())
    if len(text) > 2 * _LEAST_ROOM or rest < _LEAST_ROOM or following in (*parts, len(passages)):
        return parts
    if not passages[following].heading.startswith(passages[first].heading) or not passages[first].heading:
        return parts
    return {first: text, following: _part(passages[following], rest)} | parts


def _closest(passages: tuple[Passage, ...], wanted: Set[str]) -> int:
    quotable = [number for number, passage in enumerate(passages) if passage.role not in _CAVEATS]
    return max(
        quotable[:_MOST_COMPARED],
        key=lambda number: len(wanted & set(terms(passages[number].text))) if wanted else 0,
        default=0,
    )


def _part(passage: Passage, room: int, wanted: Set[str] = frozenset()) -> str:
    label = _label(passage)
    text = cut(passage.text, room - len(label), wanted)
    return label + text if text else ""


def _label(passage: Passage) -> str:
    *outer, heading = passage.heading.split(" > ")
    if outer and heading.lower().startswith(("scenario", "positive", "negative", "good", "bad")):
        heading = f"{outer[-1]} > {heading}"
    words = ": ".join(filter(None, (_CAVEATS.get(passage.role), shortened(heading, _LONGEST_HEADING))))
    return f"[{words}]\n" if words else ""
