"""Watches folders, and reports the paths at which something may have changed."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

import watchfiles

from hookd.files import read_start

MAX_WATCHES = 4096

_QUIET_MS = 50  # A burst of changes is reported after this much quiet.
_LONGEST_BURST_MS = 250  # A longer burst is reported in parts.
# FSEvents follows a whole tree with one stream. inotify spends a watch on every folder, even ignored ones.
_WATCHES_WHOLE_TREE = sys.platform == "darwin"
_MOUNTS = "/proc/self/mounts"
# WSL shows Windows drives through these. They accept a watch, and never report what a Windows program saves.
_SILENT_FILE_SYSTEMS = ("9p", "drvfs")


class Watch:
    """One set of folders, watched from a thread of its own until it is stopped or fails."""

    def __init__(self, root: Path, folders: Collection[str], on_hint: Callable[[set[str]], None]) -> None:
        """Return once the watches are in place. `on_hint` gets relative paths, or none if the watch dies."""
        self.folders = frozenset(folders)
        self.failure = ""
        self._root = root
        self._on_hint = on_hint
        self._ends = math.inf
        self._placed = threading.Event()
        threading.Thread(target=self._run, name="watcher", daemon=True).start()
        self._placed.wait()

    def stop(self) -> None:
        self._ends = 0.0

    def stop_soon(self) -> None:
        """Stop after reporting any burst that began before the watch that replaces this one."""
        self._ends = min(self._ends, time.monotonic() + 3 * _LONGEST_BURST_MS / 1000)

    def _run(self) -> None:
        try:
            if reason := _reason_to_poll(self._root):
                raise OSError(reason)
            for changes in watchfiles.watch(
                *([self._root] if _WATCHES_WHOLE_TREE else [self._root / folder for folder in self.folders]),
                recursive=_WATCHES_WHOLE_TREE,
                watch_filter=None,
                debounce=_LONGEST_BURST_MS,
                step=_QUIET_MS,
                stop_event=self,
                ignore_permission_denied=False,  # True would hide the inotify limit too.
                # Under WSL, watchfiles would poll by itself. Ours is cheaper, and sees two saves in a second.
                force_polling=False,
            ):
                changed = {os.path.relpath(path, self._root) for _, path in changes}
                if _WATCHES_WHOLE_TREE:  # Drop what happens in ignored trees, such as node_modules.
                    changed = {path for path in changed if path.rpartition("/")[0] in self.folders}
                if changed:
                    self._on_hint(changed)
        except Exception as error:
            self.failure = str(error) or type(error).__name__
            if self._placed.is_set():
                self._on_hint(set())
        finally:
            self._placed.set()

    def is_set(self) -> bool:
        """Serve as the stop event of watchfiles, which first calls this once its watches are placed."""
        self._placed.set()
        return time.monotonic() >= self._ends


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
    kinds = {}
    for line in read_start(_MOUNTS).splitlines():
        if len(fields := line.split()) > 2:
            kinds[Path(os.fsdecode(fields[1].replace(rb"\040", b" ")))] = os.fsdecode(fields[2])
    kind = next((kinds[folder] for folder in (root, *root.parents) if folder in kinds), "")
    return f"its file system, {kind}, does not report changes" if kind in _SILENT_FILE_SYSTEMS else ""
