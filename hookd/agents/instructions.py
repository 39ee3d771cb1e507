"""The parts from which each agent works out the instruction files that it loads by itself."""

import posixpath
import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

from hookd.agents.interface import LoadedFiles
from hookd.files import inside, read_small
from hookd.text.clean import without_comments
from hookd.text.markdown import without_code

COPILOTS_FILE = ".github/copilot-instructions.md"

_USUAL_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", COPILOTS_FILE)
_IMPORT_HOPS = 4
_MAX_FILES = 500
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[^\s`])+)")


def loaded(root: Path, folder: str, files: list[Path], *, with_imports: bool = False) -> LoadedFiles:
    """Return what an agent has read once it has loaded these files from a folder."""
    return LoadedFiles(paths_of(root, [*files, *copies_of(root, folder, files)], with_imports=with_imports))


def files_named(root: Path, folder: str, names: Iterable[str], wanted: Collection[str]) -> list[Path]:
    """Return those of a folder's entries that have one of the wanted names."""
    return [root / folder / name for name in names if is_named(posixpath.join(folder, name), wanted)]


def copies_of(root: Path, folder: str, files: Iterable[Path]) -> list[Path]:
    """Return the instruction files in a folder that say just the same as one of these, for another agent."""
    texts = {read_small(file).strip() for file in files if inside(root, file)} - {""}
    usual = (root / folder / name for name in _USUAL_FILES if texts)
    return [file for file in usual if inside(root, file) and read_small(file).strip() in texts]


def paths_of(root: Path, pending: list[Path], *, with_imports: bool) -> frozenset[str]:
    """Return the paths of some files, and perhaps of all that they import. A symlink brings its target."""
    written = {file.relative_to(root).as_posix() for file in pending}
    loaded: set[str] = set()
    for _ in range(1 + _IMPORT_HOPS * with_imports):
        imported: list[Path] = []
        for file in pending[:_MAX_FILES]:
            real = inside(root, file)
            if real and real not in loaded:
                loaded.add(real)
                folders = {file.parent, (root / real).parent}  # The two differ for a symlink.
                imported += [base / name for name in _imports(read_small(file)) for base in folders]
        pending = imported
    return frozenset(written | loaded)


def is_named(path: str, names: Collection[str]) -> bool:
    """Tell whether a file has one of these names, in any letter case.

    A lower-case name counts only in the root or in .claude, because docs/agents.md is a page about agents.
    """
    folder, _, name = path.rpartition("/")
    return name.lower() in map(str.lower, names) and (folder in ("", ".claude") or not name.islower())


def rules_in(root: Path, folder: Path) -> list[Path]:
    if inside(root, folder) is None:
        return []
    try:
        return [
            file for file in islice(folder.rglob("*"), _MAX_FILES) if file.suffix.lower() in (".md", ".mdc")
        ]
    except OSError:
        return []


def _imports(text: str) -> list[str]:
    if "@" not in text:
        return []
    prose = without_code(without_comments(text))
    written = (name.replace("\\ ", " ").partition("#")[0] for name in _IMPORT.findall(prose))
    return [name.rstrip(".,;:!?)*_") for name in islice(written, _MAX_FILES)]
