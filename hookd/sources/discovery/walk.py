"""Finds the documents of a project, and says why it leaves the others out."""

import errno
import os
import posixpath
import re
import stat
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookd import paths
from hookd.files import inside
from hookd.settings import IndexSettings
from hookd.sources.discovery import conventions, instructions
from hookd.sources.discovery.conventions import is_markdown
from hookd.sources.discovery.ignore import repository_ignores
from hookd.sources.discovery.selection import STEERING_NAMES, FolderRules, Selection

MAX_FILE_BYTES = 2_000_000
MAX_DOCUMENTS = 50_000
MAX_FOLDERS = 200_000

_UNDECODED = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass
class Discovery:
    files: dict[str, os.stat_result] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # a folder ends in "/"
    warnings: dict[str, str] = field(default_factory=dict)  # the skipped ones that their owner should hear of
    folders: list[str] = field(default_factory=list)  # all that were walked; "" is the root


def discover(root: Path, settings: IndexSettings, within: Collection[str] = ()) -> Discovery:
    """With `within`, the part of the whole result that lies at or under those relative paths."""
    root = Path(os.path.realpath(root))
    if paths.holds_home(root):
        reason = "a home directory is never indexed; start Claude Code in a project"
        return Discovery(skipped={"./": reason}, warnings={"./": reason})
    wanted = frozenset(posixpath.normpath(path or ".") for path in within)
    if not wanted or "." in wanted:
        return _Walk(root, settings).run()
    walk = _Walk(root, settings, wanted)
    walk.drain()
    # Whether a symlink repeats another file takes the whole tree to tell.
    return _restricted(_Walk(root, settings).run() if walk.links else walk.found, wanted)


def affects_discovery(path: str) -> bool:
    """Whether a change to this file can alter what is found elsewhere, so that it takes a full walk."""
    name = path.rpartition("/")[2]
    return (
        name in STEERING_NAMES
        or path in (paths.PROJECT_CONFIG, ".git/info/exclude")
        or instructions.is_instruction_file(path)
        or instructions.is_left_to_the_agent(path)  # it may import others
        or (conventions.is_document(path) and not is_markdown(path))
    )


class _Walk:
    def __init__(self, root: Path, settings: IndexSettings, wanted: frozenset[str] = frozenset()) -> None:
        self.found = Discovery()
        self.links: deque[tuple[str, FolderRules]] = deque()
        self._root = root
        self._select = Selection(root, settings)
        self._wanted = wanted
        self._on_the_way = {folder for path in wanted for folder in _with_parents(path)}
        self._queue = deque([("", FolderRules(repository_ignores(root)))])
        self._taken: set[str] = set()  # the real paths of the files found, and of the folders read whole

    def run(self) -> Discovery:
        self.drain()
        while self.links:  # last, so that a file goes by its real name wherever it can
            self._follow(*self.links.popleft())
            self.drain()
        return self.found

    def drain(self) -> None:
        while self._queue and len(self.found.folders) < MAX_FOLDERS and len(self.found.files) < MAX_DOCUMENTS:
            folder, scope = self._queue.popleft()
            try:
                with os.scandir(f"{self._root}/{folder}") as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self._warn_of_error(f"{folder or '.'}/", error)
            else:
                self._read_folder(folder, entries, scope)
        if self._queue:
            self._queue.clear()
            self._warn_of_limit()

    def _read_folder(self, folder: str, entries: dict[str, os.DirEntry[str]], inherited: FolderRules) -> None:
        scope = self._select.contents(folder, entries.keys(), inherited)
        if isinstance(scope, str):
            self._skip(f"{folder}/", scope)
            return
        self.found.folders.append(folder)
        if not scope.shadow:
            self._taken.add(folder if scope.real is None else scope.real)
        prefix = f"{folder}/" if folder else ""
        whole = not self._wanted or _is_under(folder, self._wanted)
        for name in sorted(entries if whole else (n for n in entries if prefix + n in self._on_the_way)):
            if name != ".git":
                self._visit(prefix + name, entries[name], scope)

    def _visit(self, path: str, entry: os.DirEntry[str], inherited: FolderRules) -> None:
        try:
            is_folder = entry.is_dir()
        except OSError:  # a symlink that loops
            is_folder = False
        if not is_folder and not conventions.is_document(path):
            return
        scope = (self._select.folder if is_folder else self._select.file)(path, inherited)
        if isinstance(scope, str):
            self._skip(path + "/" * is_folder, scope)
        elif _UNDECODED.search(entry.name):
            self._warn(path + "/" * is_folder, "its name is not valid UTF-8; rename it")
        elif entry.is_symlink():
            self.links.append((path, scope))
        elif scope.real is not None:
            self._take_through_link(path, posixpath.join(scope.real, entry.name), scope, is_folder)
        elif is_folder:
            self._queue.append((path, scope))
        else:
            self._take_file(path, path)

    def _follow(self, path: str, scope: FolderRules) -> None:
        is_folder = os.path.isdir(self._root / path)
        real = inside(self._root, self._root / path)
        if real is None:
            self._skip(path + "/" * is_folder, "a symlink that leads out of the project")
        elif ".git" in real.split("/") or not (is_folder or conventions.is_document(real)):
            self._skip(path + "/" * is_folder, "a symlink to something other than a document")
        else:
            self._take_through_link(path, real, scope, is_folder)

    def _take_through_link(self, path: str, real: str, scope: FolderRules, is_folder: bool) -> None:
        slash = "/" * is_folder
        if real in self._taken:
            self._skip(path + slash, f"the same as {_printable(real) or '.'}{slash}")
        elif reason := self._select.why_barred(real + slash, scope):
            self._skip(path + slash, reason)
        elif is_folder:
            self._taken.add(real)
            self._queue.append((path, replace(scope, real=real)))
        else:
            self._take_file(path, real)

    def _take_file(self, path: str, real: str) -> None:
        location = f"{self._root}/{path}"
        try:
            status = os.stat(location)
        except OSError as error:
            self._warn_of_error(path, error)
            return
        if not stat.S_ISREG(status.st_mode):
            self._skip(path, "not a regular file")
        elif status.st_size > MAX_FILE_BYTES:
            self._warn(
                path, f"larger than {MAX_FILE_BYTES // 10**6} MB; split it, or add it to index.exclude"
            )
        elif not os.access(location, os.R_OK):
            self._warn(path, "cannot be read (Permission denied); check its permissions")
        elif len(self.found.files) >= MAX_DOCUMENTS:
            self._warn_of_limit()
        else:
            self._taken.add(real)
            self.found.files[path] = status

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

    def _warn_of_limit(self) -> None:
        limits = f"{MAX_DOCUMENTS:,} documents or {MAX_FOLDERS:,} folders"
        self._warn("./", f"the deepest files are left out, past {limits}; narrow it with index.exclude")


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
        {path: status for path, status in found.files.items() if _is_under(path, wanted)},
        {path: reason for path, reason in found.skipped.items() if _is_under(path, shown)},
        {path: reason for path, reason in found.warnings.items() if _is_under(path, shown)},
        [folder for folder in found.folders if _is_under(folder, wanted)],
    )
