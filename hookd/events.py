"""What happened in a conversation, in no agent's words. Each package in `agents/` decodes into these."""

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
    is_deleted: bool = False
    moved_from: str = ""  # Its earlier path, if it had another.

    @classmethod
    def between(cls, path: str, before: str | None, after: str | None) -> "Change":
        """Return the change from one whole text to another. None stands for a file that is not there."""
        return cls(path, (Hunk(before or "", after or "", 1),), before is None, after or "", after is None)


class Session(Struct, frozen=True, kw_only=True):
    """The running agent that an event comes from. Whatever its client does not tell is empty."""

    id: str = ""
    subagent: str = ""  # The subagent's id, if the event is not from the main conversation.
    turn: str = ""  # An id for the latest prompt.
    cwd: str = ""
    launch_folder: str = ""
    transcript: str = ""  # A path, which only the agent's own package reads.
    pid: int = 0
    settings_folder: str = ""  # Where it keeps the user's settings, which may differ from the usual place.
    rules: tuple[str, ...] = ()  # As in `Reader`.


class Event(Struct, frozen=True):
    """An event that is of none of the kinds below gets no answer."""

    name: str  # The agent's own name for it, which its answer may have to repeat.
    session: Session

    @property
    def files(self) -> tuple[str, ...]:
        """The files that it is about. Each is absolute, or relative to the session's `cwd`."""
        return ()


class Started(Event, frozen=True):
    """A conversation has begun, has been resumed with its context, or has had its context compacted."""

    how: Literal["new", "resumed", "compacted"]


class Prompted(Event, frozen=True):
    prompt: str


class FileRead(Event, frozen=True):
    path: str
    lines: range

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path,)


class Edited(Event, frozen=True):
    changes: tuple[Change, ...]
    is_whole: bool = False  # The agent wrote the whole of each file, and so has all of its text.
    unseen: tuple[str, ...] = ()  # The files that it replaced or deleted without telling what they held.

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(change.path for change in self.changes)


class Planned(Event, frozen=True):
    """The agent has written or changed its plan."""

    change: Change


class Ran(Event, frozen=True):
    command: str
    changes: tuple[Change, ...] = ()  # What it did to files, if the client happens to tell.


class Failed(Event, frozen=True):
    command: str
    error: str


class Intended(Event, frozen=True):
    """The agent is about to make an edit or run a command, and the person can still be asked."""

    action: Edited | Ran

    @property
    def files(self) -> tuple[str, ...]:
        return self.action.files


class TurnEnded(Event, frozen=True):
    """The agent has finished. Only the person may be told anything, or the agent would start again."""


class Delegated(Event, frozen=True):
    """The agent is about to launch a subagent."""

    task: str
    subagent_type: str
    call: str  # An id for the tool call that launches it.


class SubagentStarted(Event, frozen=True):
    subagent_type: str
    is_fork: bool  # It starts with its parent's context.


class Rewound(Event, frozen=True):
    """The person has taken some turns back, so the agent no longer has what it was shown in them."""

    turns: tuple[str, ...]
