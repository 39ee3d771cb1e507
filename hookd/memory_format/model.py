"""What a memory is: its fields, its limits, its id and its times.

The command line imports this module, so it must stay quick to import.
"""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, Self

from msgspec import Struct, convert, structs, to_builtins

from hookd.records import MEMORY_PREFIX, Tier

MemoryType = Literal["decision", "fact", "identity", "preference"]
ScopeName = Literal["project", "user", "team"]

MAX_TEXT_CHARACTERS = 64_000
MAX_LABEL_CHARACTERS = 200  # A label is a tag, a namespace or an author.
MAX_LIST_LENGTH = 64  # This limits the tags, the globs, and the records that one memory supersedes.
SHORTEST_ID = 4
ID_PATTERN = re.compile(r"[0-9a-z][0-9a-z_-]{3,63}")  # An id is also used as a file name.
_ID_BYTES = 8


class Memory(Struct, frozen=True, kw_only=True):
    """Something that a person or an agent asked hookd to keep.

    This is a stored format: fields are only ever added, each with an empty default.
    """

    id: str
    text: str
    type: MemoryType = "fact"
    namespace: str = ""
    tier: Tier = Tier.NORMAL
    tags: tuple[str, ...] = ()
    author: str = ""
    created: str = ""  # Both times are in the form that `timestamp` gives.
    updated: str = ""
    supersedes: tuple[str, ...] = ()  # Each is "memory:ID", or a document's source.
    forgotten: bool = False  # A forgotten memory keeps its text for an undo, until it is purged.
    applies_to: tuple[str, ...] = ()  # Globs of the files that bring it up, relative to the project.
    ranked: bool = False  # It was stated to be a fact or normal, so its wording does not make it a rule.

    @property
    def source(self) -> str:
        return MEMORY_PREFIX + self.id

    @property
    def date(self) -> str:
        """The day that its age is counted from. A temporary memory's time starts again with each change."""
        return (self.updated if self.tier is Tier.TEMPORARY else self.created)[:10]

    @property
    def is_purged(self) -> bool:
        return self.forgotten and not self.text

    def changed(self, **fields: Any) -> Self:
        """Return the next version. It is dated after this one, even if the clock has been put back."""
        moment = datetime.now(UTC)
        if self.updated:
            moment = max(moment, datetime.fromisoformat(self.updated) + timedelta(microseconds=1))
        return structs.replace(self, updated=timestamp(moment), **fields)

    def purged(self) -> "Memory":
        """Return a tombstone that holds nothing but the id and the time."""
        return Memory(id=self.id, text="", updated=self.updated).changed(forgotten=True)


def new_id() -> str:
    return os.urandom(_ID_BYTES).hex()


def ids_matching(name: str, ids: Iterable[str]) -> set[str]:
    """Return the ids that a person may mean by a name: a whole id, or at least its first four characters."""
    wanted = name.strip().lower().removeprefix(MEMORY_PREFIX)
    found = {each for each in ids if each.startswith(wanted)} if len(wanted) >= SHORTEST_ID else set()
    return found & {wanted} or found


def timestamp(moment: datetime | None = None) -> str:
    """Return a time, by default now, as ISO 8601 in UTC. All have one width, so they sort as text."""
    exact = (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")
    return exact.replace("+00:00", "Z")


def to_row(memory: Memory) -> dict[str, Any]:
    row: dict[str, Any] = to_builtins(memory)
    return row


def from_row(row: dict[str, Any]) -> Memory:
    """Read a table row, or raise ValueError. A null, as in a newly added column, means the default."""
    return convert({name: value for name, value in row.items() if value is not None}, Memory)
