"""What Claude Code tells a hook, and the form in which it takes an answer."""

import json
from typing import Any

import msgspec
from msgspec import Struct

MAX_CONTEXT_UNITS = 10_000  # UTF-16; Claude Code swaps anything longer for a preview
FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
AGENT_TOOLS = ("Agent", "Task")


class Event(Struct, frozen=True):
    """Fields come and go between versions of the client, so unknown ones are ignored and few are required."""

    hook_event_name: str
    session_id: str = ""
    cwd: str = ""
    transcript_path: str | None = None
    prompt: str = ""
    prompt_id: str | None = None
    source: str = ""  # of SessionStart: startup, resume, fork, clear or compact
    agent_id: str = ""
    agent_type: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    tool_use_id: str = ""
    error: str = ""
    is_interrupt: bool = False

    @property
    def starts_session(self) -> bool:
        return self.hook_event_name == "SessionStart"


def decode_event(payload: bytes) -> Event:
    """Raises ValueError for anything that is not an event."""
    try:
        return msgspec.json.decode(payload, type=Event)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return _decode_leniently(payload)


def encode_answer(event: Event, context: str, message: str) -> bytes:
    """Empty when there is nothing to say."""
    answer: dict[str, object] = {"systemMessage": message} if message else {}
    if context and len(context.encode("utf-16-le")) <= 2 * MAX_CONTEXT_UNITS:
        answer["hookSpecificOutput"] = {"hookEventName": event.hook_event_name, "additionalContext": context}
    return msgspec.json.encode(answer) if answer else b""


def _decode_leniently(payload: bytes) -> Event:
    """A paste cut in the middle of an emoji leaves half a surrogate pair, and an absent field may be null."""
    try:
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"))
        present = {name: value for name, value in fields.items() if value is not None}
        mended = json.dumps(present, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(mended, type=Event)
    except (AttributeError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError("not a hook event") from error
