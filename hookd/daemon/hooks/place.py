"""Decides which project a hook event belongs to.

It is the work tree that holds the folder where Claude Code was launched, until the event's file or working
folder lies in another work tree. Then it is that one.
"""

import os
from pathlib import Path
from typing import NamedTuple

from hookd import paths
from hookd.agents.claude.payloads import FILE_TOOLS, Event
from hookd.disks import DISKS

_LONGEST_PATH = 4096


class Place(NamedTuple):
    launch_folder: str
    launch_root: Path
    working_folder: str  # Where the conversation is now.
    working_root: Path
    root: Path  # Where this event is: the working root, unless it is about a file elsewhere.
    is_linked: bool  # `root` is another work tree of the launch root's repository.


def place_of(event: Event, project_dir: str) -> Place | None:
    """Return None if the event names no folder that exists."""
    launch_folder = next(filter(_is_folder, (project_dir, event.cwd)), None)
    if not launch_folder:
        return None
    with DISKS.using(Path(launch_folder)):
        launch_root = paths.project_root(launch_folder)
    working_root = (event.cwd != launch_folder and _root_of(event.cwd, launch_root)) or launch_root
    root = _root_of(_folder_of_file(event), launch_root) or working_root
    with DISKS.using(root):
        is_linked = root != launch_root and paths.main_work_tree(root) == paths.main_work_tree(launch_root)
    working_folder = event.cwd if _is_usable(event.cwd) else launch_folder
    return Place(launch_folder, launch_root, working_folder, working_root, root, is_linked)


def _is_usable(path: str) -> bool:
    return os.path.isabs(path) and len(path) <= _LONGEST_PATH and "\0" not in path


def _is_folder(path: str) -> bool:
    if not _is_usable(path):
        return False
    with DISKS.using(Path(path)):
        return os.path.isdir(path)


def _root_of(folder: str, launch_root: Path) -> Path | None:
    if not _is_usable(folder):
        return None
    with DISKS.using(Path(folder)):
        return paths.work_tree_at(folder, launch_root)


def _folder_of_file(event: Event) -> str:
    """Return the folder of the file that a tool was used on, or "" if there is none."""
    named = event.tool_input.get("file_path") or event.tool_input.get("notebook_path")
    if event.tool_name not in FILE_TOOLS or not isinstance(named, str):
        return ""
    file = Path(os.path.normpath(os.path.join(event.cwd, named)))
    # Claude's plans belong to the conversation's project, even if the folder that holds them is in git.
    is_plan = event.permission_mode == "plan" and file.parent.name == "plans"
    return "" if is_plan or file.is_relative_to(paths.claude_dir()) else str(file.parent)
