"""The projects that are open, and the folders that are kept indexed for them."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from hookd import paths
from hookd.access.policy import Access
from hookd.agents import agent_named
from hookd.daemon.open_project import OpenProject, ProjectState, View
from hookd.daemon.project import Project
from hookd.disks import DISKS
from hookd.errors import HookdError
from hookd.feedback.store import FeedbackStores
from hookd.index.embedder import Embedder
from hookd.index.folder import IndexedFolder
from hookd.index.location import Location, locations_of
from hookd.memories.service import MemoryService
from hookd.protocol.wire import ProjectRequest
from hookd.restrictions import Reader
from hookd.settings import Configuration

MAX_OPEN_PROJECTS = 32
_NEW_RULES_SECONDS = 0.08  # A hook has this long to spare for a scan under new git rules.
_RESCAN_IN_USE_SECONDS = 30.0  # A watcher that reports nothing is found out sooner where somebody is working.


class OpenProjects:
    """Every prompt takes the lock, so it is never held to read a disk. It guards the two dictionaries, and
    the replacing of a project's state.

    Nothing that is done for all projects waits on one project's disk. That is left to each one's monitor.
    """

    def __init__(self, embedder: Embedder, memories: MemoryService) -> None:
        self.last_used = time.monotonic()
        self._embedder = embedder
        self._memories = memories
        self._feedback_stores = FeedbackStores()
        self._projects: dict[Path, OpenProject] = {}
        self._folders: dict[Location, IndexedFolder] = {}  # Several projects may use one shared folder.
        self._lock = threading.Lock()

    def open(self, request: ProjectRequest[Any]) -> Project:
        """Return the project that a command is for, at once. Its files are indexed in the background."""
        return self.open_at(request.folder, request.reader or Reader(request.folder))

    def open_at(self, folder: bytes | str, reader: Reader | None = None) -> Project:
        """Return the project that holds a folder, under its settings as they are now."""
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
            self._follow_settings(project)
            may_ignore_more = project.git_rules_may_have_changed()
            seen_by_reader = Project(project, reader)
        if may_ignore_more:
            project.follow_git_rules(_NEW_RULES_SECONDS)
        return seen_by_reader

    def open_scanned(self, request: ProjectRequest[Any]) -> Project:
        """Return the project once its files have been read. A command would rather wait than see a part."""
        project = self.open(request)
        self._memories.identify(project.root)
        project.wait_until_scanned()
        return project

    def all(self) -> list[OpenProject]:
        return list(self._projects.values())

    def folders(self) -> list[IndexedFolder]:
        return list(self._folders.values())

    def prepare_all(self) -> None:
        """Called after any change to a folder's records or to the memories."""
        for project in self.all():
            project.prepare()

    def forget_purged(self) -> None:
        """Drop the feedback on purged memories, and what `hookd why` would show, as it may quote one."""
        self._feedback_stores.erase(self._memories.purged_sources())
        for project in self.all():
            project.last_answers.forget()

    def look_at_all(self) -> None:
        """Find out now which projects hang or cannot be read. It waits a few seconds at most."""
        with ThreadPoolExecutor(MAX_OPEN_PROJECTS, "disk") as threads:
            for project in self.all():
                threads.submit(DISKS.ask, project.root, project.monitor.look, default=False)

    def rescan_due(self, every_seconds: float) -> None:
        for project in self.all():
            in_use = time.monotonic() - project.last_used < _RESCAN_IN_USE_SECONDS
            for folder in project.state.folders:
                folder.rescan_if_older(
                    min(every_seconds, _RESCAN_IN_USE_SECONDS) if in_use else every_seconds
                )

    def is_in_use(self, project: OpenProject) -> bool:
        """Tell whether a conversation is open in the project, or its indexing is unfinished."""
        unfinished = any(f.is_busy or self._embedder.pending(f.index) for f in project.state.folders)
        return project.has_agent() or (unfinished and not project.monitor.problem)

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

    def _add(self, root: Path) -> OpenProject:
        if not root.is_dir():
            raise HookdError(f"{root} is not a folder; name one inside a project")
        project = OpenProject(root, self._feedback_stores.of(root), self._memories)
        configuration, access = _read_settings(project)
        locations = locations_of(access, configuration.settings)
        with self._lock:
            if root in self._projects:
                return self._projects[root]
            project.state = self._state_for(configuration, access, locations)
            self._projects[root] = project
        project.monitor.start(partial(self._follow_settings, project), partial(self._catch_up, project))
        return project

    def _catch_up(self, project: OpenProject) -> None:
        if project.git_rules_may_have_changed():
            project.follow_git_rules(wait_seconds=0)
        project.prepare()
        project.guards.files.prepare()

    def _follow_settings(self, project: OpenProject) -> None:
        """Replace a project's state if its settings have changed. What they forbid is then hidden at once."""
        while True:
            before = project.state
            configuration, access = _read_settings(project)
            if configuration is before.configuration and access == before.view.access:
                return
            locations = locations_of(access, configuration.settings)
            with self._lock:
                # If another thread has replaced it meanwhile, these settings may be the older. Read again.
                if project.state is before:
                    project.state = self._state_for(configuration, access, locations)
                    project.last_answers.forget()  # They may quote what is forbidden now.
                    return

    def _state_for(
        self, configuration: Configuration, access: Access, locations: dict[Location, Access]
    ) -> ProjectState:
        """Have each folder indexed under its rules. The lock must be held."""
        for location, own_access in locations.items():
            if folder := self._folders.get(location):
                folder.configure(own_access)
            else:
                index = self._embedder.new_index("documents")
                self._folders[location] = IndexedFolder(location, own_access, index, self.prepare_all)
        folders = [self._folders[location] for location in locations]
        return ProjectState(configuration, folders, View(access, agent_named(), folders, self._memories))

    def _close(self, projects: list[OpenProject], unless_used_since: float) -> None:
        with self._lock:
            projects = [project for project in projects if project.last_used < unless_used_since]
            for project in projects:
                self._projects.pop(project.root, None)
            in_use = {folder.location for project in self.all() for folder in project.state.folders}
            folders = [self._folders.pop(location) for location in self._folders.keys() - in_use]
        for folder in folders:
            folder.close()
            self._embedder.release(folder.index)
        for project in projects:
            project.monitor.stop()
            if paths.state_dir().is_dir():
                project.activity.flush()


def _read_settings(project: OpenProject) -> tuple[Configuration, Access]:
    configuration = project.live_configuration.current()
    return configuration, project.live_access.current(configuration.settings.index)
