"""Requests that write memories."""

from hookd.daemon.dispatch import handles
from hookd.daemon.services import Services
from hookd.index.memories import writing
from hookd.protocol.memories import Forget, Found, Remember, Remembered


@handles(Remember)
def remember(services: Services, request: Remember) -> Remembered:
    return writing.remember(services.memories, services.projects.open(request.folder).root, request)


@handles(Forget)
def forget(services: Services, request: Forget) -> Found:
    return writing.forget(
        services.memories, services.projects.open(request.folder).root, request.id, request.purge
    )
