"""Identifies the files that Claude Code loads by itself, which hookd must not show a second time."""

import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from hookd.files import inside, read_small
from hookd.sources.discovery.conventions import is_markdown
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


def is_sometimes_loaded(path: str) -> bool:
    """Tell whether Claude Code loads this file only in some versions or situations.

    Such a file is left out by default, but `index.include` can bring it back.
    """
    return _is_named(path, ["AGENTS.md"]) or is_claude_rule(path)


def is_claude_rule(path: str) -> bool:
    return "/.claude/rules/" in f"/{path}"


def files_loaded_from(root: Path, folder: Path, names: Collection[str]) -> frozenset[str]:
    """Return the real paths of a folder's instruction files and of everything that they import.

    `names` is the folder's listing. A symlink is reported as its target.
    """
    pending = [folder / name for name in INSTRUCTION_FILES if name in names]
    if ".claude" in names and inside(root, folder / ".claude") is not None:
        pending += [folder / ".claude" / "CLAUDE.md", *_unscoped_rules(folder / ".claude" / "rules")]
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


def _unscoped_rules(folder: Path) -> list[Path]:
    """Return the rules that have no `paths` in their front matter. Claude Code always loads those."""
    try:
        rules = [file for file in islice(folder.rglob("*"), _MAX_FILES) if is_markdown(file.name)]
    except OSError:
        return []
    return [rule for rule in rules if not _HAS_PATHS_FIELD.match(read_small(rule))]


def _imports(text: str) -> list[str]:
    if "@" not in text:
        return []
    prose = without_code(without_comments(text))
    written = (name.replace("\\ ", " ").partition("#")[0] for name in _IMPORT.findall(prose))
    return [name.rstrip(".,;:!?)*_") for name in islice(written, _MAX_FILES)]
