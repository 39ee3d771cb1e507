"""Finds the documents of a project, and says why it leaves the others out."""

import os
import posixpath
import re
import stat
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookd import paths
from hookd.settings.schema import IndexSettings
from hookd.sources import instructions, places
from hookd.sources.ignore import Ignores, compiled, is_ignored, repository_ignores
from hookd.sources.places import is_markdown
from hookd.sources.small_files import inside, read_small

__all__ = ["MAX_FILE_BYTES", "Discovery", "affects_discovery", "discover", "is_markdown"]

MAX_FILE_BYTES = 2_000_000
MAX_DOCUMENTS = 50_000
MAX_FOLDERS = 200_000

_IGNORED, _HIDDEN, _VENDORED = "ignored by git", "hidden", "vendored or generated"
_EXCLUDED = "excluded by index.exclude"
_TREE_MARKERS = {".git": "another git work tree", "pyvenv.cfg": _VENDORED, "CACHEDIR.TAG": _VENDORED}
_STEERING_FILES = frozenset(
    {".gitignore", ".adr-dir", ".log4brains.yml", ".claude", paths.PROJECT_CONFIG, *_TREE_MARKERS}
)
_ADR_FOLDER_SETTING = re.compile(r"adrFolder:[ \t]*[\"']?([^\"'#\n]+)")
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
        name in _STEERING_FILES
        or instructions.is_instruction_file(name)
        or instructions.is_left_to_the_agent(path)  # it may import others
        or path == ".git/info/exclude"
        or (places.is_document(path) and not is_markdown(path))
    )


@dataclass(frozen=True)
class _Scope:
    """What a folder inherits from those above it."""

    ignores: Ignores
    declared: frozenset[str] = frozenset()  # decision folders that an ADR tool's settings name
    loaded: frozenset[str] = frozenset()  # files that Claude Code loads
    shadow: str = ""  # why documents here are left out, in a folder walked only to reach others
    real: str | None = None  # where the folder really is, if it was reached through a symlink


