"""Reads from git the changes that `hookd check` judges, each with the whole file before and after."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from hookd import paths
from hookd.checks.change import MAX_FILE_BYTES, text_of, with_renames, without_lines_of
from hookd.errors import HookdError
from hookd.events import Change
from hookd.files import inside, read_small, read_start
from hookd.git import (
    DiffEntry,
    GitError,
    GitOutputError,
    GitTimeoutError,
    NoGitError,
    blob_ids,
    blob_sizes,
    raw_diff,
    read_blobs,
    run_git,
)

_FILES_AT_ONCE = 200
_ON_DISK = "0" * 40
# These override whatever in the user's settings would change the output, or have git write its index.
_DIFF = (
    *("-c", "diff.autoRefreshIndex=false", "diff", "--raw", "-z", "--no-abbrev", "--no-relative"),
    *("--find-renames", "-l10000", "--ignore-submodules"),
)
# While one of these is there, the commit that it names is being brought in.
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD")
_SQUASHED = re.compile(r"^commit ([0-9a-f]{40,64})", re.MULTILINE)  # The latest comes first.
SHALLOW = "this clone is shallow, so run git fetch --unshallow (in GitHub Actions, set fetch-depth: 0)"


class MissingFileError(HookdError):
    """The clone lacks a file of its history, as a partial one may."""


class Diff:
    """The files that differ.

    With no `revisions`, these are the uncommitted changes. With one, they are all the changes since the merge
    base with it. With `A..B`, they are the changes that B has and A does not. During a merge they are only
    what neither side had, which is the work of whoever merges.
    """

    def __init__(self, root: Path, revisions: str = "", *, staged: bool = False) -> None:
        self.root = root
        self.too_large: list[str] = []  # The text files that `changes` could not read.
        start, is_range, end = revisions.replace("...", "..").partition("..")
        if is_range and staged:
            raise HookdError("--staged cannot be used with a range; give one revision, or none")
        top = _answer(root, "rev-parse", "--is-inside-work-tree", "--quiet", "--verify", "HEAD").split()
        if not top and _answer(root, "rev-parse", "--is-inside-work-tree") != "true":
            raise HookdError(f"{root} is not in a git work tree; run hookd check inside a repository")
        incoming = [] if is_range else _incoming(root)
        target = ["--cached"] if staged else []
        if revisions:
            last = commit_named(root, end or "HEAD")
            base = _merge_base(root, start or "HEAD", last, *incoming)
            target, incoming = [last] if is_range else target, []
        else:  # Before the first commit, everything is compared with the empty tree.
            base = top[1] if top else _answer(root, "hash-object", "-t", "tree", os.devnull)
        # The commit that the change is to join. It is empty before the first commit.
        self.onto = commit_named(root, start or "HEAD") if revisions else "".join(top[1:])
        self.is_merge = bool(incoming)
        untracked = [] if staged or is_range else self._untracked()
        self._from_incoming = [
            {e.path: e for e in self._entries(each, target, untracked)} for each in incoming
        ]
        self.entries = [
            entry
            for entry in self._entries(base, target, untracked)
            if all(entry.path in other for other in self._from_incoming)
        ]
        self.paths = {
            paths.printable(path) for entry in self.entries for path in (entry.path, entry.old_path)
        }

    def changes(self, is_read: Callable[[str], bool]) -> Iterator[Change]:
        """Yield each change. Only a file that `is_read` chooses is sure to have its text."""
        # A file that was moved, and not staged, is one that has gone and one that is new.
        gone = self._read([entry for entry in self.entries if not entry.new_id], lambda path: True)
        others = [entry for entry in self.entries if entry.new_id]
        for start in range(0, len(others), _FILES_AT_ONCE):
            batch = others[start : start + _FILES_AT_ONCE]
            joined = with_renames([*gone, *self._read(batch, is_read)])
            gone = joined[: len(gone)]
            yield from joined[len(gone) :]
            yield from (
                Change(paths.printable(e.old_path), (), is_deleted=True)
                for e in batch
                if e.old_path != e.path
            )
        yield from gone

    def _entries(self, base: str, target: list[str], untracked: list[DiffEntry]) -> list[DiffEntry]:
        listed = {
            entry.path: entry
            for entry in raw_diff(run_git(self.root, *_DIFF, base, *target, "--", as_user=True))
        }
        for entry in untracked:  # After `git rm --cached`, a file is both deleted and untracked.
            listed[entry.path] = listed.get(entry.path, entry)._replace(new_id=_ON_DISK)
        return [
            entry for entry in listed.values() if entry.path != entry.old_path or not self._is_same(entry)
        ]

    def _is_same(self, entry: DiffEntry) -> bool:
        """Git also lists a file that has only been touched, or made executable."""
        if entry.old_id and entry.is_on_disk:
            return entry.old_id in blob_ids(self._on_disk(entry.path), like=entry.old_id)
        return entry.old_id == entry.new_id

    def _untracked(self) -> list[DiffEntry]:
        listed = run_git(self.root, "ls-files", "-z", "--others", "--exclude-standard", as_user=True)
        files = (path for path in os.fsdecode(listed).split("\0") if path and not path.endswith("/"))
        return [DiffEntry(path, "", _ON_DISK, path) for path in files if not (self.root / path).is_symlink()]

    def _read(self, entries: Sequence[DiffEntry], is_read: Callable[[str], bool]) -> list[Change]:
        wanted = {entry.path for entry in entries if is_read(entry.path)}
        sides = [side for entry in entries if entry.path in wanted for side in self._sides(entry)]
        blobs = self._blobs(
            {blob for side in sides for blob in (side.old_id, side.new_id) if blob.strip("0")}
        )
        changes = []
        for entry in entries:
            if entry.path in wanted:
                change, *others = (self._change(side, blobs) for side in self._sides(entry))
                for other in others:
                    change = without_lines_of(change, other)
                # Git has joined the two sides by itself if no line is left.
                if change.hunks or not others or change.content is None:
                    changes.append(change)
            else:
                changes.append(_without_text(entry))
        return changes

    def _sides(self, entry: DiffEntry) -> list[DiffEntry]:
        return [entry, *(other[entry.path] for other in self._from_incoming)]

    def _blobs(self, ids: set[str]) -> dict[str, bytes]:
        """Of a file that is too large, only enough is read to show that."""
        sizes = blob_sizes(self.root, ids, as_user=True)
        if missing := ids - sizes.keys():
            raise MissingFileError(f"git lacks the file {min(missing)[:10]}; run git fetch, or git fsck")
        blobs = read_blobs(self.root, [blob for blob in ids if sizes[blob] <= MAX_FILE_BYTES], as_user=True)
        for blob in ids - blobs.keys():
            try:
                run_git(self.root, "cat-file", "blob", blob, most_bytes=MAX_FILE_BYTES, as_user=True)
            except GitOutputError as start:
                blobs[blob] = start.args[0][: MAX_FILE_BYTES + 1]
        return blobs

    def _change(self, entry: DiffEntry, blobs: dict[str, bytes]) -> Change:
        old = blobs.get(entry.old_id, b"")
        new = self._on_disk(entry.path) if entry.is_on_disk else blobs.get(entry.new_id, b"")
        before, after = text_of(old), text_of(new)
        if after is None:
            return _without_text(entry)
        if max(len(old) if before else 0, len(new)) > MAX_FILE_BYTES:
            self.too_large.append(paths.printable(entry.path))
            return _without_text(entry)
        texts = (before or "") if entry.old_id else None, after if entry.new_id else None
        return replace(Change.between(paths.printable(entry.path), *texts), moved_from=_origin_of(entry))

    def _on_disk(self, path: str) -> bytes:
        file = self.root / path
        if not os.access(file, os.R_OK):
            raise HookdError(f"{paths.printable(path)} cannot be read; check its permissions")
        return (
            read_start(file, size=min(file.stat().st_size, MAX_FILE_BYTES) + 1)
            if inside(self.root, file)
            else b""
        )


@contextmanager
def explaining_git(root: Path) -> Iterator[None]:
    """Turn a failure of git into an error that tells the user what to do."""
    try:
        yield
    except NoGitError:
        raise HookdError("git is not installed; install it, or add it to PATH") from None
    except GitTimeoutError as error:
        raise HookdError(f"git gave {error}; check a smaller range of commits") from None
    except GitError as error:
        if "dubious ownership" in str(error):
            problem = f"git does not trust {root}, which another user owns; add it to git's safe.directory"
        else:
            problem = f"git failed ({str(error)[:300]}); try git status"
        raise HookdError(problem) from None


def find_commit(root: Path, revision: str) -> str:
    """Return the id of the commit that a name stands for, or "" if git knows none."""
    return _answer(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def commit_named(root: Path, revision: str) -> str:
    if commit := find_commit(root, revision):
        return commit
    remedy = SHALLOW if is_shallow(root) else "name a branch, tag or commit, and fetch it if it is remote"
    raise HookdError(f"git knows no commit called {revision[:100]!r}; {remedy}")


def find_merge_base(root: Path, *commits: str) -> str:
    return _answer(root, "merge-base", *commits)


def default_branch(root: Path) -> str:
    """Return the branch that work most likely starts from."""
    remote = _answer(root, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    return remote or next((name for name in ("main", "master") if find_commit(root, name)), "BRANCH")


def _merge_base(root: Path, revision: str, *commits: str) -> str:
    if base := find_merge_base(root, commit_named(root, revision), *commits):
        return base
    remedy = SHALLOW if is_shallow(root) else "name a branch that this one was started from"
    raise HookdError(f"{revision[:100]!r} has no history in common with the change; {remedy}")


def _incoming(root: Path) -> list[str]:
    named = (name for file in _INCOMING for name in read_small(paths.git_dir(root) / file).split())
    squashed = _SQUASHED.findall(read_small(paths.git_dir(root) / "SQUASH_MSG"))[:1]
    return [name for name in (*named, *squashed) if name.isalnum()]


def _without_text(entry: DiffEntry) -> Change:
    path = paths.printable(entry.path)
    return Change(path, (), not entry.old_id, is_deleted=not entry.new_id, moved_from=_origin_of(entry))


def _origin_of(entry: DiffEntry) -> str:
    return "" if entry.old_path == entry.path else paths.printable(entry.old_path)


def is_sparse(root: Path) -> bool:
    has_patterns = (paths.git_dir(root) / "info/sparse-checkout").exists()
    return has_patterns and _answer(root, "config", "--bool", "core.sparseCheckout") == "true"


def is_shallow(root: Path) -> bool:
    return _answer(root, "rev-parse", "--is-shallow-repository") == "true"


def _answer(root: Path, *arguments: str) -> str:
    """Return git's short answer, or "" if it has none."""
    try:
        return run_git(root, *arguments, as_user=True).decode(errors="replace").strip()
    except GitError as error:
        if type(error) is not GitError or "dubious ownership" in str(error):
            raise
        return ""
