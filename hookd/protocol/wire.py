"""Framing. Every message is a four-byte big-endian length, then that many bytes.

A command sends one JSON `Envelope`, and reads `Reply` frames until one holds a result or an error.
The hook cannot afford JSON. It sends `hook`, `name=value` fields and an empty field, each ended by a NUL,
then its standard input untouched; the one frame it reads back is exactly what it should print.
"""

import math
import typing
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

HEADER_BYTES = 4
MAX_REQUEST_BYTES = 16 * 1024 * 1024
HOOK_MARK = b"hook\0"

# Programs call a method by the name that it was released under, whatever its class is called now.
_RELEASED_NAMES = {"GetLog": "Journal", "GetReport": "TakeSurvey", "GetStatusLine": "Glance"}

Result = TypeVar("Result")


class Request(Struct, Generic[Result], kw_only=True):
    """Each subclass is one socket method. Its type argument is what the daemon returns."""

    @classmethod
    def method(cls) -> str:
        """The name that the request has on the socket. It is the class's name, unless that has changed."""
        return _RELEASED_NAMES.get(cls.__name__, cls.__name__)

    @classmethod
    def result_type(cls) -> Any:
        return typing.get_args(vars(cls)["__orig_bases__"][0])[0]


class ProjectRequest(Request[Result], kw_only=True):
    folder: bytes  # any folder inside the project; bytes, because a path need not be valid Unicode


class Envelope(Struct):
    version: str
    method: str
    arguments: Raw


class Progress(Struct):
    stage: str
    done: int
    total: int


class Reply(Struct, omit_defaults=True):
    result: Raw = Raw(b"null")
    error: str | None = None
    progress: Progress | None = None
    outdated: bool = False  # the daemon did nothing, and is making way for the caller's newer release


class HookCall(Struct):
    """One run of the hook."""

    event: bytes = b""  # what Claude Code wrote to its standard input
    version: str = ""
    deadline: float = 0.0  # on the monotonic clock, which all processes share
    project_dir: str = ""  # CLAUDE_PROJECT_DIR
    claude_pid: str = ""  # CLAUDE_PID
    feature: str = ""  # SPECIFY_FEATURE
    via: str = ""  # which registration ran it: "settings", "project" or "plugin"


def frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(HEADER_BYTES, "big") + payload


def decode_hook_call(payload: bytes) -> HookCall:
    """Raises ValueError for anything else."""
    header, separator, event = payload.partition(b"\0\0")
    if not separator or not payload.startswith(HOOK_MARK):
        raise ValueError("not a hook call")
    pairs = (field.partition("=") for field in header.decode(errors="surrogateescape").split("\0")[1:])
    fields = {name: value for name, _, value in pairs}
    known = {
        name: fields[name]
        for name in ("version", "project_dir", "claude_pid", "feature", "via")
        if name in fields
    }
    if not math.isfinite(deadline := float(fields.get("deadline", 0))):
        raise ValueError("not a deadline")
    return HookCall(event=event, deadline=deadline, **known)


def is_newer(version: str, than: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [int(part) for part in text.split(".")[:4] if part.isdecimal() and len(part) < 10]

    return numbers(version) > numbers(than)


def encode_request(request: Request[Any], version: str) -> bytes:
    return msgspec.json.encode(Envelope(version, request.method(), Raw(msgspec.json.encode(request))))
