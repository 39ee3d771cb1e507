"""The statusline command, which prints hookd's segment of Claude Code's status line.

Claude Code runs it often. It prints one short line within its time limits whatever is wrong, and it never
starts the daemon.
"""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hookd import client
from hookd.agents import agent_named, reader_in
from hookd.cli.parser import Commands
from hookd.cli.terminal import say
from hookd.errors import HookdError, NotRunningError
from hookd.events import Session
from hookd.protocol.daemon import GetStatusLine, StatusLine
from hookd.text.format import counted

_INPUT_SECONDS = 0.5
_REPLY_SECONDS = 1.0


class _TimeLimitError(Exception):
    pass


_INPUT_ERRORS = (_TimeLimitError, OSError, ValueError, RecursionError)


def register(commands: Commands) -> None:
    commands.add("statusline", statusline, "Print a segment for Claude Code's status line")


def statusline(arguments: Namespace) -> None:
    say("hookd:", _state(_read_session()))


def _read_session() -> Session:
    with suppress(*_INPUT_ERRORS), _time_limit(_INPUT_SECONDS):
        if sys.stdin and not sys.stdin.isatty():
            return agent_named().read_status_line(sys.stdin.buffer.read())
    return Session()


def _state(session: Session) -> str:
    project = session.launch_folder or os.fsdecode(reader_in(b"").started_in) or session.cwd
    try:
        with _time_limit(_REPLY_SECONDS):
            folder = os.fsencode(os.path.abspath(project))
            cwd = os.fsencode(session.cwd and os.path.abspath(session.cwd))
            request = GetStatusLine(folder=folder, conversation=session.id, cwd=cwd)
            return _describe(client.call(request, start=False))
    except NotRunningError:
        return "not running"
    except _TimeLimitError:
        return "busy"  # The daemon is starting, or is too loaded to answer.
    except (HookdError, OSError, ValueError):
        return "run hookd doctor"


def _describe(line: StatusLine) -> str:
    if line.paused:
        return "paused"
    if line.records is None:
        return "idle"
    last = line.last_surfaced and f"last: {line.last_surfaced}"
    return " · ".join(filter(None, (counted(line.records, "record"), "indexing" * line.indexing, last)))


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raise _TimeLimitError inside the block if it runs for longer than this."""

    def interrupt(*_: object) -> None:
        raise _TimeLimitError

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
