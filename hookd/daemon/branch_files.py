"""Finds the files that have changed on a project's branch, committed or not."""

import threading
from contextlib import suppress
from pathlib import Path

from hookd.checks.work_tree import WorkTree
from hookd.git import GitError, ask_git

_MOST_FILES = 100
_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class BranchFiles:
    """Git runs in a thread of its own, so nobody waits for it longer than they choose to."""

    def __init__(self, root: Path) -> None:
        self.paths: tuple[str, ...] = ()  # As of the last look that came to an end.
        self._root = root
        self._looking: threading.Thread | None = None
        self._lock = threading.Lock()

    def refresh(self, wait_seconds: float) -> None:
        with self._lock:
            if not (self._looking and self._looking.is_alive()):
                self._looking = threading.Thread(target=self._look, name="branch", daemon=True)
                self._looking.start()
            looking = self._looking
        looking.join(max(wait_seconds, 0))

    def _look(self) -> None:
        paths = []
        with suppress(GitError):  # Outside git, there is no branch.
            paths += WorkTree(self._root).uncommitted()
            paths += self._committed()
        self.paths = tuple(dict.fromkeys(paths))[:_MOST_FILES]

    def _committed(self) -> list[str]:
        for trunk in _TRUNKS:
            with suppress(GitError):
                base = ask_git(self._root, "merge-base", trunk, "HEAD").strip()
                listed = ask_git(self._root, "diff-tree", "-r", "--name-only", "-z", base, "HEAD")
                return listed.split("\0")[:-1]
        return []
