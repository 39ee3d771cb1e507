"""Tells which known project a folder is, so that memories follow a project that is moved or cloned again.

Nothing is written in the project. The first of these rules that fits decides:

1. The very same git folder is the same project, wherever it has been moved.
2. A folder at the same path is the same project, unless it has another remote.
3. A later clone of the same remote is the same project, if the first is gone and the clone has its commits.

Any other folder is a new project. `hookd adopt` can bring memories over, but nothing takes back those that
were shown to the wrong project.
"""

from collections.abc import Collection

from hookd.disks import DISKS
from hookd.memories.known_projects import KnownProject, last_path
from hookd.memories.project_folder import NO_BIRTH_TIME, ProjectFolder


def project_of_same_folder(known: Collection[KnownProject], folder: ProjectFolder) -> KnownProject | None:
    """Apply rule 1. A folder that has been part of two projects belongs to the one that it joined last."""
    matches = [project for project in known if _is_same_folder(project, folder)]
    return min(matches, key=lambda each: (each.folder_ids.index(folder.ids[0]), -each.seen), default=None)


def project_continued_by(known: Collection[KnownProject], folder: ProjectFolder) -> KnownProject | None:
    """Apply rules 2 and 3. A clone that could continue either of two projects continues neither."""
    if in_place := [project for project in known if _is_in_place(project, folder)]:
        project = max(in_place, key=lambda each: each.seen)
    elif len(cloned := [project for project in known if _is_cloned_elsewhere(project, folder)]) == 1:
        project = cloned[0]
    else:
        return None
    return None if was_only_renamed(project, folder) else project


def is_present(project: KnownProject) -> bool:
    """Tell whether a project is still where it was last seen. If its disk hangs, it counts as being there."""
    return _id_at_last_path(project) in project.folder_ids


def _id_at_last_path(project: KnownProject) -> str:
    path = last_path(project)
    return DISKS.ask(path, lambda: ProjectFolder(path).ids[0], default=next(iter(project.folder_ids), ""))


def _is_same_folder(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether this is the very folder that was recorded, wherever it is now."""
    if folder.ids[0] not in project.folder_ids:
        return False
    # An inode number alone proves little: a new folder may be given that of one just deleted.
    is_certain = not folder.ids[0].endswith(NO_BIRTH_TIME)
    return is_certain or last_path(project) == folder.path or _has_much_in_common(project, folder)


def _is_in_place(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project was cloned again, restored or given a new git folder, where it was."""
    is_same_tree = folder.ids[-1] in project.folder_ids and not folder.ids[-1].endswith(NO_BIRTH_TIME)
    if not is_same_tree and last_path(project) != folder.path:
        return False
    if project.remote and folder.remote:
        return project.remote == folder.remote
    if project.commits and folder.remote:
        return project.remote_name in ("", folder.remote_name) and _has_newest_commit(project, folder)
    # Without remotes to compare, a folder with nothing in common has only reused the name.
    return is_same_tree or _has_much_in_common(project, folder)


def _is_cloned_elsewhere(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project is gone and a folder made since continues it, as after a change of disk."""
    if not project.commits or folder.created < project.seen:
        return False
    is_same_remote = project.remote_name == folder.remote_name and project.remote in (None, folder.remote)
    return is_same_remote and _has_newest_commit(project, folder) and not is_present(project)


def _has_newest_commit(project: KnownProject, folder: ProjectFolder) -> bool:
    """Older commits prove nothing, because all projects that were made from one template have them."""
    return project.commits[0] in folder.commits


def _has_much_in_common(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the folder has a commit of the project, or at least half of its sampled files."""
    shared_files = set(project.files).intersection(folder.files + folder.files_with_times)
    has_half_the_files = bool(project.files) and 2 * len(shared_files) >= len(project.files)
    return has_half_the_files or not set(project.commits).isdisjoint(folder.commits)


def was_only_renamed(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether the project was only renamed, and is now a neighbour of this folder."""
    latest = {each for each in project.folder_ids[:1] if not each.endswith(NO_BIRTH_TIME)}
    return not latest.isdisjoint(folder.neighbour_ids())


def has_successor(project: KnownProject, folder: ProjectFolder) -> bool:
    """Tell whether another folder that counts as the project is at the project's path."""
    if last_path(project) == folder.path:
        return False
    there = _id_at_last_path(project)
    return there in project.folder_ids and there != folder.ids[0]  # One folder can have two paths.
