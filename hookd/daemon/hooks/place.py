"""Decides which project a hook event belongs to.

It is the work tree that holds the folder where the agent was launched, until the event's file or working
folder lies in another work tree. Then it is that one.
"""

import os
from pathlib import Path
from typing import NamedTuple

from hookd import paths
from hookd.agents.interface import Agent
from hookd.disks import DISKS
from hookd.events import Event
from hookd.restrictions import Reader


class Place(NamedTuple):
    reader: Reader
    launch_root: Path
    working_root: Path  # Where the conversation is now.
    root: Path  # Where this event is: the working root, unless it is about a file elsewhere.
    is_linked: bool  # `root` is another work tree of the launch root's repository.


def place_of(agent: Agent, event: Event) -> Place | None:
    """Return None if the event names no folder that exists."""
    session = event.session
    launch_folder = next(filter(_is_folder, (session.launch_folder, session.cwd)), None)
    if not launch_folder:
        return None
    with DISKS.using(Path(launch_folder)):
        launch_root = paths.project_root(launch_folder)
    working_root = (session.cwd != launch_folder and _root_of(session.cwd, launch_root)) or launch_root
    root = _root_of(_folder_of_file(agent, event), launch_root) or working_root
    with DISKS.using(root):
        is_linked = root != launch_root and paths.main_work_tree(root) == paths.main_work_tree(launch_root)
    working_folder = session.cwd if _is_usable(session.cwd) else launch_folder
    folder, started_in, settings = map(os.fsencode, (working_folder, launch_folder, session.settings_folder))
    reader = Reader(folder, agent.name, started_in, session.pid, settings, session.rules)
    return Place(reader, launch_root, working_root, root, is_linked)


def _is_usable(path: str) -> bool:
    return os.path.isabs(path) and len(path) <= paths.LONGEST_PATH and "\0" not in path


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


def _folder_of_file(agent: Agent, event: Event) -> str:
    """Return the folder of the first file that a tool was used on, or "" if there is none."""
    if not event.files:
        return ""
    file = Path(os.path.normpath(os.path.join(event.session.cwd, event.files[0])))
    # The agent's own files, such as its plans, are no project even if their folder is kept in git.
    return "" if file.is_relative_to(agent.home()) else str(file.parent)
