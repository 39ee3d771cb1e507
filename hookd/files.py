"""Reads and writes files safely, and turns their bytes into text."""

import fcntl
import functools
import math
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hookd.errors import HookdError

NOT_UTF_8 = (
    "not UTF-8, so it was read as Windows-1252; "
    "if its letters look wrong, remove any stray byte and save it as UTF-8"
)

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first one that fits is used.
_MAX_STRAY_NULS = 2  # A paste can leave this many in real text.
_START_BYTES = 256_000  # How much of a file `read_start` returns.

Stamp = tuple[int, int, int] | None
_DRAFT_PREFIX, _DRAFT_SUFFIX = ".hookd-", ".tmp"
_DRAFT_OPENING_SECONDS = 10
_MOUNTS = "/proc/self/mounts"
# On these, syncfs(2) does what fsync would for every file. FUSE and network file systems may ignore it.
_FLUSHED_WHOLE = ("bcachefs", "btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")
# syncfs also waits for what other programs have written, so a few files do without.
_MOST_FLUSHED_SINGLY = 32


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
    _remove_drafts_once(path.parent)
    descriptor, draft = tempfile.mkstemp(_DRAFT_SUFFIX, _DRAFT_PREFIX, path.parent)
    try:
        with open(descriptor, "wb") as file:
            _hold_draft(descriptor)
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            if durable:
                flush_descriptor(descriptor)
            os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    if durable:
        flush_to_disk(path.parent)


def replace_files(folder: Path, contents: Mapping[str, bytes], *, mode: int) -> None:
    """Write files in one folder, by name, each as atomically and durably as `replace_file` does.

    They are flushed together, which is far quicker. Unlike there, a symlink is replaced.
    """
    remove_drafts(folder)
    modes = {name: (folder / name).stat().st_mode & 0o7777 for name in contents.keys() & os.listdir(folder)}
    with replacing_files(folder, contents, lambda name: modes.get(name, mode)):
        pass


@contextmanager
def replacing_files(
    folder: Path, contents: Mapping[str, bytes], mode_of: Callable[[str], int], *, durable: bool = True
) -> Iterator[None]:
    """Write drafts before the block, and rename them into place only if the block succeeds."""
    with tempfile.TemporaryDirectory(_DRAFT_SUFFIX, _DRAFT_PREFIX, folder) as drafts, opened(drafts) as held:
        _hold_draft(held)
        for name, content in contents.items():
            with open(f"{drafts}/{name}", "xb") as file:
                os.fchmod(file.fileno(), mode_of(name))
                file.write(content)
        if durable:
            _flush_files([f"{drafts}/{name}" for name in contents])
        yield
        for name in contents:
            Path(drafts, name).replace(folder / name)
    flush_to_disk(folder)


def _flush_files(files: Sequence[str]) -> None:
    """Flush the content of some files in one folder, with as few waits for the disk as the system allows."""
    if len(files) > _MOST_FLUSHED_SINGLY and file_system_of(Path(files[0]).resolve()) in _FLUSHED_WHOLE:
        import ctypes  # Imported late, because only the daemon needs it.

        with opened(files[0]) as descriptor:
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return
    for file in files:
        with opened(file) as descriptor:
            # On macOS the last flush empties the drive's cache, for the earlier files too.
            (flush_descriptor if file == files[-1] else os.fsync)(descriptor)


def flush_to_disk(path: Path) -> None:
    """Flush a file's content, or a folder's list of names, so that it survives a power cut."""
    with opened(path) as descriptor:
        flush_descriptor(descriptor)


def flush_descriptor(descriptor: int) -> None:
    """Flush an open file to the disk. On macOS, `fsync` would leave the data in the drive's own cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Network file systems refuse it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def remove_drafts(folder: Path, depth: int = 0) -> None:
    """Remove the drafts that a killed writer left in a folder, and `depth` levels below it."""
    for level in range(depth + 1):
        with suppress(OSError):
            for draft in folder.glob(f"{'*/' * level}{_DRAFT_PREFIX}*{_DRAFT_SUFFIX}"):
                _remove_if_abandoned(draft)


_remove_drafts_once = functools.lru_cache(maxsize=256)(remove_drafts)


def _hold_draft(descriptor: int) -> None:
    """Tell `remove_drafts` that a draft is in use, for as long as it is open."""
    with suppress(OSError):  # Some file systems have no locks.
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _remove_if_abandoned(draft: Path) -> None:
    with suppress(OSError), opened(draft, os.O_NONBLOCK | os.O_NOFOLLOW) as descriptor:
        status = os.fstat(descriptor)
        is_folder = stat.S_ISDIR(status.st_mode)
        has_content = os.listdir(descriptor) if is_folder else status.st_size
        # A new, empty draft may belong to a writer that has not locked it yet.
        if has_content or time.time() - status.st_mtime > _DRAFT_OPENING_SECONDS:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (shutil.rmtree if is_folder else os.unlink)(draft)


@contextmanager
def opened(path: str | Path, flags: int = 0) -> Iterator[int]:
    """Yield a read-only descriptor of a file or a folder."""
    descriptor = os.open(path, os.O_RDONLY | flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def file_system_of(path: Path) -> str:
    """Return the kind of file system that holds a resolved path, such as "ext4". Only Linux tells."""
    kinds = {}
    for line in read_start(_MOUNTS).splitlines():
        if len(fields := line.split()) > 2:
            kinds[Path(os.fsdecode(fields[1].replace(rb"\040", b" ")))] = os.fsdecode(fields[2])
    return next((kinds[folder] for folder in (path, *path.parents) if folder in kinds), "")


def read_start(path: str | Path, offset: int = 0, size: int = _START_BYTES) -> bytes:
    """Return the first part of a regular file from an offset, or nothing if it is not one or cannot be read.

    A cloned repository can put anything at a path, even a link to a FIFO that would block for ever.
    """
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return b""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            file.seek(offset)
            return file.read(size) or b""
    except (OSError, ValueError):
        return b""


def read_small(path: str | Path) -> str:
    """Return the text of a small file such as .gitignore, or nothing if it cannot be read."""
    try:
        return decode(content).text if (content := read_start(path)) else ""
    except NotTextError:
        return ""


def names_in(folder: Path) -> list[str]:
    """Return a folder's entries in order, or none if it is not a folder."""
    return sorted(os.listdir(folder)) if folder.is_dir() else []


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
