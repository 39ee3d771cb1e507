"""Runs the git commands that only read, in a repository that may not be trusted."""

import hashlib
import os
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

_SECONDS = 20
_SECONDS_AS_USER = 300  # A large diff in a partial clone has to fetch its files first.
_CHECK_SECONDS = 0.1  # How often the time and the size of the output are checked.
_SHA_1_DIGITS = 40
_SETTINGS_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


class GitError(Exception):
    """Git gave no answer. The message is git's own, if it printed one."""


class NoGitError(GitError):
    """Git is not installed."""


class GitTimeoutError(GitError):
    """Git was stopped because it took too long."""


class GitOutputError(GitError):
    """Git was stopped because it printed more than the limit. The argument is what it had printed."""


class DiffEntry(NamedTuple):
    """One file that differs. An id is empty where there is no file, and all zeros for the one on disk."""

    path: str
    old_id: str
    new_id: str
    old_path: str

    @property
    def is_on_disk(self) -> bool:
        return bool(self.new_id) and not self.new_id.strip("0")


def ask_git(folder: Path, *arguments: str) -> str:
    """Return what `run_git` does, as text."""
    return os.fsdecode(run_git(folder, *arguments))


def read_blobs(
    folder: Path, ids: Collection[str], *, most_bytes: int | None = None, as_user: bool = False
) -> dict[str, bytes]:
    """Return the content of files in git's history, by their ids. One that git lacks is left out."""
    listed = "".join(f"{each}\n" for each in ids).encode()
    output = listed and run_git(
        folder, "cat-file", "--batch", input=listed, most_bytes=most_bytes, as_user=as_user
    )
    contents, start = {}, 0
    while start < len(output):
        end = output.index(b"\n", start)
        name, kind, *size = output[start:end].decode().split()
        start = end + 1
        if kind != "missing":
            contents[name] = output[start : start + int(size[0])]
            start += int(size[0]) + 1
    return contents


def blob_sizes(folder: Path, ids: Collection[str], *, as_user: bool = False) -> dict[str, int]:
    """Return the size of files in git's history, by their ids. One that git lacks is left out."""
    listed = "".join(f"{each}\n" for each in ids).encode()
    output = listed and run_git(folder, "cat-file", "--batch-check", input=listed, as_user=as_user)
    rows = (line.split() for line in output.decode().splitlines())
    return {row[0]: int(row[2]) for row in rows if row[1] != "missing"}


def blob_ids(content: bytes, like: str) -> set[str]:
    """Return the ids that git may have for a file, whose line endings it may have changed.

    `like` is any id from the same repository. Its length shows which hash the repository uses.
    """
    algorithm = "sha1" if len(like) == _SHA_1_DIGITS else "sha256"
    forms = {content, content.replace(b"\r\n", b"\n")}
    return {hashlib.new(algorithm, b"blob %d\0%s" % (len(form), form)).hexdigest() for form in forms}


def staged_blobs(root: Path, *, as_user: bool = False) -> dict[str, str]:
    """Return the id of each file as it is staged, or else committed. One in a merge conflict has none."""
    lines = os.fsdecode(run_git(root, "ls-files", "--stage", "-z", as_user=as_user)).split("\0")
    rows = ((details.split(), path) for details, _, path in (line.partition("\t") for line in lines if line))
    return {path: blob for (_, blob, stage), path in rows if stage == "0"}


def raw_diff(output: bytes) -> Iterator[DiffEntry]:
    """Read what a diff prints with `--raw -z --no-abbrev`. Symlinks and submodules are left out."""
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    for header in fields:
        old_mode, new_mode, old_id, new_id, status = header[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] in "RC" else old_path
        was_file, is_file = old_mode.startswith("100"), new_mode.startswith("100")
        if was_file or is_file:
            yield DiffEntry(path, old_id if was_file else "", new_id if is_file else "", old_path)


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
            raise GitOutputError(output)
    if git.returncode:
        raise GitError(errors.decode(errors="replace").strip())
    return output
