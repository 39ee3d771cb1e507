"""hookd statusline: one short line, soon, whatever is wrong."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import say
from hookd.errors import HookdError, NotRunningError
from hookd.protocol.daemon import GetStatusLine, StatusLine
from hookd.text.format import counted

_INPUT_SECONDS = 0.5
_REPLY_SECONDS = 1.0


class _Workspace(Struct):
    project_dir: str = ""


class _Session(Struct):
    """What Claude Code writes to a status line command."""

    session_id: str = ""
    cwd: str = ""
    workspace: _Workspace = msgspec.field(default_factory=_Workspace)


class _OutOfTimeError(Exception):
    pass


_UNREADABLE = (_OutOfTimeError, OSError, ValueError, msgspec.DecodeError, RecursionError)


def register(commands: Commands) -> None:
    commands.add("statusline", statusline, "Print a segment for Claude Code's status line")


def statusline(arguments: Namespace) -> None:
    say("hookd:", _state(_read_session()))


def _read_session() -> _Session:
    with suppress(*_UNREADABLE), _at_most(_INPUT_SECONDS):
        if sys.stdin and not sys.stdin.isatty():
            return msgspec.json.decode(sys.stdin.buffer.read(), type=_Session)
    return _Session()


def _state(session: _Session) -> str:
    named = session.workspace.project_dir or os.environ.get("CLAUDE_PROJECT_DIR") or session.cwd
    try:
        with _at_most(_REPLY_SECONDS):
            folder = os.fsencode(os.path.abspath(named))
            return _describe(
                client.call(GetStatusLine(folder=folder, conversation=session.session_id), start=False)
            )
    except NotRunningError:
        return "not running"
    except _OutOfTimeError:
        return "busy"  # starting, or too loaded to answer
    except (HookdError, OSError, ValueError):
        return "run hookd doctor"


def _describe(glimpse: StatusLine) -> str:
    if glimpse.paused:
        return "paused"
    if glimpse.records is None:
        return "idle"
    last = glimpse.last_surfaced and f"last: {glimpse.last_surfaced}"
    return " · ".join(filter(None, (counted(glimpse.records, "record"), "indexing" * glimpse.indexing, last)))


@contextmanager
def _at_most(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _OutOfTimeError

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
