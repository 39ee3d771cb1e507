"""Runs the git commands that only read, in a repository that may not be trusted."""

import os
import subprocess
from pathlib import Path

_SECONDS = 20
_SETTINGS_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


class GitError(Exception):
    """Git gave no answer."""


class NoGitError(GitError):
    """Git is not installed."""


def ask_git(folder: Path, *arguments: str) -> str:
    """Return what a git command prints. Raise GitError if it fails in any way.

    A repository's settings can name programs for git to run. These commands could reach three kinds: a file
    system monitor, the transport that fetches a missing object, and a checker of signatures. All are off.
    """
    environment = {k: v for k, v in os.environ.items() if k in _SETTINGS_VARIABLES or k[:4] != "GIT_"}
    settings = ["-c", "core.fsmonitor=", "-c", "log.showSignature=false"]
    try:
        done = subprocess.run(
            ["git", "--no-pager", "--literal-pathspecs", *settings, "-C", folder, *arguments],
            env=environment | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise NoGitError from None
    except (OSError, subprocess.SubprocessError) as error:
        raise GitError from error
    if done.returncode:
        raise GitError
    return os.fsdecode(done.stdout)
