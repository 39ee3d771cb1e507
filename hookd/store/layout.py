"""Where tables lie. Everything under `index/` can be rebuilt from files; nothing under `store/` can."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hookd import paths
from hookd.files import replace_file

_ROOT_FILE = "root"


def vectors_dir() -> Path:
    return paths.state_dir() / "index" / "vectors"


def folder_dir(root: Path) -> Path:
    """The tables of one indexed folder."""
    return _folders_dir() / paths.folder_key(root)


def register_folder(root: Path) -> None:
    """Say whose tables these are, so that they can go when the folder does."""
    marker = folder_dir(root) / _ROOT_FILE
    with suppress(OSError):
        if not marker.exists():
            replace_file(marker, os.fsencode(root), durable=False)


def registered_folders() -> Iterator[Path]:
    for marker in _folders_dir().glob(f"*/{_ROOT_FILE}"):
        with suppress(OSError):
            yield Path(os.fsdecode(marker.read_bytes()))


def _folders_dir() -> Path:
    return paths.state_dir() / "index" / "folders"
