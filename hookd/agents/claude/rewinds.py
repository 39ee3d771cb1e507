"""Works out which turns of a conversation have been rewound, so that their records can be shown again.

Claude Code fires no event for a rewind, and its transcript shows one only after the next prompt's hook has
answered. So for that prompt hookd goes by two signs: a `/rewind` in the client's history of inputs, and an
earlier prompt that is typed again. The transcript settles the rest at the following event.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from hookd.files import read_start

_MOST_TURNS = 200
_HISTORY_BYTES = 32_000
_REWIND_COMMANDS = ("/rewind", "/undo", "/checkpoint")

Line = TypeVar("Line")


@dataclass
class Turn:
    """One prompt and the work that follows it. Turns are never written to disk."""

    prompt_id: str
    prompt_hash: int
    started: float  # In seconds since the epoch.
    offset: int  # The transcript's length before this turn.
    shown: set[str] = field(default_factory=set)  # The keys of the records that were first shown in it.
    is_repeat: bool = False  # It repeats an earlier prompt, and is not known to have come after a rewind.
    # The rest is read from the transcript.
    is_read: bool = False
    is_typed: bool = False
    parent: str | None = None  # The line that its prompt follows.


class _TranscriptLine(Struct, rename="camel"):
    type: str = ""
    prompt_id: str | None = None
    prompt_source: str | None = None
    parent_uuid: str | None = None
    explicit: bool = False  # It is set on the "last-prompt" line that follows a rewind.


class _HistoryLine(Struct, rename="camel"):
    display: str = ""
    session_id: str = ""
    timestamp: float = 0  # In milliseconds since the epoch.


class Turns:
    def __init__(self) -> None:
        self._turns: list[Turn] = []  # It is replaced whole, so parallel tool calls need no lock.

    @property
    def latest(self) -> Turn | None:
        return self._turns[-1] if self._turns else None

    def begin(self, transcript: Path, session: str, prompt_id: str, prompt: str) -> list[Turn]:
        """Note a new prompt, and return the turns that seem to have been rewound just before it."""
        turns, prompt_hash = self._turns, hash(prompt.strip())
        same = [number for number, turn in enumerate(turns) if turn.prompt_hash == prompt_hash]
        turn = Turn(prompt_id, prompt_hash, time.time(), length_of(transcript), is_repeat=bool(same))
        self._turns = [*turns, turn][-_MOST_TURNS:]
        if turns and _was_rewind_typed(transcript, session, since=turns[-1].started):
            return turns[same[-1] if same else 0 :]
        # Escape rewinds too, and leaves no sign. A prompt that was merely repeated before is a habit.
        if same and turns[same[-1]].is_typed and not turns[same[-1]].is_repeat:
            return [turns[same[-1]]]
        return []

    def rewound_before_latest(self, transcript: Path) -> list[Turn]:
        """Return the turns that the transcript shows to have been rewound before the latest prompt."""
        turns = self._turns
        if not turns or turns[-1].is_read:
            return []
        *earlier, latest = turns
        prompt, is_marked = None, False
        for line in decode_lines(read_start(transcript, latest.offset), _TranscriptLine):
            if prompt and line.type == "assistant":
                latest.is_read = True
                break
            is_marked |= line.type == "last-prompt" and line.explicit
            if not prompt and line.type == "user" and line.prompt_id == latest.prompt_id:
                prompt = line
        if not prompt:
            return []
        latest.parent, latest.is_typed = prompt.parent_uuid or "", prompt.prompt_source == "typed"
        # A prompt that replaces another follows the same line. After a rewind to the start it may not.
        replaced = [number for number, turn in enumerate(earlier) if turn.parent == latest.parent]
        if not (replaced or is_marked):
            return []
        latest.is_repeat = False
        return earlier[replaced[0] if replaced else 0 :]


def _was_rewind_typed(transcript: Path, session: str, since: float) -> bool:
    history = transcript.parent.parent.with_name("history.jsonl") if len(transcript.parts) > 3 else None
    latest = read_start(history, max(0, length_of(history) - _HISTORY_BYTES)) if history else b""
    return any(
        line.session_id == session
        and line.timestamp / 1000 > since
        and line.display.strip() in _REWIND_COMMANDS
        for line in decode_lines(latest, _HistoryLine)
    )


def decode_lines(content: bytes, kind: type[Line]) -> Iterator[Line]:
    """Decode JSON lines. One that is cut short, or has a shape that hookd does not know, is left out."""
    for line in content.splitlines():
        with suppress(ValueError, msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode(line, type=kind)


def length_of(file: Path) -> int:
    try:
        return os.stat(file).st_size
    except (OSError, ValueError):
        return 0
