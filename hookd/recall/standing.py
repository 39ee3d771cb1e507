"""What holds in every conversation: constitutional rules, who the user is, and what they prefer."""

from collections.abc import Iterator
from dataclasses import replace

from hookd.index.corpus import Corpus
from hookd.recall.block import NOT_IN_FORCE, Memory, cost
from hookd.recall.conversation import Conversation
from hookd.recall.excerpt import in_full
from hookd.recall.library import Library, lineage_of
from hookd.records import Kind, Record, Role, Tier

CHARACTERS_PER_TOKEN = 4

_PERSONAL = (Kind.IDENTITY, Kind.PREFERENCE)
_POINTER_SHARE = 0.4  # the most room that is kept back, so that rules left out are at least named
_MOST_QUOTED = 200  # no more could fit, however short
_PARTIAL = "The first part only; the rest is in the source."


def standing_records(corpus: Corpus) -> list[Record]:
    """The shortest first, so that one long rule does not crowd out many."""
    lineage = corpus.derived(lineage_of)
    standing = [
        record
        for record in corpus.records
        if (record.tier is Tier.CONSTITUTIONAL or record.kind in _PERSONAL)
        and lineage.status(record) not in NOT_IN_FORCE
    ]
    return sorted(standing, key=lambda record: (_length(record), record.id))


def standing_rules(library: Library, conversation: Conversation, most_room: int) -> list[Memory]:
    """Those that this conversation has not seen: whole where they fit, and pointers after them."""
    room = min(library.settings.standing_tokens * CHARACTERS_PER_TOKEN, most_room)
    records = [
        record for record in library.corpus.derived(standing_records) if not library.why_hidden(record)
    ]
    memories = _packed([library.pointer(record) for record in records[:_MOST_QUOTED]], room)
    return [memory for memory in memories if conversation.quoted(memory.record, memory.status) is None]


def _packed(pointers: list[Memory], room: int) -> Iterator[Memory]:
    kept_back = int(room * _POINTER_SHARE)
    costs = list(map(cost, pointers))
    for position, pointer in enumerate(pointers):
        memory = _quoted(pointer, room - min(sum(costs[position + 1 :]), kept_back))
        if cost(memory) <= room:
            room -= cost(memory)
            yield memory


def _quoted(pointer: Memory, room: int) -> Memory:
    """All of it, or else as many whole passages as fit, which may be none."""
    parts: dict[int, str] = {}
    used = 0
    is_whole = True
    for number, passage in enumerate(pointer.record.passages):
        if passage.role in (Role.ALTERNATIVES, Role.REMOVED):
            continue
        if (used := used + len(passage.text)) > room:
            is_whole = False
            break
        parts[number] = in_full(passage)
    while parts:
        memory = replace(pointer, parts=parts, note="" if is_whole else _PARTIAL)
        if cost(memory) <= room:
            return memory
        parts.popitem()
        is_whole = False
    return pointer


def _length(record: Record) -> int:
    return sum(len(passage.text) for passage in record.passages)
