"""Keeps a record on the disk of what each project with memories looked like when it was last seen."""

import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Struct, field, structs

from hookd.files import replace_file
from hookd.memories.project_folder import ProjectFolder
from hookd.memories.storage import backup_dir
from hookd.store.memory_table import make_private, store_dir

_RECORD_FILE = "project.json"
_SAMPLED_COMMIT_DEPTHS = (0, 1, 10, 100, 1000, -1)
_MOST_FOLDER_IDS = 8


class KnownProject(Struct, frozen=True, kw_only=True):
    """What a project with memories looked like when it was last seen. It is stored as project.json.

    `ProjectFolder` explains the ids and the hashes.
    """

    key: str
    path: str  # Percent-encoded, because a path need not be UTF-8.
    seen: int = 0  # In nanoseconds since the epoch.
    folder_ids: tuple[str, ...] = field(default=(), name="birthmarks")  # The latest come first.
    commits: tuple[str, ...] = ()  # A sample of its history, the newest first.
    remote: str | None = None  # None in a record that hookd 0.1 wrote.
    remote_name: str = field(default="", name="origin")
    files: tuple[str, ...] = ()


def last_path(project: KnownProject) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(project.path)))


def is_outdated(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the folder has moved or been replaced, or the record is one that hookd 0.1 wrote."""
    is_replaced = project.folder_ids[: len(folder.ids)] != folder.ids
    return last_path(project) != folder.path or is_replaced or project.remote is None


def describe_project(key: str, folder: ProjectFolder) -> KnownProject:
    commits = folder.commits
    sample = [commits[depth] for depth in _SAMPLED_COMMIT_DEPTHS if commits and depth < len(commits)]
    return KnownProject(
        key=key,
        path=quote(os.fsencode(folder.path)),
        seen=time.time_ns(),
        folder_ids=folder.ids,
        commits=tuple(dict.fromkeys(sample)),
        remote=folder.remote,
        remote_name=folder.remote_name,
        files=tuple(folder.files),
    )


def with_earlier_details(project: KnownProject, before: KnownProject) -> KnownProject:
    """Keep the earlier folder ids, and the earlier history and remote if git gave none this time.

    The ids are needed when an original turns up after its copy was taken for it.
    """
    return structs.replace(
        project,
        folder_ids=tuple(dict.fromkeys(project.folder_ids + before.folder_ids))[:_MOST_FOLDER_IDS],
        commits=project.commits or before.commits,
        remote=project.remote or before.remote or "",
        remote_name=project.remote_name or before.remote_name,
    )


def _record_folders() -> tuple[Path, Path]:
    """Each record is kept twice: beside the table, and in the backup. Where they differ, the first wins."""
    return store_dir() / "projects", backup_dir()


def load_projects() -> dict[str, KnownProject]:
    found = {}
    for parent in reversed(_record_folders()):
        for path in parent.glob(f"*/{_RECORD_FILE}"):
            with suppress(OSError, ValueError):
                project = msgspec.json.decode(path.read_bytes(), type=KnownProject)
                if project.key == path.parent.name:
                    found[project.key] = project
    return found


def save_project(project: KnownProject) -> None:
    """Write the copies that are missing or differ."""
    content = msgspec.json.format(msgspec.json.encode(project)) + b"\n"
    for parent in _record_folders():
        path = make_private(parent / project.key) / _RECORD_FILE
        if not path.is_file() or path.read_bytes() != content:
            replace_file(path, content)
