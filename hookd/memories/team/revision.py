"""A revision is a memory with enough of its history to be merged with any other version of it.

`merge` gives the same result in any order, however often a revision is repeated, and no clock decides
anything. So machines that have seen the same revisions agree, whenever and however those arrived.
"""

import hashlib
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct, field, structs

from hookd.errors import HookdError
from hookd.memory_format.model import ID_PATTERN, MAX_LIST_LENGTH, Memory, from_row, timestamp, to_row
from hookd.memory_format.sanitize import sanitize
from hookd.records import MEMORY_PREFIX
from hookd.store.memory_table import Row
from hookd.store.team_table import FIELDS_IN_HISTORY

_COUNTED_FIELDS = tuple(name for name in Memory.__struct_fields__ if name not in ("id", "text", "updated"))
_TEXT_ID_BYTES = 6
_TEXT_ID = re.compile(r"[0-9a-f]{1,32}")
_LATEST_TIME = datetime(9000, 1, 1, tzinfo=UTC)  # It leaves room for edits, each of which must be later.
_MAX_HISTORY_CHARACTERS = 1_000_000


class Revision(Struct, frozen=True):
    memory: Memory
    # A random id for each text that the memory has had, ending with the present one.
    text_ids: tuple[str, ...] = field(default=(), name="wordings")
    changes: dict[str, int] = {}  # How often each of the other fields has been changed, if ever.


class _History(Struct, omit_defaults=True):
    """The `history` column of the team's table."""

    text_ids: tuple[str, ...] = field(name="wordings")
    changes: dict[str, int]
    fields: dict[str, Any] = {}  # The values of the memory's fields that have no column.


def revise(before: Revision | None, memory: Memory) -> Revision:
    """Return the revision for a write. It wins over `before` wherever the two are merged."""
    if memory.is_purged:
        return _purged(memory.id, max(memory.updated, before.memory.updated if before else ""))
    text_id = secrets.token_hex(_TEXT_ID_BYTES)
    if before is None:
        return Revision(memory, (text_id,))
    changed = [name for name in _COUNTED_FIELDS if getattr(memory, name) != getattr(before.memory, name)]
    return Revision(
        structs.replace(memory, updated=max(memory.updated, before.memory.updated)),
        before.text_ids if memory.text == before.memory.text else (*before.text_ids, text_id),
        before.changes | {name: before.changes.get(name, 0) + 1 for name in changed},
    )


def merge(one: Revision, other: Revision) -> Revision:
    """Merge field by field, so that edits of different fields both hold. A purge wins over everything."""
    if one == other:
        return one
    both = (one, other)
    updated = max(each.memory.updated for each in both)
    if any(each.memory.is_purged for each in both):
        return _purged(one.memory.id, updated)
    winner = max(both, key=lambda each: (len(each.text_ids), each.text_ids, each.memory.text))
    fields = {name: _merged_field(name, one, other) for name in _COUNTED_FIELDS}
    changes = {name: max(each.changes.get(name, 0) for each in both) for name in one.changes | other.changes}
    return Revision(structs.replace(winner.memory, updated=updated, **fields), winner.text_ids, changes)


def covers(one: Revision | None, other: Revision) -> bool:
    """Tell whether `one` already includes everything that `other` says."""
    return one is not None and merge(one, other) == one


def conflict_copy(held: Revision, merged: Revision) -> Revision | None:
    """If a merge replaced the held text with one whose writer had not seen it, return it as a new memory.

    The new id is not random, so every machine that held the text makes the same copy.
    """
    if merged.memory.is_purged or held.memory.text == merged.memory.text:
        return None
    if set(held.text_ids) <= set(merged.text_ids):
        return None
    copy_id = hashlib.sha256(f"{held.memory.id}/{held.text_ids[-1]}".encode()).hexdigest()[:16]
    memory = structs.replace(held.memory, id=copy_id, forgotten=merged.memory.forgotten)
    return Revision(memory, held.text_ids[-1:])


def to_team_row(key: str, revision: Revision) -> Row:
    row = to_row(revision.memory)
    fields = {name: value for name in FIELDS_IN_HISTORY if (value := row.pop(name))}
    history = msgspec.json.encode(_History(revision.text_ids, revision.changes, fields)).decode()
    return {"key": key, "history": history, **row}


def from_team_row(row: Row) -> Revision | None:
    """Return a row of the team's table as a sanitized revision, or None if it is invalid.

    A row is not trusted. It holds other people's text, and any release or any program may have written it.
    """
    with suppress(HookdError, ValueError, TypeError, OverflowError, RecursionError):
        if len(row["history"]) <= _MAX_HISTORY_CHARACTERS:
            history = msgspec.json.decode(row["history"], type=_History)
            fields = {name: history.fields.get(name) for name in FIELDS_IN_HISTORY}
            return _sanitized(from_row(row | fields), history)
    return None


def _sanitized(memory: Memory, history: _History) -> Revision | None:
    if not (ID_PATTERN.fullmatch(memory.id) and all(map(_TEXT_ID.fullmatch, history.text_ids))):
        return None
    memory = structs.replace(
        memory,
        created=_bounded_time(memory.created),
        updated=_bounded_time(memory.updated),
        # The team's memories reach every project, so they may not supersede one project's documents.
        supersedes=tuple(source for source in memory.supersedes if source.startswith(MEMORY_PREFIX)),
    )
    if memory.is_purged:
        return revise(None, memory)
    changes = {
        name: count for name, count in history.changes.items() if name in _COUNTED_FIELDS and count > 0
    }
    return Revision(sanitize(memory).memory, history.text_ids, changes)


def _merged_field(name: str, one: Revision, other: Revision) -> Any:
    """The side that changed the field more often wins. On a tie, unite lists or take the greater value."""
    ours, theirs = getattr(one.memory, name), getattr(other.memory, name)
    if lead := one.changes.get(name, 0) - other.changes.get(name, 0):
        return ours if lead > 0 else theirs
    if isinstance(ours, tuple) and ours != theirs:
        return tuple(sorted({*ours, *theirs})[:MAX_LIST_LENGTH])
    return max(ours, theirs)


def _purged(memory_id: str, updated: str) -> Revision:
    return Revision(Memory(id=memory_id, text="", updated=updated, forgotten=True))


def _bounded_time(text: str) -> str:
    return text and timestamp(min(datetime.fromisoformat(text).astimezone(UTC), _LATEST_TIME))
