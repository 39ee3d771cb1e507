"""A memory with enough of its history to be merged with any other version of it.

`merge` gives the same result in any order and however often a revision is repeated, and no clock decides
anything. So machines that have seen the same revisions agree, whenever and however those arrived.

What comes from the table is other people's text, written by any release, or by any program.
"""

import hashlib
import re
import secrets
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct, structs

from hookd.errors import HookdError
from hookd.memories.model import ID_PATTERN, MAX_LIST_LENGTH, Memory, timestamp
from hookd.memories.sanitize import sanitize
from hookd.records import MEMORY_PREFIX

COUNTED_FIELDS = tuple(name for name in Memory.__struct_fields__ if name not in ("id", "text", "updated"))
_WORDING_BYTES = 6

_WORDING = re.compile(r"[0-9a-f]{1,32}")
_END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)  # leaves room for the edits that must come later


class Revision(Struct, frozen=True):
    memory: Memory
    wordings: tuple[str, ...] = ()  # a random name for each text that led to this one, its own last
    changes: dict[str, int] = {}  # how often each other field has been changed, if ever


def revise(before: Revision | None, memory: Memory) -> Revision:
    """The revision that replaces `before` wherever the two meet."""
    if memory.is_purged:
        return _purged(memory.id, max(memory.updated, before.memory.updated if before else ""))
    wording = secrets.token_hex(_WORDING_BYTES)
    if before is None:
        return Revision(memory, (wording,))
    changed = [name for name in COUNTED_FIELDS if getattr(memory, name) != getattr(before.memory, name)]
    return Revision(
        structs.replace(memory, updated=max(memory.updated, before.memory.updated)),
        before.wordings if memory.text == before.memory.text else (*before.wordings, wording),
        before.changes | {name: before.changes.get(name, 0) + 1 for name in changed},
    )


def merge(one: Revision, other: Revision) -> Revision:
    """Field by field, so that edits of different fields both hold. A purge is final."""
    if one == other:
        return one
    both = (one, other)
    updated = max(each.memory.updated for each in both)
    if any(each.memory.is_purged for each in both):
        return _purged(one.memory.id, updated)
    worded = max(both, key=lambda each: (len(each.wordings), each.wordings, each.memory.text))
    fields = {name: _merged_field(name, one, other) for name in COUNTED_FIELDS}
    changes = {name: max(each.changes.get(name, 0) for each in both) for name in one.changes | other.changes}
    return Revision(structs.replace(worded.memory, updated=updated, **fields), worded.wordings, changes)


def covers(one: Revision | None, other: Revision) -> bool:
    """Whether `other` would add nothing to it."""
    return one is not None and merge(one, other) == one


def displaced(held: Revision, merged: Revision) -> Revision | None:
    """A text that lost to one written without sight of it, as a memory of its own.

    Every machine that held it makes the same one.
    """
    if merged.memory.is_purged or held.memory.text == merged.memory.text:
        return None
    if set(held.wordings) <= set(merged.wordings):
        return None
    name = hashlib.sha256(f"{held.memory.id}/{held.wordings[-1]}".encode()).hexdigest()[:16]
    memory = structs.replace(held.memory, id=name, forgotten=merged.memory.forgotten)
    return Revision(memory, held.wordings[-1:])


def _merged_field(name: str, one: Revision, other: Revision) -> Any:
    ours, theirs = getattr(one.memory, name), getattr(other.memory, name)
    if lead := one.changes.get(name, 0) - other.changes.get(name, 0):
        return ours if lead > 0 else theirs
    if isinstance(ours, tuple) and ours != theirs:
        return tuple(sorted({*ours, *theirs})[:MAX_LIST_LENGTH])
    return max(ours, theirs)


def _purged(memory_id: str, updated: str) -> Revision:
    return Revision(Memory(id=memory_id, text="", updated=updated, forgotten=True))


def screened(revision: Revision) -> Revision | None:
    """As it may be kept on this machine, or None if it may not."""
    memory = revision.memory
    if not (ID_PATTERN.fullmatch(memory.id) and all(map(_WORDING.fullmatch, revision.wordings))):
        return None
    try:
        memory = structs.replace(
            memory,
            created=_moment(memory.created),
            updated=_moment(memory.updated),
            # The team's memories reach every project, so they may not retire one project's documents.
            supersedes=tuple(source for source in memory.supersedes if source.startswith(MEMORY_PREFIX)),
        )
        if memory.is_purged:
            return revise(None, memory)
        memory = sanitize(memory).memory
    except (HookdError, ValueError, OverflowError):
        return None
    changes = {
        name: count for name, count in revision.changes.items() if name in COUNTED_FIELDS and count > 0
    }
    return Revision(memory, revision.wordings, changes)


def _moment(text: str) -> str:
    return text and timestamp(min(datetime.fromisoformat(text).astimezone(UTC), _END_OF_TIME))
