"""Identifies the files that Claude Code loads by itself, which hookd must not show a second time."""

import os
import posixpath
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from hookd.files import inside, read_small
from hookd.text.clean import without_comments
from hookd.text.markdown import without_code

INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md")
LOADED_BY_CLAUDE = "Claude Code loads it by itself"

_IMPORT_HOPS = 4
_MAX_FILES = 500
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[^\s`])+)")
_HAS_PATHS_FIELD = re.compile(r"\A\s*---\n(?:(?!---).*\n)*?paths\s*:")


def is_instruction_file(path: str) -> bool:
    return _is_named(path, INSTRUCTION_FILES)


def is_agents_file(path: str) -> bool:
    return _is_named(path, ["AGENTS.md"])


def agents_files(folder: str, names: Collection[str]) -> list[str]:
    return [name for name in names if name[0] in "Aa" and is_agents_file(posixpath.join(folder, name))]


def is_in_claude_rules(path: str) -> bool:
    return "/.claude/rules/" in f"/{path}"


def is_claude_rule(path: str) -> bool:
    """Tell whether Claude Code takes a file for a rule. It passes over other suffixes, such as .mdc."""
    return is_in_claude_rules(path) and path.lower().endswith(".md")


def files_loaded_from(root: Path, path: str, names: Collection[str]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the files of a folder that Claude Code always loads, and those that it loads only at times.

    Both include what those files import. The second are the rules that have `paths`, and an AGENTS.md that
    has no CLAUDE.md beside it. `names` is the folder's listing.
    """
    folder = root / path
    always = [folder / name for name in INSTRUCTION_FILES if name in names]
    sometimes: list[Path] = []
    if ".claude" in names and inside(root, folder / ".claude") is not None:
        always.append(folder / ".claude" / "CLAUDE.md")
        for rule in _rules(folder / ".claude" / "rules"):
            (sometimes if _HAS_PATHS_FIELD.match(read_small(rule)) else always).append(rule)
    agents = agents_files(path, names)
    if agents:
        claude = {
            read_small(file).strip()
            for file in always
            if file.name == "CLAUDE.md" and inside(root, file) and os.path.isfile(file)
        }
        # Many projects keep the same text under both names.
        agents = [name for name in agents if not claude or read_small(folder / name).strip() in claude]
    sometimes += [folder / name for name in agents]
    written = {posixpath.join(path, name) for name in agents}
    return _with_imports(root, always), _with_imports(root, sometimes) | written


def _with_imports(root: Path, pending: list[Path]) -> frozenset[str]:
    """Return the real paths of some files and of all that they import. A symlink counts as its target."""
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
    return frozenset(loaded)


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
