"""Watches the folders of every project, and reports the paths at which something may have changed.

One thread reads one stream of changes from watchfiles. A stream's paths are fixed, so whenever a project
gains a folder, the thread opens a new stream and then closes the old one.
"""

import heapq
import logging
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from itertools import chain, islice, zip_longest
from pathlib import Path

import watchfiles

from hookd.disks import DISKS
from hookd.files import file_system_of
from hookd.paths import printable
from hookd.priority import PROMPTS

# For all projects together. watchfiles holds up every other thread while it places the watches.
MAX_WATCHES = 2048

_STEP_MS = 50  # watchfiles looks for changes this often, and reports them after one step without any.
_LONGEST_BURST_MS = 250  # A longer burst is reported in parts.
_RESTART_SECONDS = 0.5
# macOS follows a whole tree with one watch. Linux would spend one on every folder, even in node_modules.
_WATCHES_WHOLE_TREE = sys.platform != "linux"
# WSL shows Windows drives through these. They accept a watch, and never report what a Windows program saves.
_SILENT_FILE_SYSTEMS = ("9p", "drvfs")

_Changes = set[tuple[watchfiles.Change, str]]
# For each absolute path, the watches that want to hear of it, each with its own name for that folder.
_Listeners = dict[str, list[tuple["Watch", str]]]

log = logging.getLogger(__name__)


class Watch:
    """One tree's part of the watcher. Its folders are relative to the root, which is itself "".

    `on_hint` is given the paths to look at, and the root whenever the watch starts or stops working.
    """

    def __init__(self, root: Path, on_hint: Callable[[set[str]], None]) -> None:
        self.root = root
        self.on_hint = on_hint
        # The tree's own thread says what it wants.
        self.essential: set[str] = set()  # The root, and the folders that lead to a document.
        self.spare: list[str] = []  # The other folders, the most useful first.
        # The watcher's thread says what came of it.
        self.folders: set[str] = set()  # Those that are watched.
        self.is_working: bool | None = None  # It is None until the first try.
        self.has_missing_folders = False
        self.is_trusted = True  # It is False from `distrust` until the next reported change.

    @property
    def state(self) -> str:
        if self.is_working is None:
            return "starting"
        return "watching" if self.is_working and self.is_trusted else "polling"

    def follow(self, walked: Collection[str], documents: Collection[str], *, retry: bool) -> None:
        """Ask for the folders of the latest walk to be watched. With `retry`, ask even if that has failed."""
        wanted = folders_to_watch(walked, documents)
        is_same = wanted == (self.essential, self.spare) and not self.has_missing_folders
        needs_try = self.is_working is None or (retry and not self.is_working)
        if is_same and not needs_try:
            return
        self.essential, self.spare = wanted
        if not (reason := _reason_to_poll(self.root)):
            _WATCHER.add(self)
        elif self.is_working is None:
            log.warning("cannot watch %s (%s); polling instead", printable(self.root), reason)
            self.is_working = False

    def distrust(self) -> None:
        """Place the watch anew, and have the tree polled until a change is reported."""
        self.is_trusted = False
        _WATCHER.restart()

    def stop(self) -> None:
        _WATCHER.remove(self)


