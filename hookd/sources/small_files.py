"""Reading the small files that steer discovery, which may be anything at all in a clone."""

import os
import stat
from pathlib import Path

from hookd.files import decode

_MOST_BYTES = 256_000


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
