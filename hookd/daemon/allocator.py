"""Keeping glibc from holding on to freed memory. Other allocators need no asking, and lack these calls."""

import ctypes

_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


def share_arenas() -> None:
    """Each of a few dozen threads would otherwise keep the most that it ever used."""
    if hasattr(_libc, "malloc_trim"):
        _libc.mallopt(_M_ARENA_MAX, 2)


def release_memory() -> None:
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
