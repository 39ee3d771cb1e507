"""The periodic chores that keep a long-running daemon as small and as current as a fresh one."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from hookd import paths
from hookd.daemon import footprint
from hookd.daemon.services import Services
from hookd.disks import DISKS, NOT_ANSWERING
from hookd.files import remove_drafts
from hookd.index.embedder import delete_unused

_TICK_SECONDS = 1.0

log = logging.getLogger(__name__)


@dataclass
class _Chore:
    seconds: float  # The time between runs.
    do: Callable[[], None]
    first_after: float | None = None
    due: float = field(init=False)

    def __post_init__(self) -> None:
        self.due = time.monotonic() + (self.first_after or self.seconds)


class Upkeep:
    """Runs the chores on one thread. A chore that fails is logged, and runs again when it is next due."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._stopped = threading.Event()
        self._tidied_state: object = None
        self._chores = [
            _Chore(0, self._follow_changes),
            _Chore(0, self._report_unusable_folders),
            _Chore(30, self._save_activity),
            _Chore(30, self._tidy),
            # It first runs early: an old daemon whose state folder was deleted may have saved more since.
            _Chore(60, services.memories.maintain, first_after=3),
            _Chore(60, services.reranker.unload_if_idle),
            _Chore(3600, services.conversations.prune, first_after=60),
            _Chore(60, lambda: services.embedder.loader.follow(services.settings.model)),
            _Chore(3600, lambda: remove_drafts(paths.state_dir(), depth=3), first_after=1),
        ]
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        while not self._stopped.wait(_TICK_SECONDS):
            for chore in self._chores:
                if time.monotonic() >= chore.due and not self._stopped.is_set():
                    chore.due = time.monotonic() + chore.seconds
                    try:
                        chore.do()
                    except Exception as error:
                        log.exception("upkeep failed with %s; it is tried again", type(error).__name__)

    def _follow_changes(self) -> None:
        settings, projects = self._services.settings, self._services.projects
        loader = self._services.embedder.loader
        if settings.model != loader.settings:
            loader.follow(settings.model)
        self._services.memories.team.follow_settings()
        projects.close_unused(settings.daemon.idle_minutes * 60)
        projects.rescan_due(settings.daemon.rescan_seconds)

    def _report_unusable_folders(self) -> None:
        problems = [f"{folder} {NOT_ANSWERING}" for folder in DISKS.hung()]
        problems += [project.monitor.problem for project in self._services.projects.all()]
        for problem in filter(None, dict.fromkeys(problems)):
            log.warning("%s", problem)

    def _save_activity(self) -> None:
        for project in self._services.projects.all():
            project.activity.flush()

    def _tidy(self) -> None:
        """Once indexing has come to rest after a change, give back the disk and memory that it used."""
        embedder, folders = self._services.embedder, self._services.projects.folders()
        state = [(folder.location, folder.changes) for folder in folders]
        working = [folder for folder in folders if not DISKS.is_hung(folder.location.root)]
        if state != self._tidied_state and not any(f.is_busy or embedder.pending(f.index) for f in working):
            self._tidied_state = state
            for folder in folders:
                folder.reconciler.compact(after_writes=2)
            delete_unused(embedder, open_roots={folder.location.root for folder in folders})
        footprint.return_freed_memory()
