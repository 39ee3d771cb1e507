"""Checks one spec folder against the rules of the tool that made it.

`check_folder` works out the folder's family and runs that family's checks. Each check adds its findings to
the folder. Most of the rules are Spec Kit Memory's, where a folder's level (1, 2, 3 or 3+) decides which
files it needs.
"""

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from hookd.access.policy import Access
from hookd.files import decode, inside, names_in
from hookd.paths import printable
from hookd.records import Role
from hookd.sources.discovery.conventions import is_markdown
from hookd.sources.discovery.walk import MAX_FILE_BYTES
from hookd.sources.parse.header import read_header
from hookd.sources.parse.page import Page, Section, parse_page
from hookd.sources.parse.roles import heading_name, role_of
from hookd.text.markdown import without_code

_PLACEHOLDER = re.compile(
    r"\[(?:YOUR_VALUE_HERE|NEEDS[ _]CLARIFICATION):[^\]\n]{0,60}\]?|(?<!\$)\{\{[^{}\n]{1,80}\}\}"
)

_CORE_FILES = ("spec.md", "plan.md", "tasks.md")
_FILES_OF_LEVEL = {
    "1": _CORE_FILES,
    "2": (*_CORE_FILES, "checklist.md"),
    "3": (*_CORE_FILES, "checklist.md", "decision-record.md"),
    "3+": (*_CORE_FILES, "checklist.md", "decision-record.md"),
}
_SUMMARY_FILE = "implementation-summary.md"
_TEMPLATED_FILES = (*_FILES_OF_LEVEL["3"], _SUMMARY_FILE)
# The sections that each file needs, with the words that their headings may contain.
_REQUIRED_SECTIONS = {
    "spec.md": {"Problem": "problem|purpose|objective", "Scope": "scope", "Requirements": "requirement"},
    "plan.md": {"Architecture": "architecture|approach|design", "Implementation": "implementation|phase"},
    "decision-record.md": {"Context": "context", "Decision": "decision", "Consequences": "consequence"},
}
_CHANGED_LINES_LIMIT = {"1": 100, "2": 500}

_FOLDER_NAME = re.compile(r"[0-9]{3}-[a-z0-9]+(?:-[a-z0-9]+)*")
_LEVEL_MARKER = re.compile(r"SPECKIT_LEVEL:\s*+([^\s>-]+)")
_LEVEL = re.compile(r"[*` ]*(?:level ?)?(\d+\+?)", re.IGNORECASE)
_CHANGED_LINES_ESTIMATE = re.compile(
    r"\b(?:LOC|lines changed|changed lines)\W{1,12}(\d[\d,]{0,8})", re.IGNORECASE
)
_CHECKBOX = re.compile(r"\s*+(?:[-*+]|\d+\.) \[([ xX])\]")
_PRIORITY = re.compile(r"\bP([012])\b")
_EVIDENCE = re.compile(
    r"\bevidence\W{0,2}:|\[(?:e|evidence|deferred|test|file|commit)\b|\((?:verified|tested|confirmed)|[✓✔☑✅]"
    r"|\w\.\w{1,5}:\d",
    re.IGNORECASE,
)

_SPEC_KIT_MEMORY_NAMES = frozenset(
    {"checklist.md", "decision-record.md", "implementation-summary.md", "memory"}
)
_SPEC_KIT_NAMES = frozenset({"data-model.md", "quickstart.md", "contracts", "checklists"})
_TIMESTAMPED_FOLDER = re.compile(r"\d{8}-\d{6}-")


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class SpecFinding(Struct, frozen=True):
    severity: Severity
    check: str
    path: str  # relative to the project
    message: str
    line: int = 0  # from 1; 0 for a whole file or folder


class CheckedFolder(Struct, frozen=True):
    path: str
    family: str
    level: str = ""  # Spec Kit Memory's: 1, 2, 3 or 3+


