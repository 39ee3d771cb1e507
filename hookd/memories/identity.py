"""Decides which project a folder is, so that memories follow a project when it is moved or cloned again.

Nothing is written in the project. It is recognised by the inode and birth time of its git folder, and
failing that by its history, its remote's name and a few of its files. A doubtful folder counts as a new
project: `hookd adopt` can bring memories over, but nothing takes back those shown to the wrong project.
"""

import ctypes
import hashlib
import logging
import os
import re
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Struct, field, structs

from hookd import paths
from hookd.files import replace_file
from hookd.memories.storage import backup_dir, explaining_disk_errors
from hookd.store.memory_table import make_private, store_dir

_RECORD_FILE = "project.json"
_GIT_SECONDS = 10
_HISTORY_DEPTH = 5000
_SAMPLED_COMMIT_DEPTHS = (0, 1, 10, 100, 1000, -1)
_SAMPLED_FILES, _SAMPLED_FOLDERS = 32, 64
_MOST_FOLDER_IDS = 8
_NO_BIRTH_TIME = ":0"

_STATX = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80

log = logging.getLogger(__name__)


class KnownProject(Struct, frozen=True, kw_only=True):
    """What a project with memories looked like when it was last seen. It is stored as project.json."""

    key: str
    path: str  # Percent-encoded, because a path need not be UTF-8.
    seen: int = 0  # In nanoseconds since the epoch.
    folder_ids: tuple[str, ...] = field(default=(), name="birthmarks")  # See `_folder_id`.
    commits: tuple[str, ...] = ()  # A sample of its history.
    origin: str = ""  # A hash of the remote's name.
    files: tuple[str, ...] = ()  # Hashes of a few files' names, sizes and times.


class ProjectRegistry:
    """Maps folders to project keys. A project is recorded on the disk only once something is stored for it.

    `key_of` takes no lock. The other methods take the service's write lock, and only while they save.
    """

    def __init__(self, write_lock: threading.Lock) -> None:
        self.known = _load_records()  # By key. It is replaced whole, so readers need no lock.
        self._write_lock = write_lock
        self._keys: dict[tuple[Path, tuple[str, ...]], str] = {}  # By a folder's path and ids.
        self._checked: dict[str, int] = {}  # By key: `ProjectFolder.modified` when it was last matched.
        self._recently_used: dict[str, Path] = {}  # Roots by key, since the last `update_recently_used`.

    def key_of(self, root: Path) -> str:
        """Return a project's key. The folder is checked each time, as another may have taken its place."""
        folder = ProjectFolder(root)
        modified = folder.modified
        key = self._keys.get((folder.path, folder.ids), "")
        # A folder that was taken for a new project may have been half cloned then, so match it again.
        if not key or (key not in self.known and self._checked.get(key) != modified):
            key = self._keys[folder.path, folder.ids] = self._recognise(folder) or self._new_key(folder)
            if key not in self.known and key not in self._checked:
                self._warn_if_replaced(folder)
            self._checked[key] = modified
        self._recently_used[key] = root
        return key

    def register(self, key: str, root: Path) -> None:
        """Record a project before a write. Git is slow, so upkeep updates a record that has commits."""
        project = self.known.get(key)
        if not project or not project.commits or not is_present(project):
            with explaining_disk_errors():
                self._update(key, root)

    def reload(self) -> None:
        """Take in records that have appeared on the disk."""
        with self._write_lock:
            if (found := _load_records()).keys() - self.known.keys():
                self.known = found | self.known
                self._match_new_folders_again()

    def save_all(self) -> None:
        """Write again any record that is missing from the disk."""
        with _logging_failure(), self._write_lock:
            for project in self.known.values():
                _save_record(project)

    def update_recently_used(self) -> None:
        used, self._recently_used = self._recently_used, {}
        with _logging_failure():
            for key, root in list(used.items()):
                if key in self.known:
                    self._update(key, root)

    def _update(self, key: str, root: Path) -> None:
        """Record what the project looks like now."""
        folder = ProjectFolder(root)
        if key in self.known and self._keys.get((folder.path, folder.ids)) != key:
            return  # The project has moved since it was seen at this root.
        project = _describe(key, folder)  # This runs git, so it comes before the lock.
        with self._write_lock:
            if before := self.known.get(key):
                project = _with_earlier_details(project, before, folder)
            _save_record(project)
            self.known = self.known | {key: project}
            if not before:
                self._match_new_folders_again()

    def _match_new_folders_again(self) -> None:
        """A folder that was taken for a new project may be one that has only now become known."""
        self._checked = dict.fromkeys(self._checked, 0)

    def _recognise(self, folder: "ProjectFolder") -> str | None:
        rules: tuple[Callable[[KnownProject, ProjectFolder], bool], ...]
        rules = (_is_same_folder, _is_recreated_in_place, _has_moved)
        for rule in rules:
            matches = [project for project in self.known.values() if rule(project, folder)]
            if len(matches) == 1 or (matches and rule is _is_same_folder):
                return matches[0].key
        return None

    def _warn_if_replaced(self, folder: "ProjectFolder") -> None:
        if earlier := [project.key for project in self.known.values() if last_path(project) == folder.path]:
            remedy = f"if it is the same project, run hookd adopt {earlier[-1]} there"
            log.warning("%s is not the folder that had memories at that path; %s", folder.path, remedy)

    def _new_key(self, folder: "ProjectFolder") -> str:
        """The key is not random, so that the same folder finds its memories even if its record is lost."""
        seeds = (ascii((str(folder.path), folder.ids[0], attempt)) for attempt in count())
        keys = (hashlib.sha256(seed.encode()).hexdigest()[:12] for seed in seeds)
        return next(key for key in keys if key not in self.known)


