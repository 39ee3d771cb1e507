"""Turns a file into its row of the index, in the daemon or in a process that reads ahead of it.

A daemon that starts for a project with no index spends its first second importing libraries. Meanwhile
`python -m hookd.index.reading FOLDER` parses that project's documents on another core, from the last one
backwards, into a file. The first scan goes forwards, and takes whatever is ready. If that process fails or
never runs, the scan only takes longer.
"""

import hashlib
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

import hookd
from hookd import paths
from hookd.access.policy import Access
from hookd.index.location import Location
from hookd.index.segment import make_entry
from hookd.settings import StatusWords, load_configuration
from hookd.sources.discovery.walk import MAX_FILE_BYTES, discover
from hookd.store.index_rows import StoredFile

_COARSEST_CLOCK_NS = 2_000_000_000  # A file this new could change again without its timestamps changing.
_LENGTH_BYTES = 8  # In the file that is read ahead, each row follows its length.


@cache
def reader_version() -> str:
    """Hash hookd's own code, so that files are read again after any upgrade. Their vectors are reused."""
    package = Path(hookd.__file__).parent
    code = sorted([*package.rglob("*.py"), *package.glob("sources/**/*.toml")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()[:16]


def reader_with(words: StatusWords | None) -> str:
    """Add the user's status words to the version, so that changing them has files read again too."""
    if words in (None, StatusWords()):
        return reader_version()
    return f"{reader_version()}+{hashlib.sha256(repr(words).encode()).hexdigest()[:16]}"


def read_stamped(file: Path) -> tuple[bytes, str]:
    """Return a file's content and its stamp. The stamp is "" while the file is too new to be sure of."""
    # Since it was found the file may have become a pipe or grown, so the read is non-blocking and bounded.
    with open(os.open(file, os.O_RDONLY | os.O_NONBLOCK), "rb") as opened:
        status = os.fstat(opened.fileno())
        settled = time.time_ns() - status.st_ctime_ns > _COARSEST_CLOCK_NS
        return opened.read(MAX_FILE_BYTES + 1) or b"", stamp_from(status) if settled else ""


def stamp_from(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def parsed(file: StoredFile, content: bytes, location: Location, words: StatusWords | None) -> StoredFile:
    """Fill in a file's row from its content."""
    document = location.read(file.path, content, words)
    entries = [make_entry(record) for record in document.records]
    return replace(file, skipped=document.skipped, warning=document.warning, entries=entries)


class ReadAhead:
    """The rows that the other process has made so far. Most scans find that there is none."""

    def __init__(self, location: Location) -> None:
        self._rows: dict[str, StoredFile] = {}
        self._unread = b""
        self._file = None
        with suppress(OSError):
            if not location.origin:
                self._file = open(paths.read_ahead_file(location.root), "rb")  # noqa: SIM115

    def take(self, file: StoredFile) -> StoredFile | None:
        """Return a file's row, if it was made from the same content by the same reader."""
        if self._file:
            with suppress(OSError, msgspec.DecodeError):
                self._take_in(self._file.read())
        ready = self._rows.pop(file.path, None)
        is_same = ready and (ready.sha256, ready.reader) == (file.sha256, file.reader)
        return replace(ready, stamp=file.stamp) if ready and is_same else None

    def close(self) -> None:
        """Delete the file, which tells the other process to stop."""
        if self._file:
            self._file.close()
            with suppress(OSError):
                os.unlink(self._file.name)

    def _take_in(self, more: bytes) -> None:
        rest, self._unread = memoryview(self._unread + more), b""
        while len(rest) >= (end := _LENGTH_BYTES + int.from_bytes(rest[:_LENGTH_BYTES])):
            row = msgspec.msgpack.decode(rest[_LENGTH_BYTES:end], type=StoredFile)
            self._rows[row.path], rest = row, rest[end:]
        self._unread = bytes(rest)


def read_ahead(root: Path) -> None:
    settings = load_configuration(root).settings.index
    reader = reader_with(settings.status_words)
    # The daemon has made the file, so if it is gone the scan is over.
    with open(paths.read_ahead_file(root), "r+b", buffering=0) as output:
        for path in reversed(discover(Access.of(root)).files):
            if not os.fstat(output.fileno()).st_nlink:
                return
            content, _ = read_stamped(root / path)
            file = StoredFile(path=path, stamp="", sha256=hashlib.sha256(content).hexdigest(), reader=reader)
            row = msgspec.msgpack.encode(parsed(file, content, Location(root), settings.status_words))
            output.write(len(row).to_bytes(_LENGTH_BYTES) + row)


if __name__ == "__main__":
    with suppress(OSError):
        read_ahead(Path(sys.argv[1]))
