"""What comes from the table is other people's text, written by any release, or by any program."""

import re
from datetime import UTC, datetime

from msgspec import structs

from hookd.errors import HookdError
from hookd.index.memories.intake import admit
from hookd.memory import ID_PATTERN, timestamp
from hookd.records import MEMORY_PREFIX
from hookd.store.team.revision import COUNTED_FIELDS, Revision, revise

_WORDING = re.compile(r"[0-9a-f]{1,32}")
_END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)  # leaves room for the edits that must come later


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
        memory = admit(memory).memory
    except (HookdError, ValueError, OverflowError):
        return None
    changes = {
        name: count for name, count in revision.changes.items() if name in COUNTED_FIELDS and count > 0
    }
    return Revision(memory, revision.wordings, changes)


def _moment(text: str) -> str:
    return text and timestamp(min(datetime.fromisoformat(text).astimezone(UTC), _END_OF_TIME))
