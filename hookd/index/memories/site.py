"""What a project's folder can be recognised by, found without writing in it."""

import ctypes
import hashlib
import os
import re
import struct
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from hookd import paths

_HISTORY_DEPTH = 5000
_SAMPLE_FILES, _SAMPLE_FOLDERS = 32, 64
_GIT_SECONDS = 10
_UNKNOWN_BIRTH = ":0"

_STATX = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


class Site:
    """A main work tree, or a folder outside git, as it is now. What is costly is found when asked for."""

    def __init__(self, root: Path) -> None:
        self.path = paths.main_work_tree(root)
        self.git_dir = _git_dir(self.path)
        # The folder's own comes last: it is what a project was known by before `git init`.
        self.birthmarks = tuple(_birthmark(path) for path in (self.git_dir, self.path) if path)

    @cached_property
    def commits(self) -> list[str]:
        """The newest first."""
        return self.ask_git("rev-list", "--first-parent", f"-{_HISTORY_DEPTH}", "HEAD", "--").split()

    @cached_property
    def origin(self) -> str:
        """Stands for the remote's name alone, which is the same over ssh and https."""
        address = self.ask_git("config", "remote.origin.url").rstrip("/").removesuffix(".git")
        return _digest(re.split("[/:]", address.rstrip("/"))[-1]) if address else ""

    @property
    def touched(self) -> int:
        """It changes when a clone finishes, among other times."""
        with suppress(OSError):
            return (self.git_dir or self.path).stat().st_mtime_ns
        return 0

    @property
    def born(self) -> int:
        """In nanoseconds since the epoch, or 0 if that is not known."""
        return int(self.birthmarks[0].partition(":")[2])

    @cached_property
    def files(self) -> list[str]:
        """They stay the same through a move to another disk, or a restore from a backup."""
        return list(islice(self._file_stamps(), _SAMPLE_FILES))

    def ask_git(self, *arguments: str) -> str:
        """Nothing if there is no repository, no git or no answer."""
        if not self.git_dir:
            return ""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", f"--git-dir={self.git_dir}", *arguments]
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                command, env=environment, cwd="/", capture_output=True, timeout=_GIT_SECONDS, check=True
            )
            return done.stdout.decode(errors="replace").strip()
        return ""

    def _file_stamps(self) -> Iterator[str]:
        for folder, folders, names in islice(os.walk(self.path), _SAMPLE_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(names)):
                with suppress(OSError):
                    status = path.lstat()
                    yield _digest((str(path.relative_to(self.path)), status.st_size, status.st_mtime_ns))


def is_certain(birthmark: str) -> bool:
    """An inode number alone is not: the next folder made may be given that of one just deleted."""
    return not birthmark.endswith(_UNKNOWN_BIRTH)


def _git_dir(tree: Path) -> Path | None:
    marker = tree / ".git"
    with suppress(OSError, ValueError):
        if marker.is_file():  # a submodule's
            marker = tree / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
        return next((folder for folder in (marker, tree) if (folder / "HEAD").is_file()), None)
    return None


def _birthmark(folder: Path) -> str:
    """Its inode and the time it was made: a rename keeps both, and no copy does."""
    inode = born = 0
    with suppress(OSError):
        status = folder.stat()
        inode = status.st_ino
        born = int(getattr(status, "st_birthtime", 0) * 1e9) or _linux_birth_time(folder)
        born = born or (folder / "description").stat().st_mtime_ns  # git writes this file once
    return f"{inode}:{born}"


def _linux_birth_time(folder: Path) -> int:
    """In nanoseconds, or 0 where it is not kept. Python's own `stat` does not ask for it."""
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if not _STATX or _STATX(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if struct.unpack_from("I", answer)[0] & _STATX_BTIME else 0


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
