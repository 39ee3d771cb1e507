"""Reads changes from git, for `hookd check`."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

from hookd.checks.change import LONGEST_LINE, added_lines, is_checked
from hookd.errors import HookdError
from hookd.events import Change, Hunk
from hookd.files import read_small
from hookd.git import GitError, GitOutputError, GitTimeoutError, NoGitError, run_git
from hookd.paths import printable

MAX_FILES = 2000
MAX_DIFF_BYTES = 100 * 2**20  # Lock files and documents count here, though they are not checked.
MAX_CHECKED_CHARACTERS = 6 * 2**20

# These override whatever in the user's settings would change the form of the output, or run a program.
_DIFF = (
    *("-c", "core.quotepath=false", "-c", "core.fsmonitor=false", "diff", "--unified=0", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--no-relative", "--find-renames", "--ignore-submodules"),
    *("--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/"),
)
_HUNK = re.compile(rb" -\d+(?:,\d+)? \+(\d+)")
_TOO_LARGE = "check a smaller range of commits, or only what is --staged"
_SHALLOW = "this clone is shallow, so run git fetch --unshallow (in GitHub Actions, set fetch-depth: 0)"


def read_changes(root: Path, revisions: str = "", *, staged: bool = False) -> list[Change]:
    """Return a change for each file that is checked.

    With no `revisions`, these are the uncommitted changes. With one, they are all the changes since the merge
    base with it. With `A..B`, they are the changes that B has and A does not.
    """
    if _git(root, "rev-parse", "--is-inside-work-tree") != "true":
        raise HookdError(f"{root} is not in a git work tree; run hookd check inside a repository")
    start, is_range, end = revisions.replace("...", "..").partition("..")
    if is_range and staged:
        raise HookdError("--staged cannot be used with a range; give one revision, or none")
    if revisions:
        last = _commit(root, end or "HEAD")
        compared = [_merge_base(root, start or "HEAD", last), *([last] if is_range else [])]
    else:  # Before the first commit, everything is compared with the empty tree.
        head = _git(root, "rev-parse", "--quiet", "--verify", "HEAD")
        compared = [head or _git(root, "hash-object", "-t", "tree", os.devnull)]
    found = parse_diff(_output(root, *_DIFF, *(["--cached"] if staged else []), *compared, "--"))
    changes = [change for change in found if is_checked(change.path, _start_of(root, change))]
    if not (staged or is_range):
        changes += _untracked(root)
    characters = sum(len(hunk.old) + len(hunk.new) for change in changes for hunk in change.hunks)
    if len(changes) > MAX_FILES or characters > MAX_CHECKED_CHARACTERS:
        limits = f"{MAX_FILES:,} files or {MAX_CHECKED_CHARACTERS >> 20} MB of code"
        raise HookdError(f"the change is over the limit of {limits}; {_TOO_LARGE}")
    return changes


def parse_diff(diff: bytes) -> Iterator[Change]:
    """Yield each file of a git diff that gains a line."""
    for section in (b"\n" + diff).split(b"\ndiff --git ")[1:]:
        header, *hunks = section.split(b"\n@@")
        name = header.partition(b"\n+++ ")[2].rstrip(b"\t")
        change = Change(_path(name), tuple(map(_hunk, hunks)), b"\nnew file mode" in header)
        is_symlink = re.search(rb"(?:mode|\.\.\w+) 120000", header)
        if added_lines(change) and not is_symlink:
            yield change


def _hunk(text: bytes) -> Hunk:
    """Read what follows a hunk's opening "@@"."""
    start, *lines = text.split(b"\n")
    old, new = (
        "\n".join(
            line[1 : 1 + LONGEST_LINE].decode(errors="replace").rstrip("\r")
            for line in lines
            if line[:1] in marks
        )
        for marks in ((b"-", b" "), (b"+", b" "))
    )
    return Hunk(old, new, int(found[1]) if (found := _HUNK.match(start)) else 0)


def _path(name: bytes) -> str:
    """Git puts a name with unusual characters in quotes, with C's escapes."""
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return printable(os.fsdecode(name.removeprefix(b"b/")))


def _start_of(root: Path, change: Change) -> str:
    """Return the start of the file, where a generator leaves its mark."""
    return change.hunks[0].new if change.is_new_file else read_small(root / change.path)


def _untracked(root: Path) -> Iterator[Change]:
    listed = _output(root, "-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--exclude-standard")
    paths = [path for path in os.fsdecode(listed).split("\0") if path and is_checked(path)]
    if len(paths) > MAX_FILES:
        raise HookdError(
            f"there are over {MAX_FILES:,} untracked files; ignore some in .gitignore, or use --staged"
        )
    for path in paths:
        if not (root / path).is_symlink() and (text := read_small(root / path)) and is_checked(path, text):
            yield Change(printable(path), (Hunk("", text, 1),), is_new_file=True)


def _commit(root: Path, revision: str) -> str:
    if commit := _git(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}"):
        return commit
    remedy = _SHALLOW if _is_shallow(root) else "name a branch, tag or commit, and fetch it if it is remote"
    raise HookdError(f"git knows no commit called {revision[:100]!r}; {remedy}")


def _merge_base(root: Path, revision: str, commit: str) -> str:
    if base := _git(root, "merge-base", _commit(root, revision), commit):
        return base
    remedy = _SHALLOW if _is_shallow(root) else "name a branch that this one was started from"
    raise HookdError(f"{revision[:100]!r} has no history in common with the change; {remedy}")


def _is_shallow(root: Path) -> bool:
    return _git(root, "rev-parse", "--is-shallow-repository") == "true"


def _git(root: Path, *arguments: str) -> str:
    """Return git's short answer, or "" if it has none."""
    return _output(root, *arguments, may_fail=True).decode(errors="replace").strip()


def _output(root: Path, *arguments: str, may_fail: bool = False) -> bytes:
    """Return git's long answer, or raise an error that tells the user what to do."""
    try:
        return run_git(root, *arguments, most_bytes=MAX_DIFF_BYTES, as_user=True)
    except NoGitError:
        problem = "git is not installed; install it, or add it to PATH"
    except GitOutputError:
        problem = f"the diff is over the limit of {MAX_DIFF_BYTES >> 20} MB; {_TOO_LARGE}"
    except GitTimeoutError as error:
        problem = f"git gave {error}; {_TOO_LARGE}"
    except GitError as error:
        if "dubious ownership" in str(error):
            problem = f"git does not trust {root}, which another user owns; add it to git's safe.directory"
        elif may_fail:
            return b""
        else:
            problem = f"git failed ({str(error)[:300]}); try git status"
    raise HookdError(problem)
