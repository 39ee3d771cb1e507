"""Keeps the daemon's memory small. Each call does nothing on a system that lacks what it needs."""

import ctypes
import mmap
import re
from contextlib import suppress
from pathlib import Path

_M_ARENA_MAX = -8  # See mallopt(3).
_LIBC = ctypes.CDLL(None)
# In smaps(5), a read-only part of a library of LanceDB or Arrow in which the process has changed no page.
_STORE_CODE = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) r-[x-]p .*/(?:lancedb|pyarrow)/[^/\n]+\.so[.\d]*\n"
    rb"(?:(?!Anonymous:)[A-Z].*\n)*Anonymous: +0 kB\n(?:(?!Swap:)[A-Z].*\n)*Swap: +0 kB\n",
    re.MULTILINE,
)


def share_malloc_arenas() -> None:
    """With glibc, each of a few dozen threads would otherwise keep the most memory that it ever used."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.mallopt(_M_ARENA_MAX, 2)


def return_freed_memory() -> None:
    """Ask glibc to give freed memory back to the system. Other allocators do so unasked."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)


def let_go_of_store_code() -> None:
    """Unmap about 100 MB of the store's machine code, which indexing runs and a hook never does.

    The pages stay in the system's file cache until it wants the room, and come back when they are next run.
    """
    with suppress(OSError):
        for found in _STORE_CODE.finditer(Path("/proc/self/smaps").read_bytes()):
            start, end = int(found[1], 16), int(found[2], 16)
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
