"""What the files of a spec folder have in common, whichever tool made it.

The spec folders of GitHub spec-kit and Spec Kit Memory, and any others under specs/.

OpenSpec: specs/ is the present truth, changes/ is proposed, changes/archive/ is done.
"""

import re

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Status
from hookd.sources.discovery.conventions import is_archive
from hookd.sources.markup.page import Page, parse_page
from hookd.sources.parse.describe import describe, humanised
from hookd.sources.parse.front_matter import parse_leniently

SPEC_ROOTS = ("specs", ".specs")

_KINDS = {
    **dict.fromkeys(("spec", "requirements", "proposal", "bugfix", "data-model", "prd"), Kind.SPEC),
    **dict.fromkeys(("plan", "design"), Kind.PLAN),
    **dict.fromkeys(("tasks", "checklist"), Kind.TASKS),
    **dict.fromkeys(("research", "implementation-summary", "handover"), Kind.NOTE),
}
_PART_FOLDERS = {"contracts": Kind.SPEC, "checklists": Kind.TASKS, "memory": Kind.NOTE, "research": Kind.NOTE}
_NUMBERED = re.compile(r"\d{3,}-.")
_FORM = """
and api checklist contract contracts data decision decisions design doc document feature guide handover
implementation level list log model notes of phase plan proposal quality quick quickstart readme record
records requirements research session spec specification start summary task tasks technical validation
verification bugfix
"""
_FORM_WORDS = frozenset(_FORM.split())
_WORD = re.compile(r"[^\W\d_]+")

_MEMORY_FILES = ("implementation-summary", "decision-record", "handover")
_MEMORY_FIELDS = ("importance tier", "trigger phrases", "contextType", "_memory")

_FAMILY = "openspec"


def spec_folder_of(path: str) -> str:
    """The innermost numbered folder under specs/, else the one that holds the file or its part."""
    folders = path.split("/")[:-1]
    root = next((n for n, name in enumerate(folders) if name.lower() in SPEC_ROOTS), len(folders))
    below = range(root + 1, len(folders))
    numbered = [n for n in below if _NUMBERED.match(folders[n])]
    parts = [n - 1 for n in below[1:] if folders[n].lower() in _PART_FOLDERS]
    chosen = numbered[-1:] or parts[:1] or below[-1:]
    return "/".join(folders[: chosen[0] + 1]) if chosen and not is_archive(folders[chosen[0]]) else ""


def kind_of(page: Page) -> Kind:
    by_folder = _PART_FOLDERS.get("".join(page.folders[-1:]).lower())
    return by_folder or _KINDS.get(page.stem.lower(), Kind.DOC)


def describe_spec_file(page: Page, family: str) -> Record:
    record = describe(page, family, kind_of(page))
    folder = spec_folder_of(page.path)
    # The templates write "Draft", and hardly anyone changes it.
    status = None if record.status is Status.PROPOSED else record.status
    return replace(record, title=titled_by_folder(record.title, folder), spec_folder=folder, status=status)


def titled_by_folder(title: str, folder: str) -> str:
    """Puts the folder's name before a title that every spec folder has."""
    form = title.partition("[")[0].strip(" :-")  # an unfilled [FEATURE NAME] says nothing either
    if not folder or not _FORM_WORDS.issuperset(_WORD.findall(form.lower())) or not form:
        return title
    return f"{humanised(folder.rpartition('/')[2])}: {form.lower()}"


def read_spec_kit(page: Page) -> Document | None:
    if spec_folder_of(page.path):
        return Document((describe_spec_file(page, family_of(page)),))
    if "".join(page.folders[-1:]).lower() in SPEC_ROOTS and page.stem.lower() != "readme":
        return Document((describe(page, "docs", Kind.SPEC),))
    return None


def family_of(page: Page) -> str:
    is_memory = (
        ".opencode" in page.folders
        or page.stem.lower() in _MEMORY_FILES
        or any(name in page.front for name in _MEMORY_FIELDS)
        or any("SPECKIT_" in comment for comment in page.comments)
        or bool(page.anchors)
    )
    return "spec-kit-memory" if is_memory else "spec-kit"


def read_openspec(page: Page) -> Document | None:
    if "openspec" not in page.folders:
        return None
    depth = len(page.folders) - page.folders[::-1].index("openspec")
    match page.folders[depth:]:
        case [] if page.path.endswith("config.yaml"):
            return _project_context(page)
        case ["specs", *capability] if capability:
            title = _title(" ".join(capability), page.stem)
            return Document((_located(page, title, Status.ACCEPTED, len(page.folders)),))
        case ["changes", "archive", change, *inner]:
            return Document((_change(page, change, inner, Status.ARCHIVED, depth + 3),))
        case ["changes", change, *inner] if change != "archive":
            return Document((_change(page, change, inner, Status.PROPOSED, depth + 2),))
        case [] | ["specs" | "changes", *_]:
            return Document((describe(page, _FAMILY),))
    return None


def _change(page: Page, change: str, inner: list[str], status: Status, depth: int) -> Record:
    is_delta = len(inner) > 1 and inner[0] == "specs"
    part = f"changes to {' '.join(inner[1:])}" if is_delta else page.stem
    return _located(page, _title(change, part), status, depth)


def _located(page: Page, title: str, status: Status, depth: int) -> Record:
    """Its place is its status, unless it says that it was given up."""
    record = describe(page, _FAMILY, kind_of(page))
    is_dead = record.status in (Status.SUPERSEDED, Status.REJECTED, Status.DEPRECATED)
    folder = "/".join(page.folders[:depth])
    return replace(
        record, title=title, status=record.status if is_dead else status, spec_folder=folder, clashes=()
    )


def _title(folder: str, part: str) -> str:
    return f"{humanised(folder)}: {humanised(part).lower()}"


def _project_context(page: Page) -> Document:
    context = parse_leniently("\n".join(page.lines)).first("context")
    if not context:
        return Document(skipped="holds no project context")
    line = next((n for n, text in enumerate(page.lines, 1) if text.startswith("context")), 1)
    below = line if page.lines[line - 1].rstrip("+- ").endswith(("|", ">")) else line - 1
    record = describe(parse_page(page.path, "\n" * below + context), _FAMILY, Kind.DOC)
    return Document((replace(record, title="Project context"),))
