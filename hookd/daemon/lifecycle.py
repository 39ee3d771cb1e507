"""The chores that keep a long-running daemon as small and as true as a fresh one.

The daemon's life: start, watch over itself, and leave by one path whatever the reason.
"""

import asyncio
import faulthandler
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import uvloop

import hookd
from hookd.daemon.allocator import release_memory
from hookd.daemon.commands import dispatch
from hookd.daemon.instance import Instance
from hookd.daemon.server import Server
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.index.embedder import delete_unused

_TICK_SECONDS = 1.0


_CHECK_SECONDS = 0.5
_DRAIN_SECONDS = 3.0
_FROZEN_SECONDS = 60  # a daemon that holds the lock and cannot answer would keep every other out
_SETTLE_SECONDS = 3.0  # for an installer to finish with the other files
_DELETION_SECONDS = 1.0  # closing saves the memories anew, which must not trip up an `rm -r` under way
_UPGRADED = "its code has changed"


log = logging.getLogger(__name__)


@dataclass
class _Chore:
    seconds: float
    do: Callable[[], None]
    first_after: float | None = None
    due: float = field(init=False)

    def __post_init__(self) -> None:
        self.due = time.monotonic() + (self.first_after or self.seconds)


class Upkeep:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._stopped = threading.Event()
        self._swept: object = None
        self._chores = [
            _Chore(0, self._follow_changes),
            _Chore(30, self._save_activity),
            _Chore(30, self._tidy),
            # Early too: a daemon whose state folder was deleted may still have been saving its memories.
            _Chore(60, services.memories.maintain, first_after=3),
            _Chore(60, services.reranker.unload_if_idle),
            _Chore(3600, services.conversations.prune, first_after=60),
            _Chore(60, lambda: services.embedder.loader.follow(services.settings.model)),
            _Chore(300, self._refresh_topics),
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
        self._services.follow_team_settings()
        projects.close_unwanted(settings.daemon.idle_minutes * 60)
        projects.rescan_due(settings.daemon.rescan_seconds)

    def _save_activity(self) -> None:
        for project in self._services.projects.all():
            project.activity.flush()

    def _tidy(self) -> None:
        """Once indexing has come to rest after a change, give back the disk and memory that it used."""
        embedder, folders = self._services.embedder, self._services.projects.folders()
        state = [(folder.location, folder.changes) for folder in folders]
        if state != self._swept and not any(f.is_busy or embedder.pending(f.index) for f in folders):
            self._swept = state
            for folder in folders:
                folder.reconciler.compact(after_writes=2)
            delete_unused(embedder, open_roots={folder.location.root for folder in folders})
        release_memory()

    def _refresh_topics(self) -> None:
        for index in self._services.embedder.indexes():
            index.refresh_topics()


def run(instance: Instance, first_project: str) -> None:
    dispatch.load_handlers()
    faulthandler.register(signal.SIGALRM, chain=True)
    if uvloop.run(Life(instance).live(first_project)) == _UPGRADED:
        instance.restart()


class Life:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._code = _code_stamp()
        self._code_changed = 0.0
        self._ending = asyncio.Event()
        self._reason = ""

    async def live(self, first_project: str) -> str:
        """Serve until there is a reason to stop, and return it."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._end, number.name)

        def stop(reason: str) -> None:
            loop.call_soon_threadsafe(self._end, reason)

        services = Services(stop)
        if first_project:
            with suppress(HookdError):
                services.projects.open(first_project)
        server, upkeep = Server(services), Upkeep(services)
        await server.accept_from(self._instance.listen())
        log.info("hookd %s started as process %d", hookd.__version__, os.getpid())

        while not self._ending.is_set():
            await self._check(services, server)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), _CHECK_SECONDS)

        log.info("stopping: %s", self._reason)
        self._instance.stop_listening()
        server.stop_accepting()
        await _until(lambda: not server.in_flight, _DRAIN_SECONDS)
        upkeep.stop()
        await _until(lambda: not self._instance.is_being_deleted(), _DELETION_SECONDS)
        services.close()
        return self._reason

    def _end(self, reason: str) -> None:
        self._reason = self._reason or reason
        self._ending.set()

    async def _check(self, services: Services, server: Server) -> None:
        signal.alarm(_FROZEN_SECONDS)  # fatal, unless the next check puts it off
        if not self._instance.holds_lock():
            self._end("the state folder was deleted")
        elif not self._instance.holds_socket():
            log.warning("the socket was deleted or exposed; it has been made again")
            server.stop_accepting()
            await server.accept_from(self._instance.listen())
        elif _is_idle(services, server):
            self._end("idle")
        self._check_code()

    def _check_code(self) -> None:
        if (code := _code_stamp()) != self._code:
            self._code, self._code_changed = code, time.monotonic()
        elif self._code_changed and time.monotonic() - self._code_changed > _SETTLE_SECONDS:
            self._end(_UPGRADED if code else "it was uninstalled")


async def _until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)


def _is_idle(services: Services, server: Server) -> bool:
    """Only work on a project counts as use: asking for the status does not keep the daemon alive."""
    projects = services.projects
    if server.in_flight or time.monotonic() - projects.last_used < services.settings.daemon.idle_minutes * 60:
        return False
    return not any(map(projects.is_wanted, projects.all()))


def _code_stamp() -> tuple[int, int] | None:
    try:
        status = os.stat(hookd.__file__)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
