"""Lets urgent work go ahead of background work, with which it shares the cores and the interpreter."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BACKGROUND_NICENESS = 10


class Priority:
    """Background work pauses while any urgent work is under way.

    Each pause is bounded, so a stream of urgent work slows the background work down but cannot stop it.
    """

    def __init__(self, longest_wait_seconds: float) -> None:
        self._longest_wait = longest_wait_seconds
        self._urgent = 0
        self._changed = threading.Condition()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        with self._changed:
            self._urgent += 1
        try:
            yield
        finally:
            with self._changed:
                self._urgent -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        """Background work calls this between its steps."""
        with self._changed:
            self._changed.wait_for(lambda: not self._urgent, self._longest_wait)


def lower_this_thread() -> None:
    """Leave the cores to the person's own programs.

    Use this only in a thread that seldom holds the interpreter. If the system sets a thread aside while it
    does, every other thread stalls too.
    """
    if sys.platform == "linux":  # Elsewhere this would lower the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BACKGROUND_NICENESS)


PROMPTS = Priority(0.2)  # Answering a hook goes ahead of reading files and of embedding.
READING = Priority(2.0)  # Reading files goes ahead of embedding, so that keywords work sooner.
