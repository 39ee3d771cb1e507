"""Tells from the paths of decisions which number each has, and which of them count in one sequence."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hookd.decisions.lineage import home_of, series_of
from hookd.sources.discovery.conventions import is_decision_folder, is_front_page, is_markup

DATED = re.compile(r"(?:19|20)\d\d(-?)[01]\d\1[0-3]\d(?P<gap>[-_])")
# A prefix has several words only if one is "ADR", as in "SHOP-ADR-0007". "use-python-3" has no number.
NUMBERED = re.compile(
    r"(?P<prefix>(?:[A-Za-z]{1,12}[-_])?(?i:adr)[-_](?:[A-Za-z]{1,12}[-_](?=0))?|[A-Za-z]{0,12}[-_ ]?)"
    r"(?P<number>\d{1,5})(?!\d)(?P<gap>(?: ?[-_.] ?| )?)"
)

_MONTH = re.compile(r"(?:19|20)\d\d[-_](?:[01]\d|[Qq]\d)(?![^\W_])")
_PLAIN_PREFIXES = ("adr", "madr")
_MOST_ACCIDENTS = 2  # Two folders of one sequence may have taken this many numbers twice, by mistake.


class Number(NamedTuple):
    area: str  # "arch" for ARCH-007. It is empty for ADR-7 and for a bare number.
    value: int


def has_own_folder(path: str) -> bool:
    """Tell whether a record is the README or the index of a folder that is named for it."""
    return "/" in path and is_front_page(path)


def name_of(path: str) -> str:
    if has_own_folder(path):
        return posixpath.basename(posixpath.dirname(path))
    return posixpath.splitext(posixpath.basename(path))[0]


def folder_of(path: str) -> str:
    """Return the folder of a record's series, which leaves out folders such as rejected/."""
    return "/".join(series_of(path))


def number_in(name: str) -> Number | None:
    """Return the number that a name or a label starts with. A date is none, and nor is 9999."""
    found = None if DATED.match(name) or _MONTH.match(name) else NUMBERED.match(name)
    if not found or re.fullmatch("9{2,}" if "template" in name.lower() else "9{4,}", found["number"]):
        return None
    area = "-".join(w for w in re.findall("[a-z]+", found["prefix"].lower()) if w not in _PLAIN_PREFIXES)
    is_word = area and found["prefix"].isalpha() and not found["number"].startswith("0")  # As in oauth2.md.
    return None if is_word else Number(area, int(found["number"]))


def slug_of(path: str) -> str:
    """Return what follows the number in a record's name."""
    found = NUMBERED.match(name := name_of(path))
    return name[found.end() :] if found else name


def are_one_decision(path: str, other: str) -> bool:
    """Tell whether one file is a translation or a supplement of the other, as x.de.md and de/x.md are."""
    if folder_of(path) != folder_of(other):
        return name_of(path) == name_of(other) and bool(slug_of(path))
    shorter, longer = sorted((posixpath.splitext(each)[0] for each in (path, other)), key=len)
    return f"{longer}.".startswith(f"{shorter}.")


class Numbering:
    """The numbers of some decisions, by their paths."""

    def __init__(self, numbers: dict[str, Number]) -> None:
        self.numbers = numbers
        self._used: defaultdict[tuple[str, str], set[int]] = defaultdict(set)  # By folder and area.
        self._used_in_home: defaultdict[tuple[str, str], set[int]] = defaultdict(set)  # Of ADRs only.
        self._holders: defaultdict[Number, list[str]] = defaultdict(list)
        for path, number in numbers.items():
            self._used[folder_of(path), number.area].add(number.value)
            self._holders[number].append(path)
            if is_decision_folder(posixpath.basename(home := home_of(folder_of(path)))):
                self._used_in_home[home, number.area].add(number.value)

    @classmethod
    def of_files(cls, paths: Iterable[str]) -> "Numbering":
        return cls(
            {path: number for path in paths if is_markup(path) and (number := number_in(name_of(path)))}
        )

    def sequence(self, folder: str, area: str) -> dict[int, str]:
        """Return the numbers that a new decision in a folder cannot have, each with a path that has it."""
        folders = {other for other, _ in list(self._used) if self._count_together(folder, other, area)}
        return {
            number.value: path
            for path, number in self.numbers.items()
            if number.area == area and folder_of(path) in folders
        }

    def rivals_of(self, path: str) -> list[str]:
        """Return the other decisions that have the same number in the same sequence."""
        number = self.numbers.get(path)
        return [
            other
            for other in (self._holders[number] if number else ())
            if not are_one_decision(path, other)
            and self._count_together(folder_of(path), folder_of(other), self.numbers[path].area)
        ]

    def _count_together(self, folder: str, other: str, area: str) -> bool:
        """Tell whether two folders share a sequence. They do not if their numbers mostly repeat.

        deck/ with 1 and 3 shares one with office/, which has 2 and 4. It does not if office/ has 1 and 2.
        """
        if folder == other:
            return True
        if _are_neighbours(folder, other):
            own, others = self._used[folder, area], self._used[other, area]
            repeated = own & others
            is_mostly_repeated = 2 * len(repeated) > min(len(own), len(others))
            return not (is_mostly_repeated and (min(repeated) <= 1 or len(repeated) > _MOST_ACCIDENTS))
        # The packages of a monorepo may share a sequence too, but only their numbers can show that.
        own, others = self._used_in_home[home_of(folder), area], self._used_in_home[home_of(other), area]
        repeated = own & others
        return 2 * len(repeated) < min(len(own), len(others)) and all(value > 1 for value in repeated)


def _home_named_by(folder: str) -> str:
    """Return a folder's home. That of docs/adr-archive or docs/old-adr is docs/adr."""
    parent, name = posixpath.split(folder)
    named = (posixpath.join(parent, word) for word in re.split("[-_]", name) if is_decision_folder(word))
    return home_of(folder) or next(named, "")


def _are_neighbours(folder: str, other: str) -> bool:
    if home_of(folder) or home_of(other):
        return _home_named_by(folder) == _home_named_by(other)
    parent, others_parent = posixpath.dirname(folder), posixpath.dirname(other)
    return parent in (others_parent, other) or others_parent == folder
