"""Tells which paths git ignores.

Git itself is asked for its settings and for the files that it tracks, since those formats are its own. The
patterns are matched here, so that a hook can ask about any path without starting a process.
"""

import os
import re
import unicodedata
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hookd import paths
from hookd.files import Stamp, read_small, stamp_of
from hookd.git import GitError, NoGitError, ask_git
from hookd.text.wildcards import Patterns, compile_patterns, from_the_top

_FALSE = ("false", "no", "off", "0", "")
_NAMES_MORE_RULES = re.compile(r"excludesfile|\[\s*include", re.IGNORECASE)  # In git's settings.
_UNREADABLE = (
    "git cannot read its settings or cannot run, so what it ignores is unknown; see git config --list"
)


@dataclass(frozen=True)
class _GitSettings:
    excludes_file: Path
    ignore_case: bool
    files: tuple[Path, ...] = ()  # Where these settings came from, or could come from.


@dataclass
class OuterRules:
    """One reading of what git ignores by its settings and by the ignore files outside the work tree."""

    root: Path
    content: tuple[str, bool] | None = None  # The patterns, and whether they ignore case. None is unknown.
    stamps: dict[Path, Stamp] = field(default_factory=dict)  # Of the files that this depends on.

    def may_have_changed(self) -> bool:
        """This takes a few stats, and starts no process."""
        return any(stamp_of(file) != stamp for file, stamp in self.stamps.items())

    def have_changed(self) -> bool:
        """This may run git. Most changes to its settings, such as a new remote, leave the rules alone."""
        if not self.may_have_changed():
            return False
        now = GitIgnore(self.root).read_outer_rules()
        if now.content != self.content:
            return True
        self.stamps = now.stamps
        return False


class GitIgnore:
    """What git ignores in one folder, as of the last `refresh`. Before the first, that is everything."""

    def __init__(self, root: Path) -> None:
        self.problem = ""
        self.outer = OuterRules(root)
        self.revision = 0  # It goes up when an answer that `matches` has given no longer holds.
        self._matched: dict[str, bool] = {}
        self._root = root
        self._settings: _GitSettings | None = None
        self._has_answered = False  # When git was last asked for its settings.
        self._tracked: list[str] = []
        self._rules: _Rules | None = None
        self._index_stamp: Stamp = None

    def ignores(self, path: str, known_folder: str = "") -> bool:
        """Tell whether git ignores a path. A folder's path must end in "/".

        For a path in `known_folder`, the patterns that would hide all of that folder do not count.
        """
        return self._rules is None or self._rules.ignores(path, known_folder)

    def matches(self, path: str) -> bool:
        """Tell whether git would ignore a path if it did not track it."""
        rules = self._rules
        self._matched[path] = is_matched = rules is None or rules.matches(path)
        return is_matched if rules is self._rules else self.matches(path)

    def refresh(self) -> None:
        """Read the rules again. This may run git, so it must not be called while a hook waits."""
        outer = self.read_outer_rules()
        if outer.content:
            if (stamp := stamp_of(paths.git_dir(self._root) / "index")) != self._index_stamp:
                self._read_tracked(stamp)
            self._rules = rules = _Rules(self._root, *outer.content, self._tracked)
            if any(rules.matches(path) != was_matched for path, was_matched in list(self._matched.items())):
                self.revision, self._matched = self.revision + 1, {}
        self.outer = outer

    def _read_tracked(self, stamp: Stamp) -> None:
        """While git cannot say, nothing counts as tracked, so all that a pattern matches is ignored."""
        self._index_stamp, self._tracked = None, []
        with suppress(GitError):
            listed = _fields(self._root, "ls-files", "-z")
            self._index_stamp, self._tracked = stamp, sorted(unicodedata.normalize("NFC", p) for p in listed)

    def read_outer_rules(self) -> OuterRules:
        exclude = paths.common_git_dir(self._root) / "info" / "exclude"
        is_outdated = not self._has_answered or self.outer.may_have_changed()
        stamps = self._read_settings(exclude) if is_outdated else self.outer.stamps
        if self._settings is None:
            return OuterRules(self._root, None, stamps)
        patterns = f"{read_small(self._settings.excludes_file)}\n{read_small(exclude)}"
        return OuterRules(self._root, (patterns, self._settings.ignore_case), stamps)

    def _read_settings(self, exclude: Path) -> dict[Path, Stamp]:
        """Ask git for its settings, and return their files' stamps. If it cannot say, the last good hold."""
        usual = [*_user_settings_files(), paths.common_git_dir(self._root) / "config", exclude]
        stamps = {file: stamp_of(file) for file in usual}  # Taken first, so that no change is missed.
        try:
            self._settings, self._has_answered = _ask_settings(self._root), True
        except GitError:
            self._has_answered = False
        self.problem = "" if self._settings else _UNREADABLE
        others = (*self._settings.files, self._settings.excludes_file) if self._settings else ()
        return {file: stamp_of(file) for file in others} | stamps


