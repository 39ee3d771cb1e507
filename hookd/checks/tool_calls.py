"""Reads the change that one of Claude Code's writing tools has made, from its PostToolUse event."""

from typing import Any

import msgspec
from msgspec import Struct

from hookd.agents.claude.payloads import Event
from hookd.checks.change import Change, change_between


class _Response(Struct, rename="camel"):
    original_file: str | None = None  # The whole file before the call. A new file has none.


def change_made_by(event: Event, path: str) -> tuple[Change, str]:
    """Return the change, and the text of the file after it, as far as the event shows that."""
    given, original = event.tool_input, _original_file(event)
    if event.tool_name == "Write":
        content = _text(given, "content")
        return change_between(path, original, content), content
    if event.tool_name == "NotebookEdit":
        return change_between(path, "", _text(given, "new_source"), first_line=0), ""
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    old, new = ("\n".join(_text(edit, name) for edit in edits) for name in ("old_string", "new_string"))
    position = (original or "").find(old) if len(edits) == 1 else -1
    first_line = (original or "").count("\n", 0, position) + 1 if position >= 0 else 0
    text = original.replace(old, new, 1) if original and position >= 0 else f"{original or ''}\n{new}"
    return change_between(path, old, new, first_line), text


def _original_file(event: Event) -> str | None:
    try:
        return msgspec.json.decode(event.tool_response, type=_Response).original_file
    except (ValueError, RecursionError):
        return None


def _text(arguments: Any, name: str) -> str:
    value = arguments.get(name) if isinstance(arguments, dict) else None
    return value if isinstance(value, str) else ""
