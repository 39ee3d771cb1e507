"""Reads and writes files safely, and turns their bytes into text."""

import math
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hookd.errors import HookdError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first one that fits is used.
_MAX_STRAY_NULS = 2  # A paste can leave this many in real text.
_START_BYTES = 256_000  # How much of a file `read_start` returns.

Stamp = tuple[int, int, int] | None


class NotTextError(HookdError, ValueError):
    """The bytes are not text in an encoding that hookd reads."""


class Decoded(NamedTuple):
    text: str  # Its lines end in "\n".
    is_windows_1252: bool  # Almost any bytes fit this encoding, so the text may not be what was meant.


def decode(content: bytes) -> Decoded:
    """Decode text as editors save it: UTF-8, UTF-16 with a byte order mark, or Windows-1252."""
    from charset_normalizer import from_bytes  # Imported late, because most commands decode nothing.

    # The library's own ranking is not used: it takes one real UTF-8 document in ten for Windows-1252.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or str(match).count("\0") > _MAX_STRAY_NULS:
        raise NotTextError("it is binary, or in an encoding that hookd does not read; save it as UTF-8")
    return Decoded(str(match).replace("\r\n", "\n").replace("\r", "\n"), match.encoding == "cp1252")


def replace_file(path: Path, content: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Write a file atomically, so that a reader sees either the old content or the new.

    An existing file keeps its mode, and a symlink is followed rather than replaced. With `durable`, the new
    content is on the disk when this returns.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode & 0o7777
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".hookd-", suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    if durable:
        flush_to_disk(path.parent)


def flush_to_disk(path: Path) -> None:
    """Flush a file's content, or a folder's list of names, so that it survives a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_start(path: str | Path) -> bytes:
    """Return the start of a regular file, or nothing if the path is anything else or cannot be read.

    A cloned repository can put anything at a path, even a link to a FIFO that would block for ever.
    """
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return b""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(_START_BYTES) or b""
    except (OSError, ValueError):
        return b""


def read_small(path: str | Path) -> str:
    """Return the text of a small file such as .gitignore, or nothing if it cannot be read."""
    try:
        return decode(content).text if (content := read_start(path)) else ""
    except NotTextError:
        return ""


def stamp_of(path: str | Path) -> Stamp:
    """Return a value that changes whenever a file does, or None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def inside(root: str | Path, path: str | Path) -> str | None:
    """Resolve a path's symlinks and return it relative to `root`, or None if it leads outside.

    `root` must be resolved already.
    """
    try:
        real = Path(os.path.realpath(path))
    except (OSError, ValueError):
        return None
    return "/".join(real.relative_to(root).parts) if real.is_relative_to(root) else None
