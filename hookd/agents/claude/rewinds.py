"""Works out which turns of a conversation have been rewound, so that their records can be shown again.

Claude Code fires no event for a rewind, and its transcript shows one only after the next prompt's hook has
answered. So for that prompt hookd goes by two signs: a `/rewind` in the client's history of inputs, and an
earlier prompt that is typed again. The transcript settles the rest at the following event.
"""

import time
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from hookd.agents.claude.transcript import decode_lines, length_of
from hookd.events import Event, Prompted, Rewound, Started
from hookd.files import read_start
from hookd.lru import LruCache

_MOST_TURNS = 200
_MOST_CONVERSATIONS = 256
_HISTORY_BYTES = 32_000
_REWIND_COMMANDS = ("/rewind", "/undo", "/checkpoint")


@dataclass
class Turn:
    """One prompt and the work that follows it. Turns are never written to disk."""

    prompt_id: str
    prompt_hash: int
    started: float  # In seconds since the epoch.
    offset: int  # The transcript's length before this turn.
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


class Rewinds:
    """Follows the turns of every conversation."""

    def __init__(self) -> None:
        self._turns: LruCache[str, Turns] = LruCache(_MOST_CONVERSATIONS)

    def before(self, event: Event) -> Rewound | None:
        session = event.session
        if isinstance(event, Started):
            if event.how != "resumed":
                self._turns.put(session.id, Turns())
            return None
        if session.subagent or not (session.transcript and session.turn):
            return None
        transcript, turns = Path(session.transcript), self._turns.setdefault(session.id, Turns())
        rewound = turns.rewound_before_latest(transcript)
        if isinstance(event, Prompted):
            rewound += turns.begin(transcript, session.id, session.turn, event.prompt)
        return Rewound(event.name, session, tuple(turn.prompt_id for turn in rewound)) if rewound else None


def _was_rewind_typed(transcript: Path, session: str, since: float) -> bool:
    history = transcript.parent.parent.with_name("history.jsonl") if len(transcript.parts) > 3 else None
    latest = read_start(history, max(0, length_of(history) - _HISTORY_BYTES)) if history else b""
    return any(
        line.session_id == session
        and line.timestamp / 1000 > since
        and line.display.strip() in _REWIND_COMMANDS
        for line in decode_lines(latest, _HistoryLine)
    )
