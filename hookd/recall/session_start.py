"""What a conversation is told at its start: a short briefing, the always-on rules and the decision list.

The briefing says what hookd has indexed. The always-on rules are the records that apply to every
conversation: constitutional rules, remembered instructions, who the user is, and what they prefer. After a
compaction it is also reminded of the decisions that it had been shown.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from hookd.index.corpus import Corpus
from hookd.recall.catalog import Catalog, lineage_of
from hookd.recall.conversation import Conversation
from hookd.recall.decision_list import DecisionList, cost_of
from hookd.recall.render.block import Citation, cost, quoted
from hookd.recall.render.excerpt import in_full
from hookd.recall.spec_folders import open_changes
from hookd.records import Kind, Record, Role, is_retired
from hookd.text.format import counted, shorten

CHARACTERS_PER_TOKEN = 4
REMINDER_CHARACTERS = 1600
REMINDER_NOTE = (
    "The decisions with no text came up before this conversation was compacted. Read them as needed."
)

_PERSONAL_KINDS = (Kind.IDENTITY, Kind.PREFERENCE)
# Up to this share of the room is reserved for pointers, so that rules which do not fit are at least named.
_POINTER_SHARE = 0.4
_MOST_RULES = 200  # No more could fit, however short they were.
_MOST_CHANGES_NAMED = 5
_LONGEST_FOLDER = 140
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
        "its search tool, or `hookd search QUERY`, looks for others."
    ]
    if active_spec:
        lines.append(f"The spec being worked on: {quoted(active_spec)}.")
    if changes := [folder for folder in corpus.derived(open_changes) if folder != active_spec]:
        names = [quoted(shorten(folder, _LONGEST_FOLDER)) for folder in changes[:_MOST_CHANGES_NAMED]]
        more = f", and {len(changes) - len(names)} more" if len(changes) > len(names) else ""
        lines.append(f"Open OpenSpec changes: {', '.join(names)}{more}.")
    return lines


def reminders(catalog: Catalog, conversation: Conversation) -> list[Citation]:
    """Return pointers to the decisions that a conversation had been shown, the latest first.

    One that has been superseded since gives way to its successor. Always-on rules are given anyway.
    """
    pointers: dict[str, Citation] = {}
    room = REMINDER_CHARACTERS
    for shown in conversation.decisions_shown(catalog.corpus.records):
        for record in catalog.current_versions(shown):
            pointer = catalog.pointer(record)
            is_wanted = not (record.id in pointers or catalog.why_hidden(record) or is_always_on(record))
            if is_wanted and cost(pointer) <= room:
                pointers[record.id] = pointer
                room -= cost(pointer)
    return list(pointers.values())


def inventory(corpus: Corpus) -> str:
    """Return a summary such as "12 decisions, 3 spec folders and 40 other documents"."""
    if not corpus.records:
        return "nothing"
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


def rules_and_list(
    catalog: Catalog,
    conversation: Conversation,
    room: int,
    decisions: DecisionList | None,
    *,
    has_rules: bool,
) -> tuple[list[Citation], list[str]]:
    """Share a block's room between the always-on rules and the lines of the decision list.

    Each is sure of a share in proportion to its setting, and may use what the other leaves.
    """
    settings = catalog.settings
    rules = always_on_rules(catalog, conversation, room) if has_rules else []
    if decisions is None or not settings.list_tokens:
        return rules, []
    most = min(settings.list_tokens * CHARACTERS_PER_TOKEN, room)
    if rules and sum(map(cost, rules)) + most > room:
        share = room * settings.list_tokens // (settings.list_tokens + settings.standing_tokens)
        rules = always_on_rules(catalog, conversation, room - cost_of(decisions.within(min(share, most))))
    return rules, decisions.within(min(most, room - sum(map(cost, rules))))


def always_on_rules(catalog: Catalog, conversation: Conversation, most_room: int) -> list[Citation]:
    """Return the always-on rules that the conversation has not seen: quoted if they fit, else as pointers."""
    room = min(catalog.settings.standing_tokens * CHARACTERS_PER_TOKEN, most_room)
    records = [
        record for record in catalog.corpus.derived(_always_on_records) if not catalog.why_hidden(record)
    ]
    declared = [catalog.pointer(record) for record in records if not record.is_instruction][:_MOST_RULES]
    remembered = [catalog.pointer(record) for record in records if record.is_instruction][:_MOST_RULES]
    # Each group is sure of half the room, so that neither can crowd the other out.
    citations = list(_packed(declared, room - sum(map(cost, _whole(remembered, room // 2)))))
    citations += _whole(remembered, room - sum(map(cost, citations)))
    return [
        citation
        for citation in citations
        if conversation.shown_passages(citation.record, citation.status) is None
    ]


def is_always_on(record: Record) -> bool:
    return record.is_always_on_rule or record.kind in _PERSONAL_KINDS


def _always_on_records(corpus: Corpus) -> list[Record]:
    """Return the always-on rules, shortest first, so that one long rule does not push out many short ones."""
    lineage = corpus.derived(lineage_of)
    rules = [
        record for record in corpus.records if is_always_on(record) and not is_retired(lineage.status(record))
    ]
    return sorted(rules, key=lambda record: (_length(record), record.id))


def _packed(pointers: list[Citation], room: int) -> Iterator[Citation]:
    for_pointers = int(room * _POINTER_SHARE)
    costs = list(map(cost, pointers))
    for position, pointer in enumerate(pointers):
        citation = _quote_within(pointer, room - min(sum(costs[position + 1 :]), for_pointers))
        if cost(citation) <= room:
            room -= cost(citation)
            yield citation


def _whole(pointers: list[Citation], room: int) -> Iterator[Citation]:
    """Quote short records in full while they fit. A pointer to one would cost nearly as much."""
    for pointer in pointers:
        citation = _quote_within(pointer, room)
        if citation.parts and not citation.note:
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
