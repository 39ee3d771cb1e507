"""Which folders to walk and which files to read, judged from their paths and the settings above them."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from hookd.files import read_small
from hookd.records import MEMORY_PREFIX
from hookd.settings import IndexSettings
from hookd.sources.discovery import conventions, instructions
from hookd.sources.discovery.ignore import Ignores, compiled, is_ignored

_IGNORED, _HIDDEN, _VENDORED = "ignored by git", "hidden", "vendored or generated"
_WORK_TREE, _EXCLUDED = "another git work tree", "excluded by index.exclude"
_TREE_MARKERS = {".git": _WORK_TREE, "pyvenv.cfg": _VENDORED, "CACHEDIR.TAG": _VENDORED}
_ADR_FOLDER_SETTING = re.compile(r"adrFolder:[ \t]*[\"']?([^\"'#\n]+)")
_CLAUDE_NAMES = (*instructions.INSTRUCTION_FILES, ".claude")

STEERING_NAMES = frozenset({".gitignore", ".adr-dir", ".log4brains.yml", *_CLAUDE_NAMES, *_TREE_MARKERS})


@dataclass(frozen=True)
class FolderRules:
    """What a folder inherits from those above it."""

    ignores: Ignores
    declared: frozenset[str] = frozenset()  # decision folders that an ADR tool's settings name
    loaded: frozenset[str] = frozenset()  # files that Claude Code loads
    shadow: str = ""  # why documents here are left out, in a folder walked only to reach others
    real: str | None = None  # where the folder really is, if it was reached through a symlink


class Selection:
    """Each method gives the scope to go on with, or the reason not to."""

    def __init__(self, root: Path, settings: IndexSettings) -> None:
        self._root = root
        self._include = compiled("\n".join(settings.include))
        self._exclude = compiled("\n".join(settings.exclude))

    def folder(self, path: str, scope: FolderRules) -> FolderRules | str:
        parent, _, name = path.rpartition("/")
        if self._exclude.verdict(f"{path}/"):
            return _EXCLUDED
        if f"/{path}".endswith("/.claude/worktrees"):
            return _WORK_TREE
        if conventions.is_scratch(name):
            return self._unless_named(path, scope, "a scratch folder")
        leads_on = any(declared.startswith(f"{path}/") for declared in scope.declared)
        if conventions.is_vendored(path) and not leads_on:
            return self._unless_named(path, scope, _VENDORED)
        reachable = not scope.shadow or (
            scope.shadow in (_IGNORED, _HIDDEN) and conventions.is_gateway(parent)
        )
        if path in scope.declared or (reachable and conventions.is_known_folder(path)):
            # Rules that ignore the whole folder are set aside; one that picks out a file in it still holds.
            wholly_ignored = scope.shadow == _IGNORED or is_ignored(scope.ignores, f"{path}/0/0.md")
            return replace(scope, shadow="", ignores=() if wholly_ignored else scope.ignores)
        reason = _why_unseen(f"{path}/", scope, hidden=name.startswith("."))
        if not reason:
            return scope
        leads_on = leads_on or conventions.is_gateway(path) or instructions.is_among_rules(f"{path}/")
        return replace(scope, shadow=reason) if leads_on or self._include.may_match_under(path) else reason

    def contents(self, folder: str, names: Collection[str], scope: FolderRules) -> FolderRules | str:
        """A folder again, once its listing is known."""
        if STEERING_NAMES.isdisjoint(names):
            return scope
        marker = next((name for name in _TREE_MARKERS if name in names), None)
        if folder and marker and not conventions.is_known_folder(folder) and folder not in scope.declared:
            outcome = self._unless_named(folder, scope, _TREE_MARKERS[marker])
            if isinstance(outcome, str):
                return outcome
            scope = outcome
        return self._with_settings_of(f"{folder}/" if folder else "", names, scope)

    def file(self, path: str, scope: FolderRules) -> FolderRules | str:
        name = path.rpartition("/")[2]
        if reason := self.why_barred(path, scope):
            return reason
        if path.startswith(MEMORY_PREFIX):
            return "its name would pass for a captured memory; rename it"
        if self._include.verdict(path):
            return scope
        if instructions.is_left_to_the_agent(path):
            return f"{instructions.LOADED}, at times; index.include overrides this"
        return (
            _why_unseen(path, scope, hidden=name.startswith(".") and conventions.is_markdown(name)) or scope
        )

    def why_barred(self, path: str, scope: FolderRules) -> str:
        """What neither `include` nor a symlink gets round. A folder ends in "/"."""
        if self._exclude.verdict(path):
            return _EXCLUDED
        is_loaded = path in scope.loaded or instructions.is_instruction_file(path)
        return instructions.LOADED if is_loaded else ""

    def _unless_named(self, folder: str, scope: FolderRules, reason: str) -> FolderRules | str:
        return replace(scope, shadow=reason) if self._include.names_a_way_through(folder) else reason

    def _with_settings_of(self, prefix: str, names: Collection[str], scope: FolderRules) -> FolderRules:
        folder = self._root / prefix
        if ".gitignore" in names:
            patterns = compiled(read_small(folder / ".gitignore"))
            scope = replace(scope, ignores=(*scope.ignores, (prefix, patterns)))
        if ".adr-dir" in names or ".log4brains.yml" in names:
            named = read_small(folder / ".adr-dir").split("\n")[:1]
            named += _ADR_FOLDER_SETTING.findall(read_small(folder / ".log4brains.yml"))
            declared = {posixpath.normpath(prefix + name.strip()) for name in named if name.strip()}
            scope = replace(scope, declared=scope.declared | declared)
        if any(name in names for name in _CLAUDE_NAMES):
            scope = replace(scope, loaded=scope.loaded | instructions.loaded_from(self._root, folder, names))
        return scope


def _why_unseen(path: str, scope: FolderRules, *, hidden: bool) -> str:
    if scope.shadow:
        return scope.shadow
    if is_ignored(scope.ignores, path):
        return _IGNORED
    return _HIDDEN if hidden else ""
