"""Where memories are kept."""

from pathlib import Path

from hookd import paths
from hookd.files import flush_to_disk

USER_SCOPE = "user"


def store_dir() -> Path:
    return paths.state_dir() / "store"


def exports_dir() -> Path:
    return paths.state_dir() / "exports"


def checkpoints_dir() -> Path:
    return paths.state_dir() / "checkpoints"


def make_private(folder: Path) -> Path:
    """Create a folder and any missing above it, for the owner alone, so that they outlast a power cut."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        flush_to_disk(folder.parent)
    return folder
