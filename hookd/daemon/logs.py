"""The daemon's log, which is bounded in size. Each warning is also an incident in `hookd status`."""

import logging
import sys
import traceback
from logging.handlers import RotatingFileHandler

from hookd import paths
from hookd.lru import LruCache
from hookd.protocol.daemon import Incident

MAX_LOG_BYTES = 500_000  # One older file of the same size is kept too.
_INCIDENTS_KEPT = 20


class _Incidents(logging.Filter):
    """Remembers each warning, and keeps one that comes again and again from filling the log."""

    def __init__(self) -> None:
        super().__init__()
        self.latest: LruCache[str, Incident] = LruCache(_INCIDENTS_KEPT)
        self._written: LruCache[tuple[str, str], bool] = LruCache(_INCIDENTS_KEPT)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        message = paths.printable(record.getMessage())
        self.latest.put(message, Incident(record.created, message))
        # The same message with another traceback is another fault.
        entry = message, _Formatter().formatException(record.exc_info) if record.exc_info else ""
        is_new = not self._written.get(entry)
        self._written.put(entry, True)
        return is_new


class _Formatter(logging.Formatter):
    def formatException(self, ei: "logging._SysExcInfoType") -> str:
        """Leave out the exception's message, which could quote a prompt."""
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + (kind.__name__ if kind else "")


_incidents = _Incidents()


def start() -> None:
    logging.raiseExceptions = False  # The disk may be full.
    handler = RotatingFileHandler(paths.log_file(), maxBytes=MAX_LOG_BYTES, backupCount=1, delay=True)
    handler.addFilter(_incidents)
    handlers: list[logging.Handler] = [handler, *([logging.StreamHandler()] if sys.stderr.isatty() else [])]
    for each in handlers:
        each.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("hookd").addHandler(each)
    logging.getLogger("hookd").setLevel(logging.INFO)
    # Without a handler, libraries would write to stderr, which is a file of unbounded size.
    logging.getLogger().addHandler(logging.NullHandler())


def incidents() -> list[Incident]:
    """Return the latest warnings, oldest first."""
    return _incidents.latest.values()
