"""Decodes the event that Claude Code gives a hook, and encodes the answer that it expects back."""

import json
from typing import Any

import msgspec
from msgspec import Raw, Struct

# Claude Code replaces a longer context with a preview. It counts in UTF-16 code units.
MAX_CONTEXT_UNITS = 10_000
WRITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
FILE_TOOLS = ("Read", *WRITING_TOOLS)
AGENT_TOOLS = ("Agent", "Task")


class Event(Struct, frozen=True):
    """One hook event.

    Fields come and go between versions of Claude Code, so unknown ones are ignored and only one is
    required.
    """

    hook_event_name: str
    session_id: str = ""
    cwd: str = ""
    transcript_path: str | None = None
    prompt: str = ""
    prompt_id: str | None = None
    source: str = ""  # Why a session started: startup, resume, fork, clear or compact.
    agent_id: str = ""
    agent_type: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    tool_response: Raw = Raw(b"null")  # It can be large, and its shape depends on the tool.
    tool_use_id: str = ""
    permission_mode: str = ""
    error: str = ""
    is_interrupt: bool = False

    @property
    def starts_session(self) -> bool:
        return self.hook_event_name == "SessionStart"


def decode_event(payload: bytes) -> Event:
    """Decode a hook's standard input. Raise ValueError if it is not an event."""
    try:
        return msgspec.json.decode(payload, type=Event)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return _decode_leniently(payload)


def encode_answer(event: Event, context: str, message: str) -> bytes:
    """Return what the hook should print, which is empty if there is nothing to say.

    `context` goes to the model, and is dropped if it is too long. `message` is shown to the user.
    """
    answer: dict[str, object] = {"systemMessage": message} if message else {}
    if context and len(context.encode("utf-16-le")) <= 2 * MAX_CONTEXT_UNITS:
        answer["hookSpecificOutput"] = {"hookEventName": event.hook_event_name, "additionalContext": context}
    return msgspec.json.encode(answer) if answer else b""


def _decode_leniently(payload: bytes) -> Event:
    """Decode an event that the strict decoder rejected.

    A paste that was cut in the middle of an emoji leaves half a surrogate pair, and Claude Code may send
    null for a field that is absent.
    """
    try:
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"))
        present = {name: value for name, value in fields.items() if value is not None}
        repaired = json.dumps(present, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(repaired, type=Event)
    except (AttributeError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError("not a hook event") from error
