"""Reads the rules of Cursor, Copilot and Windsurf, Kiro's files and project constitutions.

A rule applies in one of four ways:

- An always-on rule is sent at the start of each conversation.
- A file rule is sent when Claude opens a file that matches its globs.
- A manual rule is sent only when a prompt names it.
- Any other rule is ranked against the prompt, like an ordinary document.
"""

import posixpath

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Tier, is_retired
from hookd.sources.discovery.conventions import COPILOT_INSTRUCTIONS
from hookd.sources.families.specs import describe_spec_file
from hookd.sources.parse.describe import describe, title_from_name
from hookd.sources.parse.front_matter import field_key
from hookd.sources.parse.page import Page
from hookd.text.globs import split_negated

_CONSTITUTION_FOLDERS = ("", "memory", "specs", "docs")
_EVERY_FILE = frozenset({"**", "**/*", "*"})


def read_cursor(page: Page) -> Document | None:
    """Read a rule in .cursor/rules/, or the older .cursorrules, which is always on.

    A rule with `alwaysApply: true` is always on. Otherwise one with `globs` is a file rule, one with a
    `description` is ranked, and one with neither is manual.
    """
    if (package := _package_of(page.path, ".cursorrules")) is not None:
        record = replace(describe(page, "cursor", Kind.RULE), title=page.title or "Cursor rules")
        return Document((_always_on_rule(record, package),))
    if (package := _package_of(page.path, ".cursor/rules/")) is None:
        return None
    record = describe(page, "cursor", Kind.RULE)
    if page.front.first("alwaysApply").lower() == "true":
        record = _always_on_rule(record, package)
    elif record.governs:
        record = _file_rule(record, package, record.governs)
    elif not page.front.first("description"):
        record = replace(record, only_when_named=True)
    return Document((record,))


def read_copilot(page: Page) -> Document | None:
    """Read .github/copilot-instructions.md, an always-on rule, or a rule in .github/instructions/.

    One of those is a file rule if it has `applyTo`, and an always-on rule if that takes in every file.
    """
    if (package := _package_of(page.path, COPILOT_INSTRUCTIONS)) is not None:
        return Document((_always_on_rule(describe(page, "copilot", Kind.RULE), package),))
    package = _package_of(page.path, ".github/instructions/")
    name, suffix = posixpath.splitext(page.stem)
    if package is None or suffix.lower() != ".instructions":
        return None
    title = page.title or title_from_name(page.front.first("name") or name)
    record = replace(describe(page, "copilot", Kind.RULE), title=title)
    taken, left_out = split_negated(record.governs)
    if not left_out and not _EVERY_FILE.isdisjoint(taken):
        return Document((_always_on_rule(record, package),))
    return Document((_file_rule(record, package, record.governs),))


def read_windsurf(page: Page) -> Document | None:
    """Read a rule in .windsurf/rules/ as its `trigger` says. The older .windsurfrules is always on."""
    if (package := _package_of(page.path, ".windsurfrules")) is not None:
        record = replace(describe(page, "windsurf", Kind.RULE), title=page.title or "Windsurf rules")
        return Document((_always_on_rule(record, package),))
    if (package := _package_of(page.path, ".windsurf/rules/")) is None:
        return None
    record = describe(page, "windsurf", Kind.RULE)
    match field_key(page.front.first("trigger").partition("#")[0]):
        case "alwayson" | "always":
            record = _always_on_rule(record, package)
        case "manual":
            record = replace(record, only_when_named=True)
        case "modeldecision":  # The editor keeps the globs of a rule whose trigger has been changed.
            record = replace(record, governs=())
        case _:
            record = _file_rule(record, package, record.governs)
    return Document((record,))


def read_kiro(page: Page) -> Document | None:
    """Read one of Kiro's steering files, which are rules, or one of its specs."""
    if (package := _package_of(page.path, ".kiro/steering/")) is not None:
        return Document((_steering_rule(page, package),))
    if _package_of(page.path, ".kiro/specs/") is not None:
        return Document((describe_spec_file(page, "kiro"),))
    return None


def read_constitution(page: Page) -> Document | None:
    """Read a project's constitution.md, or a file in Spec Kit Memory's constitutional/ folder."""
    name = page.stem.lower()
    package = _package_of(page.path, ".specify/memory/")
    if name == "constitution" and (package is not None or "/".join(page.folders) in _CONSTITUTION_FOLDERS):
        return Document((_always_on_rule(describe(page, "spec-kit", Kind.RULE), package or ""),))
    if page.folders[-1:] == ["constitutional"] and name != "readme":
        record = describe(page, "spec-kit-memory", Kind.RULE)
        return Document((record if "importance tier" in page.front else _always_on_rule(record, ""),))
    return None


def _steering_rule(page: Page, package: str) -> Record:
    record = describe(page, "kiro", Kind.RULE)
    match page.front.first("inclusion").lower():
        case "" | "always":
            return _always_on_rule(record, package)
        case "filematch":
            return _file_rule(record, package, page.front.items("fileMatchPattern"))
        case "manual":
            return replace(record, only_when_named=True)
        case _:
            return record


def _always_on_rule(record: Record, package: str) -> Record:
    """Make a record an always-on rule, unless it has a tier of its own or is no longer in force.

    `package` is the folder that the rule belongs to, or "" for the whole project. A package's rule governs
    only the files in that package.
    """
    if package:
        return replace(record, governs=(f"{package}/**",))
    is_always_on = record.tier is Tier.NORMAL and not is_retired(record.status)
    return replace(record, tier=Tier.CONSTITUTIONAL if is_always_on else record.tier, governs=())


def _file_rule(record: Record, package: str, globs: tuple[str, ...]) -> Record:
    """Make a record govern the files that match some globs, which are relative to `package`."""
    if package:
        taken, left_out = split_negated(globs)
        globs = (
            *(_glob_in_package(package, glob) for glob in taken),
            *(f"!{_glob_in_package(package, glob)}" for glob in left_out),
        )
    return replace(record, governs=globs)


def _package_of(path: str, marker: str) -> str | None:
    """Return the folder that contains a tool's folder, or None if the path is not in the tool's folder.

    With the marker ".cursor/rules/", web/.cursor/rules/a.mdc gives "web" and .cursor/rules/a.mdc gives "".
    """
    package, found, _ = f"/{path}".partition(f"/{marker}")
    return package.lstrip("/") if found else None


def _glob_in_package(package: str, glob: str) -> str:
    if glob.startswith(f"{package}/"):
        return glob
    return f"{package}/{glob.lstrip('/')}" if "/" in glob else f"{package}/**/{glob}"
