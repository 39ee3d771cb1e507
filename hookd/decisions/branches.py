"""Finds the decisions that other branches and work trees have. It reads only what git has already fetched."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hookd import paths
from hookd.decisions.lineage import home_of
from hookd.decisions.names import is_only_about_a_decision
from hookd.decisions.numbering import Numbering, folder_of, slug_of
from hookd.files import inside
from hookd.git import GitError, ask_git, run_git
from hookd.records import Record
from hookd.sources.parse.page import MAX_TEXT_BYTES
from hookd.sources.reader import read_document

_USUAL_TRUNKS = ("main", "master")


class Branch(NamedTuple):
    name: str
    commit: str
    is_default: bool = False  # It is the default branch, or a remote's copy of that.


class Collision(NamedTuple):
    path: str  # Of this work tree's decision.
    rival: Record  # The other decision with its number.
    branch: Branch


def is_repository(root: Path) -> bool:
    return (paths.git_dir(root) / "HEAD").exists()


def other_branches(root: Path) -> list[Branch]:
    """Return the local and the fetched branches, apart from the present one. The default ones come first."""
    columns = "--format=%(HEAD)%00%(refname)%00%(objectname)%00%(symref:lstrip=3)"
    listing = ask_git(root, "for-each-ref", columns, "refs/heads", "refs/remotes")
    rows = [line.split("\0") for line in listing.split("\n") if line]
    defaults = {target for *_, target in rows if target} or set(_USUAL_TRUNKS)
    branches = []
    for mark, ref, commit, target in rows:
        _, kind, name = ref.split("/", 2)
        if mark != "*" and not target:
            branches.append(
                Branch(name, commit, (name if kind == "heads" else name.partition("/")[2]) in defaults)
            )
    return sorted(branches, key=lambda branch: not branch.is_default)


def files_on(root: Path, branches: Sequence[Branch], folders: Collection[str]) -> dict[Branch, list[str]]:
    """Return the files below some folders on each branch. Most branches agree, and are listed only once."""

    @cache
    def listed(tree: str, folder: str) -> list[str]:
        names = ask_git(root, "ls-tree", "-r", "-z", "--name-only", "--full-tree", tree).split("\0")
        return [os.path.join(folder, name) for name in names if name]

    wanted = [(branch, folder) for branch in branches for folder in folders if folder.isprintable()]
    question = os.fsencode("".join(f"{branch.commit}:{folder}\n" for branch, folder in wanted))
    answer = question and run_git(
        root, "cat-file", "--batch-check=%(objectname) %(objecttype)", input=question
    )
    files: dict[Branch, list[str]] = {branch: [] for branch in branches}
    for (branch, folder), line in zip(wanted, answer.splitlines(), strict=True):
        if line.endswith(b" tree"):
            files[branch] += listed(line.split()[0].decode(), folder)
    return files


def other_work_trees(root: Path) -> list[Path]:
    lines = ask_git(root, "worktree", "list", "--porcelain").split("\n")
    trees = (Path(os.path.realpath(line.partition(" ")[2])) for line in lines if line.startswith("worktree "))
    return [tree for tree in trees if tree != root]


def files_below(root: Path, folders: Collection[str]) -> list[str]:
    """Return the files below some folders of a work tree, whether or not git or hookd reads them."""
    found: list[str] = []
    for top in (root / folder for folder in folders if inside(root, root / folder) is not None):
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if not name.startswith(".") and name != "node_modules"]
            found += (os.path.relpath(os.path.join(folder, name), root) for name in names)
    return found


def folders_around(decisions: Collection[str]) -> set[str]:
    """Return the folders in which a decision could take the number of one of these."""
    return {home_of(folder) or folder for folder in map(folder_of, decisions)}


def record_on(root: Path, commit: str, path: str) -> Record | None:
    """Return the decision that a file holds in a commit, if it holds one."""
    try:
        content = run_git(root, "cat-file", "blob", f"{commit}:{path}", most_bytes=MAX_TEXT_BYTES)
    except GitError:  # A partial clone has only the file's name.
        content = os.fsencode(f"# {slug_of(path)}\n\nNot fetched.\n")
    records = read_document(path, content).records
    return records[0] if records and not is_only_about_a_decision(records[0]) else None


def collisions_with_branches(
    root: Path, own: Collection[str], checked: Collection[str]
) -> Iterator[Collision]:
    """Yield each decision on another branch that has the number of one of `checked`.

    `own` are all of this work tree's decisions. One that was renamed or renumbered here is no rival.
    """
    slugs = set(map(slug_of, own)) - {""}
    seen = set(own)
    for branch, files in files_on(root, other_branches(root), folders_around(checked)).items():
        new = [path for path in files if path not in seen and slug_of(path) not in slugs]
        seen.update(new)
        numbering = Numbering.of_files([*own, *new] if new else [])
        for path in new:
            ours = [each for each in numbering.rivals_of(path) if each in checked]
            if ours and not _was_here(root, path) and (rival := record_on(root, branch.commit, path)):
                yield from (Collision(each, rival, branch) for each in ours)


def _was_here(root: Path, path: str) -> bool:
    return bool(ask_git(root, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--", path))
