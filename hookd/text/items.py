"""Finds the requirements, tasks and sections that a document gives an id, such as FR-030, T030 or P2.

Such a part is called an item. Its id opens a heading, a list item, a table row or a paragraph in bold. An id
anywhere else only refers to the item.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from hookd.records import Passage, Record

ID_MARK = "@"  # The index has a term such as "@fr:30" for each item.

_ID = (
    r"(?P<id>(?P<series>[A-Z]{1,6}+(?:-[A-Z]{1,6}+)?)-?(?P<number>\d{1,4}+)(?P<part>[a-z]|(?:\.\d{1,2})++|))"
)
_ID_END = r"(?![A-Za-z0-9]|\.\d)"
_BEFORE_ID = r"(?:[*_`\[]{1,3}+)?(?:(?:Task|Requirement) )?"
_IN_TEXT = re.compile(
    rf"^(?P<indent> *+)(?P<mark>#{{1,6}}+ |(?:[-*+]|\d{{1,3}}[.)]) (?:\[.\] )?|\| *+|(?=\*\*))"
    rf"{_BEFORE_ID}{_ID}{_ID_END}",
    re.MULTILINE,
)
_IN_HEADING = re.compile(rf"(?:^|> ){_BEFORE_ID}{_ID}{_ID_END}")
_IN_PROMPT = re.compile(rf"(?<![\w/.]){_ID}{_ID_END}", re.IGNORECASE | re.ASCII)
_BETWEEN_ENDS = re.compile(r" ?[-–] ?| (?:to|through) ")
_LONGEST_RANGE = 10
_TABLE_HEADER = re.compile(r"^\|.*\n\|[ :|-]++\n", re.MULTILINE)


class Id(NamedTuple):
    """An id, without the differences between "FR-030", "FR30" and "fr-30"."""

    series: str
    number: int
    part: str = ""  # As in "T029b" or "R2.1".

    @property
    def term(self) -> str:
        return f"{ID_MARK}{self.series}:{self.number}{self.part}"

    @property
    def neighbours(self) -> list["Id"]:
        """The ids of which a numbered list that has this one would have at least one more."""
        if self.part:
            return [self._replace(part=part) for part in ("", "a", "b", ".1", ".2") if part != self.part]
        return [self._replace(number=self.number + step) for step in (-1, 1)]


class Item(NamedTuple):
    """An item, or the part of a long one that is in one passage."""

    passage: int
    text: str


def ids_in_prompt(text: str) -> dict[Id, str]:
    """Return all that could be an id, each with its spelling. Those inside "T030-T033" come last."""
    typed = list(_IN_PROMPT.finditer(text))
    ids = {_id_of(found): found["id"] for found in typed}
    for first, last in pairwise(typed):
        start, end = _id_of(first), _id_of(last)
        if start.series == end.series and _BETWEEN_ENDS.fullmatch(text, first.end(), last.start()):
            between = range(start.number + 1, end.number)
            ids |= {
                Id(end.series, number): last["id"] for number in between if len(between) <= _LONGEST_RANGE
            }
    return ids


def item_terms(passage: Passage) -> list[str]:
    """Return a term for each item that a passage holds or is a part of."""
    found = (*_IN_HEADING.finditer(passage.heading), *_IN_TEXT.finditer(passage.text))
    return [_id_of(each).term for each in found]


def series_in(record: Record) -> set[str]:
    return {_id_of(each).series for passage in record.passages for each in _IN_TEXT.finditer(passage.text)}


def items_in(record: Record, wanted: Id) -> list[Item]:
    """Return a record's item with this id: all the passages of a section, or else the first line or row."""
    section, lines = [], []
    for number, passage in enumerate(record.passages):
        starts = list(_IN_TEXT.finditer(passage.text))
        if wanted in map(_id_of, _IN_HEADING.finditer(passage.heading)):
            # A short section may have the next one appended to it.
            end = next((each.start() for each in starts if _is_next_section(each, wanted)), None)
            section.append(Item(number, passage.text[:end].strip()))
        else:
            lines += [(not _is_heading(each), number, each) for each in starts if _id_of(each) == wanted]
    if section or not lines:
        return section
    _, number, start = min(lines, key=lambda line: line[:2])
    return [Item(number, "\n".join(_lines_of_item(start)).strip())]


def _id_of(found: re.Match[str]) -> Id:
    return Id(found["series"].lower(), int(found["number"]), found["part"].lower())


def _is_heading(start: re.Match[str]) -> bool:
    return start["mark"].startswith("#")


def _is_next_section(start: re.Match[str], wanted: Id) -> bool:
    other = _id_of(start)
    return _is_heading(start) and other.series == wanted.series and other.number != wanted.number


def _lines_of_item(start: re.Match[str]) -> Iterator[str]:
    """Yield the line that an id opens, and those that belong to it. A row comes under its table's header."""
    text, mark = start.string, start["mark"]
    first, *rest = text[start.start() :].split("\n")
    if mark.startswith("|"):
        yield "".join(_TABLE_HEADER.findall(text, 0, start.start())[-1:]) + first
        return
    yield first
    if _is_heading(start):
        ends = rf"#{{1,{len(mark) - 1}}} "
    elif mark:  # A list item ends at the next one, or at a blank line that nothing indented follows.
        ends = rf" {{0,{len(start['indent'])}}}(?:[-*+#]+|\d+[.)]) "
    else:
        ends = rf"#+ |\*\*{_ID}"
    for before, line in zip([first, *rest], rest, strict=False):
        if re.match(ends, line) or (mark and not _is_heading(start) and not before and line[:1].strip()):
            return
        yield line
