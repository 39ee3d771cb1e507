"""Reads what no hook event tells from a conversation's transcript, such as Claude's last reply.

The Stop event carries the reply too, but using it would cost a process at every turn, and a hook that every
installation would have to register. The reply is never written to disk.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from hookd.files import read_small, read_start
from hookd.text.redact import redact

_REPLY_CHARACTERS = 3000
_READ_BYTES = 1 << 20  # Claude Code may log whole requests after a reply.
_MOST_LINES_DECODED = 40

Decoded = TypeVar("Decoded")


class _Block(Struct):
    type: str = ""
    text: str = ""


class _Message(Struct):
    content: list[_Block] | str = ""


class _Line(Struct, rename="camel"):
    type: str = ""
    is_sidechain: bool = False
    is_api_error_message: bool = False
    message: _Message | None = None


def last_reply(transcript: str) -> str:
    """Return the end of the last text that Claude wrote, or "" if there is none or it cannot be read."""
    if not transcript:
        return ""
    ending = read_start(transcript, max(length_of(Path(transcript)) - _READ_BYTES, 0), _READ_BYTES)
    by_claude = [line for line in ending.split(b"\n") if b'"assistant"' in line][-_MOST_LINES_DECODED:]
    texts = (_text_of(line) for encoded in reversed(by_claude) for line in decode_lines(encoded, _Line))
    return redact(next(filter(None, texts), "")[-_REPLY_CHARACTERS:])


def launching_call(transcript: str, subagent: str) -> str:
    """Read the id of the call that launched a subagent, which is written down before its first tool call."""
    try:
        note = read_small(Path(transcript.removesuffix(".jsonl"), "subagents", f"agent-{subagent}.meta.json"))
        return str(msgspec.json.decode(note)["toolUseId"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def decode_lines(content: bytes, kind: type[Decoded]) -> Iterator[Decoded]:
    """Decode JSON lines. One that is cut short, or has a shape that hookd does not know, is left out."""
    for line in content.splitlines():
        with suppress(ValueError, msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode(line, type=kind)


def length_of(file: Path) -> int:
    try:
        return os.stat(file).st_size
    except (OSError, ValueError):
        return 0


def _text_of(line: _Line) -> str:
    if line.type != "assistant" or line.is_sidechain or line.is_api_error_message or not line.message:
        return ""
    content = line.message.content
    if isinstance(content, str):
        return content.strip()
    return "\n".join(block.text for block in content if block.type == "text").strip()
