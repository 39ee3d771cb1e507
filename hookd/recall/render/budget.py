"""Fitting chosen records into a budget, without repeating what a conversation has seen."""

from collections.abc import Sequence, Set
from dataclasses import replace

from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.precedence import Choice
from hookd.recall.ranking.gate import Verdict
from hookd.recall.render.block import Citation, cost, room_within
from hookd.recall.render.excerpt import excerpt

# Of the budget, for the text of the best record and of each other one: 840 and 430 characters by default.
BEST_SHARE = 0.35
OTHER_SHARE = 0.18
SEEN = "this conversation has already seen it"

_LEAST_TEXT = 160  # a pointer is better than a shorter scrap
_SHORT_RECORD = 240  # quoting all of it costs about as much as pointing at it


def quote(
    catalog: Catalog,
    choices: Sequence[Choice],
    wanted: Set[str],
    conversation: Conversation,
    held: dict[str, str],
    reserved: int = 0,
) -> list[Citation]:
    """The memories to show. Why any choice is left out is added to `held`.

    Room is shared out as if nothing had been seen, so a repeated prompt finds nothing new to say.
    """
    budget = catalog.settings.max_characters
    room = room_within(budget) - reserved
    citations: list[Citation] = []
    best_was_seen = False
    for rank, choice in enumerate(choices):
        allowance = max(int(budget * (OTHER_SHARE if rank else BEST_SHARE)), _LEAST_TEXT)
        citation = _fitted(catalog, choice, wanted, allowance, room)
        if citation is None:
            held[choice.record.id] = f"recall.max_characters is {budget}, and there is no room left"
            continue
        room -= cost(citation)
        if (fresh := _unseen(citation, conversation)) is None:
            held[choice.record.id] = SEEN
            best_was_seen |= rank == 0
        elif best_was_seen and choice.verdict is not Verdict.QUOTE:
            held[choice.record.id] = "it would only stand in for a better record, already seen"
        else:
            citations.append(fresh)
    return citations


def _fitted(catalog: Catalog, choice: Choice, wanted: Set[str], allowance: int, room: int) -> Citation | None:
    record = choice.record
    pointer = catalog.pointer(record, choice.replaces)
    length = sum(len(passage.text) for passage in record.passages)
    if choice.verdict is Verdict.QUOTE or length <= _SHORT_RECORD or record.is_captured:
        noted = replace(pointer, note=catalog.note(record, choice.replaces))
        allowance = min(allowance, room - cost(noted) - len(' lines="1000-1000"\n\n'))
        while allowance > min(length, _LEAST_TEXT - 1):
            citation = replace(noted, parts=excerpt(record, choice.passage, wanted, allowance))
            if citation.parts and cost(citation) <= room:
                return citation
            allowance = allowance * 2 // 3  # escapes and emoji take more room than they seem to
    return next((bare for bare in (pointer, catalog.pointer(record)) if cost(bare) <= room), None)


def _unseen(citation: Citation, conversation: Conversation) -> Citation | None:
    seen = conversation.quoted(citation.record, citation.status)
    if seen is None:
        return citation
    parts = {number: text for number, text in citation.parts.items() if number not in seen}
    return replace(citation, parts=parts) if parts else None
