"""Identifies the files that Claude Code loads by itself, which hookd must not show a second time."""

import os
import posixpath
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from hookd.agents.interface import LoadedFiles
from hookd.files import inside, read_small
from hookd.text.clean import without_comments
from hookd.text.markdown import without_code

_CLAUDE_FILES = ("CLAUDE.md", "CLAUDE.local.md")
_IMPORT_HOPS = 4
_MAX_FILES = 500
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[^\s`])+)")
_HAS_PATHS_FIELD = re.compile(r"\A\s*---\n(?:(?!---).*\n)*?paths\s*:")


def is_instruction_path(path: str) -> bool:
    return _is_named(path, (*_CLAUDE_FILES, "AGENTS.md")) or "/.claude/rules/" in f"/{path}"


def files_loaded_from(root: Path, path: str, names: Collection[str]) -> LoadedFiles:
    """Claude Code always loads CLAUDE.md, and its rules unless they have `paths`. It loads an AGENTS.md only
    where there is no CLAUDE.md, and not in every version. Each of them may import other files.
    """
    folder = root / path
    always = [folder / name for name in names if _is_named(posixpath.join(path, name), _CLAUDE_FILES)]
    sometimes: list[Path] = []
    if ".claude" in names and inside(root, folder / ".claude") is not None:
        always.append(folder / ".claude" / "CLAUDE.md")
        for rule in _rules(folder / ".claude" / "rules"):
            (sometimes if _HAS_PATHS_FIELD.match(read_small(rule)) else always).append(rule)
    claude_texts = {
        read_small(file).strip()
        for file in always
        if file.name == "CLAUDE.md" and inside(root, file) and os.path.isfile(file)
    }
    for name in names:
        # Many projects keep the same text under both names.
        is_agents_file = _is_named(posixpath.join(path, name), ["AGENTS.md"])
        if is_agents_file and (not claude_texts or read_small(folder / name).strip() in claude_texts):
            sometimes.append(folder / name)
    return LoadedFiles(_with_imports(root, always), _with_imports(root, sometimes))


def _with_imports(root: Path, pending: list[Path]) -> frozenset[str]:
    """Return the paths of some files and of all that they import. A symlink counts with its target."""
    written = {file.relative_to(root).as_posix() for file in pending}
    loaded: set[str] = set()
    for _ in range(_IMPORT_HOPS + 1):
        imported: list[Path] = []
        for file in pending[:_MAX_FILES]:
            real = inside(root, file)
            if real and real not in loaded:
                loaded.add(real)
                folders = {file.parent, (root / real).parent}  # The two differ for a symlink.
                imported += [base / name for name in _imports(read_small(file)) for base in folders]
        pending = imported
    return frozenset(written | loaded)


def _is_named(path: str, names: Collection[str]) -> bool:
    """Tell whether a file has one of these names, in any letter case.

    A lower-case name counts only in the root or in .claude, because docs/agents.md is a page about agents.
    """
    folder, _, name = path.rpartition("/")
    return name.lower() in map(str.lower, names) and (folder in ("", ".claude") or not name.islower())


def _rules(folder: Path) -> list[Path]:
    try:
        return [file for file in islice(folder.rglob("*"), _MAX_FILES) if file.suffix.lower() == ".md"]
    except OSError:
        return []


def _imports(text: str) -> list[str]:
    if "@" not in text:
        return []
    prose = without_code(without_comments(text))
    written = (name.replace("\\ ", " ").partition("#")[0] for name in _IMPORT.findall(prose))
    return [name.rstrip(".,;:!?)*_") for name in islice(written, _MAX_FILES)]
