"""Fits the chosen records into the character budget, leaving out what the conversation has already seen."""

from collections.abc import Sequence, Set
from dataclasses import replace

from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.precedence import Choice
from hookd.recall.ranking.gate import Verdict
from hookd.recall.render.block import Citation, cost
from hookd.recall.render.excerpt import excerpt, excerpt_of_items
from hookd.recall.render.rulings import Ruling

# The shares of the budget for the text of the best record and of each other one. With the default budget they
# come to 840 and 430 characters.
BEST_SHARE = 0.35
OTHER_SHARE = 0.18
SEEN = "this conversation has already seen it"
OPENED = "Claude has just read, written or been sent it"

_LEAST_TEXT = 160  # A pointer is more useful than a shorter quotation.
_SHORT_RECORD = 240  # Quoting a record this short costs about as much as pointing to it.


def quote(
    catalog: Catalog,
    choices: Sequence[Choice],
    wanted: Set[str],
    conversation: Conversation,
    held: dict[str, str],
    reserved: int = 0,
) -> list[Citation]:
    """Return the citations to show, and add to `held` the reason for each choice that is left out.

    Quotations favour the `wanted` terms. Room is shared out as if nothing had been seen yet. Otherwise a
    repeated prompt would fill the freed room with weaker records, when it should find nothing new to say.
    """
    budget = catalog.settings.max_characters
    room = catalog.room(budget=budget) - reserved
    citations: list[Citation] = []
    best_was_seen = False
    for rank, choice in enumerate(choices):
        allowance = max(int(budget * (OTHER_SHARE if rank else BEST_SHARE)), _LEAST_TEXT)
        citation = _fitted(catalog, choice, wanted, allowance, room)
        if citation is None:
            held[choice.record.id] = f"recall.max_characters is {budget}, and there is no room left"
            continue
        room -= cost(citation)
        if conversation.opened.has(catalog.root, choice.record, citation.passages):
            if conversation.opened.is_recent(choice.record):
                held[choice.record.id] = OPENED
                best_was_seen |= rank == 0
                continue
            citation = replace(
                citation, parts={}, items=(), points_to=tuple(citation.parts) or citation.points_to
            )
        if (fresh := _unseen(citation, choice.ruling, conversation)) is None:
            held[choice.record.id] = SEEN
            best_was_seen |= rank == 0
        elif best_was_seen and choice.verdict is not Verdict.QUOTE:
            held[choice.record.id] = "it would only stand in for a better record, already seen"
        else:
            citations.append(fresh)
    return citations


def _fitted(catalog: Catalog, choice: Choice, wanted: Set[str], allowance: int, room: int) -> Citation | None:
    """Return a quotation that fits in `room`, or else a pointer, or None if even a pointer does not fit."""
    record = choice.record
    pointer = catalog.pointer(record, choice.replaces)
    length = sum(len(passage.text) for passage in record.passages)
    if choice.verdict is Verdict.QUOTE or choice.ruling or length <= _SHORT_RECORD or record.is_captured:
        noted = replace(pointer, note=catalog.note(record, choice.replaces))
        allowance = min(allowance, room - cost(noted) - len(' lines="1000-1000"\n\n'))
        while allowance > min(length, _LEAST_TEXT - 1):
            citation = replace(noted, parts=_parts(choice, wanted, allowance), items=choice.items)
            if citation.parts and cost(citation) <= room:
                return citation
            allowance = allowance * 2 // 3  # Escapes and emoji take more units than characters, so try less.
    located = replace(pointer, points_to=() if choice.passage is None or not length else (choice.passage,))
    return next((bare for bare in (located, catalog.pointer(record)) if cost(bare) <= room), None)


def _parts(choice: Choice, wanted: Set[str], room: int) -> dict[int, str]:
    """Return the text to quote by passage number, making room for the choice's ruling if it has one."""
    if choice.items:
        return excerpt_of_items(choice.record, choice.items, room)
    parts, ruling = excerpt(choice.record, choice.passage, wanted, room), choice.ruling
    if ruling is None or ruling.sentence in parts.get(ruling.passage, "") or len(ruling.text) > room:
        return parts
    rest = room - len(ruling.text) - 1
    parts = excerpt(choice.record, choice.passage, wanted, rest) if rest >= _LEAST_TEXT else {}
    if ruling.sentence not in (same := parts.get(ruling.passage, "")):
        parts[ruling.passage] = f"{same}\n{ruling.text}".lstrip()
    return parts


def _unseen(citation: Citation, ruling: Ruling | None, conversation: Conversation) -> Citation | None:
    """Return the part of a citation that the conversation has not seen, or None if it has seen it all."""
    seen = conversation.shown_passages(citation.record, citation.status)
    if seen is None or not all(conversation.was_given(citation.record, item) for item in citation.items):
        return citation
    parts = {number: text for number, text in citation.parts.items() if number not in seen}
    if ruling and not citation.items and conversation.was_left_out(citation.record, ruling):
        parts[ruling.passage] = ruling.text
    return replace(citation, parts=parts) if parts else None
