"""Reads Claude's last reply from the end of a conversation's transcript.

The Stop event carries the reply too, but using it would cost a process at every turn, and a hook that every
installation would have to register. The reply is never written to disk.
"""

from pathlib import Path

from msgspec import Struct

from hookd.agents.claude.rewinds import decode_lines, length_of
from hookd.files import read_start
from hookd.text.redact import redact

_REPLY_CHARACTERS = 3000
_READ_BYTES = 1 << 20  # Claude Code may log whole requests after a reply.
_MOST_LINES_DECODED = 40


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


def last_reply(transcript: str | None) -> str:
    """Return the end of the last text that Claude wrote, or "" if there is none or it cannot be read."""
    if not transcript:
        return ""
    ending = read_start(transcript, max(length_of(Path(transcript)) - _READ_BYTES, 0), _READ_BYTES)
    by_claude = [line for line in ending.split(b"\n") if b'"assistant"' in line][-_MOST_LINES_DECODED:]
    texts = (_text_of(line) for encoded in reversed(by_claude) for line in decode_lines(encoded, _Line))
    return redact(next(filter(None, texts), "")[-_REPLY_CHARACTERS:])


def _text_of(line: _Line) -> str:
    if line.type != "assistant" or line.is_sidechain or line.is_api_error_message or not line.message:
        return ""
    content = line.message.content
    if isinstance(content, str):
        return content.strip()
    return "\n".join(block.text for block in content if block.type == "text").strip()
