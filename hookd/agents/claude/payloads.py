"""Decodes the JSON that Claude Code gives a hook, and encodes the answer that it expects back."""

import json
import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from hookd import events
from hookd.agents.claude.files import claude_dir
from hookd.agents.payloads import nested_answer, started
from hookd.events import Change, Event, Hunk, Session
from hookd.protocol.wire import HookCall

# Claude Code replaces a longer context with a preview. It counts in UTF-16 code units.
MAX_CONTEXT_UNITS = 10_000
WRITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
FILE_TOOLS = ("Read", *WRITING_TOOLS)
AGENT_TOOLS = ("Agent", "Task")

_READ_LINES = 2000  # The Read tool returns this many unless it is given a limit.
_DEFAULT_SUBAGENT = "general-purpose"


class _Payload(Struct, frozen=True):
    """Fields come and go between versions, so unknown ones are ignored and only one is required."""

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


class _Patch(Struct, rename="camel"):
    """One hunk of a unified diff."""

    new_start: int = 0
    lines: list[str] = []

    def as_hunk(self) -> Hunk:
        old, new = (
            "".join(f"{line[1:]}\n" for line in self.lines if line[:1] in marks) for marks in ("- ", "+ ")
        )
        return Hunk(old, new, self.new_start)


class _EditResponse(Struct, rename="camel"):
    type: str = ""  # For a Write, "create" or "update".
    original_file: str | None = None  # The whole file before the call. A new file has none.
    structured_patch: list[_Patch] = []
    old_source: str | None = msgspec.field(
        default=None, name="old_source"
    )  # These two are of a notebook's cell.
    cell_type: str | None = msgspec.field(default=None, name="cell_type")


class _FileDiff(Struct, rename="camel"):
    file_path: str
    hunks: list[_Patch] = []
    created: bool = False
    deleted: bool = False


class _CommandDiff(Struct):
    files: list[_FileDiff] = []


class _CommandResponse(Struct, rename="camel"):
    bash_edit_diff: _CommandDiff | None = None  # It is undocumented, and comes only in auto mode.


Response = TypeVar("Response", _EditResponse, _CommandResponse)


def decode_event(call: HookCall) -> Event:
    try:
        payload = msgspec.json.decode(call.event, type=_Payload)
    except (ValueError, msgspec.DecodeError, RecursionError):
        payload = _decode_leniently(call.event)
    name, session, arguments = payload.hook_event_name, _session_of(payload, call), payload.tool_input
    match name:
        case "SessionStart":
            return started(name, session, payload.source)
        case "UserPromptSubmit":
            return events.Prompted(name, session, payload.prompt)
        case "PreToolUse" if payload.tool_name in AGENT_TOOLS:
            kind = _text(arguments, "subagent_type") or _DEFAULT_SUBAGENT
            return events.Delegated(name, session, _text(arguments, "prompt"), kind, payload.tool_use_id)
        case "PreToolUse" if isinstance(action := _tool_event(payload, session), events.Edited | events.Ran):
            return events.Intended(name, session, action)
        case "Stop":
            return events.TurnEnded(name, session)
        case "SubagentStart" if payload.agent_id:
            kind = payload.agent_type or _DEFAULT_SUBAGENT
            return events.SubagentStarted(name, session, kind, is_fork=kind == "fork")
        case "PostToolUse":
            return _tool_event(payload, session)
        case "PostToolUseFailure" if payload.tool_name == "Bash" and not payload.is_interrupt:
            return events.Failed(name, session, _text(arguments, "command"), payload.error)
    return Event(name, session)


def encode_answer(event: Event, context: str, message: str) -> bytes:
    """Return nothing if there is nothing to say. A context that is too long is dropped."""
    if isinstance(event, events.Intended):
        decision = {
            "hookEventName": event.name,
            "permissionDecision": "ask",
            "permissionDecisionReason": message,
        }
        return msgspec.json.encode({"hookSpecificOutput": decision}) if message else b""
    fits = len(context.encode("utf-16-le")) <= 2 * MAX_CONTEXT_UNITS
    return nested_answer(event, context if fits else "", message)


