"""Lets urgent work go ahead of background work, with which it shares the cores and the interpreter."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BACKGROUND_NICENESS = 10


class Priority:
    """Background work pauses while any urgent work is under way.

    Each pause is bounded, so a stream of urgent work slows the background work down but cannot stop it.
    Urgent work that has taken very long is no longer waited for, since it may be stuck on a disk.
    """

    def __init__(self, longest_wait_seconds: float, stuck_seconds: float) -> None:
        self._longest_wait = longest_wait_seconds
        self._stuck_seconds = stuck_seconds
        self._started: list[float] = []  # When each piece of urgent work began, the latest last.
        self._changed = threading.Condition()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        with self._changed:
            self._started.append(started := time.monotonic())
        try:
            yield
        finally:
            with self._changed:
                self._started.remove(started)
                self._changed.notify_all()

    def give_way(self) -> None:
        """Background work calls this between its steps."""
        with self._changed:
            self._changed.wait_for(self._is_clear, self._longest_wait)

    def _is_clear(self) -> bool:
        return not self._started or time.monotonic() - self._started[-1] > self._stuck_seconds


def lower_this_thread() -> None:
    """Leave the cores to the person's own programs.

    Use this only in a thread that seldom holds the interpreter. If the system sets a thread aside while it
    does, every other thread stalls too.
    """
    if sys.platform == "linux":  # Elsewhere this would lower the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BACKGROUND_NICENESS)


PROMPTS = Priority(0.2, 5.0)  # Answering a hook goes ahead of reading files and of embedding.
READING = Priority(2.0, 60.0)  # Reading files goes ahead of embedding, so that keywords work sooner.
