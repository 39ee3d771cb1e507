"""Spec Kit Memory's rules: levels, the files each needs, and the state of the checklist."""

import re

from hookd.sources.header import read_header
from hookd.sources.page import Page, Section
from hookd.sources.validation.folder import SpecFolder
from hookd.sources.validation.report import Severity
from hookd.sources.validation.text_checks import check_anchors

_CORE = ("spec.md", "plan.md", "tasks.md")
_REQUIRED = {
    "1": _CORE,
    "2": (*_CORE, "checklist.md"),
    "3": (*_CORE, "checklist.md", "decision-record.md"),
    "3+": (*_CORE, "checklist.md", "decision-record.md"),
}
_SUMMARY = "implementation-summary.md"
_TEMPLATED = (*_REQUIRED["3"], _SUMMARY)
# Each section, with the words that may head it.
_SECTIONS = {
    "spec.md": {"Problem": "problem|purpose|objective", "Scope": "scope", "Requirements": "requirement"},
    "plan.md": {"Architecture": "architecture|approach|design", "Implementation": "implementation|phase"},
    "decision-record.md": {"Context": "context", "Decision": "decision", "Consequences": "consequence"},
}
_CHANGED_LINES_LIMIT = {"1": 100, "2": 500}

_FOLDER_NAME = re.compile(r"[0-9]{3}-[a-z0-9]+(?:-[a-z0-9]+)*")
_LEVEL_MARKER = re.compile(r"SPECKIT_LEVEL:\s*+([^\s>-]+)")
_LEVEL = re.compile(r"[*` ]*(?:level ?)?(\d+\+?)", re.IGNORECASE)
_ESTIMATE = re.compile(r"\b(?:LOC|lines changed|changed lines)\W{1,12}(\d[\d,]{0,8})", re.IGNORECASE)
_ITEM = re.compile(r"\s*+(?:[-*+]|\d+\.) \[([ xX])\]")
_PRIORITY = re.compile(r"\bP([012])\b")
_EVIDENCE = re.compile(
    r"\bevidence\W{0,2}:|\[(?:e|evidence|deferred|test|file|commit)\b|\((?:verified|tested|confirmed)|[✓✔☑✅]"
    r"|\w\.\w{1,5}:\d",
    re.IGNORECASE,
)


def check(folder: SpecFolder, *, from_templates: bool) -> str:
    """Returns the folder's level. Files that came from no template owe it no marker and no sections."""
    if not _FOLDER_NAME.fullmatch(folder.name):
        folder.report(Severity.ERROR, "folder-name", "name the folder NNN-lower-case, as in 007-add-login")
    level = _level(folder)
    folder.require(*_REQUIRED[level], why=f"level {level} needs it")
    for name, page in folder.pages.items():
        if from_templates and name in _TEMPLATED:
            _check_form(folder, name, page)
    for page in (*folder.pages.values(), *folder.read("memory").values()):
        check_anchors(folder, page)
    if "checklist.md" in folder.pages:
        _check_checklist(folder, folder.pages["checklist.md"])
    _check_size(folder, level)
    _check_protocol(folder, level)
    return level


def declared_level(page: Page) -> str:
    markers = (match[1] for comment in page.comments if (match := _LEVEL_MARKER.search(comment)))
    field = page.front.first("level") or read_header(page, is_decision=False).fields.first("level")
    written = next(markers, field)
    return match[1] if (match := _LEVEL.match(written)) else ""


def _level(folder: SpecFolder) -> str:
    declared = {name: declared_level(folder.pages[name]) for name in _TEMPLATED if name in folder.pages}
    for name, level in declared.items():
        if level and level not in _REQUIRED:
            message = f"there is no level {level}; use 1, 2, 3 or 3+"
            folder.report(Severity.ERROR, "level", message, folder.pages[name])
    valid = {name: level for name, level in declared.items() if level in _REQUIRED}
    if len(set(valid.values())) > 1:
        listed = ", ".join(f"{name} says {level}" for name, level in valid.items())
        folder.report(Severity.ERROR, "level", f"the levels disagree: {listed}")
    if valid:
        return next(iter(valid.values()))
    level = "3" if "decision-record.md" in folder.pages else "2" if "checklist.md" in folder.pages else "1"
    folder.report(Severity.NOTE, "level", f"no level is declared; its files make it level {level}")
    return level


def _check_form(folder: SpecFolder, name: str, page: Page) -> None:
    if not any(
        "SPECKIT_TEMPLATE_SOURCE" in text for text in (*page.comments, *page.lines[: page.body_start])
    ):
        folder.report(Severity.WARNING, "template-marker", "there is no SPECKIT_TEMPLATE_SOURCE marker", page)
    headings = "\n".join(s.heading.lower() for s in page.sections if s is not page.title_section)
    for section, words in _SECTIONS.get(name, {}).items():
        if not re.search(words, headings):
            folder.report(Severity.WARNING, "section", f"there is no {section} section", page)


def _check_checklist(folder: SpecFolder, page: Page) -> None:
    items = [(section, number, text) for section in page.sections for number, text in _items(page, section)]
    ticked = False
    for section, number, text in items:
        places = (text, *(above.heading for above in reversed(section.ancestry)))
        priority = next(filter(None, map(_PRIORITY.search, places)), None)
        is_ticked = (box := _ITEM.match(text)) is not None and box[1] != " "
        ticked |= is_ticked
        if not priority:
            folder.report(Severity.WARNING, "priority", "the item has no P0, P1 or P2", page, number + 1)
        elif is_ticked and priority[1] != "2" and not _EVIDENCE.search(text):
            message = f"the ticked {priority[0]} item has no evidence; add [EVIDENCE: ...]"
            folder.report(Severity.WARNING, "evidence", message, page, number + 1)
    if ticked:
        folder.require(_SUMMARY, why="the checklist has a ticked item")


def _items(page: Page, section: Section) -> list[tuple[int, str]]:
    """Each box's line, and its text with the lines indented under it."""
    items: list[tuple[int, list[str]]] = []
    for number in page.prose(section):
        line = page.lines[number]
        if _ITEM.match(line):
            items.append((number, [line]))
        elif items and line[0].isspace():
            items[-1][1].append(line)
    return [(number, "\n".join(lines)) for number, lines in items]


def _check_size(folder: SpecFolder, level: str) -> None:
    spec, limit = folder.pages.get("spec.md"), _CHANGED_LINES_LIMIT.get(level)
    estimate = _ESTIMATE.search("\n".join(spec.lines)) if spec else None
    if estimate and limit and int(estimate[1].replace(",", "")) >= limit:
        message = f"it expects {estimate[1]} changed lines, and level {level} is for under {limit}"
        folder.report(Severity.WARNING, "size", message, spec)


def _check_protocol(folder: SpecFolder, level: str) -> None:
    pages = [folder.pages[name] for name in ("plan.md", "tasks.md") if name in folder.pages]
    headings = (section.heading.lower() for page in pages for section in page.sections)
    if level == "3+" and not any("execution" in heading or "protocol" in heading for heading in headings):
        folder.report(
            Severity.WARNING, "protocol", "level 3+ needs an execution protocol in plan.md or tasks.md"
        )