def pid_from(text: str) -> int:
    """Return the pid that an environment variable holds, or 0 if it holds anything else."""
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _session_of(payload: _Payload, call: HookCall) -> Session:
    # Claude Code keeps its transcripts in the folder of its settings, which may differ from the daemon's.
    transcripts = Path(payload.transcript_path or "").parent.parent
    is_usual = transcripts.is_absolute() and transcripts.name == "projects" and "\0" not in str(transcripts)
    return Session(
        id=payload.session_id,
        subagent=payload.agent_id,
        turn=payload.prompt_id or "",
        cwd=payload.cwd,
        launch_folder=call.variables.get("project_dir", ""),
        transcript=payload.transcript_path or "",
        pid=pid_from(call.variables.get("claude_pid", "")),
        settings_folder=str(transcripts.parent) if is_usual else "",
    )


def _tool_event(payload: _Payload, session: Session) -> Event:
    name, tool, arguments = payload.hook_event_name, payload.tool_name, payload.tool_input
    path = _text(arguments, "file_path") or _text(arguments, "notebook_path")
    if tool == "Bash":
        return events.Ran(name, session, _text(arguments, "command"), _changes_made_by_command(payload))
    if tool == "Read" and path:
        offset, limit = arguments.get("offset"), arguments.get("limit")
        first = max(offset, 1) if isinstance(offset, int) else 1
        count = limit if isinstance(limit, int) else _READ_LINES
        return events.FileRead(name, session, path, range(first, first + count))
    if tool in WRITING_TOOLS and _is_plan(path, payload.permission_mode):
        return events.Planned(name, session, _change_made_by(payload, path))
    if tool in WRITING_TOOLS and path:
        return events.Edited(name, session, (_change_made_by(payload, path),), tool == "Write")
    return Event(name, session)


def _is_plan(file: str, permission_mode: str) -> bool:
    """In plan mode Claude may write only its plan, wherever the settings keep plans."""
    is_with_plans = os.path.dirname(file) == str(claude_dir() / "plans")
    return file.endswith(".md") and (permission_mode == "plan" or is_with_plans)


def _change_made_by(payload: _Payload, path: str) -> Change:
    arguments, response = payload.tool_input, _response(payload, _EditResponse)
    original = response.original_file
    if payload.tool_name == "NotebookEdit":
        is_code = (response.cell_type or _text(arguments, "cell_type")) != "markdown"
        new = "" if _text(arguments, "edit_mode") == "delete" else _text(arguments, "new_source")
        return Change(path, (Hunk(response.old_source or "", new),) if is_code else ())
    if payload.tool_name == "Write":
        if original is None and response.type == "update":
            return Change(
                path,
                tuple(map(_Patch.as_hunk, response.structured_patch)),
                content=_text(arguments, "content"),
            )
        return Change.between(path, original, _text(arguments, "content"))
    hunks, content = [], original
    for edit in arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]:
        hunks.append(hunk := Hunk(_text(edit, "old_string"), _text(edit, "new_string")))
        times = -1 if isinstance(edit, dict) and edit.get("replace_all") else 1
        content = (
            content.replace(hunk.old, hunk.new, times)
            if content and hunk.old and hunk.old in content
            else None
        )
    if content is not None:
        return Change.between(path, original, content)
    if len(hunks) == 1 and not hunks[0].old and not original:  # An edit of nothing creates the file.
        return Change.between(path, None, hunks[0].new)
    return Change(path, tuple(map(_Patch.as_hunk, response.structured_patch)) or tuple(hunks))


def _changes_made_by_command(payload: _Payload) -> tuple[Change, ...]:
    diff = _response(payload, _CommandResponse).bash_edit_diff or _CommandDiff()
    return tuple(
        Change(file.file_path, tuple(map(_Patch.as_hunk, file.hunks)), file.created, is_deleted=file.deleted)
        for file in diff.files
    )


def _response(payload: _Payload, shape: type[Response]) -> Response:
    try:
        return msgspec.json.decode(payload.tool_response, type=shape)
    except (ValueError, RecursionError):
        return shape()


def _text(arguments: Any, name: str) -> str:
    """Return one of a tool call's arguments, or "" if it is missing or is not text."""
    value = arguments.get(name) if isinstance(arguments, dict) else None
    return value if isinstance(value, str) else ""


def _decode_leniently(payload: bytes) -> _Payload:
    """Decode an event that the strict decoder rejected.

    A paste that was cut in the middle of an emoji leaves half a surrogate pair, and Claude Code may send
    null for a field that is absent.
    """
    try:
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"))
        present = {name: value for name, value in fields.items() if value is not None}
        repaired = json.dumps(present, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(repaired, type=_Payload)
    except (AttributeError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError("not a hook event") from error
