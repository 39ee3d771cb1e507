"""Letting urgent work go ahead of the rest, with which it shares the cores and the interpreter."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BACKGROUND_NICENESS = 10


class Priority:
    """The wait is bounded, so a stream of urgent work slows the rest down but cannot stop it."""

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
    """Only for threads that seldom hold the interpreter: one put off while it does stalls them all."""
    if sys.platform == "linux":  # elsewhere this would lower the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BACKGROUND_NICENESS)


PROMPTS = Priority(0.2)  # ahead of everything
READING = Priority(2.0)  # ahead of embedding: keywords come first
