"""Says whom an answer is for, since that decides which rules hold besides the project's own."""

import os

from msgspec import Struct


class Reader(Struct, frozen=True, forbid_unknown_fields=True):
    """An agent, or a person at a terminal. Paths are bytes, because they need not be valid Unicode."""

    folder: bytes  # Where it is working now.
    started_in: bytes = b""  # Where the agent was started, if that is known.
    pid: int = 0  # The agent's process, if that is known.
    settings_folder: bytes = b""  # Where the agent keeps the user's settings, if that is not the usual place.

    @property
    def is_agent(self) -> bool:
        return bool(self.started_in or self.pid)


def reader_in(folder: bytes) -> Reader:
    """Return the reader of this process's output: the agent that started it, or else a person."""
    # Claude Code tells a shell command its pid, and an MCP server the folder that it was started in.
    started_in = os.environb.get(b"CLAUDE_PROJECT_DIR", b"")
    pid = pid_from(os.environ.get("CLAUDE_PID", "")) or (os.getppid() if started_in else 0)
    settings_folder = os.path.expanduser(os.environb.get(b"CLAUDE_CONFIG_DIR", b""))
    return Reader(
        folder,
        started_in and os.path.abspath(started_in),
        pid,
        settings_folder and os.path.abspath(settings_folder),
    )


def pid_from(text: str) -> int:
    """Return the pid that an environment variable holds, or 0 if it holds anything else."""
    return int(text) if text.isdecimal() and len(text) < 10 else 0