@dataclass
class _Rules:
    """One reading of the rules. Each .gitignore is read when a path below it is first asked about."""

    root: Path
    outer: str  # The user's ignore file, and then the repository's own.
    ignore_case: bool
    tracked: list[str]  # Sorted.
    _files: dict[str, list[tuple[str, Patterns]]] = field(default_factory=dict)
    _folders: dict[tuple[str, str], bool] = field(default_factory=dict)

    def ignores(self, path: str, known_folder: str) -> bool:
        known_folder = known_folder if path.startswith(f"{known_folder}/") else ""
        for step in from_the_top(path):
            if not f"{known_folder}/".startswith(step) and self._matches(step, known_folder):
                return not self._is_tracked(path)
        return False

    def matches(self, path: str) -> bool:
        return any(self._matches(step, "") for step in from_the_top(path))

    def _matches(self, path: str, known_folder: str) -> bool:
        if not path.endswith("/"):
            return self._match(path, known_folder)
        if (path, known_folder) not in self._folders:
            self._folders[path, known_folder] = self._match(path, known_folder)
        return self._folders[path, known_folder]

    def _match(self, path: str, known_folder: str) -> bool:
        """The innermost file with a matching pattern decides."""
        for folder, patterns in self._files_over(_parent(path)):
            # A pattern that matches made-up names hides the whole folder, and singles out nothing in it.
            # A .gitignore further down is about a part of the folder, so all of its patterns count.
            is_above = known_folder and f"{known_folder}/".startswith(folder)
            made_up = [f"{known_folder}/{name}"[len(folder) :] for name in _made_up_names(path) if is_above]
            if (match := patterns.match(path[len(folder) :], unless_it_matches=made_up)) is not None:
                return match
        return False

    def _files_over(self, folder: str) -> list[tuple[str, Patterns]]:
        """Return the ignore files that apply in a folder, innermost first, each with its own folder."""
        if folder not in self._files:
            files = [("", compile_patterns(self.outer, self.ignore_case))]
            for step in ("", *from_the_top(folder)):
                if step not in self._files:
                    text = read_small(f"{self.root}/{step}.gitignore")
                    own = [(step, compile_patterns(text, self.ignore_case))] if text else []
                    self._files[step] = own + files
                files = self._files[step]
        return self._files[folder]

    def _is_tracked(self, path: str) -> bool:
        """Tell whether git tracks this file, or any file in this folder."""
        path = unicodedata.normalize("NFC", path)
        position = bisect_left(self.tracked, path)
        nearest = self.tracked[position] if position < len(self.tracked) else ""
        return nearest.startswith(path) if path.endswith("/") else nearest == path


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


def _made_up_names(path: str) -> tuple[str, ...]:
    suffix = os.path.splitext(path)[1]
    return ("\1/", "\1/\1/") if path.endswith("/") else (f"\1{suffix}", f"\1/\1{suffix}")


def _user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")


def _user_settings_files() -> list[Path]:
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    return [Path(chosen)] if chosen else [Path.home() / ".gitconfig", _user_folder() / "config"]


def _ask_settings(root: Path) -> _GitSettings:
    own_file = paths.common_git_dir(root) / "config"
    try:
        return _settings_in(root, asked_in=root)
    except NoGitError:
        if any(_NAMES_MORE_RULES.search(read_small(file)) for file in (*_user_settings_files(), own_file)):
            raise
        return _GitSettings(_user_folder() / "ignore", ignore_case=True)
    except GitError:
        if os.path.isfile(own_file):
            raise
        return _settings_in(root, asked_in=Path("/"))  # Its repository is gone, so only the user's are left.


def _settings_in(root: Path, asked_in: Path) -> _GitSettings:
    fields = _fields(asked_in, "config", "--list", "--show-origin", "-z")
    values: dict[str, str] = {}
    files: set[Path] = set()
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        name, has_value, value = entry.partition("\n")
        values[name] = value if has_value else "true"
        if origin.startswith("file:"):
            files.add(file := root / origin.removeprefix("file:"))
            if name.startswith("include"):  # An included file may be empty or missing so far.
                files.add(file.parent / os.path.expanduser(value))
    excludes_file = str(_user_folder() / "ignore")
    if (written := values.get("core.excludesfile")) is not None:
        files.add(root / _without_optional(written))  # Git passes over an optional file until it exists.
        asked = ("config", "-z", "--type=path", f"--default={excludes_file}", "--get", "core.excludesFile")
        excludes_file = _without_optional("".join(_fields(asked_in, *asked)))
    ignore_case = values.get("core.ignorecase", "").lower() not in _FALSE
    return _GitSettings(root / excludes_file, ignore_case, tuple(files))


def _without_optional(path: str) -> str:
    """An older git returns ":(optional)~/x" as it is. The person still means that file."""
    return os.path.expanduser(path.removeprefix(":(optional)"))


def _fields(folder: Path, *arguments: str) -> list[str]:
    """Run a git command, and return the NUL-ended fields that it prints."""
    return ask_git(folder, *arguments).split("\0")[:-1]
