"""The projects that are open, and the folders that they keep indexed between them."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from hookd import paths
from hookd.daemon.project import Project
from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.index.folder import IndexedFolder
from hookd.index.location import Location
from hookd.index.record_index import RecordIndex
from hookd.settings import IndexSettings

MAX_OPEN_PROJECTS = 32
_RESCAN_IN_USE_SECONDS = 30.0  # a mute watcher is found out sooner where somebody is working


class OpenProjects:
    def __init__(self, embedder: Embedder, memory_indexes: Callable[[Path], list[RecordIndex]]) -> None:
        self.last_used = time.monotonic()
        self._embedder = embedder
        self._memory_indexes = memory_indexes
        self._projects: dict[Path, Project] = {}
        self._folders: dict[Location, IndexedFolder] = {}
        self._lock = threading.RLock()

    def open(self, folder: bytes | str) -> Project:
        """The project that holds a folder. It returns at once; indexing goes on in the background."""
        root = paths.project_root(folder)
        with self._lock:
            if root not in self._projects:
                if not root.is_dir():
                    raise HookdError(f"{root} is not a folder; name one inside a project")
                self._projects[root] = Project(root, self._folder_at, self._memory_indexes)
            project = self._projects[root]
            self.last_used = project.last_used = time.monotonic()
            project.follow_settings()
        return project

    def open_scanned(self, folder: bytes) -> Project:
        """The same, once its files have been read: a command would rather wait than see a part."""
        project = self.open(folder)
        project.wait_until_scanned()
        return project

    def all(self) -> list[Project]:
        return list(self._projects.values())

    def folders(self) -> list[IndexedFolder]:
        return list(self._folders.values())

    def rescan_due(self, every_seconds: float) -> None:
        for project in self.all():
            in_use = time.monotonic() - project.last_used < _RESCAN_IN_USE_SECONDS
            for folder in project.folders:
                folder.rescan_if_older(
                    min(every_seconds, _RESCAN_IN_USE_SECONDS) if in_use else every_seconds
                )

    def close_unwanted(self, idle_seconds: float) -> None:
        """Close the projects that are deleted or long unused, and the least recently used of too many."""
        with self._lock:
            newest_first = sorted(self.all(), key=lambda project: -project.last_used)
            unwanted = newest_first[MAX_OPEN_PROJECTS:]
            for project in newest_first[:MAX_OPEN_PROJECTS]:
                project.follow_settings()
                is_idle = time.monotonic() - project.last_used > idle_seconds
                if not project.root.is_dir() or (is_idle and not self.is_wanted(project)):
                    unwanted.append(project)
        self._close(unwanted)

    def is_wanted(self, project: Project) -> bool:
        """Whether a conversation is open in it, or work on it is unfinished."""
        unfinished = any(f.is_busy or self._embedder.pending(f.index) for f in project.folders)
        return project.has_client() or unfinished

    def close(self) -> None:
        self._close(self.all())

    def _close(self, projects: list[Project]) -> None:
        with self._lock:
            for project in projects:
                self._projects.pop(project.root, None)
            in_use = {folder.location for project in self.all() for folder in project.folders}
            folders = [
                self._folders.pop(location) for location in list(self._folders) if location not in in_use
            ]
        for folder in folders:
            folder.close()
            self._embedder.release(folder.index)
        for project in projects:
            if paths.state_dir().is_dir():
                project.activity.flush()

    def _folder_at(self, location: Location, settings: IndexSettings) -> IndexedFolder:
        if location not in self._folders:
            index = self._embedder.new_index("documents")
            self._folders[location] = IndexedFolder(location, settings, index, on_change=self.prepare_all)
        return self._folders[location]

    def prepare_all(self) -> None:
        for project in self.all():
            project.prepare()
