"""Keeps a copy of each settings file as it last was when it could be read.

Settings say what is private. While a file is broken, by merge markers for example, its copy is used instead.
"""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from hookd import paths
from hookd.files import replace_file

Value = TypeVar("Value")


@dataclass(frozen=True)
class Reading(Generic[Value]):
    """What a settings file says. With an `error`, the value is its last good one, or None if it has none."""

    value: Value | None
    error: str = ""


def keep(file: Path, text: str) -> None:
    """Save a file's good text. Nothing is saved before the daemon has made its state folder."""
    if text != recall(file) and paths.state_dir().is_dir():
        content = text.encode()
        with suppress(OSError):
            replace_file(_copy_of(file), _checksum(content) + b"\n" + content, durable=False)


def recall(file: Path) -> str | None:
    try:
        checksum, _, content = _copy_of(file).read_bytes().partition(b"\n")
    except OSError:
        return None
    return content.decode() if checksum == _checksum(content) else None


def forget(file: Path) -> None:
    with suppress(OSError):
        _copy_of(file).unlink()


def explain(error: str, has_copy: bool) -> str:
    """Add to a file's error what hookd does about it, and what the person should do."""
    if has_copy:
        return f"{error}; its last good settings hold until you correct it"
    return f"{error}; it may say what is private, so hookd stays silent until you correct it"


def _checksum(content: bytes) -> bytes:
    """A copy that a power cut left empty must not pass for settings that exclude nothing."""
    return b"%08x" % zlib.crc32(content)


def _copy_of(file: Path) -> Path:
    return paths.state_dir() / "settings" / paths.folder_key(file)
