"""Decides which folders to walk and which files to read, from their paths and the settings above them."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from hookd.access.policy import Access
from hookd.agents import all_agents
from hookd.agents.interface import LoadedFiles
from hookd.files import read_small
from hookd.records import MEMORY_PREFIX
from hookd.sources.discovery import conventions, unread

_IGNORED, _HIDDEN = "ignored by git", "hidden"
WORK_TREE = "another git work tree"
_TREE_MARKERS = {".git": WORK_TREE, "pyvenv.cfg": conventions.VENDORED, "CACHEDIR.TAG": conventions.VENDORED}
_ADR_FOLDER_SETTING = re.compile(r"adrFolder:[ \t]*[\"']?([^\"'#\n]+)")
_CONTROL_FILES = frozenset({".gitignore", ".adr-dir", ".log4brains.yml", *_TREE_MARKERS})
_INSTRUCTION_NAMES = frozenset(name for agent in all_agents() for name in agent.instruction_names)


@dataclass(frozen=True)
class FolderRules:
    """The rules that a folder inherits from the folders above it."""

    # The folder of decisions, specs or rules that this one lies in. It is read even if git ignores all of it,
    # but a pattern that picks out some of its files still applies.
    known_folder: str = ""
    adr_folders: frozenset[str] = frozenset()  # decision folders that an ADR tool's settings name
    loaded: tuple[tuple[str, LoadedFiles], ...] = ()  # what each agent, by its name, loads by itself
    # Some folders are walked only to reach others. This says why their own documents are left out.
    skip_reason: str = ""
    only_tracked: bool = False  # It is in an ignored folder, which is walked for the files that git tracks.
    real_path: str | None = None  # where the folder really is, if it was reached through a symlink
    real_known_folder: str = ""  # where `known_folder` really is


class Selection:
    """Applies the project's settings and hookd's conventions to one path at a time.

    `folder`, `contents` and `file` each return the rules to continue with, or a string that says why the path
    is skipped.
    """

    def __init__(self, access: Access) -> None:
        self._root = access.root
        self._access = access
        self._include = access.included

    def folder(self, path: str, rules: FolderRules) -> FolderRules | str:
        """Decide from its path whether to list a folder."""
        if reason := self._access.why_forbidden(f"{path}/"):
            return reason
        if any(f"/{path}".endswith(f"/{name}") for agent in all_agents() for name in agent.work_tree_folders):
            return WORK_TREE
        if reason := _why_not_documents(path, rules):
            return self._skip_unless_included(path, rules, reason)
        is_in_ignored_folder = self._is_in_ignored_folder(posixpath.dirname(path), rules)
        if is_in_ignored_folder:
            rules = replace(rules, only_tracked=True)
        if path in rules.adr_folders or (not is_in_ignored_folder and self._is_known_folder(path, rules)):
            return replace(rules, skip_reason="", known_folder=path, real_known_folder=path)
        reason = self._why_skipped_by_default(f"{path}/", rules, hidden=conventions.is_hidden_folder(path))
        if not reason:
            return rules
        passing_through = replace(rules, skip_reason=reason)
        return passing_through if self._leads_to_documents(path, passing_through) else reason

    def contents(self, folder: str, names: Collection[str], rules: FolderRules) -> FolderRules | str:
        """Decide again once the folder's listing is known, and add the rules that its own files set."""
        if not (names := [name for name in names if is_control_name(name)]):
            return rules
        marker = next((name for name in _TREE_MARKERS if name in names), None)
        if folder and marker and not conventions.is_known_folder(folder) and folder not in rules.adr_folders:
            outcome = self._skip_unless_included(folder, rules, _TREE_MARKERS[marker])
            if isinstance(outcome, str):
                return outcome
            rules = outcome
        return self._with_settings_of(f"{folder}/" if folder else "", names, rules)

    def file(self, path: str, rules: FolderRules) -> FolderRules | str:
        """Decide whether to read a document."""
        name = path.rpartition("/")[2]
        if reason := self._access.why_forbidden(path):
            return reason
        if path.startswith(MEMORY_PREFIX):
            return "its name would pass for a captured memory; rename it"
        if self._include.selects(path):
            return rules
        is_wanted = conventions.is_hosting_guide(path) or conventions.is_named_as_adr(name)
        is_wanted = is_wanted or f"/{path}".endswith(f"/{conventions.COPILOT_INSTRUCTIONS}")
        if (is_wanted or is_instruction_path(path)) and self._is_only_hidden(path, rules):
            return rules
        return (
            self._why_skipped_by_default(
                path, rules, hidden=name.startswith(".") and conventions.is_markup(name)
            )
            or rules
        )

    def agents_loading(self, spellings: Collection[str], rules: FolderRules) -> frozenset[str]:
        """Return the names of the agents that load a file by themselves, given its path and its real path."""
        always = {name for name, loaded in rules.loaded if not loaded.always.isdisjoint(spellings)}
        sometimes = {name for name, loaded in rules.loaded if not loaded.sometimes.isdisjoint(spellings)}
        is_included = sometimes and any(map(self._include.selects, spellings))
        return frozenset(always if is_included else always | sometimes)

    def why_target_skipped(self, link: str, target: str, rules: FolderRules) -> str:
        """Return a reason to skip what a symlink leads to, or "". A folder's `target` must end in "/"."""
        # A known folder may be a link to an ignored one, just as it may be ignored itself.
        known_folder = target[:-1] if link == rules.known_folder else rules.real_known_folder
        is_included = self._include.selects(target) or self._include.selects(link + "/" * (target[-1] == "/"))
        is_ignored = not is_included and self._access.git.ignores(target, known_folder)
        return self._access.why_forbidden(target) or (_IGNORED if is_ignored else "")

    def _is_known_folder(self, path: str, rules: FolderRules) -> bool:
        """Tell whether decisions, specs or rules are kept in a folder by convention, and it can be reached.

        .kiro/steering can, although .kiro is hidden, and so can .team/adr. vendor/specs cannot.
        """
        if not conventions.is_known_folder(path):
            return False
        parent, _, name = path.rpartition("/")
        if rules.skip_reason in (_IGNORED, _HIDDEN) and conventions.may_hold_known_folder(parent):
            return True
        is_for_decisions = conventions.is_decision_folder(name)
        return not rules.skip_reason or (is_for_decisions and self._is_only_hidden(f"{path}/", rules))

    def _leads_to_documents(self, path: str, rules: FolderRules) -> bool:
        """Tell whether a folder whose own files are skipped must be walked, for something further down."""
        return (
            _leads_to_adr_folder(path, rules)
            or conventions.may_hold_known_folder(path)
            or path in conventions.HOSTING_FOLDERS
            or is_instruction_path(f"{path}/")
            or self._include.may_match_under(path)
            or (self._is_only_hidden(f"{path}/", rules) and bool(unread.find_decisions(self._access, path)))
        )

    def _is_only_hidden(self, path: str, rules: FolderRules) -> bool:
        """Tell whether nothing keeps a path out but a hidden folder above it."""
        is_hidden = rules.skip_reason == _HIDDEN and not conventions.is_tooling(path)
        return is_hidden and not self._access.git.ignores(path)

    def _is_in_ignored_folder(self, folder: str, rules: FolderRules) -> bool:
        """Tell whether git ignores any new folder here. One such as .kiro is searched all the same."""
        if not folder or conventions.may_hold_known_folder(folder):
            return rules.only_tracked
        return self._access.git.ignores(f"{folder}/\1/", rules.known_folder)

    def _why_skipped_by_default(self, path: str, rules: FolderRules, *, hidden: bool) -> str:
        if rules.skip_reason:
            return rules.skip_reason
        if self._access.git.ignores(path, rules.known_folder):
            return _IGNORED
        return _HIDDEN if hidden else ""

    def _skip_unless_included(self, folder: str, rules: FolderRules, reason: str) -> FolderRules | str:
        """Skip the folder, unless `index.include` names it. Then walk it for the included files only."""
        return replace(rules, skip_reason=reason) if self._include.names_folder(folder) else reason

    def _with_settings_of(self, prefix: str, names: Collection[str], rules: FolderRules) -> FolderRules:
        folder = self._root / prefix
        if ".adr-dir" in names or ".log4brains.yml" in names:
            adr_folders = {posixpath.normpath(prefix + name) for name in adr_folders_named_in(folder)}
            rules = replace(rules, adr_folders=rules.adr_folders | adr_folders)
        for agent in all_agents():
            if own := [name for name in names if name.lower() in agent.instruction_names]:
                loaded = agent.files_loaded_from(self._root, prefix[:-1], own)
                rules = replace(rules, loaded=(*rules.loaded, (agent.name, loaded)))
        return rules


def is_control_name(name: str) -> bool:
    """Tell whether an entry of this name changes what is found in its folder and below."""
    return name in _CONTROL_FILES or name.lower() in _INSTRUCTION_NAMES


def is_instruction_path(path: str) -> bool:
    return any(agent.is_instruction_path(path) for agent in all_agents())


def _why_not_documents(folder: str, rules: FolderRules) -> str:
    """Return why a folder's name shows that it holds none of the project's own writing, or ""."""
    if conventions.is_scratch(posixpath.basename(folder)):
        return "a scratch folder"
    return "" if _leads_to_adr_folder(folder, rules) else conventions.why_not_own_writing(folder)


def _leads_to_adr_folder(folder: str, rules: FolderRules) -> bool:
    return any(named.startswith(f"{folder}/") for named in rules.adr_folders)


def adr_folders_named_in(folder: Path) -> list[str]:
    """Return the decision folders that adr-tools or log4brains is set up with here, as they are written."""
    named = read_small(folder / ".adr-dir").split("\n")[:1]
    named += _ADR_FOLDER_SETTING.findall(read_small(folder / ".log4brains.yml"))
    return [name.strip() for name in named if name.strip()]
