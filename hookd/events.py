"""What happened in a conversation, in no agent's words. Each package in `agents/` decodes into these."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct


class Hunk(Struct, frozen=True, array_like=True):
    """A part of a file, before and after a change. The two may have lines in common."""

    old: str
    new: str
    first_line: int = 0  # Where `new` starts in the changed file, from 1. It is 0 if that is not known.


class Change(Struct, frozen=True):
    """What an edit or a commit did to one file."""

    path: str  # An event gives it as the agent did. Everywhere else it is relative to the project.
    hunks: tuple[Hunk, ...]
    is_new_file: bool = False
    content: str | None = None  # The whole file afterwards, if that is known.

    @classmethod
    def between(cls, path: str, before: str | None, after: str) -> "Change":
        """Return the change that replaces a whole file. `before` is None for a new one."""
        return cls(path, (Hunk(before or "", after, 1),), before is None, after)

    @property
    def is_whole_file(self) -> bool:
        return any(hunk.new == self.content for hunk in self.hunks)


@dataclass(frozen=True, kw_only=True)
class Session:
    """The running agent that an event comes from. Whatever its client does not tell is empty."""

    id: str = ""
    subagent: str = ""  # The subagent's id, if the event is not from the main conversation.
    turn: str = ""  # An id for the latest prompt.
    cwd: str = ""
    launch_folder: str = ""
    transcript: str = ""  # A path, which only the agent's own package reads.
    pid: int = 0
    settings_folder: str = ""  # Where it keeps the user's settings, which may differ from the usual place.


@dataclass(frozen=True)
class Event:
    """An event that is of none of the kinds below gets no answer."""

    name: str  # The agent's own name for it, which its answer may have to repeat.
    session: Session

    @property
    def files(self) -> tuple[str, ...]:
        """The files that it is about. Each is absolute, or relative to the session's `cwd`."""
        return ()


@dataclass(frozen=True)
class Started(Event):
    """A conversation has begun, has been resumed with its context, or has had its context compacted."""

    how: Literal["new", "resumed", "compacted"]


@dataclass(frozen=True)
class Prompted(Event):
    prompt: str


@dataclass(frozen=True)
class FileRead(Event):
    path: str
    lines: range

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path,)


@dataclass(frozen=True)
class Edited(Event):
    changes: tuple[Change, ...]

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(change.path for change in self.changes)


@dataclass(frozen=True)
class Planned(Event):
    """The agent has written or changed its plan."""

    change: Change


@dataclass(frozen=True)
class Ran(Event):
    command: str


@dataclass(frozen=True)
class Failed(Event):
    command: str
    error: str


@dataclass(frozen=True)
class Delegated(Event):
    """The agent is about to launch a subagent."""

    task: str
    subagent_type: str
    call: str  # An id for the tool call that launches it.


@dataclass(frozen=True)
class SubagentStarted(Event):
    subagent_type: str
    is_fork: bool  # It starts with its parent's context.


@dataclass(frozen=True)
class Rewound(Event):
    """The person has taken some turns back, so the agent no longer has what it was shown in them."""

    turns: tuple[str, ...]