@dataclass
class SpecFolder:
    """A spec folder's pages, and the findings about them so far."""

    access: Access
    path: str  # relative to the root
    names: set[str] = field(default_factory=set)  # the name of every entry, in lower case
    pages: dict[str, Page] = field(default_factory=dict)  # its markdown files, by name in lower case
    withheld: set[str] = field(default_factory=set)  # the names of those that may not be read
    findings: list[SpecFinding] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.access.root

    @property
    def name(self) -> str:
        return (self.root / self.path).name

    def report(
        self, severity: Severity, check: str, message: str, page: Page | None = None, line: int = 0
    ) -> None:
        path = page.path if page else self.path or "."
        self.findings.append(SpecFinding(severity, check, printable(path), message, line))

    def error(self, check: str, message: str, page: Page | None = None, line: int = 0) -> None:
        self.report(Severity.ERROR, check, message, page, line)

    def warn(self, check: str, message: str, page: Page | None = None, line: int = 0) -> None:
        self.report(Severity.WARNING, check, message, page, line)

    def require(self, *names: str, why: str) -> None:
        """Report an error for each of these files that the folder lacks."""
        for name in names:
            if name not in self.pages and name not in self.withheld:
                self.error("missing-file", f"{name} is missing; {why}")

    def read(self, subfolder: str = "") -> dict[str, Page]:
        """Parse the markdown files directly in the folder, or in one subfolder. Report unreadable ones."""
        pages = {}
        for name in filter(is_markdown, names_in(self.root / self.path / subfolder)):
            path = posixpath.join(self.path, subfolder, name)
            if not self.access.allows(path, known_folder=self.path) and inside(self.root, self.root / path):
                self.withheld.add(name.lower())
                continue
            try:
                pages[name.lower()] = parse_page(path, _read_text(self.root, path))
            except (OSError, ValueError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                self.findings.append(SpecFinding(Severity.ERROR, "unreadable", printable(path), str(reason)))
        return pages


def check_folder(access: Access, path: str) -> tuple[CheckedFolder, list[SpecFinding]]:
    """Read a folder, and run every check that applies to it."""
    folder = SpecFolder(access, path, {name.lower() for name in names_in(access.root / path)})
    folder.pages = folder.read()
    family = _family(folder)
    level = ""
    match family:
        case "spec-kit-memory" | "plain":
            level = _check_spec_kit_memory(folder, from_templates=family != "plain")
        case "spec-kit":
            folder.require("spec.md", "plan.md", "tasks.md", why="a spec-kit feature needs it")
        case "kiro":
            first = "bugfix.md" if "bugfix.md" in folder.pages else "requirements.md"
            folder.require(first, "design.md", "tasks.md", why="a Kiro spec needs it")
        case "openspec":
            _check_openspec(folder)
    for page in folder.pages.values():
        _check_placeholders(folder, page)
        if not page.front.is_well_formed:
            folder.warn("front-matter", "the front matter is not one closed YAML mapping", page, 1)
        if not any(line.strip() for line in page.lines):
            folder.warn("empty", "the file is empty", page)
    return CheckedFolder(printable(path or "."), family, level), folder.findings


def _read_text(root: Path, path: str) -> str:
    file = root / path
    if inside(root, file) is None:
        raise ValueError("a symlink that leads out of the project")
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"not a regular file of at most {MAX_FILE_BYTES // 10**6} MB")
    return decode(file.read_bytes()).text


def _family(folder: SpecFolder) -> str:
    """Tell which tool made a folder, from its path and its files. Return "plain" if nothing shows."""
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
    if folder.names & _SPEC_KIT_MEMORY_NAMES or any(map(_declared_level, pages)):
        return "spec-kit-memory"
    if "spec.md" not in folder.names and "requirements.md" in folder.names:
        return "kiro"
    return "spec-kit" if folder.names & _SPEC_KIT_NAMES or _TIMESTAMPED_FOLDER.match(folder.name) else "plain"


def _names_a_feature_branch(page: Page) -> bool:
    return any(line.startswith("**Feature Branch**") for line in page.lines)


def _check_placeholders(folder: SpecFolder, page: Page) -> None:
    for number, line in enumerate(without_code("\n".join(page.lines)).split("\n"), 1):
        if found := _PLACEHOLDER.search(line):
            folder.error("placeholder", f"fill in {found[0]}", page, number)


def _check_spec_kit_memory(folder: SpecFolder, *, from_templates: bool) -> str:
    """Apply Spec Kit Memory's rules, and return the folder's level.

    Files that did not come from its templates need no template marker and no particular sections.
    """
    if not _FOLDER_NAME.fullmatch(folder.name):
        folder.error("folder-name", "name the folder NNN-lower-case, as in 007-add-login")
    level = _level(folder)
    folder.require(*_FILES_OF_LEVEL[level], why=f"level {level} needs it")
    for name, page in folder.pages.items():
        if from_templates and name in _TEMPLATED_FILES:
            _check_against_template(folder, name, page)
    for page in (*folder.pages.values(), *folder.read("memory").values()):
        _check_anchors(folder, page)
    if "checklist.md" in folder.pages:
        _check_checklist(folder, folder.pages["checklist.md"])
    _check_size(folder, level)
    _check_protocol(folder, level)
    return level


def _level(folder: SpecFolder) -> str:
    """Return the level that the files declare, or else the one that their names imply. Report conflicts."""
    declared = {
        name: _declared_level(folder.pages[name]) for name in _TEMPLATED_FILES if name in folder.pages
    }
    for name, level in declared.items():
        if level and level not in _FILES_OF_LEVEL:
            message = f"there is no level {level}; use 1, 2, 3 or 3+"
            folder.error("level", message, folder.pages[name])
    valid = {name: level for name, level in declared.items() if level in _FILES_OF_LEVEL}
    if len(set(valid.values())) > 1:
        listed = ", ".join(f"{name} says {level}" for name, level in valid.items())
        folder.error("level", f"the levels disagree: {listed}")
    if valid:
        return next(iter(valid.values()))
    level = "3" if "decision-record.md" in folder.pages else "2" if "checklist.md" in folder.pages else "1"
    folder.report(Severity.NOTE, "level", f"no level is declared; its files make it level {level}")
    return level


