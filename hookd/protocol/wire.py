"""The format of messages on the socket. Each is a four-byte big-endian length, then that many bytes.

A command sends one `Envelope` as JSON, and reads `Reply` frames until one holds a result or an error.

The hook has no time to import a JSON library, so it uses a simpler format. It sends the word `hook`, some
`name=value` fields and an empty field, each ended by a NUL, and then its standard input unchanged. It reads
back one frame, which is exactly what it should print.
"""

import math
import typing
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from hookd.access.reader import Reader

HEADER_BYTES = 4
MAX_REQUEST_BYTES = 16 * 1024 * 1024
HOOK_MARK = b"hook\0"

Result = TypeVar("Result")


class Request(Struct, Generic[Result], kw_only=True):
    """The base of all requests. Each subclass is one socket method, known by the name of its class.

    The type argument is the result: the daemon answers a `Request[DaemonStatus]` with a `DaemonStatus`.
    """

    @classmethod
    def result_type(cls) -> Any:
        return typing.get_args(vars(cls)["__orig_bases__"][0])[0]


class ProjectRequest(Request[Result], kw_only=True):
    folder: bytes  # Any folder in the project. It is bytes because a path need not be valid Unicode.
    reader: Reader | None = None  # The client fills this in.


class Envelope(Struct):
    """A request as it is sent, with the version of the hookd that sent it."""

    version: str
    method: str
    arguments: Raw


class Progress(Struct):
    stage: str
    done: int
    total: int


class Reply(Struct, omit_defaults=True):
    """One frame of an answer. Any number of progress frames come before the result or the error."""

    result: Raw = Raw(b"null")
    error: str | None = None
    progress: Progress | None = None
    outdated: bool = False  # The daemon did nothing, and is exiting because the caller is a newer release.


class HookCall(Struct):
    """What one run of the hook sends to the daemon."""

    event: bytes = b""  # What Claude Code wrote to the hook's standard input.
    version: str = ""
    deadline: float = 0.0  # A time on the monotonic clock, which all processes share.
    project_dir: str = ""  # CLAUDE_PROJECT_DIR
    claude_pid: str = ""  # CLAUDE_PID
    feature: str = ""  # SPECIFY_FEATURE_DIRECTORY, or else SPECIFY_FEATURE
    via: str = ""  # Which registration ran the hook: "settings", "project" or "plugin".


def frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(HEADER_BYTES, "big") + payload


def decode_hook_call(payload: bytes) -> HookCall:
    """Decode the hook's frame. Raise ValueError if it is anything else."""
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
    return msgspec.json.encode(Envelope(version, type(request).__name__, Raw(msgspec.json.encode(request))))
