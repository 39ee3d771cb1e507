"""Gives each folder the key under which its project's memories are stored.

`recognition` has the rules for which project a folder is, and `known_projects` the records that they compare
it with. This module remembers the answers, and keeps the records up to date.
"""

import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hookd.memories.known_projects import (
    KnownProject,
    describe_project,
    is_outdated,
    last_path,
    load_projects,
    save_project,
    with_earlier_details,
)
from hookd.memories.project_folder import ProjectFolder
from hookd.memories.recognition import (
    has_successor,
    project_continued_by,
    project_of_same_folder,
    was_only_renamed,
)
from hookd.memories.storage import explaining_disk_errors

log = logging.getLogger(__name__)


class _Match(NamedTuple):
    """The key that a folder was given, and what the folder looked like then."""

    key: str
    ids: tuple[str, ...]
    modified: int  # It is 0 if the folder must be matched again.


class ProjectRegistry:
    """Maps folders to project keys. A project is recorded on the disk only once something is stored for it.

    Only `last_key` and `is_current` are quick enough for a hook. The other methods may run git, and they take
    the service's write lock while they save.
    """

    def __init__(self, write_lock: threading.Lock, copy_memories: Callable[[str, str], None]) -> None:
        """`copy_memories` is given two keys, from and to. It is called with the write lock held."""
        self.known = load_projects()  # By key. It is replaced whole, so readers need no lock.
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
        """Return the key of a folder's project, which is a new one if no known project fits."""
        folder = ProjectFolder(root)
        earlier = self._match_of(root, folder)
        modified = folder.modified  # It is read first, so that a change while git runs is noticed next time.
        # A folder that was taken for a new project may have been half cloned, so look again if it changed.
        if earlier and (earlier.key in self.known or earlier.modified == modified):
            return earlier.key
        key = self._recognise(folder) or self._new_key(folder)
        if key not in self.known and not earlier:
            self._warn_if_replaced(folder)
        self._matches[root] = _Match(key, folder.ids, modified)
        return key

    def register(self, key: str, root: Path) -> None:
        """Record a project before a write. Git is slow, so a record that is up to date is left alone."""
        folder, project = ProjectFolder(root), self.known.get(key)
        if not project or is_outdated(project, folder) or folder.modified > project.seen:
            with explaining_disk_errors():
                self._update(key, folder)

    def update(self, root: Path, *, always: bool) -> None:
        """If a project has a record, note that it has moved. With `always`, note its other changes too."""
        folder = ProjectFolder(root)
        match = self._match_of(root, folder)
        project = self.known.get(match.key) if match else None
        if project and (always or is_outdated(project, folder)):
            with _logging_failure():
                self._update(project.key, folder)

    def reload(self) -> None:
        """Take in records that have appeared on the disk."""
        with self._write_lock:
            if (found := load_projects()).keys() - self.known.keys():
                self.known = found | self.known
                self._match_new_folders_again()

    def save_all(self) -> None:
        """Write again any record that is missing from the disk."""
        with _logging_failure(), self._write_lock:
            for project in self.known.values():
                save_project(project)

    def _match_of(self, root: Path, folder: ProjectFolder) -> _Match | None:
        """Return the last match for a root, or forget it if another folder has taken that place."""
        match = self._matches.get(root)
        if match and match.ids != folder.ids:
            self._matches.pop(root, None)
            return None
        return match

    def _update(self, key: str, folder: ProjectFolder) -> None:
        """Record what the project looks like now."""
        project = describe_project(key, folder)  # This runs git, so it comes before the lock.
        if key in self.known and not folder.path.is_dir():
            return  # It has just been moved or deleted, and its record is all that it can be found by.
        with self._write_lock:
            self._save(project)

    def _save(self, project: KnownProject) -> None:
        if before := self.known.get(project.key):
            project = with_earlier_details(project, before)
        save_project(project)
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
        if project := project_of_same_folder(self.known.values(), folder):
            return self._separate(project, folder) if has_successor(project, folder) else project.key
        project = project_continued_by(self.known.values(), folder)
        return project.key if project else None

    def _separate(self, project: KnownProject, folder: ProjectFolder) -> str:
        """Make a project of a folder that has turned up after another took its place, and return its key.

        Both have been using the memories, so each keeps them.
        """
        own = describe_project(self._new_key(folder), folder)
        with explaining_disk_errors(), self._write_lock:
            found = project_of_same_folder(self.known.values(), folder)
            if found and found.key != project.key:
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
            has_another_remote = project.remote and folder.remote  # The same one would have matched.
            if not has_another_remote and not was_only_renamed(project, folder):
                remedy = f"if it is the same project, run hookd adopt {project.key} there"
                log.warning("%s is not the folder that had memories at that path; %s", folder.path, remedy)

    def _new_key(self, folder: ProjectFolder) -> str:
        """The key is not random, so that the same folder finds its memories even if its record is lost."""
        seeds = (ascii((str(folder.path), folder.ids[0], attempt)) for attempt in count())
        keys = (hashlib.sha256(seed.encode()).hexdigest()[:12] for seed in seeds)
        return next(key for key in keys if key not in self.known)


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("cannot note which project memories belong to: %s", error)
