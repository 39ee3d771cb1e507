"""The format of messages on the socket. Each is a four-byte big-endian length, then that many bytes.

A command sends one `Envelope` as JSON, and reads `Reply` frames until one holds a result or an error.

The hook has no time to import a JSON library, so it uses a simpler format. It sends the word `hook`, some
`name=value` fields and an empty field, each ended by a NUL, and then its standard input unchanged. It reads
back one frame, which is exactly what it should print, or else `HOOK_OUTDATED`.

Any two releases may meet on the socket. So the framing, `Envelope`, `Reply`, `GetStatus` and `Stop` stay
readable by all of them. Every other request is private to hookd, and may change with any release.
"""

import math
import os
import typing
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

import hookd
from hookd.restrictions import Reader

HEADER_BYTES = 4
MAX_REQUEST_BYTES = 16 * 1024 * 1024
HOOK_MARK = b"hook\0"
HOOK_OUTDATED = b"outdated"  # The daemon is exiting, and the hook should start its successor.

Result = TypeVar("Result")


class Request(Struct, Generic[Result], kw_only=True):
    """The base of all requests. Each subclass is one socket method.

    The type argument is the result: the daemon answers a `Request[DaemonStatus]` with a `DaemonStatus`.
    """

    @classmethod
    def method(cls) -> str:
        """The request's name on the socket."""
        return cls.__name__

    @classmethod
    def result_type(cls) -> Any:
        return typing.get_args(vars(cls)["__orig_bases__"][0])[0]


class ProjectRequest(Request[Result], kw_only=True):
    folder: bytes  # Any folder in the project. It is bytes because a path need not be valid Unicode.
    reader: Reader | None = None  # The client fills this in.


class Envelope(Struct):
    """A request as it is sent, with what identifies the hookd that sent it."""

    version: str
    method: str
    arguments: Raw
    code: bytes = b""  # The folder of the sender's package.


class Progress(Struct):
    stage: str
    done: int
    total: int


class Reply(Struct, omit_defaults=True):
    """One frame of an answer. Any number of progress frames come before the result or the error."""

    result: Raw = Raw(b"null")
    error: str | None = None
    progress: Progress | None = None
    outdated: bool = False  # The daemon did nothing, and is exiting because the caller's code is newer.


class HookCall(Struct):
    """What one run of the hook sends to the daemon."""

    event: bytes = b""  # What the agent wrote to the hook's standard input.
    version: str = ""
    code: str = ""  # The folder of the hook's package.
    deadline: float = 0.0  # A time on the monotonic clock, which all processes share.
    feature: str = ""  # SPECIFY_FEATURE_DIRECTORY, or else SPECIFY_FEATURE
    via: str = ""  # Which registration ran the hook: "settings", "project" or "plugin".
    agent: str = ""  # The agent that it was registered with, or "" for the default.
    name: str = ""  # The event that it was registered for.
    shell: int = 0  # The hook's parent, which is the shell that the agent ran the registered command in.
    variables: dict[str, str] = {}  # Every other field. `hook/relay.py` says where they come from.


def frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(HEADER_BYTES, "big") + payload


def decode_hook_call(payload: bytes) -> HookCall:
    """Decode the hook's frame. Raise ValueError if it is anything else."""
    header, separator, event = payload.partition(b"\0\0")
    if not separator or not payload.startswith(HOOK_MARK):
        raise ValueError("not a hook call")
    pairs = (field.partition("=") for field in header.decode(errors="surrogateescape").split("\0")[1:])
    fields = {name: value for name, _, value in pairs}
    known = {name: fields.pop(name, "") for name in ("version", "code", "feature", "via", "agent", "name")}
    if not math.isfinite(deadline := float(fields.pop("deadline", 0))):
        raise ValueError("not a deadline")
    shell = int(fields.pop("shell", 0))
    return HookCall(event=event, deadline=deadline, shell=shell, variables=fields, **known)


def encode_request(request: Request[Any]) -> bytes:
    arguments, code = Raw(msgspec.json.encode(request)), os.fsencode(hookd.__path__[0])
    return msgspec.json.encode(Envelope(hookd.__version__, request.method(), arguments, code))


def unknown_fields(sent: Any, decoded: Any) -> Iterator[str]:
    """Yield the name of each field, at any depth, that is in plain JSON but was dropped in decoding it.

    The structs cannot forbid unknown fields themselves, because some also describe files, which may have any.
    """
    if isinstance(decoded, Struct):
        known = dict(zip(decoded.__struct_encode_fields__, msgspec.structs.astuple(decoded), strict=True))
        if isinstance(sent, list):  # The struct is sent as an array.
            sent = dict(zip([*known, f"{type(decoded).__name__}[{len(known)}]"], sent, strict=False))
        for name, value in sent.items():
            yield from unknown_fields(value, known[name]) if name in known else [name]
    elif isinstance(decoded, dict):
        yield from unknown_fields(list(sent.values()), list(decoded.values()))
    elif isinstance(decoded, list | tuple):
        for pair in zip(sent, decoded, strict=False):
            yield from unknown_fields(*pair)
