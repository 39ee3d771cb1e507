"""Finds the folder that a new decision belongs in, and the number and the name that come next there."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from hookd.decisions import branches
from hookd.decisions.lineage import home_of
from hookd.decisions.names import nearness, number_of_record
from hookd.decisions.numbering import (
    DATED,
    NUMBERED,
    Number,
    Numbering,
    folder_of,
    has_own_folder,
    name_of,
    number_in,
)
from hookd.decisions.writing.tools import ARCHGATE_FOLDER
from hookd.errors import HookdError
from hookd.files import names_in
from hookd.git import GitError
from hookd.paths import printable
from hookd.records import Record, Status
from hookd.sources.discovery.conventions import is_archive, is_decision_folder, is_markup, status_of_folder
from hookd.sources.discovery.selection import adr_folders_named_in
from hookd.text.format import shorten
from hookd.text.terms import fold

DEFAULT_FOLDER = "docs/decisions"
HIGHEST_NUMBER = 99_999

_LONGEST_SLUG = 70
_USUAL_PARENTS = ("docs/", "doc/", "docs/architecture/", "doc/architecture/", "")
_USUAL_FOLDERS = [parent + name for parent in _USUAL_PARENTS for name in ("adr", "adrs", "decisions")]
_YEAR = re.compile(r"(?:19|20)\d\d")
_SHORT_SEQUENCE = 1000  # While a sequence is below this, a number such as 2024 is a year.


def folder_for(root: Path, here: str, decisions: Sequence[Record], folders: Sequence[str]) -> str:
    """Return the folder for a decision that is made in `here`. `folders` are all of the project's.

    A folder of decisions that one is standing in has the say, and then an ADR tool's settings. Then comes the
    series whose part of the project holds `here`, as a package of a monorepo does, and then the largest.
    """
    sizes = Counter(folder_of(record.source) for record in decisions)
    if here in sizes and home_of(here):
        return here
    names = here.split("/") if here else []
    for above in ("/".join(names[:depth]) for depth in range(len(names), -1, -1)):
        if named := [
            posixpath.normpath(posixpath.join(above, n)) for n in adr_folders_named_in(root / above)
        ]:
            return max(named, key=lambda folder: nearness(folder, here))
        if not decisions and (root / above / ARCHGATE_FOLDER).is_dir():
            return posixpath.join(above, ARCHGATE_FOLDER)
    empty = [folder for folder in folders if is_decision_folder(posixpath.basename(folder))]
    # One page with a "Decision" section among other documents does not make a series.
    series = [folder for folder in sizes if folder in empty or _is_series(folder, decisions)]

    series = [folder for folder in series if not _is_named_as_archive(folder)] or series

    def merit(folder: str) -> tuple[int, bool, int, int]:
        return nearness(folder, here), folder in empty and sizes[folder] > 1, sizes[folder], -len(folder)

    return max(series or empty, key=merit) if series or empty else _first_folder(root)


def newest_first(decisions: Sequence[Record]) -> list[Record]:
    """Order the records of one series. Those with a number or a date in their name come before the rest.

    Beside numbered records, 2024-review.md is a note, and so is 2024-05-01-meeting.md if it has no status.
    """
    numbers = (number_in(name_of(record.source)) for record in decisions)
    values = [number.value for number in numbers if number and not _YEAR.fullmatch(str(number.value))]
    is_numbered = bool(values) and max(values) < _SHORT_SEQUENCE

    def age(record: Record) -> tuple[int, str]:
        name = name_of(record.source)
        if is_numbered and _YEAR.match(name) and not (DATED.match(name) and record.status):
            return -1, record.date
        if DATED.match(name):
            return int(name[:10].replace("-", "")[:8]), record.date
        return number.value if (number := number_in(name)) else -1, record.date

    return sorted(decisions, key=age, reverse=True)


def numbers_in_logs(records: Sequence[Record]) -> dict[str, set[Number]]:
    """Return the numbers in each file that holds several ADRs, such as DECISIONS.md."""
    logs: dict[str, set[Number]] = {}
    for record in records:
        is_in_log = record.family == "adr" and record.id != record.source and record.label
        if is_in_log and (number := number_of_record(record)):
            logs.setdefault(record.source, set()).add(number)
    return logs


def next_number(
    root: Path,
    folder: str,
    latest: str,
    decisions: Collection[str],
    logs: Mapping[str, set[Number]],
    wanted: int | None,
) -> tuple[int | None, list[str]]:
    """Return the number for a file that is named like `latest`, if it needs one, and notes on the choice.

    It follows every number of the sequence, here and on every other branch and work tree. `decisions` are
    the paths of all the project's ADRs. One of the `logs` is part of the sequence unless it repeats a number.
    """
    if not (model := number_in(name_of(latest))):
        if wanted is not None:
            raise HookdError(f"the decisions in {folder} are not numbered; leave out the number")
        return None, []
    folders = branches.folders_around([posixpath.join(folder, "new.md"), *decisions])
    with_decisions = {folder, *map(folder_of, decisions)}

    def may_be_decision(path: str) -> bool:
        return folder_of(path) in with_decisions or bool(home_of(folder_of(path)))

    def taken_by(files: list[str]) -> dict[int, str]:
        named = [*filter(may_be_decision, files), *_other_names_in(folder, files)]
        return Numbering.of_files(named).sequence(folder, model.area)

    def highest(numbers: Collection[int]) -> int:
        is_short = model.value < _SHORT_SEQUENCE
        return max((n for n in numbers if not (is_short and _YEAR.fullmatch(str(n)))), default=0)

    own = list({*branches.files_below(root, folders), *decisions})  # Some may lie in an archive elsewhere.
    taken, own_names = taken_by(own), set(map(name_of, own))
    if wanted in taken:
        raise HookdError(f"another decision has the number {wanted}; choose a free one, or leave it out")
    places: dict[int, str] = {}
    for log, numbers in logs.items():
        if (values := {number.value for number in numbers if number.area == model.area}).isdisjoint(taken):
            places |= dict.fromkeys(values, printable(log))
    notes = []
    try:
        for place, files in _files_elsewhere(root, folders):
            if new := [path for path in files if name_of(path) not in own_names]:
                own_names.update(map(name_of, new))
                places = dict.fromkeys(taken_by([*own, *new]).keys() - taken.keys(), place) | places
    except GitError:
        notes.append("git failed, so another branch may have this number; see git status")
    following = highest(taken) + 1
    number = max(following, highest(places) + 1) if wanted is None else wanted
    if number in places:
        notes.append(f"{places[number]} also has a decision {number}")
    elif wanted is None and number != following:
        notes.append(f"this is number {number}, because {places[number - 1]} has a decision {number - 1}")
    if not 0 <= number <= HIGHEST_NUMBER:
        raise HookdError(f"a decision cannot have the number {number}; choose one from 0 to {HIGHEST_NUMBER}")
    return number, notes


def next_path(
    root: Path, folder: str, latest: str, title: str, status: Status, number: str, day: date
) -> str:
    """Return the next file's path, made like `latest`."""
    model = name_of(latest)
    suffix = f"/{posixpath.basename(latest)}" if has_own_folder(latest) else posixpath.splitext(latest)[1]
    start, rest = "", model
    if dated := DATED.match(model):
        start, rest = day.strftime(f"%Y{dated[1]}%m{dated[1]}%d{dated['gap']}"), model[dated.end() :]
    elif number and (numbered := NUMBERED.match(model)):
        start, rest = f"{numbered['prefix']}{number}{numbered['gap']}", model[numbered.end() :]
    slug = _slug(title, "_" if rest.count("_") > rest.count("-") else "-") if rest else ""
    by_status = (name for name in names_in(root / folder) if status_of_folder(name) is status)
    return posixpath.join(folder, next(by_status, ""), start + slug + suffix)


