"""Decides which project a folder is, so that memories follow a project when it is moved or cloned again.

Nothing is written in the project. The first of these rules that fits decides:

1. The very same git folder is the same project, wherever it has been moved.
2. A folder at the same path is the same project, unless it has another remote.
3. A later clone of the same remote is the same project, if the first is gone and the clone has its commits.

Any other folder is a new project. `hookd adopt` can bring memories over, but nothing takes back those that
were shown to the wrong project.
"""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Struct, field, structs

from hookd.disks import DISKS
from hookd.files import replace_file
from hookd.memories.project_folder import NO_BIRTH_TIME, ProjectFolder
from hookd.memories.storage import backup_dir, explaining_disk_errors
from hookd.store.memory_table import make_private, store_dir

_RECORD_FILE = "project.json"
_SAMPLED_COMMIT_DEPTHS = (0, 1, 10, 100, 1000, -1)
_MOST_FOLDER_IDS = 8

log = logging.getLogger(__name__)


class KnownProject(Struct, frozen=True, kw_only=True):
    """What a project with memories looked like when it was last seen. It is stored as project.json.

    `ProjectFolder` explains the ids and the hashes.
    """

    key: str
    path: str  # Percent-encoded, because a path need not be UTF-8.
    seen: int = 0  # In nanoseconds since the epoch.
    folder_ids: tuple[str, ...] = field(default=(), name="birthmarks")  # The latest come first.
    commits: tuple[str, ...] = ()  # A sample of its history, the newest first.
    remote: str | None = None  # None in a record that hookd 0.1 wrote.
    remote_name: str = field(default="", name="origin")
    files: tuple[str, ...] = ()


class _Match(NamedTuple):
    """The key that a folder was given, and what the folder looked like then."""

    key: str
    ids: tuple[str, ...]
    modified: int


class ProjectRegistry:
    """Maps folders to project keys. A project is recorded on the disk only once something is stored for it.

    Only `last_key` and `is_current` are quick enough for a hook. The other methods may run git, and they take
    the service's write lock while they save.
    """

    def __init__(self, write_lock: threading.Lock, copy_memories: Callable[[str, str], None]) -> None:
        """`copy_memories` is given two keys, from and to. It is called with the write lock held."""
        self.known = _load_records()  # By key. It is replaced whole, so readers need no lock.
        self._write_lock = write_lock
        self._copy_memories = copy_memories
        self._matches: dict[Path, _Match] = {}  # By root.

    def last_key(self, root: Path) -> str | None:
        """Return the key that `key_of` gave last, without looking at the disk."""
        match = self._matches.get(root)
        return match.key if match else None

    def is_current(self, root: Path) -> bool:
        """Tell whether `last_key` is still this folder's. If another has taken its place, it is forgotten."""
        return self._match_of(root, ProjectFolder(root)) is not None

    def key_of(self, root: Path) -> str:
        folder = ProjectFolder(root)
        match, modified = self._match_of(root, folder), folder.modified
        # A folder that was taken for a new project may have been half cloned then, so match it again.
        if match and (match.key in self.known or match.modified == modified):
            return match.key
        key = self._recognise(folder) or self._new_key(folder)
        if key not in self.known and not match:
            self._warn_if_replaced(folder)
        self._matches[root] = _Match(key, folder.ids, modified)
        return key

    def register(self, key: str, root: Path) -> None:
        """Record a project before a write. Git is slow, so a record that is up to date is left alone."""
        folder, project = ProjectFolder(root), self.known.get(key)
        if not project or _is_outdated(project, folder) or folder.modified > project.seen:
            with explaining_disk_errors():
                self._update(key, folder)

    def update(self, root: Path, *, always: bool) -> None:
        """If a project has a record, note that it has moved. With `always`, note its other changes too."""
        folder = ProjectFolder(root)
        match = self._match_of(root, folder)
        if match and (project := self.known.get(match.key)) and (always or _is_outdated(project, folder)):
            with _logging_failure():
                self._update(project.key, folder)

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

    def _match_of(self, root: Path, folder: ProjectFolder) -> _Match | None:
        match = self._matches.get(root)
        if match and match.ids != folder.ids:
            self._matches.pop(root, None)
            return None
        return match

    def _update(self, key: str, folder: ProjectFolder) -> None:
        """Record what the project looks like now."""
        project = _describe(key, folder)  # This runs git, so it comes before the lock.
        if key in self.known and not folder.path.is_dir():
            return  # It has just been moved or deleted, and its record is all that it can be found by.
        with self._write_lock:
            self._save(project)

    def _save(self, project: KnownProject) -> None:
        if before := self.known.get(project.key):
            project = _with_earlier_details(project, before)
        _save_record(project)
        self.known = self.known | {project.key: project}
        if not before:
            self._match_new_folders_again()

    def _match_new_folders_again(self) -> None:
        """A folder that was taken for a new project may be one that has only now become known."""
        for root, match in list(self._matches.items()):
            if match.key not in self.known:
                self._matches[root] = match._replace(modified=0)

    def _recognise(self, folder: ProjectFolder) -> str | None:
        if not folder.path.is_dir():
            return None
        if project := self._project_of_same_folder(folder):
            return self._separate(project, folder) if _has_successor(project, folder) else project.key
        for rule in (_is_in_place, _is_cloned_elsewhere):
            matches = [project for project in self.known.values() if rule(project, folder)]
            if matches and (rule is _is_in_place or len(matches) == 1):
                project = max(matches, key=lambda each: each.seen)
                return None if _is_beside(project, folder) else project.key
        return None

    def _project_of_same_folder(self, folder: ProjectFolder) -> KnownProject | None:
        """If a folder has been part of two projects, it belongs to the one that it joined last."""
        matches = [project for project in self.known.values() if _is_same_folder(project, folder)]
        return min(matches, key=lambda each: (each.folder_ids.index(folder.ids[0]), -each.seen), default=None)

    def _separate(self, project: KnownProject, folder: ProjectFolder) -> str:
        """Make a project of a folder that has turned up after another took its place, and return its key.

        Both have been using the memories, so each keeps them.
        """
        own = _describe(self._new_key(folder), folder)
        with explaining_disk_errors(), self._write_lock:
            if (found := self._project_of_same_folder(folder)) and found.key != project.key:
                return found.key  # Another thread has just done it.
            self._copy_memories(project.key, own.key)
            self._save(own)
        log.info("%s and %s no longer share their memories", folder.path, last_path(project))
        return own.key

    def _warn_if_replaced(self, folder: ProjectFolder) -> None:
        """Mention `hookd adopt`, unless it is plain that the project which had this path is another one."""
        for project in self.known.values():
            if last_path(project) != folder.path or not folder.path.is_dir():
                continue
            if not (project.remote and folder.remote) and not _is_beside(project, folder):
                remedy = f"if it is the same project, run hookd adopt {project.key} there"
                log.warning("%s is not the folder that had memories at that path; %s", folder.path, remedy)

    def _new_key(self, folder: ProjectFolder) -> str:
        """The key is not random, so that the same folder finds its memories even if its record is lost."""
        seeds = (ascii((str(folder.path), folder.ids[0], attempt)) for attempt in count())
        keys = (hashlib.sha256(seed.encode()).hexdigest()[:12] for seed in seeds)
        return next(key for key in keys if key not in self.known)


