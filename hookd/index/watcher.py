"""Watches folders, and reports the paths at which something may have changed."""

import logging
import os
import select
import socket
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hookd.files import file_system_of

if sys.platform == "linux" or TYPE_CHECKING:
    from inotify_simple import INotify, flags

MAX_WATCHES = 4096

_QUIET_SECONDS = 0.025  # A burst of changes is reported after this much quiet.
_LONGEST_BURST_SECONDS = 0.25  # A longer burst is reported in parts.
_STEP_MS = 100  # watchfiles cannot block. It wakes this often, and takes one such step for quiet.
# FSEvents follows a whole tree with one stream. inotify spends a watch on every folder, even ignored ones.
_WATCHES_WHOLE_TREE = sys.platform != "linux"
# WSL shows Windows drives through these. They accept a watch, and never report what a Windows program saves.
_SILENT_FILE_SYSTEMS = ("9p", "drvfs")

# It is given relative paths. The root, "", means that anything may have changed and the watch may be dead.
OnHint = Callable[[set[str]], None]

log = logging.getLogger(__name__)


class Watch(ABC):
    """Reports the changes in some of a tree's folders, from a thread of its own, until it is stopped.

    One thread calls all of its methods.
    """

    def __init__(self, root: Path, on_hint: OnHint) -> None:
        self.folders: set[str] = set()
        self.unchecked: set[str] = set()  # A change in these folders may have preceded their watch.
        self._root = root
        self._on_hint = on_hint
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    @abstractmethod
    def add(self, folders: Iterable[str]) -> None:
        """Watch the folders that are now at these paths. Raise OSError if watches run out."""

    @abstractmethod
    def remove(self, folders: Iterable[str]) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def _bursts(self) -> Iterator[set[str]]:
        """Yield the paths of each burst of changes."""

    def _run(self) -> None:
        try:
            for changed in filter(None, self._bursts()):
                self._on_hint(changed)
        except Exception as error:
            self._failed(error)

    def _failed(self, error: Exception) -> None:
        log.warning("the watcher of %s failed (%s); it is started again", self._root, error)
        self._on_hint({""})


class _FolderWatch(Watch):
    """Has an inotify watch on each folder, and sleeps until the kernel has something to report."""

    def __init__(self, root: Path, on_hint: OnHint) -> None:
        self._inotify = INotify()
        self._numbers: dict[str, int] = {}  # The kernel's number for each folder's watch.
        self._paths: dict[int, frozenset[str]] = {}  # A symlink can give one folder several paths.
        self._stop_signal, self._stopper = socket.socketpair()
        super().__init__(root, on_hint)

    def add(self, folders: Iterable[str]) -> None:
        entries = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        content = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
        mask = entries | content | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR | flags.EXCL_UNLINK
        for folder in folders:
            try:
                number = self._inotify.add_watch(f"{self._root}/{folder}", mask)
            except (FileNotFoundError, NotADirectoryError):  # It has gone since it was walked.
                self.remove([folder])
                self.unchecked.add(folder)
                continue
            if number != self._numbers.get(folder):  # A folder that was made again gets a new number.
                self.remove([folder])
                self._numbers[folder] = number
                self._paths[number] = self._paths.get(number, frozenset()) | {folder}
                self.folders.add(folder)
                self.unchecked.add(folder)

    def remove(self, folders: Iterable[str]) -> None:
        for folder in self.folders.intersection(folders):
            self.folders.remove(folder)
            self.unchecked.discard(folder)
            number = self._numbers.pop(folder)
            self._paths[number] -= {folder}
            if not self._paths[number]:
                del self._paths[number]
                with suppress(OSError):  # The kernel has already removed the watch of a deleted folder.
                    self._inotify.rm_watch(number)

    def stop(self) -> None:
        self.remove(self.folders)  # The next watch may need them at once.
        self._stopper.close()

    def _run(self) -> None:
        with self._inotify, self._stop_signal:
            super()._run()
            self._stop_signal.recv(1)  # Even after a failure, `add` may be called until the watch is stopped.

    def _bursts(self) -> Iterator[set[str]]:
        waiting = select.poll()
        waiting.register(self._inotify, select.POLLIN)
        waiting.register(self._stop_signal, select.POLLIN)
        while self._stop_signal.fileno() not in dict(waiting.poll()):
            changed: set[str] = set()
            ends = time.monotonic() + _LONGEST_BURST_SECONDS
            while time.monotonic() < ends and (events := self._inotify.read(timeout=0)):
                for event in events:
                    if event.mask & flags.Q_OVERFLOW:
                        changed.add("")
                    for folder in self._paths.get(event.wd, ()):
                        changed.add(f"{folder}/{event.name}".strip("/"))
                time.sleep(_QUIET_SECONDS)
            yield changed


