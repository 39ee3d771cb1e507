"""What to quote from a record: its decision, and the passage that matched."""

import re
from collections.abc import Set

from msgspec.structs import replace

from hookd.recall.block import shortened
from hookd.recall.cutting import cut
from hookd.records import Kind, Passage, Record, Role
from hookd.text.terms import terms

_DECISION_SHARE = 0.55  # of the room, when another passage wants some
_LEAST_ROOM = 120  # less would hold no whole sentence
_MOST_FOR_OPTIONS = 360
_LONGEST_HEADING = 100
_MOST_COMPARED = 12  # passages that are read for the wanted terms
_VERDICT_HEADING = re.compile(
    r"(?i)(?:^|> )[\W\d]*(?:(?:the )?decisions?\b|withdrawal\b|(?:outcome|resolution)(?:$| >))"
)
_CAVEATS = {
    Role.ALTERNATIVES: "Options weighed, not the decision",
    Role.REMOVED: "Removed, no longer required",
}


def excerpt(record: Record, matched: int | None, wanted: Set[str], room: int) -> dict[int, str]:
    """Text by passage number, in reading order: at most `room` characters in all."""
    passages = record.passages
    if not passages:
        return {}
    if matched is None:
        matched = _closest(passages, wanted)
    gist = _gist(record, matched)
    if gist != matched:
        parts = _gist_and_match(passages, gist, matched, wanted, room)
    elif record.kind is Kind.DECISION and _found(wanted, opening := _part(passages[gist], room)):
        parts = {gist: opening}  # a decision is stated first, and qualified afterwards
    else:
        parts = {gist: _part(passages[gist], room, wanted)}
    return {number: text for number, text in _continued(passages, parts, room).items() if text}


def in_full(passage: Passage) -> str:
    label = _label(passage)
    return label + cut(passage.text, 2 * len(passage.text) + _LEAST_ROOM)  # closing a fence adds a little


def _gist(record: Record, matched: int) -> int:
    """The passage that says what the record settles, where the one that matched may not."""
    passages = record.passages
    deciding = [number for number, passage in enumerate(passages) if passage.role is Role.DECISION]
    summing_up = [number for number, passage in enumerate(passages) if passage.role is Role.SUMMARY]
    if record.kind is Kind.DECISION:
        verdicts = [number for number in deciding if _VERDICT_HEADING.search(passages[number].heading)]
        return (verdicts or summing_up or deciding or [matched])[0]
    if passages[matched].role in (Role.CONTEXT, Role.ALTERNATIVES):
        return min(deciding or summing_up or [matched], key=lambda number: abs(number - matched))
    return matched


def _gist_and_match(
    passages: tuple[Passage, ...], gist: int, matched: int, wanted: Set[str], room: int
) -> dict[int, str]:
    alone = _part(passages[gist], room)
    opening = _part(passages[gist], int(room * _DECISION_SHARE))
    rest = room - len(opening) - 1
    match = passages[matched]
    if f'option: "{match.heading.rpartition(" > ")[2]}"' in alone:  # the merits of the one that was chosen
        match = replace(match, role=Role.BODY)
    is_option = match.role is Role.ALTERNATIVES
    if rest >= _LEAST_ROOM:
        addition = _part(match, min(rest, _MOST_FOR_OPTIONS) if is_option else rest, wanted)
        if _found(wanted, addition) - _found(wanted, alone) or (opening == alone and not is_option):
            return {gist: _part(passages[gist], room - len(addition) - 1), matched: addition}
    return {gist: alone}


def _continued(passages: tuple[Passage, ...], parts: dict[int, str], room: int) -> dict[int, str]:
    """A passage that only introduces the next ("We will do the following:") says nothing without it."""
    first, text = next(iter(parts.items()))
    following = first + 1
    rest = room - sum(len(part) + 1 for part in parts.values())
    if len(text) > 2 * _LEAST_ROOM or rest < _LEAST_ROOM or following in (*parts, len(passages)):
        return parts
    heading, continuation = passages[first].heading, passages[following]
    if not heading or not continuation.heading.startswith(heading) or continuation.role in _CAVEATS:
        return parts
    return {first: text, following: _part(continuation, rest)} | parts


def _closest(passages: tuple[Passage, ...], wanted: Set[str]) -> int:
    quotable = [number for number, passage in enumerate(passages) if passage.role not in _CAVEATS]
    return max(quotable[:_MOST_COMPARED], key=lambda n: len(_found(wanted, passages[n].text)), default=0)


def _found(wanted: Set[str], text: str) -> Set[str]:
    return wanted & set(terms(text)) if wanted else wanted


def _part(passage: Passage, room: int, wanted: Set[str] = frozenset()) -> str:
    label = _label(passage)
    # The code of an option that was not taken would only be copied.
    text = cut(passage.text, room - len(label), wanted, with_code=passage.role is not Role.ALTERNATIVES)
    return label + text if text else ""


def _label(passage: Passage) -> str:
    *outer, heading = passage.heading.split(" > ")
    if outer and heading.lower().startswith(("scenario", "positive", "negative", "good", "bad")):
        heading = f"{outer[-1]} > {heading}"
    words = ": ".join(filter(None, (_CAVEATS.get(passage.role), shortened(heading, _LONGEST_HEADING))))
    return f"[{words}]\n" if words else ""
