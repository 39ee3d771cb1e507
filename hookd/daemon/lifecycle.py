"""Starts the daemon, checks on it twice a second, and stops it by one path whatever the reason."""

import asyncio
import faulthandler
import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvloop

import hookd
from hookd.daemon import builds
from hookd.daemon.commands import dispatch
from hookd.daemon.instance import Instance
from hookd.daemon.server import Server
from hookd.daemon.services import Services
from hookd.daemon.upkeep import Upkeep
from hookd.disks import DISKS

_CHECK_SECONDS = 0.5
_ACCEPT_SECONDS = 0.01
_DRAIN_SECONDS = 3.0
_FROZEN_SECONDS = 60  # A frozen daemon is killed, because its lock would keep every other daemon out.
_SETTLE_SECONDS = 3.0  # After the code changes, an installer gets this long to finish with the other files.
# Closing writes the memories again. If the state folder is being deleted, that must not make `rm -r` fail.
_DELETION_SECONDS = 1.0
_UPGRADED = "its code has changed"


log = logging.getLogger(__name__)


def run(instance: Instance, first_project: str) -> None:
    builds.running()
    dispatch.load_handlers()
    faulthandler.register(signal.SIGALRM, chain=True)
    if uvloop.run(Daemon(instance).serve(first_project)) == _UPGRADED:
        instance.restart()


class Daemon:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._code = _code_stamp()
        self._code_changed = 0.0
        self._ending = asyncio.Event()
        self._reason = ""

    async def serve(self, first_project: str) -> str:
        """Serve until there is a reason to stop, and return it."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._end, number.name)

        def stop(reason: str) -> None:
            loop.call_soon_threadsafe(self._end, reason)

        services = Services(stop)
        if first_project:
            DISKS.ask(Path(first_project), lambda: services.projects.open_at(first_project), default=None)
        server, upkeep = Server(services), Upkeep(services)
        await server.accept_from(self._instance.listen())
        log.info("hookd %s started as process %d", hookd.__version__, os.getpid())

        while not self._ending.is_set():
            await self._check(services, server)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), _CHECK_SECONDS)

        log.info("stopping: %s", self._reason)
        self._instance.stop_listening()
        await asyncio.sleep(_ACCEPT_SECONDS)  # A client that has just connected is still owed an answer.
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
        signal.alarm(_FROZEN_SECONDS)  # The alarm is fatal, unless the next check sets it again.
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
    return not any(map(projects.is_in_use, projects.all()))


def _code_stamp() -> tuple[int, int] | None:
    try:
        status = os.stat(hookd.__file__)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
