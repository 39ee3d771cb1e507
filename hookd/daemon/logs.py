"""The bounded log. Warnings are also incidents, which `hookd status` shows."""

import logging
import sys
import traceback
from logging.handlers import RotatingFileHandler

from hookd import paths
from hookd.protocol.daemon import Incident

MAX_LOG_BYTES = 500_000  # and one older file of the same size
_INCIDENTS_KEPT = 20


class _Incidents(logging.Filter):
    """Remembers each warning, and keeps one that comes again and again from filling the log."""

    def __init__(self) -> None:
        super().__init__()
        self.times: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        message = paths.printable(record.getMessage())
        is_new = self.times.pop(message, None) is None
        self.times[message] = record.created
        if len(self.times) > _INCIDENTS_KEPT:
            self.times.pop(next(iter(self.times)), None)
        return is_new


class _Formatter(logging.Formatter):
    def formatException(self, ei: "logging._SysExcInfoType") -> str:
        """Without the exception's message, which could quote a prompt."""
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + (kind.__name__ if kind else "")


_incidents = _Incidents()


def start() -> None:
    logging.raiseExceptions = False  # a full disk
    handler = RotatingFileHandler(paths.log_file(), maxBytes=MAX_LOG_BYTES, backupCount=1, delay=True)
    handler.addFilter(_incidents)
    handlers: list[logging.Handler] = [handler, *([logging.StreamHandler()] if sys.stderr.isatty() else [])]
    for each in handlers:
        each.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("hookd").addHandler(each)
    logging.getLogger("hookd").setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())  # or libraries would write to the unbounded stderr


def incidents() -> list[Incident]:
    """Oldest first."""
    return [Incident(time, message) for message, time in list(_incidents.times.items())]
