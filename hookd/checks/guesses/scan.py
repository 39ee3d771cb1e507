"""Counts how many of a project's source files use each term. Run as a module, it takes ROOT and OUTPUT.

The counts tell a name that is new to the project from one that is everywhere in it. The scan runs in a
process of its own, at a low priority, so that it never competes with a hook for the daemon's interpreter.
Only hashes and counts are saved.
"""

import hashlib
import io
import math
import os
import sys
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from hookd.access.policy import Access
from hookd.checks.change import added_lines, removed_lines
from hookd.checks.guesses.code_files import is_checked
from hookd.checks.guesses.names import NAME, name_terms
from hookd.events import Change
from hookd.files import read_start, replace_file

MAX_FILES = 20_000
MAX_FILE_BYTES = 48_000  # Only the start of a longer file is read.
MAX_SECONDS = 60  # Of processor time. The files that are left by then are not counted.
# A name is in wide use if at least this many files have it, and at least this share of all files.
WIDE_USE_FILES, WIDE_USE_SHARE = 4, 0.002
_MOST_LISTED = 200_000
_NICENESS = 15


@dataclass(frozen=True)
class NameCounts:
    """For each term, the number of files that have it in their text or their path."""

    files: int = 0  # How many were counted. It is 0 until a scan has finished.
    hashes: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(1, np.uint32))  # Sorted.
    counts: NDArray[np.uint16] = field(default_factory=lambda: np.zeros(1, np.uint16))
    fingerprint: str = ""  # It changes when any of the files does.

    @classmethod
    def of(cls, files: Iterable[tuple[str, bytes]], fingerprint: str = "") -> Self:
        """Count the terms of some files, each given as its path and its content."""
        counts: Counter[int] = Counter()
        hashes_of: dict[str, list[int]] = {}
        total = 0
        for path, content in files:
            # Names are ASCII, so the encoding of the rest does not matter.
            text = content[:MAX_FILE_BYTES].decode("ascii", errors="replace")
            if "\0" in text or not is_checked(path, text):
                continue
            names = set(NAME.findall(f"{path}\n{text}"))
            for name in names.difference(hashes_of):
                hashes_of[name] = [_hash(term) for term in name_terms(name).all]
            counts.update({each for name in names for each in hashes_of[name]})
            total += 1
        hashes = sorted(counts or [0])
        return cls(
            total, np.array(hashes, np.uint32), np.array([counts[h] for h in hashes], np.uint16), fingerprint
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the saved counts, or empty ones if there are none that can be read."""
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
            return cls(int(saved["files"]), saved["hashes"], saved["counts"], str(saved["fingerprint"]))
        return cls()

    def save(self, path: Path) -> None:
        content = io.BytesIO()
        np.savez(content, **vars(self))
        replace_file(path, content.getvalue(), durable=False)

    def before(self, root: Path, changes: Sequence[Change]) -> "NameCounts":
        """Return the counts without these changes, so that a name which they spread still counts as new."""
        now = {change.path: read_start(root / change.path) for change in changes}
        earlier = [(c.path, _undone(c, now[c.path])) for c in changes if not c.is_new_file]
        lost, regained = NameCounts.of(file for file in now.items() if file[1]), NameCounts.of(earlier)
        hashes, places = np.unique(np.r_[self.hashes, regained.hashes, lost.hashes], return_inverse=True)
        counts = np.bincount(places, np.r_[self.counts, regained.counts, -lost.counts.astype(np.int64)])
        return NameCounts(self.files, hashes, counts.clip(0).astype(np.uint16))

    def files_with(self, terms: Sequence[str]) -> NDArray[np.int64]:
        wanted = np.fromiter(map(_hash, terms), np.uint32, len(terms))
        places = self.hashes.searchsorted(wanted).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == wanted, self.counts[places], 0).astype(np.int64)

    def is_widely_used(self, term: str, share: float = WIDE_USE_SHARE) -> bool:
        return bool(self.files_with([term])[0] >= max(WIDE_USE_FILES, share * self.files))

    def rarity(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """Return 1 for a term that at most one file has, down to 0 for one that every file has."""
        files = self.files_with(terms).clip(1, self.files + 1)
        return np.asarray(1 - np.log(files) / math.log(self.files + 2))


def scan(root: Path, paths: Sequence[str], output: Path) -> None:
    """Count the names in these files and save the counts, unless the saved ones are still current."""
    chosen = sample(paths)
    fingerprint = _fingerprint(root, chosen)
    if NameCounts.load(output).fingerprint != fingerprint:
        NameCounts.of(_source_files(root, chosen), fingerprint).save(output)


def sample(paths: Iterable[str]) -> list[str]:
    """Return the files to scan. They are shuffled, so that a scan which is cut short covers every folder."""
    return sorted(filter(is_checked, paths), key=_hash)[:MAX_FILES]


def _source_files(root: Path, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    started = time.process_time()
    for path in paths:
        if time.process_time() - started > MAX_SECONDS:
            return
        yield path, read_start(root / path)


def _undone(change: Change, content: bytes) -> bytes:
    """Return the lines that a file had before a change, in no particular order."""
    added = {line.text.strip().encode() for line in added_lines(change)}
    kept = (line for line in content.split(b"\n") if line.strip() not in added)
    return b"\n".join([*(line.text.encode() for line in removed_lines(change)), *kept])


def _fingerprint(root: Path, paths: Sequence[str]) -> str:
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))))
    for path in paths:
        with suppress(OSError):
            status = os.lstat(root / path)
            digest.update(ascii((path, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _hash(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


if __name__ == "__main__":
    os.nice(_NICENESS)
    project, output_file = map(Path, sys.argv[1:])
    access = Access.of(project)
    listed = access.files(skip_folder=lambda folder: not is_checked(f"{folder}/"))
    scan(project, list(islice(listed, _MOST_LISTED)), output_file)