class _Watcher:
    def __init__(self) -> None:
        self._watches: set[Watch] = set()
        self._is_outdated = threading.Event()
        self._stream: Generator[_Changes, None, None] | None = None
        self._paths: set[str] = set()  # Those at which the stream has a watch that is thought to work.
        self._listeners: _Listeners = {}
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def add(self, watch: Watch) -> None:
        self._watches.add(watch)
        self._is_outdated.set()

    def remove(self, watch: Watch) -> None:
        self._watches.discard(watch)
        self._is_outdated.set()

    def restart(self) -> None:
        self._paths = set()
        self._is_outdated.set()

    def _run(self) -> None:
        while self._stream or self._is_outdated.wait():
            try:
                if self._is_outdated.is_set():
                    self._is_outdated.clear()
                    self._update(list(self._watches))
                if self._stream:
                    self._report(next(self._stream))
            except Exception as error:  # A file whose name is not UTF-8 is enough to end the stream.
                log.warning("the watcher failed (%s); it is started again", type(error).__name__)
                self._stream, self._listeners = None, {}
                for watch in list(self._watches):
                    watch.folders = set()
                time.sleep(_RESTART_SECONDS)
                self.restart()

    def _update(self, watches: list[Watch]) -> None:
        """Watch as many of the wanted folders as the system allows, and tell each tree what came of it."""
        # A watch that is placed on a disk that hangs would freeze the whole daemon.
        present = [watch for watch in watches if DISKS.ask(watch.root, watch.root.is_dir, default=False)]
        for watch in watches:
            watch.has_missing_folders = watch not in present
        essential = [(watch, folder) for watch in present for folder in watch.essential]
        in_turns = zip_longest(*([(watch, folder) for folder in watch.spare] for watch in present))
        room = None if _WATCHES_WHOLE_TREE else max(0, MAX_WATCHES - len(essential))
        spare = list(islice(filter(None, chain.from_iterable(in_turns)), room))

        failure = ""
        for folders in (essential + spare, essential):
            try:
                self._listen(_locate(folders))
            except FileNotFoundError:  # A folder has just gone.
                self._is_outdated.set()
                return
            except OSError as error:  # The old stream goes on, for the trees that need nothing new.
                failure = str(error).partition(" about [")[0]  # The rest names a folder of any project.
            else:
                failure = ""
                break
        self._announce(watches, failure)

    def _listen(self, listeners: _Listeners) -> None:
        """Change to a stream for these folders. The two streams overlap, so that no change is lost."""
        paths = set(listeners)
        if _WATCHES_WHOLE_TREE:
            paths = {str(watch.root) for watch, _ in chain.from_iterable(listeners.values())}
        if paths and paths == self._paths:
            self._listeners = listeners
            return
        PROMPTS.give_way()
        stream = _stream_of(paths) if paths else None
        first_changes = next(stream) if stream else set()
        if self._stream:
            self._report(next(self._stream))
            self._stream.close()
        self._stream, self._paths, self._listeners = stream, paths, listeners
        self._report(first_changes)

    def _announce(self, watches: list[Watch], failure: str) -> None:
        watched: dict[Watch, set[str]] = defaultdict(set)
        for watch, folder in chain.from_iterable(self._listeners.values()):
            watched[watch].add(folder)
        for watch in watches:
            folders = watched[watch]
            hints = folders - watch.folders  # A change in these may have come before their watch.
            is_refused = bool(failure) and not watch.essential <= folders
            is_working = "" in folders and not is_refused
            if is_working != watch.is_working:
                hints.add("")
                if is_refused:
                    log.warning("cannot watch %s (%s); polling instead", printable(watch.root), failure)
            watch.folders, watch.is_working = folders, is_working
            if hints:
                watch.on_hint(hints)

    def _report(self, changes: _Changes) -> None:
        hints: dict[Watch, set[str]] = defaultdict(set)
        for change, path in changes:
            parent, _, name = path.rpartition("/")
            for watch, folder in self._listeners.get(parent, ()):
                hints[watch].add(f"{folder}/{name}" if folder else name)
            if change != watchfiles.Change.modified and path in self._listeners:
                # A watched folder has gone or been replaced, and its watch has ended with it.
                for watch, folder in self._listeners.pop(path):
                    hints[watch].add(folder)
                    watch.folders.discard(folder)
                self._paths.discard(path)
                self._is_outdated.set()
        for watch, paths in hints.items():
            watch.is_trusted = True
            watch.on_hint(paths)


def folders_to_watch(walked: Collection[str], documents: Collection[str]) -> tuple[set[str], list[str]]:
    """Return the folders that must be watched, and the others, with those nearest to a document first."""
    essential = {""} if "" in walked else set()  # A home directory is never walked.
    for path in documents:
        while path and (path := path.rpartition("/")[0]) not in essential:
            essential.add(path)

    def distance(folder: str) -> tuple[bool, int, str]:
        return folder.rpartition("/")[0] not in essential, folder.count("/"), folder

    most = len(walked) if _WATCHES_WHOLE_TREE else MAX_WATCHES
    return essential, heapq.nsmallest(most, set(walked) - essential, key=distance)


def _locate(folders: list[tuple[Watch, str]]) -> _Listeners:
    """Find one absolute path for each folder. Linux reports only one, even if symlinks give it several."""
    listeners: _Listeners = {}
    first_paths: dict[tuple[int, int], str] = {}
    for watch, folder in sorted(folders, key=lambda each: (each[0].root, each[1])):
        path = f"{watch.root}/{folder}" if folder else str(watch.root)
        if not _WATCHES_WHOLE_TREE:
            try:
                status = os.stat(path)
            except OSError:
                watch.has_missing_folders = True
                continue
            path = first_paths.setdefault((status.st_dev, status.st_ino), path)
        listeners.setdefault(path, []).append((watch, folder))
    return listeners


def _stream_of(paths: Collection[str]) -> Generator[_Changes, None, None]:
    """The stream places its watches when it is first read. It yields an empty set after each quiet step."""
    return watchfiles.watch(
        *paths,
        recursive=_WATCHES_WHOLE_TREE,
        watch_filter=None,
        step=_STEP_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_STEP_MS,
        yield_on_timeout=True,
        ignore_permission_denied=False,  # That would also hide that the system has run out of watches.
        force_polling=False,  # Our own polling is cheaper, and sees two saves in a second.
    )


def _reason_to_poll(root: Path) -> str:
    """Return why a watch on this folder is not to be relied on, or "" if it is."""
    if os.environ.get("WATCHFILES_FORCE_POLLING", "").lower() not in ("", "false", "disable", "disabled"):
        return "WATCHFILES_FORCE_POLLING is set"
    if os.fsencode(root).decode(errors="replace") != str(root):
        return "its path is not valid UTF-8"
    kind = file_system_of(root)
    return f"its file system, {kind}, does not report changes" if kind in _SILENT_FILE_SYSTEMS else ""


_WATCHER = _Watcher()
