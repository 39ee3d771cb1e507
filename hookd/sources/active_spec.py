"""The spec folder being worked on."""

import json
import os
import posixpath
import re
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from hookd.records import Kind, Record, Status
from hookd.sources.small_files import git_dir, read_small

RECENT_SECONDS = 3 * 86_400
# A checkout stamps every file with one time, so the latest folder must stand clear of the next.
CLEAR_LEAD_SECONDS = 60

_OPEN_TASK = re.compile(r"^[ \t]*[-*+] \[[ ~-]\]", re.MULTILINE)
_NUMBER = re.compile(r"\d{3,}(?:-\d{6})?-")
_FINISHED = (Status.ARCHIVED, Status.SUPERSEDED, Status.REJECTED, Status.DEPRECATED)


def active_spec(root: Path, records: Sequence[Record], feature: str) -> str:
    """Relative to the project, or "" when unsure. `feature` is the value of SPECIFY_FEATURE."""
    return chosen_spec(root, records, feature) or _recently_edited(root, _unfinished(records))


def chosen_spec(root: Path, records: Sequence[Record], feature: str) -> str:
    """The folder that somebody named: in the environment, in spec-kit's own file, or by the branch."""
    folders = {record.spec_folder for record in records if record.spec_folder and not record.origin}
    if not folders:
        return ""
    return (
        _named(feature, folders)
        or _named(_declared_feature(root), folders)
        or _of_branch(_branch(root), {record.spec_folder for record in _unfinished(records)})
    )


def _unfinished(records: Sequence[Record]) -> list[Record]:
    return [r for r in records if r.spec_folder and not r.origin and r.status not in _FINISHED]


def _named(name: str, folders: Collection[str]) -> str:
    name = posixpath.normpath(name.strip())
    if name in folders:
        return name
    return _only([f for f in folders if f.endswith(f"/{name}") or name.endswith(f"/{f}")])


def _declared_feature(root: Path) -> str:
    try:
        declared = json.loads(read_small(root / ".specify" / "feature.json"))["feature_directory"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return declared if isinstance(declared, str) else ""


def _branch(root: Path) -> str:
    head = read_small(git_dir(root) / "HEAD").strip()
    return head.rpartition("/")[2].lower() if head.startswith("ref:") else ""


def _of_branch(branch: str, folders: Collection[str]) -> str:
    names = {folder: posixpath.basename(folder).lower() for folder in folders}
    return _only([folder for folder, name in names.items() if name == branch]) or _only(
        [folder for folder, name in names.items() if _NUMBER.sub("", name) == _NUMBER.sub("", branch)]
    )


def _recently_edited(root: Path, records: Sequence[Record]) -> str:
    with_open_tasks = {
        record.spec_folder
        for record in records
        if record.kind is Kind.TASKS and any(_OPEN_TASK.search(passage.text) for passage in record.passages)
    }
    edits = dict.fromkeys(with_open_tasks, 0.0)
    for record in records:
        if record.spec_folder in edits:
            edits[record.spec_folder] = max(edits[record.spec_folder], _modified(root / record.source))
    ranked = sorted(edits, key=edits.__getitem__, reverse=True)
    if not ranked or time.time() - edits[ranked[0]] > RECENT_SECONDS:
        return ""
    is_clear = len(ranked) == 1 or edits[ranked[0]] - edits[ranked[1]] >= CLEAR_LEAD_SECONDS
    return ranked[0] if is_clear else ""


def _modified(path: Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def _only(folders: Sequence[str]) -> str:
    return folders[0] if len(folders) == 1 else ""