def padded_like(latest: str, number: int | None) -> str:
    found = NUMBERED.match(name_of(latest))
    return str(number).zfill(len(found["number"])) if found and number is not None else ""


def _is_named_as_archive(folder: str) -> bool:
    return any(map(is_archive, re.split("[-_]", posixpath.basename(folder))))


def _first_folder(root: Path) -> str:
    """Return the folder for a project's first decision. Another branch may have started one already."""
    with suppress(GitError):
        for _, files in _files_elsewhere(root, _USUAL_FOLDERS):
            if numbered := Numbering.of_files(files).numbers:
                return home_of(folder_of(min(numbered)))
    return DEFAULT_FOLDER


def _files_elsewhere(root: Path, folders: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    if branches.is_repository(root):
        for branch, files in branches.files_on(root, branches.other_branches(root), folders).items():
            yield f"the branch {printable(branch.name)}", files
        for tree in branches.other_work_trees(root):
            yield f"the work tree {printable(tree)}", branches.files_below(tree, folders)


def _other_names_in(folder: str, files: list[str]) -> Iterator[str]:
    """Yield a document's path for each other thing in a folder, since 0004-chart.pdf takes a number too."""
    prefix = posixpath.join(folder, "")
    for path in files:
        name = path.removeprefix(prefix).partition("/")[0]
        if path.startswith(prefix) and not is_markup(name) and not _YEAR.fullmatch(name):
            yield f"{prefix}{name}.md"


def _is_series(folder: str, decisions: Sequence[Record]) -> bool:
    return any(
        (record.label or home_of(folder)) and not record.spec_folder and folder_of(record.source) == folder
        for record in decisions
    )


def _slug(title: str, joiner: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", fold(title).replace("'", "")))
    return shorten(words, _LONGEST_SLUG, at_word=True).rstrip("… ").replace(" ", joiner) or "decision"
