"""Chooses the text to quote from a record.

`excerpt` picks the passages: the one that states the record's decision, and the one that matched the query.
`cut` shortens the markdown of a passage, breaking only between sentences, list items, table rows and blocks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from hookd.recall.changelogs import best_entry, is_changelog
from hookd.recall.render.rejections import reason_for_rejecting, without_benefits
from hookd.records import Kind, Passage, Record, Role, Status
from hookd.text.clean import one_line
from hookd.text.format import shorten
from hookd.text.items import Item
from hookd.text.markdown import opening_fence
from hookd.text.sentences import sentence_ends
from hookd.text.terms import terms

ELLIPSIS = "…"

_DECISION_SHARE = 0.55  # The decision's share of the room, when a second passage is quoted too.
_LEAST_ROOM = 120  # Less room would not hold a whole sentence.
_MOST_FOR_OPTIONS = 360
_LONGEST_HEADING = 100
_MOST_COMPARED = 12  # Only this many passages are searched for the wanted terms.
_DECISION_HEADING = re.compile(
    r"(?i)(?:^|> )[\W\d]*(?:(?:the )?decisions?\b|withdrawal\b|(?:outcome|resolution)(?:$| >))"
)
# A design that lists many decisions has no one passage that states what it decides.
_LIST_OF_DECISIONS = re.compile(r"(?i)(?:^|> )[\W\d]*decisions\b")
# These say nothing without the heading above them.
_DEPENDENT_HEADING = re.compile(r"(?i)scenario|positive|negative|good|bad|pros\b|cons\b")
_CAVEATS = {
    Role.ALTERNATIVES: "Options weighed, not the decision",
    Role.REMOVED: "Removed, no longer required",
}

_LONG_CODE = 400  # A code block of up to this many characters is quoted whole or not at all.
_ITEM = re.compile(r"\s*(?:[-*+]\s|\d{1,3}[.)]\s|#{1,6}\s|\||\*\*[^*\n]{1,40}\*\*)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s:|-]++$")
_PADDING = re.compile(r" {2,}|(?<=---)-+")
_BLANK_LINES = re.compile(r"\n\s*\n")
_QUOTE_MARK = re.compile(r"^>(?: |$)", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\((?:https?://|#)[^\s()]{0,500}\)")


def excerpt(record: Record, matched: int | None, wanted: Set[str], room: int) -> dict[int, str]:
    """Return the text to quote, by passage number and in reading order: at most `room` characters in all.

    `matched` is the passage that matched the query. If it is None, the `wanted` terms choose one.
    """
    passages = record.passages
    if not passages:
        return {}
    if record.is_memory and len(passages) == 1 and len(passages[0].text) <= room:
        return {0: passages[0].text}  # It is quoted as it was typed, with the addresses of its links.
    if matched is None:
        matched = _best_matching(passages, wanted)
    if is_changelog(record) and (entry := best_entry(record, matched, wanted)):
        return {matched: _quote_passage(Passage(entry.text, entry.release), room, wanted)}
    if reason := reason_for_rejecting(record, matched):
        return _with_reason(record, *reason, room)
    key_number = _key_passage(record, matched)
    if key_number != matched:
        parts = _key_and_match(passages, key_number, matched, wanted, room)
    elif record.kind is Kind.DECISION and _terms_in(
        wanted, opening := _quote_passage(passages[key_number], room)
    ):
        parts = {
            key_number: opening
        }  # Quote the start, since a decision is stated first and qualified later.
    else:
        parts = {key_number: _quote_passage(passages[key_number], room, wanted)}
    return {number: text for number, text in _with_continuation(passages, parts, room).items() if text}


def excerpt_of_items(record: Record, items: Sequence[Item], room: int) -> dict[int, str]:
    """Return the text of the items that a prompt names, and nothing else of their passages."""
    texts: dict[int, str] = {}
    for item in items:
        texts[item.passage] = f"{texts.get(item.passage, '')}\n{item.text}".lstrip()
    parts: dict[int, str] = {}
    for left, (number, text) in zip(range(len(texts), 0, -1), texts.items(), strict=True):
        share = min(max(room // left, 2 * _LEAST_ROOM), room)
        if quoted := _quote_passage(replace(record.passages[number], text=text), share):
            parts[number] = quoted
            room -= len(quoted) + 1
        if room < _LEAST_ROOM:
            break
    return dict(sorted(parts.items()))


def in_full(passage: Passage) -> str:
    """Return a whole passage under its heading, tidied as any quotation is."""
    label = label_of(passage)
    # The extra room is for closing an open code fence.
    return label + cut(passage.text, 2 * len(passage.text) + _LEAST_ROOM)


def cut(text: str, room: int, wanted: Set[str] = frozenset(), *, with_code: bool = True) -> str:
    """Shorten markdown to at most `room` characters.

    The span with the most `wanted` terms is kept, or the earliest of several that have as many.
    """
    pieces = list(_with_headings(piece for piece in _pieces(text, with_code) if piece.text.strip()))
    if len(pieces) > 2 and _introduces(pieces[-1]):
        pieces.pop()  # What it introduces is in the next passage.
    if len(whole := _joined(pieces)) <= room:
        return whole
    room -= 2 * len(f"{ELLIPSIS}\n")
    found = [wanted & set(terms(piece.text)) if wanted else wanted for piece in pieces]
    starts = [0, *(_lead_in(pieces, at) for at, matched in enumerate(found) if matched)] if pieces else []
    spans = [(start, _end_of_span(pieces, start, room)) for start in dict.fromkeys(starts)]
    if not spans:
        return ""
    start, end = max(spans, key=lambda span: len(set().union(*found[span[0] : max(span[1], span[0] + 1)])))
    kept = _joined(pieces[start:end]) if end > start else _cut_at_word(pieces[start], room)
    if not kept:
        return ""
    before = f"{ELLIPSIS}\n" if start > 0 else ""
    after = f"\n{ELLIPSIS}" if end < len(pieces) else ""
    return before + kept + after


def sentences_with_lead_ins(text: str) -> Iterator[tuple[str, str]]:
    """Yield each sentence, list item and table row of a passage, after the lines that introduce it."""
    lead_in = ""
    for piece in _with_headings(_pieces(text, with_code=False)):
        line = piece.text.strip()
        if _introduces(piece):
            lead_in = "" if line.startswith("#") else line
        elif line:
            if piece.text.startswith("\n") and not _ITEM.match(line) and not lead_in.startswith("**"):
                lead_in = ""  # A new paragraph is no part of the list that was introduced.
            yield f"{piece.opening}\n{lead_in}".strip(), line


def _key_passage(record: Record, matched: int) -> int:
    """Return the passage that says what the record decides. The one that matched may be only background."""
    passages = record.passages
    deciding = [number for number, passage in enumerate(passages) if passage.role is Role.DECISION]
    summaries = [number for number, passage in enumerate(passages) if passage.role is Role.SUMMARY]
    if record.kind is Kind.DECISION:
        titled_decision = [
            number for number in deciding if _DECISION_HEADING.search(passages[number].heading)
        ]
        if titled_decision and _LIST_OF_DECISIONS.search(passages[titled_decision[0]].heading):
            return matched if passages[matched].role is not Role.ALTERNATIVES else titled_decision[0]
        return (titled_decision or summaries or deciding or [matched])[0]
    if passages[matched].role in (Role.CONTEXT, Role.ALTERNATIVES):
        return min(deciding or summaries or [matched], key=lambda number: abs(number - matched))
    return matched


def _with_reason(record: Record, number: int, reason: Passage, room: int) -> dict[int, str]:
    """Quote why a record was rejected. If only an option was, what the record decided comes first."""
    parts = {}
    if record.status is Status.REJECTED:  # Its reason may be headed "Why not", as an option's is.
        reason = replace(reason, role=Role.BODY)
    elif (key_number := _key_passage(record, number)) != number:
        parts[key_number] = _quote_passage(record.passages[key_number], int(room * _DECISION_SHARE))
    parts[number] = _quote_passage(reason, room - sum(len(text) + 1 for text in parts.values()))
    return {number: text for number, text in parts.items() if text}


def _key_and_match(
    passages: tuple[Passage, ...], key_number: int, matched: int, wanted: Set[str], room: int
) -> dict[int, str]:
    """Quote the key passage, and the matched one too if there is room and it adds something."""
    alone = _quote_passage(passages[key_number], room)
    opening = _quote_passage(passages[key_number], int(room * _DECISION_SHARE))
    rest = room - len(opening) - 1
    match = passages[matched]
    # This option is the one that was chosen, so it must not be labelled as merely weighed.
    if f'option: "{match.heading.rpartition(" > ")[2]}"' in alone:
        match = replace(match, role=Role.BODY)
    is_option = match.role is Role.ALTERNATIVES
    if rest >= _LEAST_ROOM:
        addition = _quote_passage(match, min(rest, _MOST_FOR_OPTIONS) if is_option else rest, wanted)
        if _terms_in(wanted, addition) - _terms_in(wanted, alone) or (opening == alone and not is_option):
            return {
                key_number: _quote_passage(passages[key_number], room - len(addition) - 1),
                matched: addition,
            }
    return {key_number: alone}


def _with_continuation(passages: tuple[Passage, ...], parts: dict[int, str], room: int) -> dict[int, str]:
    """Add the next passage after a short one that may only introduce it: "We will do the following:"."""
    first, text = next(iter(parts.items()))
    following = first + 1
    rest = room - sum(len(part) + 1 for part in parts.values())
    if len(text) > 2 * _LEAST_ROOM or rest < _LEAST_ROOM or following in (*parts, len(passages)):
        return parts
    heading, continuation = passages[first].heading, passages[following]
    is_introduction = continuation.heading.startswith(heading) if heading else len(text) < _LEAST_ROOM
    if not is_introduction or continuation.role in _CAVEATS:
        return parts
    return {first: text, following: _quote_passage(continuation, rest)} | parts


def _best_matching(passages: tuple[Passage, ...], wanted: Set[str]) -> int:
    quotable = [number for number, passage in enumerate(passages) if passage.role not in _CAVEATS]
    return max(quotable[:_MOST_COMPARED], key=lambda n: len(_terms_in(wanted, passages[n].text)), default=0)


def _terms_in(wanted: Set[str], text: str) -> Set[str]:
    return wanted & set(terms(text)) if wanted else wanted


def _quote_passage(passage: Passage, room: int, wanted: Set[str] = frozenset()) -> str:
    label = label_of(passage)
    # Leave out the merits and the code of an option that was not taken, because Claude might act on them.
    is_option = passage.role is Role.ALTERNATIVES
    text = without_benefits(passage.text) if is_option else passage.text
    text = cut(text, room - len(label), wanted, with_code=not is_option)
    return label + text if text else ""


def label_of(passage: Passage) -> str:
    """Return the line above a quotation, such as "[Decision]". It warns of a passage that is not in force."""
    *outer, heading = passage.heading.split(" > ")
    if outer and _DEPENDENT_HEADING.match(heading):
        heading = f"{outer[-1]} > {heading}"
    words = ": ".join(
        filter(None, (_CAVEATS.get(passage.role), shorten(one_line(heading), _LONGEST_HEADING)))
    )
    return f"[{words}]\n" if words else ""


class _Piece(NamedTuple):
    """The smallest unit to quote: a sentence, a table row, a short code block or a line of a long one."""

    text: str  # It includes the white space before it.
    opening: str = ""  # Goes above it if a quotation starts here: a heading, a fence or a table's header.
    closing: str = ""  # Goes below it if a quotation ends here.


def _lead_in(pieces: list[_Piece], at: int) -> int:
    """Return where to start quoting a piece: one earlier, if that is a heading or ends with a colon."""
    return at - 1 if at and _introduces(pieces[at - 1]) else at


def _introduces(piece: _Piece) -> bool:
    line = piece.text.strip()
    is_code = piece.closing or opening_fence(line)
    return not is_code and (line.startswith("#") or line.rstrip("*").endswith(":"))


def _end_of_span(pieces: list[_Piece], start: int, room: int) -> int:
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
    """Cut a sentence that is longer than all the room. This is the last resort, and code is never cut so."""
    if piece.closing or opening_fence(piece.text.strip()):
        return ""
    start = piece.text.strip()[: max(room, 0)]
    words = start.rpartition(" ")[0]
    return words if len(words) > room // 2 else start


def _with_headings(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
    """Give each piece the heading that it is under.

    A passage may hold several short sections, and a quotation from a later one must not seem to belong to the
    first.
    """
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
            yield from _prose_pieces("\n".join(prose))
            code = list(_code_pieces(line, fence, lines))
            yield from code if with_code else ()
            prose = []
        else:
            prose.append(line.rstrip())
    yield from _prose_pieces("\n".join(prose))


def _code_pieces(opening: str, fence: str, lines: Iterator[str]) -> Iterator[_Piece]:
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


def _prose_pieces(text: str) -> Iterator[_Piece]:
    for block in _BLANK_LINES.split(_LINK.sub(r"\1", _QUOTE_MARK.sub("", text))):
        lines = block.strip("\n").split("\n")
        if len(lines) > 2 and _TABLE_RULE.match(lines[1]):
            yield from _table_pieces(
                [_PADDING.sub(lambda run: " " if run[0].isspace() else "", line) for line in lines]
            )
        elif block.strip(" \n-*_"):
            for item in _items(lines):
                yield from _sentences(item)


def _table_pieces(rows: list[str]) -> Iterator[_Piece]:
    header = "\n".join(rows[:2])
    yield _Piece(f"\n{header}\n{rows[2]}")
    yield from (_Piece(f"\n{row}", header) for row in rows[3:])


def _items(lines: list[str]) -> list[str]:
    """Group lines into list items. A paragraph is one item, however it is wrapped."""
    items: list[list[str]] = []
    for line in lines:
        if not items or _ITEM.match(line):
            items.append([])
        items[-1].append(line)
    return ["\n".join(item) for item in items]


def _sentences(item: str) -> Iterator[_Piece]:
    start = 0
    item = f"\n{item}"
    for end in sentence_ends(item):
        is_in_code = item.count("`", start, end) % 2 == 1
        if not is_in_code:
            yield _Piece(item[start:end])
            start = end
    yield _Piece(item[start:])