class ProjectFolder:
    """A main work tree, or a folder outside git, as it is now. The costly facts are found on first use."""

    def __init__(self, root: Path) -> None:
        self.path = paths.main_work_tree(root)
        self.git_dir = _git_dir(self.path)
        # The git folder's id comes first. The folder's own id is what a project had before `git init`.
        self.ids = tuple(_folder_id(path) for path in (self.git_dir, self.path) if path)
        # `cached_property` is not used: on Python 3.11 it would hold one lock for all folders while git runs.
        self._commits: list[str] | None = None
        self._origin: str | None = None
        self._files: list[str] | None = None

    @property
    def commits(self) -> list[str]:
        """The hashes of its commits, the newest first."""
        if self._commits is None:
            self._commits = self.ask_git(
                "rev-list", "--first-parent", f"-{_HISTORY_DEPTH}", "HEAD", "--"
            ).split()
        return self._commits

    @property
    def origin(self) -> str:
        """A hash of the last part of the remote's address, which is the same over ssh and https."""
        if self._origin is None:
            address = self.ask_git("config", "remote.origin.url").rstrip("/").removesuffix(".git")
            self._origin = _digest(re.split("[/:]", address.rstrip("/"))[-1]) if address else ""
        return self._origin

    @property
    def files(self) -> list[str]:
        """Hashes of a few files' names, sizes and times, which survive a move to another disk or a backup."""
        if self._files is None:
            self._files = list(islice(self._file_hashes(), _SAMPLED_FILES))
        return self._files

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

    def _file_hashes(self) -> Iterator[str]:
        for folder, folders, names in islice(os.walk(self.path), _SAMPLED_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(names)):
                with suppress(OSError):
                    status = path.lstat()
                    yield _digest((str(path.relative_to(self.path)), status.st_size, status.st_mtime_ns))


def last_path(project: KnownProject) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(project.path)))


def is_present(project: KnownProject) -> bool:
    """Tell whether a project is still where it was last seen."""
    return not set(ProjectFolder(last_path(project)).ids).isdisjoint(project.folder_ids)


def _is_same_folder(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether this is the very folder that was recorded, wherever it is now."""
    for folder_id in set(folder.ids) & set(project.folder_ids):
        # An inode number alone proves little: a new folder may be given that of one just deleted.
        is_certain = not folder_id.endswith(_NO_BIRTH_TIME)
        if is_certain or last_path(project) == folder.path or _is_alike(project, folder):
            return True
    return False


def _is_recreated_in_place(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project was cloned again, or restored from a backup, at the same path."""
    return last_path(project) == folder.path and _is_alike(project, folder)


def _has_moved(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project is gone and a folder made since has its history, as after a change of disk."""
    if not project.commits or folder.created < project.seen or is_present(project):
        return False
    return bool(folder.commits) and project.origin == folder.origin and _is_alike(project, folder)


def _is_alike(project: KnownProject, folder: ProjectFolder) -> bool:
    """Shared history is not enough, because projects that were made from one template have that too."""
    if project.commits and folder.commits:
        if set(project.commits).isdisjoint(folder.commits):
            return False
        if folder.origin:
            return project.origin in ("", folder.origin)
    return 2 * len(set(project.files).intersection(folder.files)) > len(project.files)


def _describe(key: str, folder: ProjectFolder) -> KnownProject:
    commits = folder.commits
    sample = [commits[depth] for depth in _SAMPLED_COMMIT_DEPTHS if commits and depth < len(commits)]
    return KnownProject(
        key=key,
        path=quote(os.fsencode(folder.path)),
        seen=time.time_ns(),
        folder_ids=folder.ids[:1],
        commits=tuple(dict.fromkeys(sample)),
        origin=folder.origin if sample else "",
        files=tuple(folder.files),
    )


def _with_earlier_details(project: KnownProject, before: KnownProject, folder: ProjectFolder) -> KnownProject:
    """Keep the earlier folder ids, and the earlier history if git gave none this time.

    The ids are needed when an original turns up after its copy was taken for it.
    """
    ids = (*project.folder_ids, *(each for each in before.folder_ids if each not in folder.ids))
    history = project if project.commits else before
    return structs.replace(
        project, folder_ids=ids[:_MOST_FOLDER_IDS], commits=history.commits, origin=history.origin
    )


def _record_folders() -> tuple[Path, Path]:
    """Each record is kept twice: beside the table, and in the backup. Where they differ, the first wins."""
    return store_dir() / "projects", backup_dir()


def _load_records() -> dict[str, KnownProject]:
    found = {}
    for parent in reversed(_record_folders()):
        for path in parent.glob(f"*/{_RECORD_FILE}"):
            with suppress(OSError, ValueError):
                project = msgspec.json.decode(path.read_bytes(), type=KnownProject)
                if project.key == path.parent.name:
                    found[project.key] = project
    return found


def _save_record(project: KnownProject) -> None:
    """Write the copies that are missing or differ."""
    content = msgspec.json.format(msgspec.json.encode(project)) + b"\n"
    for parent in _record_folders():
        path = make_private(parent / project.key) / _RECORD_FILE
        if not path.is_file() or path.read_bytes() != content:
            replace_file(path, content)


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("cannot note which project memories belong to: %s", error)


def _git_dir(tree: Path) -> Path | None:
    """Return the tree's git folder, or the tree itself if it is a bare repository."""
    return next((folder for folder in (paths.git_dir(tree), tree) if os.path.isfile(folder / "HEAD")), None)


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
