"""Finds the folders and files that hookd uses, and the project that a folder belongs to."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from hookd.files import read_start
from hookd.hook import endpoint

PROJECT_CONFIG = ".hookd.toml"
LONGEST_PATH = 4096

_SUBMODULE_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*)', re.MULTILINE)


def state_dir() -> Path:
    return Path(endpoint.state_dir())


def log_file() -> Path:
    return state_dir() / "daemon.log"


def reports_dir() -> Path:
    return state_dir() / "reports"


def controls_dir() -> Path:
    return state_dir() / "controls"


def indexes_dir() -> Path:
    return state_dir() / "index" / "folders"


def index_dir(root: Path) -> Path:
    """Return where the tables of one indexed folder are kept."""
    return indexes_dir() / folder_key(root)


def controls_file(root: Path) -> Path:
    """Return the file that says whether a project is paused, and what is muted in it."""
    return controls_dir() / f"{folder_key(root)}.json"


def user_config() -> Path:
    if home := endpoint.hookd_home():
        return Path(home, "config.toml")
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "hookd", "config.toml")


def model_dir() -> Path:
    if chosen := os.environ.get("HOOKD_MODEL_DIR"):
        return Path(chosen).expanduser().absolute()
    default = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or default, "hookd", "models")


def bundled(relative: str) -> Path:
    """Return the path of a file under config/, examples/ or hooks/.

    Those folders are inside the package in a wheel, and beside it in a checkout.
    """
    package = Path(__file__).parent
    packed = package / "bundled"
    return (packed if packed.is_dir() else package.parent) / relative


def project_root(folder: bytes | str | Path) -> Path:
    """Return the git work tree that holds a folder. Outside git, return the folder itself."""
    start = Path(os.path.realpath(os.fsdecode(folder)))
    return next(_work_trees_around(start), start)


def work_tree_at(folder: bytes | str, launch_root: Path) -> Path | None:
    """Return the project that a conversation is in when it goes to a folder, or None if that is not in git.

    A submodule belongs to the project around it, unless the agent was launched in it.
    """
    trees = list(_work_trees_around(Path(os.path.realpath(os.fsdecode(folder)))))
    for tree, outer in pairwise(trees):
        if tree == launch_root or not is_submodule(tree, outer):
            return tree
    return trees[-1] if trees else None


def git_dir(root: Path) -> Path:
    """Return a work tree's own git folder. A linked work tree or a submodule names it in a `.git` file."""
    return root / (_read_git_path(root / ".git").removeprefix("gitdir:").strip() or ".git")


def common_git_dir(root: Path) -> Path:
    """Return the git folder that a work tree shares with the others of its repository."""
    own = git_dir(root)
    return own / _read_git_path(own / "commondir")


def main_work_tree(root: Path) -> Path:
    """Return the work tree that a linked one was made from. Any other root is returned as it is."""
    if os.path.isdir(root / ".git") or (common := common_git_dir(root)) == git_dir(root):
        return root
    common = Path(os.path.realpath(common))
    return common.parent if common.name == ".git" else common


def real_home() -> Path:
    """Return the home directory with its symlinks resolved. A hook asks for it several times."""
    return _resolved(Path.home())


@lru_cache(maxsize=8)
def _resolved(folder: Path) -> Path:
    return Path(os.path.realpath(folder))


def contains_home(folder: Path) -> bool:
    """Tell whether a folder is the home directory or one above it, and so is too much to index."""
    return real_home().is_relative_to(folder)


def relative_path(root: Path, file: str) -> str:
    """Return a file's path relative to the project, or "" if it lies outside."""
    if len(file) > LONGEST_PATH or "\0" in file:
        return ""
    prefix = f"{root}/"
    path = os.path.normpath(os.path.join(prefix, file))
    if not path.startswith(prefix):
        path = os.path.realpath(path)  # The project may have been reached through a symlink.
    return path.removeprefix(prefix) if path.startswith(prefix) else ""


def printable(path: object) -> str:
    """Return a path, or a message that names one, as valid Unicode. A file name can hold any bytes."""
    return str(path).encode(errors="replace").decode()


def folder_key(folder: Path) -> str:
    """Return a short hash of a resolved path, for use as a file name."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def _work_trees_around(start: Path) -> Iterator[Path]:
    """Yield the work trees that hold a resolved path, the innermost first."""
    home = real_home()
    for candidate in (start, *start.parents):
        # A home directory kept in git for its dotfiles does not own the projects below it.
        if home.is_relative_to(candidate):
            return
        if os.path.exists(candidate / ".git"):
            yield candidate


def is_submodule(tree: Path, outer: Path) -> bool:
    declared = _SUBMODULE_PATH.findall(os.fsdecode(read_start(outer / ".gitmodules")))
    kept_by_outer = Path(os.path.realpath(git_dir(outer) / "modules"))
    is_kept = Path(os.path.realpath(git_dir(tree))).is_relative_to(kept_by_outer)
    return (is_kept and common_git_dir(tree) == git_dir(tree)) or any(
        outer / path == tree for path in declared
    )


def _read_git_path(file: Path) -> str:
    """Read one of git's files that hold a single path. A path is bytes, in no particular encoding."""
    return os.fsdecode(read_start(file)).partition("\0")[0].strip()
