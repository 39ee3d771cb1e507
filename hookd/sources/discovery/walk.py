"""Walks a project to find its documents, and records why each other file or folder is left out."""

import errno
import os
import posixpath
import re
import stat
from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from hookd import paths
from hookd.access.policy import Access
from hookd.files import inside
from hookd.sources.discovery import conventions, unread
from hookd.sources.discovery.conventions import is_markup
from hookd.sources.discovery.selection import (
    WORK_TREE,
    FolderRules,
    Selection,
    is_control_name,
    is_instruction_path,
)

MAX_FILE_BYTES = 20_000_000  # Most of that must be embedded images. `parse_page` limits the text.
MAX_DOCUMENTS = 50_000
MAX_FOLDERS = 200_000

_UNDECODED = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

Entry = os.DirEntry[str] | Path
# For each folder, the names in it that steer discovery, such as .gitignore. "" is the root.
Folders = Mapping[str, tuple[str, ...]]

_NO_FOLDERS: Folders = MappingProxyType({})


@dataclass
class Discovery:
    """What a walk found. Paths are relative to the root, and the path of a skipped folder ends in "/"."""

    files: dict[str, os.stat_result] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # the reason for each path
    warnings: dict[str, str] = field(default_factory=dict)  # the skips that the user should hear about
    link_targets: dict[str, str] = field(default_factory=dict)  # where each linked file really is
    folders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # all that were walked, as `Folders`
    # For each file that some agents load by themselves, their names. It is indexed, but not shown to those.
    loaded_by: dict[str, frozenset[str]] = field(default_factory=dict)
    # For a document whose fields are in a file beside it, such as kep.yaml, that file's path.
    metadata: dict[str, str] = field(default_factory=dict)

    def files_shown_to(self, agent: str) -> list[str]:
        return [path for path in self.files if agent not in self.loaded_by.get(path, ())]


def discover(access: Access, within: Collection[str] = (), known: Folders = _NO_FOLDERS) -> Discovery:
    """Find a project's documents.

    With `within`, return only the part of the full result that lies at or under those relative paths.
    The folders above them are not listed again if they are `known` from a walk since which nothing has
    changed that `affects_discovery`.
    """
    if paths.contains_home(access.root):
        reason = "a home directory is never indexed; start your agent in a project"
        return Discovery(skipped={"./": reason}, warnings={"./": reason})
    access.git.refresh()
    if reason := access.git.problem:
        return Discovery(skipped={"./": reason}, warnings={"./": reason}, folders={"": ()})
    wanted = frozenset(posixpath.normpath(path or ".") for path in within)
    if not wanted or "." in wanted:
        return _Walk(access).run()
    walk = _Walk(access, wanted, known)
    walk.read_queued_folders()
    # Only a full walk can tell whether a symlink duplicates another file.
    return _restricted(_Walk(access).run() if walk.links else walk.found, wanted)


def affects_discovery(path: str) -> bool:
    """Tell whether a change to this file can alter what is found elsewhere, and so needs a full walk."""
    name = path.rpartition("/")[2]
    return (
        is_control_name(name)
        or path in (paths.PROJECT_CONFIG, ".git/info/exclude")
        or conventions.is_metadata_file(path)
        or is_instruction_path(path)  # It may import other files.
        or (conventions.is_document(path) and not is_markup(path))
    )


