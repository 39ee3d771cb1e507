"""The projects that are open, and the folders that are kept indexed for them."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from hookd import paths
from hookd.daemon.controls import read_controls
from hookd.daemon.project import Project
from hookd.daemon.reception import Receptions
from hookd.disks import DISKS
from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.index.folder import IndexedFolder
from hookd.index.location import Location, locations_of
from hookd.memories.service import MemoryService
from hookd.settings import LiveConfiguration
from hookd.sources.discovery.access import Access, LiveAccess

MAX_OPEN_PROJECTS = 32
_NEW_RULES_SECONDS = 0.08  # A hook has this long to spare for a scan under new git rules.
_RESCAN_IN_USE_SECONDS = 30.0  # A watcher that reports nothing is found out sooner where somebody is working.


class OpenProjects:
    """Every prompt takes the lock, so it is held only to use the two dictionaries, never to read a disk.

    Nothing that is done for all projects waits on one project's disk. That is left to each one's monitor.
    """

    def __init__(self, embedder: Embedder, memories: MemoryService) -> None:
        self.last_used = time.monotonic()
        self._embedder = embedder
        self._memories = memories
        self._receptions = Receptions()
        self._projects: dict[Path, Project] = {}
        self._folders: dict[Location, IndexedFolder] = {}  # Several projects may use one shared folder.
        self._lock = threading.Lock()

    def open(self, folder: bytes | str) -> Project:
        """Return the project that holds a folder, at once. Its files are indexed in the background.

        From now on it also obeys the Read rules that Claude Code has when it is started in that folder.
        """
        with DISKS.using(Path(os.fsdecode(folder))):
            root = paths.project_root(folder)
            with self._lock:
                self.last_used = time.monotonic()
                if project := self._projects.get(root):
                    project.last_used = self.last_used
            if project:
                project.monitor.note_use()
            else:
                project = self._add(root)
            project.live_access.note_client(folder)
            self._follow_settings(project)
            may_ignore_more = project.git_rules_may_have_changed()
        if may_ignore_more:
            project.follow_git_rules(_NEW_RULES_SECONDS)
        return project

    def open_scanned(self, folder: bytes) -> Project:
        """Return the project once its files have been read. A command would rather wait than see a part."""
        project = self.open(folder)
        self._memories.identify(project.root)
        project.wait_until_scanned()
        return project

    def note_client_settings(self, project: Project, started_in: bytes | str, transcript: str) -> None:
        """Obey the Read rules of a client that was started in this folder, and keeps this transcript."""
        if project.live_access.note_client(started_in, transcript):
            self._follow_settings(project)

    def all(self) -> list[Project]:
        return list(self._projects.values())

    def folders(self) -> list[IndexedFolder]:
        return list(self._folders.values())

    def prepare_all(self) -> None:
        """Called after any change to a folder's records or to the memories."""
        for project in self.all():
            project.prepare()

    def forget_purged(self) -> None:
        """Drop the feedback on purged memories, and what `hookd why` would show, as it may quote one."""
        self._receptions.erase(self._memories.purged_sources())
        for project in self.all():
            project.forget_explanations()

    def look_at_all(self) -> None:
        """Find out now which projects hang or cannot be read. It waits a few seconds at most."""
        with ThreadPoolExecutor(MAX_OPEN_PROJECTS, "disk") as threads:
            for project in self.all():
                threads.submit(DISKS.ask, project.root, project.monitor.look, default=False)

    def rescan_due(self, every_seconds: float) -> None:
        for project in self.all():
            in_use = time.monotonic() - project.last_used < _RESCAN_IN_USE_SECONDS
            for folder in project.folders:
                folder.rescan_if_older(
                    min(every_seconds, _RESCAN_IN_USE_SECONDS) if in_use else every_seconds
                )

    def is_in_use(self, project: Project) -> bool:
        """Tell whether a conversation is open in the project, or its indexing is unfinished."""
        unfinished = any(f.is_busy or self._embedder.pending(f.index) for f in project.folders)
        return project.has_client() or (unfinished and not project.monitor.problem)

    def close_unused(self, idle_seconds: float) -> None:
        """Close the projects that are deleted or long unused, and the least recently used of too many."""
        now = time.monotonic()
        newest_first = sorted(self.all(), key=lambda project: -project.last_used)
        unused = newest_first[MAX_OPEN_PROJECTS:]
        for project in newest_first[:MAX_OPEN_PROJECTS]:
            is_idle = now - project.last_used > idle_seconds
            if project.monitor.is_gone or (is_idle and not self.is_in_use(project)):
                unused.append(project)
        self._close(unused, unless_used_since=now)

    def close(self) -> None:
        self._close(self.all(), unless_used_since=float("inf"))

    def _add(self, root: Path) -> Project:
        if not root.is_dir():
            raise HookdError(f"{root} is not a folder; name one inside a project")
        live, controls = LiveConfiguration(root), read_controls(root)
        reception = self._receptions.of(root)
        configuration = live.current()
        live_access = LiveAccess(root)
        access = live_access.current(configuration.settings.index)
        locations = locations_of(access, configuration.settings)
        with self._lock:
            if project := self._projects.get(root):
                return project
            folders = self._folders_at(locations)
            project = Project(
                root, live, configuration, live_access, access, controls, reception, folders, self._memories
            )
            self._projects[root] = project
        project.monitor.start(partial(self._follow_settings, project), partial(self._catch_up, project))
        return project

    def _catch_up(self, project: Project) -> None:
        if project.git_rules_may_have_changed():
            project.follow_git_rules(wait_seconds=0)
        project.prepare()

    def _follow_settings(self, project: Project) -> None:
        configuration = project.live_configuration.current()
        access = project.live_access.current(configuration.settings.index)
        if configuration is not project.configuration or access is not project.access:
            locations = locations_of(access, configuration.settings)
            with self._lock:
                project.reconfigure(configuration, access, self._folders_at(locations))

    def _folders_at(self, locations: dict[Location, Access]) -> list[IndexedFolder]:
        for location, access in locations.items():
            if folder := self._folders.get(location):
                folder.configure(access)
            else:
                index = self._embedder.new_index("documents")
                self._folders[location] = IndexedFolder(location, access, index, on_change=self.prepare_all)
        return [self._folders[location] for location in locations]

    def _close(self, projects: list[Project], unless_used_since: float) -> None:
        with self._lock:
            projects = [project for project in projects if project.last_used < unless_used_since]
            for project in projects:
                self._projects.pop(project.root, None)
            in_use = {folder.location for project in self.all() for folder in project.folders}
            folders = [self._folders.pop(location) for location in self._folders.keys() - in_use]
        for folder in folders:
            folder.close()
            self._embedder.release(folder.index)
        for project in projects:
            project.monitor.stop()
            if paths.state_dir().is_dir():
                project.activity.flush()
