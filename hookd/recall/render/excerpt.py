"""What to quote from a record: its decision, and the passage that matched.

Shortening markdown at the boundaries of its sentences, list items, rows and blocks.
"""

import re
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from msgspec.structs import replace

from hookd.records import Kind, Passage, Record, Role
from hookd.text.clean import one_line
from hookd.text.format import shorten
from hookd.text.markdown import opening_fence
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

GAP = "…"

_ITEM = re.compile(r"\s*(?:[-*+]\s|\d{1,3}[.)]\s|#{1,6}\s|\||\*\*[^*\n]{1,40}\*\*)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s:|-]++$")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[^a-z\s])|(?<=[。！？])")
_PADDING = re.compile(r" {2,}|(?<=---)-+")
_BLANK_LINES = re.compile(r"\n\s*\n")
_QUOTE_MARK = re.compile(r"^>(?: |$)", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\((?:https?://|#)[^\s()]{0,500}\)")
_LONG_CODE = 400  # characters; shorter code is quoted whole or not at all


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
    words = ": ".join(
        filter(None, (_CAVEATS.get(passage.role), shorten(one_line(heading), _LONGEST_HEADING)))
    )
    return f"[{words}]\n" if words else ""


class _Piece(NamedTuple):
    text: str  # with the white space that comes before it
    opening: str = ""  # needed above it when a quotation starts here: a heading, a fence, a table's header
    closing: str = ""  # needed below it when a quotation ends here


def cut(text: str, room: int, wanted: Set[str] = frozenset(), *, with_code: bool = True) -> str:
    """At most `room` characters: the stretch with the most `wanted` terms, the earliest among equals."""
    pieces = list(_under_headings(piece for piece in _pieces(text, with_code) if piece.text.strip()))
    if len(pieces) > 2 and _introduces(pieces[-1]):
        pieces.pop()  # what it introduces is in the next passage
    if len(whole := _joined(pieces)) <= room:
        return whole
    room -= 2 * len(f"{GAP}\n")
    found = [wanted & set(terms(piece.text)) if wanted else wanted for piece in pieces]
    starts = [0, *(_lead_in(pieces, at) for at, matched in enumerate(found) if matched)] if pieces else []
    stretches = [(start, _end(pieces, start, room)) for start in dict.fromkeys(starts)]
    if not stretches:
        return ""
    start, end = max(
        stretches, key=lambda span: len(set().union(*found[span[0] : max(span[1], span[0] + 1)]))
    )
    kept = _joined(pieces[start:end]) if end > start else _cut_at_word(pieces[start], room)
    return "\n".join(filter(None, (GAP * (start > 0), kept, GAP * (end < len(pieces))))) if kept else ""


def _lead_in(pieces: list[_Piece], at: int) -> int:
    return at - 1 if at and _introduces(pieces[at - 1]) else at


def _introduces(piece: _Piece) -> bool:
    line = piece.text.strip()
    is_code = piece.closing or opening_fence(line)
    return not is_code and (line.startswith("#") or line.rstrip("*").endswith(":"))


def _end(pieces: list[_Piece], start: int, room: int) -> int:
    room -= len(pieces[start].opening) + 1
    end = start
    while end < len(pieces) and len(pieces[end].text) + len(pieces[end].closing) < room:
        room -= len(pieces[end].text)
        end += 1
    while start + 1 < end < len(pieces) and _introduces(pieces[end - 1]):
        end -= 1
    return end


def _joined(pieces: list[_Piece]) -> str:
    if not pieces:
        return ""
    text = "".join(piece.text for piece in pieces)
    inside = text.lstrip("\n") if pieces[0].closing else text.lstrip()
    return "\n".join(filter(None, (pieces[0].opening, inside, pieces[-1].closing)))


def _cut_at_word(piece: _Piece, room: int) -> str:
    """The last resort, for a sentence that is longer than all the room."""
    if piece.closing or opening_fence(piece.text.strip()):
        return ""
    start = piece.text.strip()[: max(room, 0)]
    words = start.rpartition(" ")[0]
    return words if len(words) > room // 2 else start


def _under_headings(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
    """A passage may hold several short sections, and a quotation must not pass for part of the first."""
    heading = ""
    for piece in pieces:
        if piece.text.startswith("\n#") and not (piece.opening or piece.closing):
            heading = piece.text.strip().partition("\n")[0]
        elif heading:
            piece = piece._replace(opening=f"{heading}\n{piece.opening}".rstrip())
        yield piece


def _pieces(text: str, with_code: bool) -> Iterator[_Piece]:
    lines = iter(text.split("\n"))
    prose: list[str] = []
    for line in lines:
        if fence := opening_fence(line.lstrip()):
            yield from _prose("\n".join(prose))
            code = list(_code(line, fence, lines))
            yield from code if with_code else ()
            prose = []
        else:
            prose.append(line.rstrip())
    yield from _prose("\n".join(prose))


def _code(opening: str, fence: str, lines: Iterator[str]) -> Iterator[_Piece]:
    body = []
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            break
        body.append(line)
    code = "\n".join((opening, *body, fence))
    if len(code) <= _LONG_CODE or len(rows := [line for line in body if line.strip()]) < 2:
        yield _Piece(f"\n{code}")
        return
    yield _Piece(f"\n{opening}\n{rows[0]}", closing=fence)
    yield from (_Piece(f"\n{row}", opening, fence) for row in rows[1:-1])
    yield _Piece(f"\n{rows[-1]}\n{fence}", opening)


def _prose(text: str) -> Iterator[_Piece]:
    for block in _BLANK_LINES.split(_LINK.sub(r"\1", _QUOTE_MARK.sub("", text))):
        lines = block.strip("\n").split("\n")
        if len(lines) > 2 and _TABLE_RULE.match(lines[1]):
            yield from _table([_PADDING.sub(lambda run: " " * run[0].isspace(), line) for line in lines])
        elif block.strip(" \n-*_"):
            for item in _items(lines):
                yield from _sentences(item)


def _table(rows: list[str]) -> Iterator[_Piece]:
    header = "\n".join(rows[:2])
    yield _Piece(f"\n{header}\n{rows[2]}")
    yield from (_Piece(f"\n{row}", header) for row in rows[3:])


def _items(lines: list[str]) -> list[str]:
    """A paragraph is one item, however it is wrapped."""
    items: list[list[str]] = []
    for line in lines:
        if not items or _ITEM.match(line):
            items.append([])
        items[-1].append(line)
    return ["\n".join(item) for item in items]


def _sentences(item: str) -> Iterator[_Piece]:
    start = 0
    item = f"\n{item}"
    for boundary in _SENTENCE_END.finditer(item):
        if item.count("`", start, boundary.start()) % 2 == 0:
            yield _Piece(item[start : boundary.start()])
            start = boundary.start()
    yield _Piece(item[start:])
