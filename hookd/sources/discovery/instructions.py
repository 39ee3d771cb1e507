"""The files that Claude Code loads by itself, which hookd must not show a second time."""

import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from hookd.files import inside, read_small
from hookd.sources.discovery.conventions import is_markdown
from hookd.text.clean import without_comments
from hookd.text.markdown import without_code

INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md")
LOADED = "Claude Code loads it by itself"

_IMPORT_HOPS = 4
_MOST_FILES = 500
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[^\s`])+)")
_SCOPED = re.compile(r"\A\s*---\n(?:(?!---).*\n)*?paths\s*:")


def is_instruction_file(path: str) -> bool:
    return _is_named(path, INSTRUCTION_FILES)


def is_left_to_the_agent(path: str) -> bool:
    """Claude Code loads these in some versions or at some moments, so `include` can bring them back."""
    return _is_named(path, ["AGENTS.md"]) or is_among_rules(path)


def is_among_rules(path: str) -> bool:
    return "/.claude/rules/" in f"/{path}"


def loaded_from(root: Path, folder: Path, names: Collection[str]) -> frozenset[str]:
    """What the instruction files of one folder bring in: themselves, their targets and their imports."""
    wave = [folder / name for name in INSTRUCTION_FILES if name in names]
    if ".claude" in names and inside(root, folder / ".claude") is not None:
        wave += [folder / ".claude" / "CLAUDE.md", *_unscoped_rules(folder / ".claude" / "rules")]
    loaded: set[str] = set()
    for _ in range(_IMPORT_HOPS + 1):
        following: list[Path] = []
        for file in wave[:_MOST_FILES]:
            real = inside(root, file)
            if real and real not in loaded:
                loaded.add(real)
                folders = {file.parent, (root / real).parent}  # they differ for a symlink
                following += [base / name for name in _imports(read_small(file)) for base in folders]
        wave = following
    return frozenset(loaded)


def _is_named(path: str, names: Collection[str]) -> bool:
    """In any letter case, but for a name such as docs/agents.md, which is a page about agents."""
    folder, _, name = path.rpartition("/")
    return name.lower() in map(str.lower, names) and (folder in ("", ".claude") or not name.islower())


def _unscoped_rules(folder: Path) -> list[Path]:
    try:
        rules = [file for file in islice(folder.rglob("*"), _MOST_FILES) if is_markdown(file.name)]
    except OSError:
        return []
    return [rule for rule in rules if not _SCOPED.match(read_small(rule))]


def _imports(text: str) -> list[str]:
    if "@" not in text:
        return []
    prose = without_code(without_comments(text))
    written = (name.replace("\\ ", " ").partition("#")[0] for name in _IMPORT.findall(prose))
    return [name.rstrip(".,;:!?)*_") for name in islice(written, _MOST_FILES)]
