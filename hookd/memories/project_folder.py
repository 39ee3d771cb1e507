"""Reads the facts that a project is recognised by: its folder's id, its remote, its commits and its files."""

import ctypes
import hashlib
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from hookd import paths
from hookd.disks import DISKS
from hookd.git import GitError, ask_git

NO_BIRTH_TIME = ":0"  # How a folder's id ends on a file system that keeps none.

_HISTORY_DEPTH = 5000
_SAMPLED_FILES, _SAMPLED_FOLDERS = 32, 64
_MOST_NEIGHBOURS = 2000
_URL_START = re.compile(r"^[a-z+]+://(?:[^/]*@)?([^/:]*)(?::\d*)?")
_SCP_START = re.compile(r"^(?:[^/@]*@)?([^/:]+):/?")

_STATX = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


class ProjectFolder:
    """A main work tree, or a folder outside git, as it is now. The costly facts are found on first use."""

    def __init__(self, root: Path) -> None:
        self.path = paths.main_work_tree(root)
        self.git_dir = _git_dir(self.path)
        # The git folder's id comes first. The folder's own id is what a project had before `git init`.
        self.ids = tuple(_folder_id(path) for path in (self.git_dir, self.path) if path)
        # `cached_property` is not used: on Python 3.11 it would hold one lock for all folders while git runs.
        self._commits: list[str] | None = None
        self._remote_address: str | None = None
        self._files: list[tuple[str, int, int]] | None = None

    @property
    def commits(self) -> list[str]:
        """The hashes of its commits, the newest first."""
        if self._commits is None:
            self._commits = self.ask_git(
                "rev-list", "--first-parent", f"-{_HISTORY_DEPTH}", "HEAD", "--"
            ).split()
        return self._commits

    @property
    def remote(self) -> str:
        """A hash of the remote's host and path, or "" if it has no remote."""
        return _digest(self._address().lower()) if self._address() else ""

    @property
    def remote_name(self) -> str:
        """A hash of the last part of the remote's path, which is all that hookd 0.1 recorded."""
        return _digest(self._address().rpartition("/")[2]) if self._address() else ""

    @property
    def files(self) -> list[str]:
        """Hashes of a few files' names and sizes, which survive a copy."""
        return [_digest(file[:2]) for file in self._sample()]

    @property
    def files_with_times(self) -> list[str]:
        """The same with the files' times, as hookd 0.1 recorded them."""
        return list(map(_digest, self._sample()))

    @property
    def modified(self) -> int:
        """When the git folder last changed. It does so when a clone finishes, among other times."""
        with suppress(OSError):
            return (self.git_dir or self.path).stat().st_mtime_ns
        return 0

    @property
    def created(self) -> int:
        """Its birth time in nanoseconds since the epoch, or 0 if that is not known."""
        return int(self.ids[0].partition(":")[2])

    def ask_git(self, *arguments: str) -> str:
        """Return what a git command prints, or nothing if there is no repository, no git or no answer."""
        with suppress(GitError):
            if self.git_dir:
                printed = ask_git(Path("/"), f"--git-dir={self.git_dir}", *arguments)
                return os.fsencode(printed).decode(errors="replace").strip()
        return ""

    def neighbour_ids(self) -> set[str]:
        """Return the ids of the other folders in its parent folder, and of their git folders."""
        ids: set[str] = set()
        with suppress(OSError), os.scandir(self.path.parent) as entries:
            for entry in islice(entries, _MOST_NEIGHBOURS):
                if entry.is_dir(follow_symlinks=False) and (folder := Path(entry)) != self.path:
                    ids.update(DISKS.ask(folder, partial(_own_and_git_ids, folder), default=[]))
        return ids

    def _address(self) -> str:
        """Return "HOST/PATH" of `origin`, or else of the first remote. It is the same over ssh and https."""
        if self._remote_address is None:
            lines = self.ask_git("config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
            urls = dict(line.partition(" ")[::2] for line in lines)
            url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
            address = _URL_START.sub(r"\1", url) if "://" in url else _SCP_START.sub(r"\1/", url)
            self._remote_address = address.rstrip("/").removesuffix(".git").rstrip("/")
        return self._remote_address

    def _sample(self) -> list[tuple[str, int, int]]:
        if self._files is None:
            self._files = list(islice(self._walk(), _SAMPLED_FILES))
        return self._files

    def _walk(self) -> Iterator[tuple[str, int, int]]:
        for folder, folders, names in islice(os.walk(self.path), _SAMPLED_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(names)):
                with suppress(OSError):
                    status = path.lstat()
                    yield str(path.relative_to(self.path)), status.st_size, status.st_mtime_ns


def _git_dir(tree: Path) -> Path | None:
    """Return the tree's git folder, or the tree itself if it is a bare repository."""
    return next((folder for folder in (paths.git_dir(tree), tree) if os.path.isfile(folder / "HEAD")), None)


def _own_and_git_ids(folder: Path) -> list[str]:
    return [_folder_id(folder), _folder_id(folder / ".git")]


def _folder_id(folder: Path) -> str:
    """Return "INODE:BIRTH_TIME". Renaming a folder keeps both, and copying it does not."""
    inode = created = 0
    with suppress(OSError):
        status = folder.stat()
        inode = status.st_ino
        created = int(getattr(status, "st_birthtime", 0) * 1e9) or _linux_birth_time(folder)
        created = created or (folder / "description").stat().st_mtime_ns  # Git writes this file only once.
    return f"{inode}:{created}"


def _linux_birth_time(folder: Path) -> int:
    """Return the birth time in nanoseconds, or 0 if none is kept. Python's own `stat` does not ask for it."""
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if not _STATX or _STATX(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if struct.unpack_from("I", answer)[0] & _STATX_BTIME else 0


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