class _TreeWatch(Watch):
    """Has one stream for the whole tree, and drops what happens in other folders, such as node_modules."""

    def __init__(self, root: Path, on_hint: OnHint) -> None:
        self._is_stopped = False
        self._started: Future[None] = Future()
        super().__init__(root, on_hint)
        self._started.result()

    def add(self, folders: Iterable[str]) -> None:
        new = set(folders) - self.folders
        self.folders |= new
        self.unchecked |= new

    def remove(self, folders: Iterable[str]) -> None:
        self.folders.difference_update(folders)

    def stop(self) -> None:
        self._is_stopped = True

    def is_set(self) -> bool:
        """Serve as the stop event of watchfiles, which first calls this once its stream has started."""
        if not self._started.done():
            self._started.set_result(None)
        return self._is_stopped

    def _bursts(self) -> Iterator[set[str]]:
        import watchfiles  # Imported late, because Linux does without it.

        for changes in watchfiles.watch(
            self._root,
            watch_filter=None,
            debounce=int(1000 * _LONGEST_BURST_SECONDS),
            step=_STEP_MS,
            stop_event=self,
            ignore_permission_denied=False,
            force_polling=False,  # Our own polling is cheaper, and sees two saves in a second.
        ):
            changed = (os.path.relpath(path, self._root) for _, path in changes)
            yield {"" if path == "." else path for path in changed if path.rpartition("/")[0] in self.folders}

    def _failed(self, error: Exception) -> None:
        if self._started.done():
            super()._failed(error)
        else:
            self._started.set_exception(OSError(str(error) or type(error).__name__))


def start_watch(root: Path, on_hint: OnHint) -> Watch:
    """Return a watch that has no folders yet. Raise OSError if this tree has to be polled."""
    if reason := _reason_to_poll(root):
        raise OSError(reason)
    return _TreeWatch(root, on_hint) if _WATCHES_WHOLE_TREE else _FolderWatch(root, on_hint)


def folders_to_watch(walked: Collection[str], documents: Collection[str]) -> list[set[str]]:
    """Return sets of folders to try watching: as many as is reasonable, then only those with documents."""
    essential = {""}
    for path in documents:
        while (path := path.rpartition("/")[0]) not in essential:
            essential.add(path)
    if _WATCHES_WHOLE_TREE:
        return [essential.union(walked)]
    others = sorted(set(walked) - essential, key=lambda folder: (folder.count("/"), folder))
    generous = essential.union(others[: max(0, MAX_WATCHES - len(essential))])
    return [generous] if generous == essential else [generous, essential]


def _reason_to_poll(root: Path) -> str:
    """Return why a watch on this folder is not to be relied on, or "" if it is."""
    if os.environ.get("WATCHFILES_FORCE_POLLING", "").lower() not in ("", "false", "disable", "disabled"):
        return "WATCHFILES_FORCE_POLLING is set"
    kind = file_system_of(root)
    return f"its file system, {kind}, does not report changes" if kind in _SILENT_FILE_SYSTEMS else ""
