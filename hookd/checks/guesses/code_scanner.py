"""Keeps each project's counts of the names in its code, and has them scanned again in the background."""

import logging
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from hookd import paths
from hookd.checks.guesses.scan import NameCounts
from hookd.lru import LruCache

RESCAN_SECONDS = 600
_LONGEST_SCAN_SECONDS = 300
_MOST_PROJECTS = 32
_AT_ONCE = 3  # More than one, so that a project on a disk that hangs does not stop the others' scans.

log = logging.getLogger(__name__)


@dataclass
class _Scans:
    counts: NameCounts = field(default_factory=NameCounts)
    latest: Future[None] | None = None
    due: float = 0.0


class CodeScanner:
    def __init__(self) -> None:
        self._projects: LruCache[Path, _Scans] = LruCache(_MOST_PROJECTS)
        self._workers = ThreadPoolExecutor(_AT_ONCE, "scan")
        self._processes: set[subprocess.Popen[bytes]] = set()

    def counts(self, root: Path) -> NameCounts:
        """Return the latest counts at once, and start a scan if one is due. They are empty at first."""
        scans = self._projects.get(root) or self._projects.setdefault(root, _Scans())
        if time.monotonic() >= scans.due and (scans.latest is None or scans.latest.done()):
            self.rescan(root)
        return scans.counts

    def rescan(self, root: Path) -> Future[None]:
        """Start a scan. When the future resolves, `counts` reflects the files as they were at this call."""
        scans = self._projects.setdefault(root, _Scans())
        scans.due = time.monotonic() + RESCAN_SECONDS
        scans.latest = self._workers.submit(self._scan, root, scans, scans.latest)
        return scans.latest

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)
        for process in list(self._processes):
            process.kill()

    def _scan(self, root: Path, scans: _Scans, previous: Future[None] | None) -> None:
        if previous:
            previous.exception()  # Wait for it. If it saw the same files, this scan ends at once.
        if paths.contains_home(root):
            return
        saved = paths.index_dir(root) / "names.npz"
        if not scans.counts.files:
            scans.counts = NameCounts.load(saved)
        command = [sys.executable, "-I", "-m", "hookd.checks.guesses.scan", str(root), str(saved)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            self._processes.add(process)
            try:
                errors = process.communicate(timeout=_LONGEST_SCAN_SECONDS)[1]
            except subprocess.TimeoutExpired:
                process.kill()
                errors = b"it took too long"
            finally:
                self._processes.discard(process)
        if process.returncode == 0:
            scans.counts = NameCounts.load(saved)
        elif cause := errors.decode(errors="replace").strip().rpartition("\n")[2]:
            log.warning("cannot scan the code of %s (%s); edits are checked less closely", root, cause)