class _Walk:
    def __init__(self, root: Path, settings: IndexSettings, wanted: frozenset[str] = frozenset()) -> None:
        self.found = Discovery()
        self.links: deque[tuple[str, _Scope]] = deque()
        self._root = root
        self._include = compiled("\n".join(settings.include))
        self._exclude = compiled("\n".join(settings.exclude))
        self._wanted = wanted
        self._on_the_way = {folder for path in wanted for folder in _lineage(path)}
        self._queue = deque([("", _Scope(repository_ignores(root)))])
        self._taken: set[str] = set()  # the real paths of the files found, and of the folders read whole

    def run(self) -> Discovery:
        self.drain()
        while self.links:  # last, so that a file goes by its real name wherever it can
            self._follow(*self.links.popleft())
            self.drain()
        return self.found

    def drain(self) -> None:
        while self._queue:
            if len(self.found.folders) >= MAX_FOLDERS or len(self.found.files) >= MAX_DOCUMENTS:
                self._queue.clear()
                return self._warn_of_limit()
            self._read_folder(*self._queue.popleft())
        return None

    def _read_folder(self, folder: str, scope: _Scope) -> None:
        try:
            with os.scandir(f"{self._root}/{folder}") as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            return self._warn_of_error(f"{folder or '.'}/", error)
        marker = next((name for name in _TREE_MARKERS if name in entries), None)
        if folder and marker and not places.is_known_folder(folder) and folder not in scope.declared:
            if not self._include.names_a_way_through(folder):
                return self._skip(f"{folder}/", _TREE_MARKERS[marker])
            scope = replace(scope, shadow=_TREE_MARKERS[marker])
        self.found.folders.append(folder)
        if not scope.shadow:
            self._taken.add(folder if scope.real is None else scope.real)
        prefix = f"{folder}/" if folder else ""
        scope = self._with_settings_of(prefix, entries.keys(), scope)
        whole = not self._wanted or _is_under(folder, self._wanted)
        for name in sorted(entries if whole else (n for n in entries if prefix + n in self._on_the_way)):
            self._visit(prefix + name, entries[name], scope)
        return None

    def _with_settings_of(self, prefix: str, names: Collection[str], scope: _Scope) -> _Scope:
        if ".gitignore" in names:
            patterns = compiled(read_small(self._root / prefix / ".gitignore"))
            scope = replace(scope, ignores=(*scope.ignores, (prefix, patterns)))
        if ".adr-dir" in names or ".log4brains.yml" in names:
            named = read_small(self._root / prefix / ".adr-dir").split("\n")[:1]
            named += _ADR_FOLDER_SETTING.findall(read_small(self._root / prefix / ".log4brains.yml"))
            declared = {posixpath.normpath(prefix + name.strip()) for name in named if name.strip()}
            scope = replace(scope, declared=scope.declared | declared)
        if any(name in names for name in (*instructions.INSTRUCTION_FILES, ".claude")):
            loaded = instructions.loaded_from(self._root, self._root / prefix, names)
            scope = replace(scope, loaded=scope.loaded | loaded)
        return scope

    def _visit(self, path: str, entry: os.DirEntry[str], scope: _Scope) -> None:
        try:
            is_folder, is_link = entry.is_dir(), entry.is_symlink()
        except OSError:  # a symlink that loops
            is_folder, is_link = False, True
        if entry.name == ".git" or not (is_folder or places.is_document(path)):
            return
        shown = f"{path}/" if is_folder else path
        real = None if scope.real is None else posixpath.join(scope.real, entry.name)
        outcome = self._judge_folder(path, scope) if is_folder else self._judge_file(path, scope) or scope
        if isinstance(outcome, str):
            self._skip(shown, outcome)
        elif _UNDECODED.search(entry.name):
            self._warn(shown, "its name is not valid UTF-8; rename it")
        elif is_link:
            self.links.append((path, outcome))
        elif real is not None:
            self._take_through_link(path, real, outcome, is_folder)
        elif is_folder:
            self._queue.append((path, outcome))
        else:
            self._take_file(path, path)

    def _judge_folder(self, path: str, scope: _Scope) -> _Scope | str:
        """The scope to walk it with, or why not to."""
        name = path.rpartition("/")[2]
        if self._exclude.verdict(f"{path}/"):
            return _EXCLUDED
        if f"/{path}".endswith("/.claude/worktrees"):
            return _TREE_MARKERS[".git"]
        if places.is_vendored(path) or places.is_scratch(name):
            reason = "a scratch folder" if places.is_scratch(name) else _VENDORED
            return replace(scope, shadow=reason) if self._include.names_a_way_through(path) else reason
        parent = path.rpartition("/")[0]
        reachable = not scope.shadow or (scope.shadow in (_IGNORED, _HIDDEN) and places.is_gateway(parent))
        if path in scope.declared or (reachable and places.is_known_folder(path)):
            # Rules that ignore the whole folder are set aside; one that picks out a file in it still holds.
            wholly_ignored = scope.shadow == _IGNORED or is_ignored(scope.ignores, f"{path}/0/0.md")
            return replace(scope, shadow="", ignores=() if wholly_ignored else scope.ignores)
        reason = self._why_unseen(f"{path}/", name, scope)
        if not reason:
            return scope
        if f"/{path}".endswith("/.claude/rules"):
            return replace(scope, shadow=reason)  # walked so that an edit to a rule is noticed
        leads_on = places.is_gateway(path) or any(folder.startswith(f"{path}/") for folder in scope.declared)
        return replace(scope, shadow=reason) if leads_on or self._include.may_match_under(path) else reason

    def _judge_file(self, path: str, scope: _Scope) -> str:
        """Why it is left out, if it is."""
        name = path.rpartition("/")[2]
        if self._exclude.verdict(path):
            return _EXCLUDED
        if instructions.is_instruction_file(name) or path in scope.loaded:
            return instructions.LOADED
        if self._include.verdict(path):
            return ""
        if instructions.is_left_to_the_agent(path):
            return f"{instructions.LOADED}, at times; index.include overrides this"
        return self._why_unseen(path, name.replace(".cursorrules", ""), scope)

    def _why_unseen(self, shown: str, name: str, scope: _Scope) -> str:
        if scope.shadow:
            return scope.shadow
        if is_ignored(scope.ignores, shown):
            return _IGNORED
        return _HIDDEN if name.startswith(".") else ""

    def _follow(self, path: str, scope: _Scope) -> None:
        is_folder = os.path.isdir(self._root / path)
        real = inside(self._root, self._root / path)
        if real is None:
            self._skip(path + "/" * is_folder, "a symlink that leads out of the project")
        elif ".git" in real.split("/") or not (is_folder or places.is_document(real)):
            self._skip(path + "/" * is_folder, "a symlink to something other than a document")
        else:
            self._take_through_link(path, real, scope, is_folder)

    def _take_through_link(self, path: str, real: str, scope: _Scope, is_folder: bool) -> None:
        slash = "/" * is_folder
        if real in self._taken:
            self._skip(path + slash, f"the same as {_printable(real) or '.'}{slash}")
        elif self._exclude.verdict(real + slash):
            self._skip(path + slash, _EXCLUDED)
        elif real in scope.loaded or instructions.is_instruction_file(posixpath.basename(real)):
            self._skip(path, instructions.LOADED)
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
            return self._warn_of_error(path, error)
        if not stat.S_ISREG(status.st_mode):
            self._skip(path, "not a regular file")
        elif status.st_size > MAX_FILE_BYTES:
            self._warn(
                path, f"larger than {MAX_FILE_BYTES // 1_000_000} MB; split it, or add it to index.exclude"
            )
        elif not os.access(location, os.R_OK):
            self._warn(path, "cannot be read (Permission denied); check its permissions")
        elif len(self.found.files) >= MAX_DOCUMENTS:
            self._warn_of_limit()
        else:
            self._taken.add(real)
            self.found.files[path] = status
        return None

    def _skip(self, path: str, reason: str) -> None:
        self.found.skipped[_printable(path)] = reason

    def _warn(self, path: str, reason: str) -> None:
        self._skip(path, reason)
        self.found.warnings[_printable(path)] = reason

    def _warn_of_error(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self._warn(path, f"cannot be read ({error.strerror}); check its permissions")
        elif os.path.islink(self._root / path):
            self._skip(path, "a symlink to nothing")

    def _warn_of_limit(self) -> None:
        limits = f"{MAX_DOCUMENTS:,} documents or {MAX_FOLDERS:,} folders"
        self._warn("./", f"the deepest files are left out, past {limits}; narrow it with index.exclude")


def _printable(path: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", path)


def _lineage(path: str) -> list[str]:
    """A path and the folders above it."""
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(1, len(names) + 1)]


def _is_under(path: str, wanted: frozenset[str]) -> bool:
    return not wanted.isdisjoint(_lineage(path.rstrip("/")))


def _restricted(found: Discovery, wanted: frozenset[str]) -> Discovery:
    shown = frozenset(map(_printable, wanted))
    return Discovery(
        {path: status for path, status in found.files.items() if _is_under(path, wanted)},
        {path: reason for path, reason in found.skipped.items() if _is_under(path, shown)},
        {path: reason for path, reason in found.warnings.items() if _is_under(path, shown)},
        [folder for folder in found.folders if _is_under(folder, wanted)],
    )
