"""Finds decisions that the walk would pass over: those in a folder that it skips, or in another format."""

import os
import posixpath
import re
from collections import deque
from collections.abc import Collection

from hookd.access.policy import Access
from hookd.sources.discovery import conventions

OTHER_FORMAT = "in a format that hookd does not read; convert to markdown, reStructuredText or AsciiDoc"

_MAX_FOLDERS = 200
_MAX_DEPTH = 3
_PROSE_SUFFIX_LIST = """
.creole .doc .docx .mediawiki .odt .org .pages .pdf .pod .qmd .rdoc .rmd .rtf .tex .textile .typ .wiki
"""
_PROSE_SUFFIXES = frozenset(_PROSE_SUFFIX_LIST.split())
# These may hold prose, but a package of code named "decisions" has them too.
_AMBIGUOUS_SUFFIXES = frozenset(
    {"", ".htm", ".html", ".ipynb", ".json", ".text", ".txt", ".xml", ".yaml", ".yml"}
)
_NUMBERED = re.compile(r"(?:[a-z]{2,4}[-_ ]?)?\d{1,8}(?:[-_. ]|$)", re.IGNORECASE)


def find_decisions(access: Access, folder: str) -> str:
    """Return the first folder of decisions at or a little below this one, or "". Only names are read."""
    queue = deque([] if os.path.islink(access.root / folder) else [(folder, 0)])
    for _ in range(_MAX_FOLDERS):
        if not queue:
            break
        path, depth = queue.popleft()
        if (
            access.why_forbidden(f"{path}/")
            or conventions.why_not_own_writing(path)
            or conventions.is_tooling(path)
        ):
            continue
        folders, files = _listing(f"{access.root}/{path}")
        is_named = conventions.is_decision_folder(posixpath.basename(path))
        if any(map(conventions.is_markup if is_named else conventions.is_named_as_adr, files)) or (
            is_named and any(map(conventions.status_of_folder, folders))
        ):
            return path
        if depth < _MAX_DEPTH:
            queue += ((f"{path}/{name}", depth + 1) for name in folders if name != ".git")
    return ""


def is_unread_document(path: str) -> bool:
    """Tell whether a file that hookd does not read looks like one of the project's documents."""
    folder, _, name = path.rpartition("/")
    suffix = posixpath.splitext(name)[1].lower()
    if name.startswith((".", "~$")) or (suffix not in _PROSE_SUFFIXES and suffix not in _AMBIGUOUS_SUFFIXES):
        return False
    if conventions.holds_decisions(folder):
        return suffix in _PROSE_SUFFIXES or suffix == ".txt" or bool(_NUMBERED.match(name))
    return suffix in _PROSE_SUFFIXES and conventions.holds_documentation(folder)


def warning_for(unread: Collection[str], names: Collection[str]) -> str:
    """Return one warning for a folder's unread decisions, or "". An export of a document is not one."""
    sources = {posixpath.splitext(name)[0] for name in names if conventions.is_markup(name)}
    missed = [name for name in unread if posixpath.splitext(name)[0] not in sources]
    if not missed:
        return ""
    subject = f"{missed[0]} and {len(missed) - 1} more are" if missed[1:] else f"{missed[0]} is"
    return f"{subject} {OTHER_FORMAT}"


def _listing(folder: str) -> tuple[list[str], list[str]]:
    """Return the names of a folder's subfolders and of its other entries. No symlink is followed."""
    try:
        with os.scandir(folder) as entries:
            is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    except OSError:
        return [], []
    return sorted(filter(is_folder.get, is_folder)), [name for name in is_folder if not is_folder[name]]
