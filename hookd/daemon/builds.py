"""Decides whether the daemon makes way for a client that belongs to other code.

Each client names its version and the folder of its code, which is the code that it would start a daemon
with. The higher version wins, and between equal versions the code that was written to disk later. Every
daemon judges a pair the same way, so two installations never evict each other in turn. Identical code is no
reason to make way, wherever and whenever it was installed.
"""

import asyncio
import hashlib
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import hookd
from hookd.lru import LruCache
from hookd.protocol.wire import HookCall

OUTRANKED = "a newer hookd is installed"

# A wheel has the folder `bundled` and a checkout does not, although their code is the same.
_NOT_CODE = ("__pycache__", "bundled")
_INSTALLATIONS = 16

_hook_verdicts: LruCache[tuple[str, str], bool] = LruCache(_INSTALLATIONS)


class Build(NamedTuple):
    folder: str
    written: int  # The latest modification time of its files, in nanoseconds.
    digest: str


class _File(NamedTuple):
    name: str  # Relative to the package.
    size: int
    written: int


@cache
def running() -> Build:
    """Return the code that this process runs. Call it at start-up, before the files can change."""
    return _build_in(hookd.__path__[0])


def is_outranked_by(version: str, code: str) -> bool:
    """Tell whether to make way for a client of this version, whose package is in the folder `code`."""
    own, own_numbers, their_numbers = running(), _numbers(hookd.__version__), _numbers(version)
    try:
        theirs = _build_in(code)
    except (OSError, ValueError):  # Release 0.1.0 names no folder, and a client can outlive its files.
        return their_numbers > own_numbers
    if theirs.digest == own.digest:
        return False
    if theirs.folder == own.folder:
        return True  # The daemon's own files have been replaced, so nothing can start its code again.
    return (their_numbers, theirs.written, theirs.digest) > (own_numbers, own.written, own.digest)


async def is_outranked_by_hook(call: HookCall, starts_session: bool) -> bool:
    """Judge a hook's code when it first calls and at each SessionStart, so that prompts read no files."""
    caller = call.version, call.code
    verdict = None if starts_session else _hook_verdicts.get(caller)
    if verdict is None:
        verdict = await asyncio.to_thread(is_outranked_by, *caller)
        _hook_verdicts.put(caller, verdict)
    return verdict


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:4] if part.isdecimal() and len(part) < 10]


def _build_in(folder: str) -> Build:
    if not os.path.isfile(f"{folder}/daemon/__main__.py"):
        raise FileNotFoundError(f"{folder} does not hold hookd")
    folder = os.path.realpath(folder)
    files = tuple(sorted(_files_in(folder)))
    return Build(folder, max(file.written for file in files), _digest(folder, files))


def _files_in(folder: str, prefix: str = "") -> Iterator[_File]:
    for entry in list(os.scandir(folder)):
        if entry.name.startswith(".") or entry.name in _NOT_CODE:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file():
            status = entry.stat()
            yield _File(prefix + entry.name, status.st_size, status.st_mtime_ns)


@lru_cache(_INSTALLATIONS)
def _digest(folder: str, files: tuple[_File, ...]) -> str:
    """Hash the files. They are read again only when a name, a size or a time has changed."""
    digest = hashlib.sha256()
    for file in files:
        digest.update(ascii((file.name, file.size)).encode() + Path(folder, file.name).read_bytes())
    return digest.hexdigest()
