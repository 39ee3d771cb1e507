"""Identifies the files that Claude Code loads by itself, which hookd must not show a second time."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from hookd.agents.instructions import copies_of, files_named, is_named, paths_of, rules_in
from hookd.agents.interface import LoadedFiles
from hookd.files import inside, read_small

_CLAUDE_FILES = ("CLAUDE.md", "CLAUDE.local.md")
_HAS_PATHS_FIELD = re.compile(r"\A\s*---\n(?:(?!---).*\n)*?paths\s*:")


def is_instruction_path(path: str) -> bool:
    return is_named(path, (*_CLAUDE_FILES, "AGENTS.md")) or "/.claude/rules/" in f"/{path}"


def files_loaded_from(root: Path, path: str, names: Collection[str]) -> LoadedFiles:
    """Claude Code always loads CLAUDE.md, and its rules unless they have `paths`. It loads an AGENTS.md only
    where there is no CLAUDE.md, and not in every version. Each of them may import other files.
    """
    folder = root / path
    always = files_named(root, path, names, _CLAUDE_FILES)
    sometimes: list[Path] = []
    if ".claude" in names and inside(root, folder / ".claude") is not None:
        always.append(folder / ".claude" / "CLAUDE.md")
        for rule in rules_in(root, folder / ".claude" / "rules"):
            if rule.suffix.lower() == ".md":
                (sometimes if _HAS_PATHS_FIELD.match(read_small(rule)) else always).append(rule)
    own = [
        file for file in always if file.name == "CLAUDE.md" and inside(root, file) and os.path.isfile(file)
    ]
    sometimes += copies_of(root, path, own) if own else files_named(root, path, names, ["AGENTS.md"])
    return LoadedFiles(*(paths_of(root, files, with_imports=True) for files in (always, sometimes)))
