"""Reads the files of spec folders. A spec folder holds the spec, plan and tasks of one feature.

This module reads the folders of GitHub spec-kit, Spec Kit Memory and OpenSpec, and any others under specs/.
It also has the steps that other families use for a file in a spec folder.
"""

import re

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Status, is_retired
from hookd.sources.discovery.conventions import is_archive
from hookd.sources.parse.describe import describe, title_from_name
from hookd.sources.parse.front_matter import parse_leniently
from hookd.sources.parse.page import Page, parse_page

SPEC_ROOTS = ("specs", ".specs")

_KIND_OF_FILE = {
    **dict.fromkeys(("spec", "requirements", "proposal", "bugfix", "data-model", "prd"), Kind.SPEC),
    **dict.fromkeys(("plan", "design"), Kind.PLAN),
    **dict.fromkeys(("tasks", "checklist"), Kind.TASKS),
    **dict.fromkeys(("research", "implementation-summary", "handover"), Kind.NOTE),
}
_KIND_OF_SUBFOLDER = {
    "contracts": Kind.SPEC,
    "checklists": Kind.TASKS,
    "memory": Kind.NOTE,
    "research": Kind.NOTE,
}
_NUMBERED_FOLDER = re.compile(r"\d{3,}-.")
# A title made only of these words could belong to any spec folder.
_GENERIC_TITLE_WORD_LIST = """
and api checklist contract contracts data decision decisions design doc document feature guide handover
implementation level list log model notes of phase plan proposal quality quick quickstart readme record
records requirements research session spec specification start summary task tasks technical validation
verification bugfix
"""
_GENERIC_TITLE_WORDS = frozenset(_GENERIC_TITLE_WORD_LIST.split())
_WORD = re.compile(r"[^\W\d_]+")

_SPEC_KIT_MEMORY_FILES = ("implementation-summary", "decision-record", "handover")
_SPEC_KIT_MEMORY_FIELDS = ("importance tier", "trigger phrases", "contextType", "_memory")

_OPENSPEC = "openspec"


def read_spec_kit(page: Page) -> Document | None:
    """Read a file under specs/, whether spec-kit, Spec Kit Memory or a person wrote it."""
    if spec_folder_of(page.path):
        return Document((describe_spec_file(page, family_of(page)),))
    if "".join(page.folders[-1:]).lower() in SPEC_ROOTS and page.stem.lower() != "readme":
        return Document((describe(page, "docs", Kind.SPEC),))
    return None


def read_openspec(page: Page) -> Document | None:
    """Read a file under openspec/, where the folder gives the status.

    Files in specs/ are accepted, those in changes/ are proposed, and those in changes/archive/ are archived.
    """
    if "openspec" not in page.folders:
        return None
    depth = len(page.folders) - page.folders[::-1].index("openspec")
    match page.folders[depth:]:
        case [] if page.path.endswith(("config.yaml", "config.yml")):
            return _openspec_context(page)
        case ["specs", *capability] if capability:
            title = _openspec_title(" ".join(capability), page.stem)
            return Document((_openspec_record(page, title, Status.ACCEPTED, len(page.folders)),))
        case ["changes", "archive", change, *inner]:
            return Document((_openspec_change(page, change, inner, Status.ARCHIVED, depth + 3),))
        case ["changes", change, *inner] if change != "archive":
            return Document((_openspec_change(page, change, inner, Status.PROPOSED, depth + 2),))
        case [] | ["specs" | "changes", *_]:
            return Document((describe(page, _OPENSPEC),))
    return None


def spec_folder_of(path: str) -> str:
    """Return the spec folder that a file belongs to, or "" if it is in none.

    That is the innermost numbered folder under specs/, such as specs/007-login. Without one, it is the folder
    that holds the file, or the parent of a standard subfolder such as contracts/.
    """
    folders = path.split("/")[:-1]
    root = next((n for n, name in enumerate(folders) if name.lower() in SPEC_ROOTS), len(folders))
    below = range(root + 1, len(folders))
    numbered = [n for n in below if _NUMBERED_FOLDER.match(folders[n])]
    parts = [n - 1 for n in below[1:] if folders[n].lower() in _KIND_OF_SUBFOLDER]
    chosen = numbered[-1:] or parts[:1] or below[-1:]
    return "/".join(folders[: chosen[0] + 1]) if chosen and not is_archive(folders[chosen[0]]) else ""


def describe_spec_file(page: Page, family: str) -> Record:
    """Build the record of a file in a spec folder."""
    record = describe(page, family, _kind_of(page))
    folder = spec_folder_of(page.path)
    # Ignore "Draft". The templates write it, and hardly anyone changes it.
    if record.status is Status.PROPOSED:
        record = replace(record, status=None, status_note="")
    return replace(record, title=qualify_title(record.title, folder), spec_folder=folder)


def qualify_title(title: str, folder: str) -> str:
    """Put the folder's name before a generic title: "Tasks" in 007-login becomes "Login: tasks"."""
    stripped = title.partition("[")[0].strip(" :-")  # Drop an unfilled [FEATURE NAME] too.
    if not folder or not _GENERIC_TITLE_WORDS.issuperset(_WORD.findall(stripped.lower())) or not stripped:
        return title
    return f"{title_from_name(folder.rpartition('/')[2])}: {stripped.lower()}"


def family_of(page: Page) -> str:
    """Tell a file of Spec Kit Memory from one of GitHub spec-kit, and return the family's name."""
    is_memory = (
        ".opencode" in page.folders
        or page.stem.lower() in _SPEC_KIT_MEMORY_FILES
        or any(name in page.front for name in _SPEC_KIT_MEMORY_FIELDS)
        or any("SPECKIT_" in comment for comment in page.comments)
        or bool(page.anchors)
    )
    return "spec-kit-memory" if is_memory else "spec-kit"


def _kind_of(page: Page) -> Kind:
    by_folder = _KIND_OF_SUBFOLDER.get("".join(page.folders[-1:]).lower())
    return by_folder or _KIND_OF_FILE.get(page.stem.lower(), Kind.DOC)


def _openspec_change(page: Page, change: str, inner: list[str], status: Status, depth: int) -> Record:
    is_delta = len(inner) > 1 and inner[0] == "specs"
    part = f"changes to {' '.join(inner[1:])}" if is_delta else page.stem
    return _openspec_record(page, _openspec_title(change, part), status, depth)


def _openspec_record(page: Page, title: str, status: Status, depth: int) -> Record:
    """Build an OpenSpec record whose spec folder is the first `depth` folders of its path.

    It gets the given status, unless the page says that it was superseded, rejected or deprecated.
    """
    record = describe(page, _OPENSPEC, _kind_of(page))
    if record.status and is_retired(record.status) and record.status is not Status.ARCHIVED:
        status = record.status
    folder = "/".join(page.folders[:depth])
    return replace(record, title=title, status=status, spec_folder=folder, clashes=())


def _openspec_title(folder: str, part: str) -> str:
    return f"{title_from_name(folder)}: {title_from_name(part).lower()}"


def _openspec_context(page: Page) -> Document:
    """Read the `context` value of openspec/config.yaml as markdown, keeping its line numbers."""
    context = parse_leniently("\n".join(page.lines)).first("context")
    if not context:
        return Document(skipped="holds no project context")
    line = next((n for n, text in enumerate(page.lines, 1) if text.startswith("context")), 1)
    below = line if page.lines[line - 1].rstrip("+- ").endswith(("|", ">")) else line - 1
    record = describe(parse_page(page.path, "\n" * below + context), _OPENSPEC, Kind.DOC)
    return Document((replace(record, title="Project context"),))
