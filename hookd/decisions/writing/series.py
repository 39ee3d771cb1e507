"""Finds the folder that a new decision belongs in, and the name that comes next there."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from hookd.decisions.lineage import series_of
from hookd.files import names_in
from hookd.records import Record, Status
from hookd.sources.discovery.conventions import is_archive, is_decision_folder, status_of_folder
from hookd.sources.discovery.selection import adr_folders_named_in
from hookd.text.format import shorten
from hookd.text.terms import fold

DEFAULT_FOLDER = "docs/decisions"

_LONGEST_SLUG = 70
_DATED = re.compile(r"(?:19|20)\d\d(-?)[01]\d\1[0-3]\d(?P<gap>[-_])")
_NUMBERED = re.compile(r"(?P<prefix>[A-Za-z]{0,12}[-_ ]?)(?P<number>\d{1,5})(?!\d)(?P<gap>(?: ?[-_.] ?| )?)")
_FRONT_PAGE = re.compile(r"(?:readme|index)\.\w+", re.IGNORECASE)


class NextName(NamedTuple):
    path: str
    number: str  # It is empty if the files are not numbered.


def folder_for(root: Path, here: str, decisions: Sequence[Record], folders: Sequence[str]) -> str:
    """Return the folder for a decision that is made in `here`. `folders` are all of the project's.

    An ADR tool's settings have the say. Then comes the series whose part of the project holds `here`, as a
    package of a monorepo does, and then the one with the most records.
    """
    names = here.split("/") if here else []
    for above in ("/".join(names[:depth]) for depth in range(len(names), -1, -1)):
        if named := [
            posixpath.normpath(posixpath.join(above, n)) for n in adr_folders_named_in(root / above)
        ]:
            return max(named, key=lambda folder: _nearness(folder, here))
    sizes = Counter(map(folder_of, decisions))
    empty = [folder for folder in folders if is_decision_folder(posixpath.basename(folder))]
    # One page with a "Decision" section among other documents does not make a series.
    series = [folder for folder in sizes if folder in empty or _is_series(folder, decisions)]
    return max(series or empty, key=lambda f: (_nearness(f, here), sizes[f], -len(f)), default=DEFAULT_FOLDER)


def folder_of(record: Record) -> str:
    return "/".join(series_of(record.source))


def newest_first(decisions: Sequence[Record]) -> list[Record]:
    """Order the records of one series. Those with a number or a date in their name come before the rest."""

    def age(record: Record) -> tuple[int, str]:
        name = _name_of(record.source)
        number = int(name[:10].replace("-", "")[:8]) if _DATED.match(name) else _number_in(name)
        return number, record.date

    return sorted(decisions, key=age, reverse=True)


def next_name(root: Path, folder: str, latest: str, title: str, status: Status, day: date) -> NextName:
    """Return the next file's path, made like `latest`. Its number follows every name in the series."""
    model = _name_of(latest)
    suffix = f"/{posixpath.basename(latest)}" if _has_own_folder(latest) else posixpath.splitext(latest)[1]
    start, number, rest = "", "", model
    if dated := _DATED.match(model):
        start, rest = day.strftime(f"%Y{dated[1]}%m{dated[1]}%d{dated['gap']}"), model[dated.end() :]
    elif numbered := _NUMBERED.match(model):
        highest = max(map(_number_in, _names_in_series(root / folder)), default=0)
        number = str(max(highest, 0) + 1).zfill(len(numbered["number"]))
        start, rest = f"{numbered['prefix']}{number}{numbered['gap']}", model[numbered.end() :]
    slug = _slug(title, "_" if rest.count("_") > rest.count("-") else "-") if rest else ""
    by_status = (name for name in names_in(root / folder) if status_of_folder(name) is status)
    return NextName(posixpath.join(folder, next(by_status, ""), start + slug + suffix), number)


def _nearness(folder: str, here: str) -> int:
    """Return the depth of the part of the project that a folder serves, or -1 if `here` is outside it."""
    part = re.split(r"(?:^|/)(?:docs?|documentation)/", f"{folder}/")[0].rstrip("/")
    part = posixpath.dirname(folder) if part == folder else part
    return len(part) if not part or f"{here}/".startswith(f"{part}/") else -1


def _is_series(folder: str, decisions: Sequence[Record]) -> bool:
    return any(
        record.label and not record.spec_folder and folder_of(record) == folder for record in decisions
    )


def _has_own_folder(source: str) -> bool:
    return "/" in source and _FRONT_PAGE.fullmatch(posixpath.basename(source)) is not None


def _name_of(source: str) -> str:
    if _has_own_folder(source):
        return posixpath.basename(posixpath.dirname(source))
    return posixpath.splitext(posixpath.basename(source))[0]


def _number_in(name: str) -> int:
    """Return the number that a name starts with, or -1. A template numbered 9999 does not count."""
    found = None if _DATED.match(name) else _NUMBERED.match(name)
    is_template = found and set(found["number"]) == {"9"} and "template" in name.lower()
    is_word = found and found["prefix"].isalpha() and not found["number"].startswith("0")  # As in oauth2.md.
    return int(found["number"]) if found and not (is_template or is_word) else -1


def _names_in_series(folder: Path) -> list[str]:
    """Return every name in a series, whether or not hookd reads it, so that no number is used twice."""
    names = names_in(folder)
    below = (name for name in names if status_of_folder(name) or is_archive(name))
    return names + [each for name in below for each in names_in(folder / name)]


def _slug(title: str, joiner: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", fold(title).replace("'", "")))
    return shorten(words, _LONGEST_SLUG, at_word=True).rstrip("… ").replace(" ", joiner) or "decision"
