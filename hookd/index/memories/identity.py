"""Which project a folder is. In doubt it is a new one: `hookd adopt` mends that, but nothing mends a leak."""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from hookd.index.memories.site import Site, is_certain
from hookd.store.memories.projects import KnownProject, load_projects, save_project

_MOST_BIRTHMARKS = 8
_SAMPLED_DEPTHS = (0, 1, 10, 100, 1000, -1)

log = logging.getLogger(__name__)


class Identities:
    """A project is put on record by its first memory; until then its key is only held in memory."""

    def __init__(self) -> None:
        self.known = load_projects()
        self._keys: dict[tuple[Path, tuple[str, ...]], str] = {}
        self._judged: dict[str, int] = {}  # by key: `Site.touched` when it was last looked into
        self._seen: dict[str, Path] = {}  # since the last `update_those_in_use`
        self._lock = threading.Lock()

    def key_of(self, root: Path) -> str:
        """Looks at the folder each time, as another may have been put in its place."""
        site = Site(root)
        place, touched = (site.path, site.birthmarks), site.touched
        key = self._keys.get(place, "")
        # One that was taken for new may have been half cloned at the time.
        if not key or (key not in self.known and self._judged.get(key) != touched):
            key = self._keys[place] = self._recognise(site) or self._new_key(site)
            if key not in self.known and key not in self._judged:
                self._mention_predecessor(site)
            self._judged[key] = touched
        self._seen[key] = root
        return key

    def register(self, key: str, root: Path) -> None:
        """Before a write. Asking git takes time, so a project that has its history on record can wait."""
        project = self.known.get(key)
        if not project or not project.commits or not is_present(project):
            self._record(key, root)

    def reload(self) -> None:
        """Take in records that have appeared on the disk."""
        with self._lock:
            if (found := load_projects()).keys() - self.known.keys():
                self.known, self._judged = found | self.known, dict.fromkeys(self._judged, 0)

    def save_all(self) -> None:
        with self._lock:
            for project in self.known.values():
                save_project(project)

    def update_those_in_use(self) -> None:
        seen, self._seen = self._seen, {}
        for key, root in list(seen.items()):
            if key in self.known:
                self._record(key, root)

    def _record(self, key: str, root: Path) -> None:
        """Note what the project looks like today."""
        site = Site(root)
        with self._lock:
            before = self.known.get(key) or KnownProject(key=key, path="")
            if before.path and self._keys.get((site.path, site.birthmarks)) != key:
                return  # it has moved on since
            project = _described(site, before)
            save_project(project)
            self.known = self.known | {key: project}
            if not before.path:  # other folders that were taken for new may be this one
                self._judged = dict.fromkeys(self._judged, 0)

    def _recognise(self, site: Site) -> str | None:
        rules: tuple[Callable[[KnownProject, Site], bool], ...] = (_is_itself, _is_put_back, _has_moved)
        for rule in rules:
            matches = [project for project in self.known.values() if rule(project, site)]
            if len(matches) == 1 or (matches and rule is _is_itself):
                return matches[0].key
        return None

    def _mention_predecessor(self, site: Site) -> None:
        if earlier := [project.key for project in self.known.values() if last_path(project) == site.path]:
            remedy = f"if it is the same project, run hookd adopt {earlier[-1]} there"
            log.warning("%s is not the folder that had memories at that path; %s", site.path, remedy)

    def _new_key(self, site: Site) -> str:
        """Not random, so that the same folder finds its memories even if its record is lost."""
        seeds = (ascii((str(site.path), site.birthmarks[0], attempt)) for attempt in count())
        keys = (hashlib.sha256(seed.encode()).hexdigest()[:12] for seed in seeds)
        return next(key for key in keys if key not in self.known)


def last_path(project: KnownProject) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(project.path)))


def is_present(project: KnownProject) -> bool:
    """Whether it is still where it was last seen."""
    return not set(Site(last_path(project)).birthmarks).isdisjoint(project.birthmarks)


def _is_itself(project: KnownProject, site: Site) -> bool:
    """The very same folder, wherever it is now."""
    for mark in set(site.birthmarks) & set(project.birthmarks):
        if is_certain(mark) or last_path(project) == site.path or _is_alike(project, site):
            return True
    return False


def _is_put_back(project: KnownProject, site: Site) -> bool:
    """Cloned again, or restored from a backup, at the same path."""
    return last_path(project) == site.path and _is_alike(project, site)


def _has_moved(project: KnownProject, site: Site) -> bool:
    """Gone from its place, and here is its history in a folder made since: a move to another disk."""
    if not project.commits or site.born < project.seen or is_present(project):
        return False
    return bool(site.commits) and project.origin == site.origin and _is_alike(project, site)


def _is_alike(project: KnownProject, site: Site) -> bool:
    """Shared history is not enough: projects that were made from one template have that too."""
    if project.commits and site.commits:
        if set(project.commits).isdisjoint(site.commits):
            return False
        if site.origin:
            return project.origin in ("", site.origin)
    return 2 * len(set(project.files).intersection(site.files)) > len(project.files)


def _described(site: Site, before: KnownProject) -> KnownProject:
    # Earlier birthmarks are kept, for an original that turns up after its copy was taken for it.
    marks = [site.birthmarks[0], *(mark for mark in before.birthmarks if mark not in site.birthmarks)]
    sample = [site.commits[depth] for depth in _SAMPLED_DEPTHS if site.commits and depth < len(site.commits)]
    return KnownProject(
        key=before.key,
        path=quote(os.fsencode(site.path)),
        seen=time.time_ns(),
        birthmarks=tuple(marks[:_MOST_BIRTHMARKS]),
        commits=tuple(dict.fromkeys(sample)) or before.commits,
        origin=site.origin if sample else before.origin,
        files=tuple(site.files),
    )