def _declared_level(page: Page) -> str:
    markers = (match[1] for comment in page.comments if (match := _LEVEL_MARKER.search(comment)))
    field = page.front.first("level") or read_header(page, is_decision=False).fields.first("level")
    written = next(markers, field)
    return match[1] if (match := _LEVEL.match(written)) else ""


def _check_against_template(folder: SpecFolder, name: str, page: Page) -> None:
    """Check that a file has its template's marker and sections."""
    if not any(
        "SPECKIT_TEMPLATE_SOURCE" in text for text in (*page.comments, *page.lines[: page.body_start])
    ):
        folder.warn("template-marker", "there is no SPECKIT_TEMPLATE_SOURCE marker", page)
    headings = "\n".join(s.heading.lower() for s in page.sections if s is not page.title_section)
    for section, words in _REQUIRED_SECTIONS.get(name, {}).items():
        if not re.search(words, headings):
            folder.warn("section", f"there is no {section} section", page)


def _check_anchors(folder: SpecFolder, page: Page) -> None:
    opened: dict[str, list[int]] = defaultdict(list)
    for line, closes, name in page.anchors:
        if not closes:
            opened[name].append(line)
        elif opened[name]:
            opened[name].pop()
        else:
            folder.error("anchor", f"anchor {name} is closed but was never opened", page, line + 1)
    for name, lines in opened.items():
        for line in lines:
            folder.error("anchor", f"anchor {name} is never closed", page, line + 1)


def _check_checklist(folder: SpecFolder, page: Page) -> None:
    items = [
        (section, number, text) for section in page.sections for number, text in _checkboxes(page, section)
    ]
    ticked = False
    for section, number, text in items:
        places = (text, *(above.heading for above in reversed(section.ancestry)))
        priority = next(filter(None, map(_PRIORITY.search, places)), None)
        is_ticked = (box := _CHECKBOX.match(text)) is not None and box[1] != " "
        ticked |= is_ticked
        if not priority:
            folder.warn("priority", "the item has no P0, P1 or P2", page, number + 1)
        elif is_ticked and priority[1] != "2" and not _EVIDENCE.search(text):
            message = f"the ticked {priority[0]} item has no evidence; add [EVIDENCE: ...]"
            folder.warn("evidence", message, page, number + 1)
    if ticked:
        folder.require(_SUMMARY_FILE, why="the checklist has a ticked item")


def _checkboxes(page: Page, section: Section) -> list[tuple[int, str]]:
    """Return each checkbox's line number, and its text together with the lines indented under it."""
    items: list[tuple[int, list[str]]] = []
    for number in page.prose(section):
        line = page.lines[number]
        if _CHECKBOX.match(line):
            items.append((number, [line]))
        elif items and line[0].isspace():
            items[-1][1].append(line)
    return [(number, "\n".join(lines)) for number, lines in items]


def _check_size(folder: SpecFolder, level: str) -> None:
    spec, limit = folder.pages.get("spec.md"), _CHANGED_LINES_LIMIT.get(level)
    estimate = _CHANGED_LINES_ESTIMATE.search("\n".join(spec.lines)) if spec else None
    if estimate and limit and int(estimate[1].replace(",", "")) >= limit:
        message = f"it expects {estimate[1]} changed lines, and level {level} is for under {limit}"
        folder.warn("size", message, spec)


def _check_protocol(folder: SpecFolder, level: str) -> None:
    pages = [folder.pages[name] for name in ("plan.md", "tasks.md") if name in folder.pages]
    headings = (section.heading.lower() for page in pages for section in page.sections)
    if level == "3+" and not any("execution" in heading or "protocol" in heading for heading in headings):
        folder.warn("protocol", "level 3+ needs an execution protocol in plan.md or tasks.md")


def _check_openspec(folder: SpecFolder) -> None:
    if "/openspec/changes/" not in f"/{folder.path}":
        folder.require("spec.md", why="an OpenSpec capability needs it")
        specs = [folder.pages["spec.md"]] if "spec.md" in folder.pages else []
    else:
        folder.require("proposal.md", "tasks.md", why="an OpenSpec change needs it")
        change = folder.root / folder.path  # A capability may be nested, as specs/billing/refunds/ is.
        deltas = sorted(os.path.relpath(path, change) for path, _, _ in os.walk(change / "specs"))
        specs = [page for subfolder in deltas[1:] for page in folder.read(subfolder).values()]
        for page in specs:
            _check_placeholders(folder, page)
    for page in specs:
        _check_scenarios(folder, page)


def _check_scenarios(folder: SpecFolder, page: Page) -> None:
    with_scenarios = {s.parent for s in page.sections if heading_name(s.heading).startswith("scenario")}
    for section in page.sections:
        is_withdrawn = role_of(above.heading for above in page.heading_path(section)) is Role.REMOVED
        is_requirement = heading_name(section.heading).startswith("requirement:")
        if is_requirement and not is_withdrawn and section not in with_scenarios:
            folder.warn("scenario", "the requirement has no scenario", page, section.line + 1)
