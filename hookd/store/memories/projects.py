"""What each project with memories is known by. There is a copy beside the table and one in the export."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.files import replace_file
from hookd.store.memories.places import exports_dir, make_private, store_dir

_FILE = "project.json"


class KnownProject(Struct, frozen=True, kw_only=True):
    key: str
    path: str  # where it was last seen, percent-encoded
    seen: int = 0  # when, in nanoseconds since the epoch
    birthmarks: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()  # a sample of its history
    origin: str = ""  # a hash of the remote's name
    files: tuple[str, ...] = ()  # hashes of a few files' names, sizes and times


def load_projects() -> dict[str, KnownProject]:
    found = {}
    for parent in reversed(_parents()):
        for path in parent.glob(f"*/{_FILE}"):
            with suppress(OSError, ValueError):
                project = msgspec.json.decode(path.read_bytes(), type=KnownProject)
                if project.key == path.parent.name:
                    found[project.key] = project
    return found


def save_project(project: KnownProject) -> None:
    """Writes only the copies that are missing or differ."""
    content = msgspec.json.format(msgspec.json.encode(project)) + b"\n"
    for parent in _parents():
        path = make_private(parent / project.key) / _FILE
        if not path.is_file() or path.read_bytes() != content:
            replace_file(path, content)


def _parents() -> tuple[Path, Path]:
    return store_dir() / "projects", exports_dir()
