"""What a conversation is told at its start: a short briefing, and the standing rules.

The briefing says what hookd has indexed. The standing rules are the records that apply to every conversation:
constitutional rules, who the user is, and what they prefer.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from hookd.index.corpus import Corpus
from hookd.recall.catalog import Catalog, lineage_of
from hookd.recall.conversation import Conversation
from hookd.recall.render.block import NOT_IN_FORCE, Citation, cost, quoted
from hookd.recall.render.excerpt import in_full
from hookd.records import Kind, Record, Role, Tier
from hookd.text.format import counted

CHARACTERS_PER_TOKEN = 4

_PERSONAL_KINDS = (Kind.IDENTITY, Kind.PREFERENCE)
# Up to this share of the room is reserved for pointers, so that rules which do not fit are at least named.
_POINTER_SHARE = 0.4
_MOST_RULES = 200  # No more could fit, however short they were.
_PARTIAL_NOTE = "The first part only; the rest is in the source."
_PLURALS = {
    "decision": "decisions",
    "spec folder": "spec folders",
    "rule": "rules",
    "other document": "other documents",
    "captured memory": "captured memories",
}


def briefing(corpus: Corpus, active_spec: str) -> list[str]:
    lines = [
        f"hookd has indexed {corpus.derived(inventory)}. It quotes those that bear on the work as it goes; "
        "`hookd search QUERY` looks for others."
    ]
    return [*lines, f"The spec being worked on: {quoted(active_spec)}."] if active_spec else lines


def inventory(corpus: Corpus) -> str:
    """Return a summary such as "12 decisions, 3 spec folders and 40 other documents"."""
    counts: Counter[str] = Counter()
    for record in corpus.records:
        if record.is_captured:
            counts["captured memory"] += 1
        elif record.kind in (Kind.DECISION, Kind.RULE):
            counts[record.kind] += 1
        elif not record.spec_folder:
            counts["other document"] += 1
    counts["spec folder"] = len({record.spec_folder for record in corpus.records} - {""})
    *most, last = [counted(counts[one], one, many) for one, many in _PLURALS.items() if counts[one]]
    text = f"{', '.join(most)} and {last}" if most else last
    return text if most else text.replace("other ", "")


def standing_rules(catalog: Catalog, conversation: Conversation, most_room: int) -> list[Citation]:
    """Return the standing rules that this conversation has not seen: quoted if they fit, else as pointers."""
    room = min(catalog.settings.standing_tokens * CHARACTERS_PER_TOKEN, most_room)
    records = [
        record for record in catalog.corpus.derived(_standing_records) if not catalog.why_hidden(record)
    ]
    citations = _packed([catalog.pointer(record) for record in records[:_MOST_RULES]], room)
    return [
        citation
        for citation in citations
        if conversation.shown_passages(citation.record, citation.status) is None
    ]


def _standing_records(corpus: Corpus) -> list[Record]:
    """Return the standing rules, shortest first, so that one long rule does not push out many short ones."""
    lineage = corpus.derived(lineage_of)
    standing = [
        record
        for record in corpus.records
        if (record.tier is Tier.CONSTITUTIONAL or record.kind in _PERSONAL_KINDS)
        and lineage.status(record) not in NOT_IN_FORCE
    ]
    return sorted(standing, key=lambda record: (_length(record), record.id))


def _packed(pointers: list[Citation], room: int) -> Iterator[Citation]:
    for_pointers = int(room * _POINTER_SHARE)
    costs = list(map(cost, pointers))
    for position, pointer in enumerate(pointers):
        citation = _quote_within(pointer, room - min(sum(costs[position + 1 :]), for_pointers))
        if cost(citation) <= room:
            room -= cost(citation)
            yield citation


def _quote_within(pointer: Citation, room: int) -> Citation:
    """Quote as many whole passages of a record as fit. If none fits, return the pointer."""
    parts: dict[int, str] = {}
    used = 0
    is_whole = True
    for number, passage in enumerate(pointer.record.passages):
        if passage.role in (Role.ALTERNATIVES, Role.REMOVED):
            continue
        if (used := used + len(passage.text)) > room:
            is_whole = False
            break
        parts[number] = passage.text if pointer.record.is_memory else in_full(passage)
    while parts:
        citation = replace(pointer, parts=parts, note="" if is_whole else _PARTIAL_NOTE)
        if cost(citation) <= room:
            return citation
        parts.popitem()
        is_whole = False
    return pointer


def _length(record: Record) -> int:
    return sum(len(passage.text) for passage in record.passages)
