"""Keeps a disk that hangs, such as a lost network mount, from using up the daemon's threads.

A call on such a disk cannot be interrupted. So calls are counted by folder: only a few may be under way in
one folder, and once one of them has hung, the next are refused at once.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from hookd.errors import HookdError

HUNG_SECONDS = 2.0
NOT_ANSWERING = "is not answering; check the disk or mount that it is on"
_MOST_CALLS_IN_A_FOLDER = 4
_START_SECONDS = 0.25  # `ask` waits this much longer, so that its call counts as hung by then.

Answer = TypeVar("Answer")


class HungFolderError(HookdError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"{folder} {NOT_ANSWERING}")


class Disks:
    def __init__(self) -> None:
        self._started: dict[Path, list[float]] = {}  # When each call under way began, the oldest first.
        self._changed = threading.Condition()

    @contextmanager
    def using(self, folder: Path) -> Iterator[None]:
        """Count the block as one short call in a folder. Raise HungFolderError if an earlier one hangs."""
        with self._changed:
            self._refuse_if_hung(folder)
            while len(calls := self._started.setdefault(folder, [])) >= _MOST_CALLS_IN_A_FOLDER:
                self._changed.wait(calls[0] + HUNG_SECONDS - time.monotonic())
                self._refuse_if_hung(folder)
            calls.append(started := time.monotonic())
        try:
            yield
        finally:
            with self._changed:
                calls.remove(started)
                if not calls:
                    del self._started[folder]
                self._changed.notify_all()

    def ask(self, folder: Path, question: Callable[[], Answer], default: Answer) -> Answer:
        """Look at a folder from a spare thread. Return `default` if the folder hangs or cannot be read."""
        answer: Future[Answer] = Future()

        def look() -> None:
            try:
                with self.using(folder):
                    answer.set_result(question())
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=look, name="disk", daemon=True).start()
        try:
            return answer.result(HUNG_SECONDS + _START_SECONDS)
        except (OSError, HookdError):  # TimeoutError is an OSError.
            return default

    def hung(self) -> list[Path]:
        with self._changed:
            now = time.monotonic()
            return [folder for folder, calls in self._started.items() if now - calls[0] >= HUNG_SECONDS]

    def is_hung(self, folder: Path) -> bool:
        return any(map(folder.is_relative_to, self.hung()))

    def _refuse_if_hung(self, folder: Path) -> None:
        if self.is_hung(folder):
            raise HungFolderError(folder)


DISKS = Disks()
