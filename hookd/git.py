"""Runs the git commands that only read, in a repository that may not be trusted."""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

_SECONDS = 20
_SECONDS_AS_USER = 300  # A large diff in a partial clone has to fetch its files first.
_CHECK_SECONDS = 0.1  # How often the time and the size of the output are checked.
_SETTINGS_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


class GitError(Exception):
    """Git gave no answer. The message is git's own, if it printed one."""


class NoGitError(GitError):
    """Git is not installed."""


class GitTimeoutError(GitError):
    """Git was stopped because it took too long."""


class GitOutputError(GitError):
    """Git was stopped because it printed more than the limit."""


def ask_git(folder: Path, *arguments: str) -> str:
    """Return what `run_git` does, as text."""
    return os.fsdecode(run_git(folder, *arguments))


def run_git(
    folder: Path, *arguments: str, input: bytes = b"", most_bytes: int | None = None, as_user: bool = False
) -> bytes:
    """Return what a git command prints. Raise GitError if it fails in any way.

    A repository's settings can name programs for git to run. These commands could reach three kinds: a file
    system monitor, the transport that fetches a missing object, and a checker of signatures. All are off.

    `as_user` is for a command that the user runs in their own repository. Git may then fetch, and keeps its
    variables, such as the GIT_INDEX_FILE that a pre-commit hook is given.
    """
    settings = ["-c", "core.fsmonitor=", "-c", "log.showSignature=false"]
    try:
        with ExitStack() as stack:
            source = stack.enter_context(tempfile.TemporaryFile()) if input else None
            if source:
                source.write(input)
                source.seek(0)
            git = subprocess.Popen(
                ["git", "--no-pager", "--literal-pathspecs", *settings, "-C", folder, *arguments],
                env=os.environ if as_user else _guarded_environment(),
                cwd="/",
                stdin=source or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            stack.enter_context(git)
            stack.callback(git.kill)
            return _output_of(git, _SECONDS_AS_USER if as_user else _SECONDS, most_bytes)
    except FileNotFoundError:
        raise NoGitError from None
    except (OSError, ValueError) as error:  # The second means that an argument has a NUL in it.
        raise GitError(str(error)) from error


def _guarded_environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if k in _SETTINGS_VARIABLES or not k.startswith("GIT_")}
    return kept | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


def _output_of(git: subprocess.Popen[bytes], seconds: float, most_bytes: int | None) -> bytes:
    deadline = time.monotonic() + seconds
    while git.returncode is None:
        if time.monotonic() > deadline:
            raise GitTimeoutError(f"no answer in {seconds} seconds")
        try:
            output, errors = git.communicate(timeout=_CHECK_SECONDS)
        except subprocess.TimeoutExpired as so_far:
            output = so_far.output or b""
        if most_bytes is not None and len(output) > most_bytes:
            raise GitOutputError
    if git.returncode:
        raise GitError(errors.decode(errors="replace").strip())
    return output
