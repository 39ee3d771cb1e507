"""Measures the daemon's memory, and has glibc give back what has been freed."""

import ctypes
import sys

import psutil

from hookd.protocol.daemon import MemoryUse

_M_ARENA_MAX = -8  # See mallopt(3).
_LIBC = ctypes.CDLL(None)


def share_malloc_arenas() -> None:
    """With glibc, each of a few dozen threads would otherwise keep the most memory that it ever used."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.mallopt(_M_ARENA_MAX, 2)


def return_freed_memory() -> None:
    """Ask glibc to give freed memory back to the system. Other allocators do so unasked."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)


def memory_use(process: psutil.Process) -> MemoryUse:
    if sys.platform == "linux":
        memory = process.memory_info()
        private = memory.rss - memory.shared  # Linux counts every page of a mapped file as shared.
    else:
        memory = process.memory_full_info()
        private = memory.uss
    return MemoryUse(private_mb=round(private / 1e6), rss_mb=round(memory.rss / 1e6))
