"""When a rule applies: always, to some files, when it is relevant, or when it is asked for.

Cursor's rules: .cursor/rules/**/*.mdc, and the older .cursorrules.

Kiro's steering files and specs.

A project's constitution, and Spec Kit Memory's constitutional/ folder.
"""

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Status, Tier
from hookd.sources.families.specs import describe_spec_file
from hookd.sources.markup.page import Page
from hookd.sources.parse.describe import describe

_USUAL_FOLDERS = ("", "memory", "specs", "docs")


def standing_rule(record: Record, home: str) -> Record:
    """`home` is the folder that the rule belongs to. One package's rule does not stand over the project."""
    if home:
        return replace(record, governs=(f"{home}/**",))
    is_in_force = record.tier is Tier.NORMAL and record.status in (None, Status.ACCEPTED, Status.PROPOSED)
    return replace(record, tier=Tier.CONSTITUTIONAL if is_in_force else record.tier, governs=())


def file_rule(record: Record, home: str, globs: tuple[str, ...]) -> Record:
    if home:
        globs = tuple(_under(home, glob) for glob in globs)
    return replace(record, governs=globs)


def home_of(path: str, marker: str) -> str | None:
    """The folder that holds a tool's own, such as ".kiro/steering/"; None if the path is not in one."""
    home, found, _ = f"/{path}".partition(f"/{marker}")
    return home.lstrip("/") if found else None


def _under(home: str, glob: str) -> str:
    if glob.startswith(f"{home}/"):
        return glob
    return f"{home}/{glob.lstrip('/')}" if "/" in glob else f"{home}/**/{glob}"


def read_cursor(page: Page) -> Document | None:
    if (home := home_of(page.path, ".cursorrules")) is not None:
        record = replace(describe(page, "cursor", Kind.RULE), title=page.title or "Cursor rules")
        return Document((standing_rule(record, home),))
    if (home := home_of(page.path, ".cursor/rules/")) is None:
        return None
    record = describe(page, "cursor", Kind.RULE)
    if page.front.first("alwaysApply").lower() == "true":
        record = standing_rule(record, home)
    elif record.governs:
        record = file_rule(record, home, record.governs)
    elif not page.front.first("description"):
        record = replace(record, only_when_named=True)
    return Document((record,))


def read_kiro(page: Page) -> Document | None:
    if (home := home_of(page.path, ".kiro/steering/")) is not None:
        return Document((_steering(page, home),))
    if home_of(page.path, ".kiro/specs/") is not None:
        return Document((describe_spec_file(page, "kiro"),))
    return None


def _steering(page: Page, home: str) -> Record:
    record = describe(page, "kiro", Kind.RULE)
    match page.front.first("inclusion").lower():
        case "" | "always":
            return standing_rule(record, home)
        case "filematch":
            return file_rule(record, home, page.front.items("fileMatchPattern"))
        case "manual":
            return replace(record, only_when_named=True)
        case _:
            return record


def read_constitution(page: Page) -> Document | None:
    name = page.stem.lower()
    home = home_of(page.path, ".specify/memory/")
    if name == "constitution" and (home is not None or "/".join(page.folders) in _USUAL_FOLDERS):
        return Document((standing_rule(describe(page, "spec-kit", Kind.RULE), home or ""),))
    if page.folders[-1:] == ["constitutional"] and name != "readme":
        record = describe(page, "spec-kit-memory", Kind.RULE)
        return Document((record if "importance tier" in page.front else standing_rule(record, ""),))
    return None
