"""Checks on one open project, in a thread of its own: every second while it is in use, and seldom otherwise.

Everything periodic that looks at a project's disk is done here, so a disk that hangs stops only this thread.
Upkeep and `hookd status` read what it has found.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hookd.disks import DISKS, NOT_ANSWERING, HungFolderError
from hookd.memories.service import MemoryService

_CHECK_SECONDS = 1.0
_IN_USE_SECONDS = 8.0  # A project counts as in use for this long after a hook or command.
_UNUSED_CHECK_SECONDS = 30.0
_RECORD_SECONDS = 60.0  # How often a project that is in use has its remote, commits and files recorded.

log = logging.getLogger(__name__)


class ProjectMonitor:
    def __init__(self, root: Path, memories: MemoryService) -> None:
        self.is_gone = False
        self._was_used = True  # Since its record was last updated.
        self.identified = threading.Event()  # It is clear while hookd works out whose memories these are.
        self._root = root
        self._memories = memories
        self._read_error = ""
        self._recorded = self._last_used = time.monotonic()
        self._woken = threading.Event()
        self._stopped = False

    def start(self, follow_settings: Callable[[], None], prepare: Callable[[], None]) -> None:
        """Each check calls both functions. Only `prepare` may be slow on a disk that works."""
        arguments = follow_settings, prepare
        threading.Thread(target=self._run, args=arguments, name="monitor", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._woken.set()

    @property
    def problem(self) -> str:
        """Why the project's folder cannot be used, or "" if it can."""
        if DISKS.is_hung(self._root):
            return f"{self._root} {NOT_ANSWERING}"
        return self._read_error

    def note_use(self) -> None:
        """Note a hook or command. Check at once after a rest, or if another folder has taken its place."""
        was_unused = self._is_unused()
        self._was_used, self.is_gone, self._last_used = True, False, time.monotonic()
        if not self._memories.is_identified(self._root):
            self.identified.clear()
            self._woken.set()
        elif was_unused:
            self._woken.set()

    def look(self) -> bool:
        """Open the project's folder, note what came of it, and tell whether it worked."""
        self.is_gone, problem = False, ""
        try:
            os.close(os.open(self._root, os.O_RDONLY | os.O_DIRECTORY))
        except (FileNotFoundError, NotADirectoryError):
            self.is_gone = True
        except OSError as error:
            problem = f"{self._root} cannot be read ({error.strerror}); check its permissions and its disk"
        self._read_error = problem
        return not (self.is_gone or problem)

    def _run(self, follow_settings: Callable[[], None], prepare: Callable[[], None]) -> None:
        while not self._stopped:
            self._woken.clear()
            try:
                with suppress(HungFolderError):
                    self._check(follow_settings, prepare)
            except Exception:
                log.exception("checking on %s failed; it is tried again", self._root)
            if not self._woken.is_set():
                self.identified.set()  # Nobody waits for a check that has failed.
            self._woken.wait(_UNUSED_CHECK_SECONDS if self._is_unused() else _CHECK_SECONDS)

    def _is_unused(self) -> bool:
        return time.monotonic() - self._last_used > _IN_USE_SECONDS

    def _check(self, follow_settings: Callable[[], None], prepare: Callable[[], None]) -> None:
        with DISKS.using(self._root):
            if not self.look():
                return
            follow_settings()
        # The rest may run git, which can be slow on a disk that works.
        self._memories.identify(self._root)
        self.identified.set()
        prepare()
        is_due = self._was_used and time.monotonic() - self._recorded > _RECORD_SECONDS
        if is_due:
            self._was_used, self._recorded = False, time.monotonic()
        self._memories.update_record(self._root, always=is_due)
