"""Reading and writing whole files safely.

Reading the small files that steer discovery, which may be anything at all in a clone.
"""

import codecs
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


_MOST_BYTES = 256_000


def decode(content: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or Windows-1252, with any line ending."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), None)
    if encoding:
        text = content.decode(encoding, errors="replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def replace_file(path: Path, content: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Readers see the old content or the new, never a part. An existing file keeps its mode and symlink."""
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
    """Make a file's content, or a folder's list of names, outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_small(path: str | Path) -> str:
    """The start of a regular file, or nothing. A FIFO never blocks."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return ""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return decode(file.read(_MOST_BYTES) or b"")
    except (OSError, ValueError):
        return ""


def inside(root: str | Path, path: str | Path) -> str | None:
    """Where a path really leads, relative to a resolved root; None if it leads out."""
    try:
        real = Path(os.path.realpath(path))
    except (OSError, ValueError):
        return None
    return "/".join(real.relative_to(root).parts) if real.is_relative_to(root) else None


def git_dir(root: Path) -> Path:
    """A work tree's own git folder. In a linked work tree `.git` is a file that names it."""
    pointer = read_small(root / ".git").strip()
    return root / pointer.removeprefix("gitdir:").strip() if pointer else root / ".git"