class _Walk:
    """One breadth-first walk, so that the shallowest files are the ones kept when a limit is reached."""

    def __init__(
        self, access: Access, wanted: frozenset[str] = frozenset(), known: Folders = _NO_FOLDERS
    ) -> None:
        self.found = Discovery()
        self.links: deque[tuple[str, FolderRules]] = deque()
        self._root = access.root
        self._access = access
        self._selection = Selection(access)
        self._wanted = wanted
        self._known = known
        self._leading_to_wanted: dict[str, set[str]] = defaultdict(set)  # the names in each folder that do
        for path in wanted:
            for step in _with_parents(path):
                folder, _, name = step.rpartition("/")
                self._leading_to_wanted[folder].add(name)
        self._queue = deque([("", FolderRules())])
        self._seen: set[str] = set()  # the real paths of the files found, and of the folders read whole

    def run(self) -> Discovery:
        self.read_queued_folders()
        while self.links:  # Symlinks come last, so that a file is listed under its real name if possible.
            self._follow_link(*self.links.popleft())
            self.read_queued_folders()
        return self.found

    def read_queued_folders(self) -> None:
        """Read the queued folders and all below them. Symlinks are only collected, in `links`."""
        while self._queue and len(self.found.folders) < MAX_FOLDERS and len(self.found.files) < MAX_DOCUMENTS:
            folder, rules = self._queue.popleft()
            try:
                if (entries := self._look_up(folder)) is None:
                    entries = self._list(folder)
            except OSError as error:
                self._warn_of_error(f"{folder or '.'}/", error)
            else:
                self._read_folder(folder, entries, rules)
        if self._queue:
            self._queue.clear()
            self._warn_of_limit()

    def _list(self, folder: str) -> dict[str, Entry]:
        with os.scandir(f"{self._root}/{folder}") as listing:
            return {entry.name: entry for entry in listing}

    def _look_up(self, folder: str) -> dict[str, Entry] | None:
        """Return the entries that matter in a folder above the wanted paths, or None to have it listed."""
        if folder not in self._known or _is_under(folder, self._wanted):
            return None
        location, names = self._root / folder, self._leading_to_wanted[folder]
        if any(_may_be_spelled_otherwise(location, name) for name in names):
            return None
        return {
            name: location / name
            for name in (*self._known[folder], *names)
            if os.path.lexists(location / name)
        }

    def _read_folder(self, folder: str, entries: dict[str, Entry], inherited: FolderRules) -> None:
        rules = self._selection.contents(folder, entries.keys(), inherited)
        if isinstance(rules, str):
            self._skip(f"{folder}/", rules)
            if rules == WORK_TREE:
                self._warn_of_submodule(folder)
            return
        self.found.folders[folder] = tuple(filter(is_control_name, entries))
        if not rules.skip_reason:
            self._seen.add(folder if rules.real_path is None else rules.real_path)
        prefix = f"{folder}/" if folder else ""
        whole = not self._wanted or _is_under(folder, self._wanted)
        for name in sorted(entries if whole else entries.keys() & self._leading_to_wanted[folder]):
            if name != ".git":
                self._visit(prefix + name, entries[name], rules)
        if whole and conventions.holds_decisions(folder):
            reasons = {name: self.found.skipped.get(prefix + name) for name in sorted(entries)}
            missed = [name for name, reason in reasons.items() if reason == unread.OTHER_FORMAT]
            if warning := unread.warning_for(missed, entries.keys()):
                self.found.warnings[_printable(prefix)] = warning

    def _visit(self, path: str, entry: Entry, inherited: FolderRules) -> None:
        try:
            is_folder = entry.is_dir()
        except OSError:  # The entry is a symlink that loops.
            is_folder = False
        if not is_folder and not conventions.is_document(path):
            if unread.is_unread_document(path) and not isinstance(self._selection.file(path, inherited), str):
                self._skip(path, unread.OTHER_FORMAT)
            return
        rules = (self._selection.folder if is_folder else self._selection.file)(path, inherited)
        if isinstance(rules, str):
            self._skip(path + "/" * is_folder, rules)
        elif _UNDECODED.search(entry.name):
            self._warn(path + "/" * is_folder, "its name is not valid UTF-8; rename it")
        elif entry.is_symlink():
            self.links.append((path, rules))
        elif rules.real_path is not None:
            self._add_linked(path, posixpath.join(rules.real_path, entry.name), rules, is_folder)
        elif is_folder:
            self._queue.append((path, rules))
        else:
            self._add_file(path, path, rules)

    def _follow_link(self, path: str, rules: FolderRules) -> None:
        is_folder = os.path.isdir(self._root / path)
        real_path = inside(self._root, self._root / path)
        if real_path is None:
            self._skip(path + "/" * is_folder, "a symlink that leads out of the project")
        elif ".git" in real_path.split("/") or not (is_folder or conventions.is_document(real_path)):
            self._skip(path + "/" * is_folder, "a symlink to something other than a document")
        else:
            self._add_linked(path, real_path, rules, is_folder)

    def _add_linked(self, path: str, real_path: str, rules: FolderRules, is_folder: bool) -> None:
        slash = "/" * is_folder
        if real_path in self._seen:
            self._skip(path + slash, f"the same as {_printable(real_path) or '.'}{slash}")
        elif reason := self._selection.why_target_skipped(path, real_path + slash, rules):
            self._skip(path + slash, reason)
        elif is_folder:
            self._seen.add(real_path)
            known = real_path if path == rules.known_folder else rules.real_known_folder
            self._queue.append((path, replace(rules, real_path=real_path, real_known_folder=known)))
        else:
            self._add_file(path, real_path, rules)

    def _add_file(self, path: str, real_path: str, rules: FolderRules) -> None:
        location = f"{self._root}/{path}"
        try:
            file_stat = os.stat(location)
        except OSError as error:
            self._warn_of_error(path, error)
            return
        if not stat.S_ISREG(file_stat.st_mode):
            self._skip(path, "not a regular file")
        elif file_stat.st_size > MAX_FILE_BYTES:
            self._warn(
                path, f"larger than {MAX_FILE_BYTES // 10**6} MB; split it, or add it to index.exclude"
            )
        elif not os.access(location, os.R_OK):
            self._warn(path, "cannot be read (Permission denied); check its permissions")
        elif len(self.found.files) >= MAX_DOCUMENTS:
            self._warn_of_limit()
        else:
            self._seen.add(real_path)
            self.found.files[path] = file_stat
            if real_path != path:
                self.found.link_targets[path] = real_path
            if agents := self._selection.agents_loading({path, real_path}, rules):
                self.found.loaded_by[path] = agents
            if metadata := self._metadata_file(real_path, rules):
                self.found.metadata[path] = metadata

    def _metadata_file(self, real_path: str, rules: FolderRules) -> str:
        """Return the file that holds a document's fields, if it has one that may be read. No symlink is."""
        for path in conventions.metadata_files_of(real_path):
            location = self._root / path
            if os.path.isfile(location) and not os.path.islink(location):
                return path if self._access.allows(path, rules.real_known_folder) else ""
        return ""

    def _skip(self, path: str, reason: str) -> None:
        self.found.skipped[_printable(path)] = reason

    def _warn(self, path: str, reason: str) -> None:
        self._skip(path, reason)
        self.found.warnings[_printable(path)] = reason

    def _warn_of_error(self, path: str, error: OSError) -> None:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            self._warn(path, f"cannot be read ({error.strerror}); check its permissions")
        elif os.path.islink(self._root / path):
            self._skip(path, "a symlink to nothing")

    def _warn_of_submodule(self, folder: str) -> None:
        """Say if a submodule holds decisions. It is not read unasked, because it may be someone else's."""
        is_submodule = paths.is_submodule(self._root / folder, self._root)
        if is_submodule and (decisions := _printable(unread.find_decisions(self._access, folder))):
            self._warn(
                f"{folder}/", f'a submodule with decisions; to read them, add "{decisions}/" to index.include'
            )

    def _warn_of_limit(self) -> None:
        limits = f"{MAX_DOCUMENTS:,} documents or {MAX_FOLDERS:,} folders"
        self._warn("./", f"the deepest files are left out, past {limits}; narrow it with index.exclude")


def _may_be_spelled_otherwise(folder: Path, name: str) -> bool:
    """Some file systems find a name in any letter case or Unicode form. Only a listing has its spelling."""
    return not name.isascii() or (name.swapcase() != name and os.path.lexists(folder / name.swapcase()))


def _printable(path: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", path)


def _with_parents(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(1, len(names) + 1)]


def _is_under(path: str, wanted: frozenset[str]) -> bool:
    return not wanted.isdisjoint(_with_parents(path.rstrip("/")))


def _restricted(found: Discovery, wanted: frozenset[str]) -> Discovery:
    shown = frozenset(map(_printable, wanted))
    return Discovery(
        {path: file_stat for path, file_stat in found.files.items() if _is_under(path, wanted)},
        {path: reason for path, reason in found.skipped.items() if _is_under(path, shown)},
        {path: reason for path, reason in found.warnings.items() if _is_under(path, shown)},
        {path: real for path, real in found.link_targets.items() if _is_under(path, wanted)},
        {folder: names for folder, names in found.folders.items() if _is_under(folder, wanted)},
        {path: agents for path, agents in found.loaded_by.items() if _is_under(path, wanted)},
        {path: beside for path, beside in found.metadata.items() if _is_under(path, wanted)},
    )
