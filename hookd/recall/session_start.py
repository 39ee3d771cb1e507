"""The few lines that open a conversation.

What holds in every conversation: constitutional rules, who the user is, and what they prefer.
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

_NOUNS = {
    "decision": "decisions",
    "spec folder": "spec folders",
    "rule": "rules",
    "other document": "other documents",
    "captured memory": "captured memories",
}

CHARACTERS_PER_TOKEN = 4

_PERSONAL = (Kind.IDENTITY, Kind.PREFERENCE)
_POINTER_SHARE = 0.4  # the most room that is kept back, so that rules left out are at least named
_MOST_QUOTED = 200  # no more could fit, however short
_PARTIAL = "The first part only; the rest is in the source."


def inventory(corpus: Corpus) -> str:
    """Such as "12 decisions, 3 spec folders and 40 other documents"."""
    counts: Counter[str] = Counter()
    for record in corpus.records:
        if record.is_captured:
            counts["captured memory"] += 1
        elif record.kind in (Kind.DECISION, Kind.RULE):
            counts[record.kind] += 1
        elif not record.spec_folder:
            counts["other document"] += 1
    counts["spec folder"] = len({record.spec_folder for record in corpus.records} - {""})
    *most, last = [counted(counts[one], one, many) for one, many in _NOUNS.items() if counts[one]]
    text = f"{', '.join(most)} and {last}" if most else last
    return text if most else text.replace("other ", "")


def briefing(corpus: Corpus, active_spec: str) -> list[str]:
    lines = [
        f"hookd has indexed {corpus.derived(inventory)}. It quotes those that bear on the work as it goes; "
        "`hookd search QUERY` looks for others."
    ]
    return [*lines, f"The spec being worked on: {quoted(active_spec)}."] if active_spec else lines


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


def standing_rules(catalog: Catalog, conversation: Conversation, most_room: int) -> list[Citation]:
    """Those that this conversation has not seen: whole where they fit, and pointers after them."""
    room = min(catalog.settings.standing_tokens * CHARACTERS_PER_TOKEN, most_room)
    records = [
        record for record in catalog.corpus.derived(standing_records) if not catalog.why_hidden(record)
    ]
    citations = _packed([catalog.pointer(record) for record in records[:_MOST_QUOTED]], room)
    return [
        citation for citation in citations if conversation.quoted(citation.record, citation.status) is None
    ]


def _packed(pointers: list[Citation], room: int) -> Iterator[Citation]:
    kept_back = int(room * _POINTER_SHARE)
    costs = list(map(cost, pointers))
    for position, pointer in enumerate(pointers):
        citation = _quoted(pointer, room - min(sum(costs[position + 1 :]), kept_back))
        if cost(citation) <= room:
            room -= cost(citation)
            yield citation


def _quoted(pointer: Citation, room: int) -> Citation:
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
        citation = replace(pointer, parts=parts, note="" if is_whole else _PARTIAL)
        if cost(citation) <= room:
            return citation
        parts.popitem()
        is_whole = False
    return pointer


def _length(record: Record) -> int:
    return sum(len(passage.text) for passage in record.passages)