def last_path(project: KnownProject) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(project.path)))


def is_present(project: KnownProject) -> bool:
    """Tell whether a project is still where it was last seen. If its disk hangs, it counts as being there."""
    return _id_at_last_path(project) in project.folder_ids


def _id_at_last_path(project: KnownProject) -> str:
    path = last_path(project)
    return DISKS.ask(path, lambda: ProjectFolder(path).ids[0], default=next(iter(project.folder_ids), ""))


def _is_same_folder(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether this is the very folder that was recorded, wherever it is now."""
    if folder.ids[0] not in project.folder_ids:
        return False
    # An inode number alone proves little: a new folder may be given that of one just deleted.
    is_certain = not folder.ids[0].endswith(NO_BIRTH_TIME)
    return is_certain or last_path(project) == folder.path or _has_much_in_common(project, folder)


def _is_in_place(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project was cloned again, restored or given a new git folder, where it was."""
    is_same_tree = folder.ids[-1] in project.folder_ids and not folder.ids[-1].endswith(NO_BIRTH_TIME)
    if not is_same_tree and last_path(project) != folder.path:
        return False
    if project.remote and folder.remote:
        return project.remote == folder.remote
    if project.commits and folder.remote:
        return project.remote_name in ("", folder.remote_name) and _has_newest_commit(project, folder)
    # Without remotes to compare, a folder with nothing in common has only reused the name.
    return is_same_tree or _has_much_in_common(project, folder)


def _is_cloned_elsewhere(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project is gone and a folder made since continues it, as after a change of disk."""
    if not project.commits or folder.created < project.seen:
        return False
    is_same_remote = project.remote_name == folder.remote_name and project.remote in (None, folder.remote)
    return is_same_remote and _has_newest_commit(project, folder) and not is_present(project)


def _has_newest_commit(project: KnownProject, folder: ProjectFolder) -> bool:
    """Older commits prove nothing, because all projects that were made from one template have them."""
    return project.commits[0] in folder.commits


def _has_much_in_common(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the folder has a commit of the project, or at least half of its sampled files."""
    shared_files = set(project.files).intersection(folder.files + folder.files_with_times)
    return 2 * len(shared_files) >= len(project.files) > 0 or not set(project.commits).isdisjoint(
        folder.commits
    )


def _is_beside(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project was only renamed, and is now a neighbour of this folder."""
    latest = {each for each in project.folder_ids[:1] if not each.endswith(NO_BIRTH_TIME)}
    return not latest.isdisjoint(folder.neighbour_ids())


def _has_successor(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether another folder that counts as the project is at the project's path."""
    if last_path(project) == folder.path:
        return False
    there = _id_at_last_path(project)
    return there in project.folder_ids and there != folder.ids[0]  # One folder can have two paths.


def _is_outdated(project: KnownProject, folder: ProjectFolder) -> bool:
    is_elsewhere = last_path(project) != folder.path or project.folder_ids[: len(folder.ids)] != folder.ids
    return is_elsewhere or project.remote is None


def _describe(key: str, folder: ProjectFolder) -> KnownProject:
    commits = folder.commits
    sample = [commits[depth] for depth in _SAMPLED_COMMIT_DEPTHS if commits and depth < len(commits)]
    return KnownProject(
        key=key,
        path=quote(os.fsencode(folder.path)),
        seen=time.time_ns(),
        folder_ids=folder.ids,
        commits=tuple(dict.fromkeys(sample)),
        remote=folder.remote,
        remote_name=folder.remote_name,
        files=tuple(folder.files),
    )


def _with_earlier_details(project: KnownProject, before: KnownProject) -> KnownProject:
    """Keep the earlier folder ids, and the earlier history and remote if git gave none this time.

    The ids are needed when an original turns up after its copy was taken for it.
    """
    return structs.replace(
        project,
        folder_ids=tuple(dict.fromkeys(project.folder_ids + before.folder_ids))[:_MOST_FOLDER_IDS],
        commits=project.commits or before.commits,
        remote=project.remote or before.remote or "",
        remote_name=project.remote_name or before.remote_name,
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
