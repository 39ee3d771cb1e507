"""Tells which tool a spec folder belongs to, and holds it to that tool's rules."""

import posixpath
import re

from hookd.records import Role
from hookd.sources.page import Page
from hookd.sources.roles import heading_name, role_of
from hookd.sources.validation import spec_kit_memory
from hookd.sources.validation.folder import SpecFolder
from hookd.sources.validation.report import CheckedFolder, Severity
from hookd.sources.validation.text_checks import check_front_matter, check_placeholders

_MEMORY_NAMES = frozenset({"checklist.md", "decision-record.md", "implementation-summary.md", "memory"})
_SPEC_KIT_NAMES = frozenset({"data-model.md", "quickstart.md", "contracts", "checklists"})
_TIMESTAMP = re.compile(r"\d{8}-\d{6}-")


def check_folder(folder: SpecFolder, shown: str) -> CheckedFolder:
    family = _family(folder)
    level = ""
    match family:
        case "spec-kit-memory":
            level = spec_kit_memory.check(folder, from_templates=True)
        case "plain":
            level = spec_kit_memory.check(folder, from_templates=False)
        case "spec-kit":
            folder.require("spec.md", "plan.md", "tasks.md", why="a spec-kit feature needs it")
        case "kiro":
            first = "bugfix.md" if "bugfix.md" in folder.pages else "requirements.md"
            folder.require(first, "design.md", "tasks.md", why="a Kiro spec needs it")
        case "openspec":
            _check_openspec(folder)
    for page in folder.pages.values():
        check_placeholders(folder, page)
        check_front_matter(folder, page)
        if not any(line.strip() for line in page.lines):
            folder.report(Severity.WARNING, "empty", "the file is empty", page)
    return CheckedFolder(shown, family, level)


def _family(folder: SpecFolder) -> str:
    place = f"/{folder.path}/"
    if "/.kiro/" in place:
        return "kiro"
    if "/openspec/" in place:
        return "openspec"
    pages = folder.pages.values()
    if "/.opencode/" in place or any("SPECKIT_" in comment for page in pages for comment in page.comments):
        return "spec-kit-memory"
    if (folder.root / ".specify").is_dir() or any(map(_names_a_feature_branch, pages)):
        return "spec-kit"
    if folder.names & _MEMORY_NAMES or any(map(spec_kit_memory.declared_level, pages)):
        return "spec-kit-memory"
    if "spec.md" not in folder.names and "requirements.md" in folder.names:
        return "kiro"
    return "spec-kit" if folder.names & _SPEC_KIT_NAMES or _TIMESTAMP.match(folder.name) else "plain"


def _names_a_feature_branch(page: Page) -> bool:
    return any(line.startswith("**Feature Branch**") for line in page.lines)


def _check_openspec(folder: SpecFolder) -> None:
    if "/openspec/changes/" not in f"/{folder.path}":
        folder.require("spec.md", why="an OpenSpec capability needs it")
        specs = [folder.pages["spec.md"]] if "spec.md" in folder.pages else []
    else:
        folder.require("proposal.md", "tasks.md", why="an OpenSpec change needs it")
        deltas = sorted(path.name for path in (folder.root / folder.path).glob("specs/*/"))
        specs = [page for name in deltas for page in folder.read(posixpath.join("specs", name)).values()]
        for page in specs:
            check_placeholders(folder, page)
    for page in specs:
        _check_scenarios(folder, page)


def _check_scenarios(folder: SpecFolder, page: Page) -> None:
    with_scenarios = {s.parent for s in page.sections if heading_name(s.heading).startswith("scenario")}
    for section in page.sections:
        is_withdrawn = role_of(above.heading for above in page.trail(section)) is Role.REMOVED
        is_requirement = heading_name(section.heading).startswith("requirement:")
        if is_requirement and not is_withdrawn and section not in with_scenarios:
            folder.report(
                Severity.WARNING, "scenario", "the requirement has no scenario", page, section.line + 1
            )
