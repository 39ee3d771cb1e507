"""What each project with memories is known by. There is a copy beside the table and one in the export.

What a project's folder can be recognised by, found without writing in it.

Which project a folder is. In doubt it is a new one: `hookd adopt` mends that, but nothing mends a leak.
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
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Struct

from hookd import paths
from hookd.files import replace_file
from hookd.memories.places import exports_dir, make_private, store_dir

_FILE = "project.json"

_HISTORY_DEPTH = 5000
_SAMPLE_FILES, _SAMPLE_FOLDERS = 32, 64
_GIT_SECONDS = 10
_UNKNOWN_BIRTH = ":0"

_STATX = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


_MOST_BIRTHMARKS = 8
_SAMPLED_DEPTHS = (0, 1, 10, 100, 1000, -1)


log = logging.getLogger(__name__)


class KnownProject(Struct, frozen=True, kw_only=True):
    key: str
    path: str  # where it was last seen, percent-encoded
    seen: int = 0  # when, in nanoseconds since the epoch
    birthmarks: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()  # a sample of its history
    origin: str = ""  # a hash of the remote's name
    files: tuple[str, ...] = ()  # hashes of a few files' names, sizes and times


def load_projects() -> dict[str, KnownProject]:
    found = {}
    for parent in reversed(_parents()):
        for path in parent.glob(f"*/{_FILE}"):
            with suppress(OSError, ValueError):
                project = msgspec.json.decode(path.read_bytes(), type=KnownProject)
                if project.key == path.parent.name:
                    found[project.key] = project
    return found


def save_project(project: KnownProject) -> None:
    """Writes only the copies that are missing or differ."""
    content = msgspec.json.format(msgspec.json.encode(project)) + b"\n"
    for parent in _parents():
        path = make_private(parent / project.key) / _FILE
        if not path.is_file() or path.read_bytes() != content:
            replace_file(path, content)


def _parents() -> tuple[Path, Path]:
    return store_dir() / "projects", exports_dir()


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
    """Return the tree's git folder, or the tree itself if it is a bare repository."""
    return next((folder for folder in (paths.git_dir(tree), tree) if os.path.isfile(folder / "HEAD")), None)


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


class Identities:
    """A project is put on record by its first memory; until then its key is only held in memory."""

    def __init__(self) -> None:
        self.known = load_projects()
        self._keys: dict[tuple[Path, tuple[str, ...]], str] = {}
        self._judged: dict[str, int] = {}  # by key: `Site.touched` when it was last looked into
        self._seen: dict[str, Path] = {}  # since the last `update_those_in_use`
        self._lock = threading.Lock()

    def key_of(self, root: Path) -> str:
        """Looks at the folder each time, as another may have been put in its place."""
        site = Site(root)
        place, touched = (site.path, site.birthmarks), site.touched
        key = self._keys.get(place, "")
        # One that was taken for new may have been half cloned at the time.
        if not key or (key not in self.known and self._judged.get(key) != touched):
            key = self._keys[place] = self._recognise(site) or self._new_key(site)
            if key not in self.known and key not in self._judged:
                self._mention_predecessor(site)
            self._judged[key] = touched
        self._seen[key] = root
        return key

    def register(self, key: str, root: Path) -> None:
        """Before a write. Asking git takes time, so a project that has its history on record can wait."""
        project = self.known.get(key)
        if not project or not project.commits or not is_present(project):
            self._record(key, root)

    def reload(self) -> None:
        """Take in records that have appeared on the disk."""
        with self._lock:
            if (found := load_projects()).keys() - self.known.keys():
                self.known, self._judged = found | self.known, dict.fromkeys(self._judged, 0)

    def save_all(self) -> None:
        with self._lock:
            for project in self.known.values():
                save_project(project)

    def update_those_in_use(self) -> None:
        seen, self._seen = self._seen, {}
        for key, root in list(seen.items()):
            if key in self.known:
                self._record(key, root)

    def _record(self, key: str, root: Path) -> None:
        """Note what the project looks like today."""
        site = Site(root)
        with self._lock:
            before = self.known.get(key) or KnownProject(key=key, path="")
            if before.path and self._keys.get((site.path, site.birthmarks)) != key:
                return  # it has moved on since
            project = _described(site, before)
            save_project(project)
            self.known = self.known | {key: project}
            if not before.path:  # other folders that were taken for new may be this one
                self._judged = dict.fromkeys(self._judged, 0)

    def _recognise(self, site: Site) -> str | None:
        rules: tuple[Callable[[KnownProject, Site], bool], ...] = (_is_itself, _is_put_back, _has_moved)
        for rule in rules:
            matches = [project for project in self.known.values() if rule(project, site)]
            if len(matches) == 1 or (matches and rule is _is_itself):
                return matches[0].key
        return None

    def _mention_predecessor(self, site: Site) -> None:
        if earlier := [project.key for project in self.known.values() if last_path(project) == site.path]:
            remedy = f"if it is the same project, run hookd adopt {earlier[-1]} there"
            log.warning("%s is not the folder that had memories at that path; %s", site.path, remedy)

    def _new_key(self, site: Site) -> str:
        """Not random, so that the same folder finds its memories even if its record is lost."""
        seeds = (ascii((str(site.path), site.birthmarks[0], attempt)) for attempt in count())
        keys = (hashlib.sha256(seed.encode()).hexdigest()[:12] for seed in seeds)
        return next(key for key in keys if key not in self.known)


def last_path(project: KnownProject) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(project.path)))


def is_present(project: KnownProject) -> bool:
    """Whether it is still where it was last seen."""
    return not set(Site(last_path(project)).birthmarks).isdisjoint(project.birthmarks)


def _is_itself(project: KnownProject, site: Site) -> bool:
    """The very same folder, wherever it is now."""
    for mark in set(site.birthmarks) & set(project.birthmarks):
        if is_certain(mark) or last_path(project) == site.path or _is_alike(project, site):
            return True
    return False


def _is_put_back(project: KnownProject, site: Site) -> bool:
    """Cloned again, or restored from a backup, at the same path."""
    return last_path(project) == site.path and _is_alike(project, site)


def _has_moved(project: KnownProject, site: Site) -> bool:
    """Gone from its place, and here is its history in a folder made since: a move to another disk."""
    if not project.commits or site.born < project.seen or is_present(project):
        return False
    return bool(site.commits) and project.origin == site.origin and _is_alike(project, site)


def _is_alike(project: KnownProject, site: Site) -> bool:
    """Shared history is not enough: projects that were made from one template have that too."""
    if project.commits and site.commits:
        if set(project.commits).isdisjoint(site.commits):
            return False
        if site.origin:
            return project.origin in ("", site.origin)
    return 2 * len(set(project.files).intersection(site.files)) > len(project.files)


def _described(site: Site, before: KnownProject) -> KnownProject:
    # Earlier birthmarks are kept, for an original that turns up after its copy was taken for it.
    marks = [site.birthmarks[0], *(mark for mark in before.birthmarks if mark not in site.birthmarks)]
    sample = [site.commits[depth] for depth in _SAMPLED_DEPTHS if site.commits and depth < len(site.commits)]
    return KnownProject(
        key=before.key,
        path=quote(os.fsencode(site.path)),
        seen=time.time_ns(),
        birthmarks=tuple(marks[:_MOST_BIRTHMARKS]),
        commits=tuple(dict.fromkeys(sample)) or before.commits,
        origin=site.origin if sample else before.origin,
        files=tuple(site.files),
    )
