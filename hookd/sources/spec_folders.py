"""What the files of a spec folder have in common, whichever tool made it."""

import re

from msgspec.structs import replace

from hookd.records import Kind, Record, Status
from hookd.sources.describe import describe, humanised
from hookd.sources.page import Page
from hookd.sources.places import is_archive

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
