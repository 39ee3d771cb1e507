"""Finds the handler for a command's request, and turns its result or its failure into replies."""

import importlib
import logging
import pkgutil
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

import msgspec

from hookd import __version__, paths
from hookd.daemon.commands import __name__, __path__
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.wire import Envelope, Reply, Request, is_newer

Handler = TypeVar("Handler", bound=Callable[[Services, Any], Any])

_ANSWERED_FOR_ANY_RELEASE = ("Status", "Stop")
_methods: dict[str, tuple[type[Request[Any]], Callable[[Services, Any], Any]]] = {}

log = logging.getLogger(__name__)


def handles(request: type[Request[Any]]) -> Callable[[Handler], Handler]:
    """Register a request's handler. It runs on a worker thread, and a slow one may yield `Progress`."""

    def register(handler: Handler) -> Handler:
        _methods[request.__name__] = request, handler
        return handler

    return register


def load_handlers() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


def replies(services: Services, payload: bytes) -> Iterator[Reply]:
    """Yield the replies to one request. Whatever goes wrong is caught here, and becomes an error reply."""
    try:
        envelope = _decode(payload, Envelope)
        if is_newer(envelope.version, than=__version__) and envelope.method not in _ANSWERED_FOR_ANY_RELEASE:
            services.stop("a newer release is installed")
            yield Reply(outdated=True)
            return
        if envelope.method not in _methods:
            raise HookdError("the running daemon does not know this request; run hookd stop and try again")
        request, handler = _methods[envelope.method]
        result = handler(services, _decode(envelope.arguments, request))
        if isinstance(result, Generator):
            result = yield from _with_progress(result)
        yield Reply(result=msgspec.Raw(msgspec.json.encode(result)))
    except HookdError as error:
        yield _failure(str(error))
    except OSError as error:
        yield _failure(f"{error}; check the path, its permissions and the free space")
    except Exception as error:
        log.exception("a request failed with %s", type(error).__name__)
        yield _failure(f"unexpected {type(error).__name__}; please report it, with {paths.log_file()}")


def _decode(payload: bytes | msgspec.Raw, kind: type[Any]) -> Any:
    try:
        return msgspec.json.decode(payload, type=kind)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise HookdError(f"malformed request ({error}); correct it and try again") from None


def _with_progress(work: Generator[Any, None, Any]) -> Generator[Reply, None, Any]:
    try:
        while True:
            yield Reply(progress=next(work))
    except StopIteration as finished:
        return finished.value


def _failure(message: str) -> Reply:
    return Reply(error=paths.printable(message))
