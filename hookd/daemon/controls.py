"""What a person has switched off in one project."""

from pathlib import Path

import msgspec
from msgspec import Struct

from hookd import paths
from hookd.files import replace_file


class Controls(Struct, frozen=True):
    paused: bool = False
    muted: frozenset[str] = frozenset()  # sources


def read_controls(root: Path) -> Controls:
    try:
        return msgspec.json.decode(_file(root).read_bytes(), type=Controls)
    except (OSError, ValueError, msgspec.DecodeError):
        return Controls()


def write_controls(root: Path, controls: Controls) -> None:
    replace_file(_file(root), msgspec.json.encode(controls, order="deterministic"))


def _file(root: Path) -> Path:
    return paths.state_dir() / "controls" / f"{paths.folder_key(root)}.json"
