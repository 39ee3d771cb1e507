"""Quieting hookd in one project, and seeing what it has said."""

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest
from hookd.usage import Surfacing


class ControlState(Struct):
    root: str
    paused: bool
    muted: list[str]


class Pause(ProjectRequest[ControlState]):
    paused: bool


class Mute(ProjectRequest[ControlState]):
    name: str | None  # None changes nothing
    muted: bool = True


class Journal(ProjectRequest[list[Surfacing]]):
    limit: int
