"""Waiting until a project is embedded, with progress for the command that waits."""

import time
from collections.abc import Generator

from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.wire import Progress

REPORT_SECONDS = 0.1
_STALLED_SECONDS = 300


def until_embedded(services: Services, project: Project) -> Generator[Progress]:
    embedder = services.embedder
    embedder.slot.wait()
    embedder.wake()
    total, before, moved = 0, 0, time.monotonic()
    while pending := sum(map(embedder.pending, project.shelves())):
        if pending != before or embedder.slot.state == "fetching":
            before, moved = pending, time.monotonic()
        elif time.monotonic() - moved > _STALLED_SECONDS:
            raise HookdError("embedding has stalled, though keywords work; see hookd status")
        total = max(total, pending)
        yield Progress("Embedding" if embedder.slot.model else "Getting the model", total - pending, total)
        time.sleep(REPORT_SECONDS)
