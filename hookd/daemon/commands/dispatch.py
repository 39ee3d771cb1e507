"""Finds the handler for a command's request, and turns its result or its failure into replies."""

import importlib
import logging
import os
import pkgutil
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

import msgspec

from hookd import __version__, paths
from hookd.daemon import builds
from hookd.daemon.commands import __name__, __path__
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.wire import Envelope, Reply, Request, unknown_fields

Handler = TypeVar("Handler", bound=Callable[[Services, Any], Any])

_ANSWERED_FOR_ANY_RELEASE = ("Status", "Stop")
# After any other request, a daemon that was started for one check stays.
_PASSING = ("Check", "Audit", "Status", "GetStatusLine", "StopIfUnwanted")
_methods: dict[str, tuple[type[Request[Any]], Callable[[Services, Any], Any]]] = {}

log = logging.getLogger(__name__)


def handles(request: type[Request[Any]]) -> Callable[[Handler], Handler]:
    """Register a request's handler. It runs on a worker thread, and a slow one may yield `Progress`."""

    def register(handler: Handler) -> Handler:
        _methods[request.method()] = request, handler
        return handler

    return register


def load_handlers() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


def replies(services: Services, payload: bytes) -> Iterator[Reply]:
    """Yield the replies to one request. Whatever goes wrong is caught here, and becomes an error reply."""
    try:
        envelope = _decode(payload, Envelope)
        if envelope.method not in _ANSWERED_FOR_ANY_RELEASE:
            if builds.is_outranked_by(envelope.version, os.fsdecode(envelope.code)):
                services.stop(builds.OUTRANKED)
                yield Reply(outdated=True)
                return
            _refuse_unknown_fields(payload, envelope)
        if envelope.method not in _methods:
            raise _not_known(f"the request {envelope.method}")
        kind, handler = _methods[envelope.method]
        request = _decode(envelope.arguments, kind)
        _refuse_unknown_fields(envelope.arguments, request)
        if envelope.method not in _PASSING:
            services.is_wanted = True
        result = handler(services, request)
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
        raise HookdError(f"malformed request ({error}); {_remedy()}") from None


def _refuse_unknown_fields(payload: bytes | msgspec.Raw, decoded: msgspec.Struct) -> None:
    """Carrying out the rest of such a request would report success for something that was not asked for."""
    for name in unknown_fields(_decode(payload, object), decoded):
        raise _not_known(f"the field {name}")


def _not_known(what: str) -> HookdError:
    return HookdError(f"the daemon does not know {what}, so nothing was done; {_remedy()}")


def _remedy() -> str:
    return (
        f"the daemon is hookd {__version__} from {builds.running().folder}, so upgrade this installation "
        "to match, or restart Claude Code if you have just upgraded"
    )


def _with_progress(work: Generator[Any, None, Any]) -> Generator[Reply, None, Any]:
    try:
        while True:
            yield Reply(progress=next(work))
    except StopIteration as finished:
        return finished.value


def _failure(message: str) -> Reply:
    return Reply(error=paths.printable(message))
