"""Keeps a file's markup valid: widens a table for a longer value, and finds what a parser would refuse."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

from hookd.decisions.writing.source import Source
from hookd.text.format import width_of

GRID_BORDER = re.compile(r"\s*\+[-=][-=+]*\+\s*")
RST_WARNING, RST_ERROR = 2, 3

_MOST_NESTED_BLOCKS = 10_000


def front_matter_of(source: Source) -> dict[str, Any] | None:
    """Return the front matter as a strict parser reads it, or None if that would refuse it."""
    text = "\n".join(source.lines[number] for number in source.front_lines)
    try:
        data = tomllib.loads(text) if source.fence == "+++" else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None if data else {}


def rst_problems(source: Source, least_level: int) -> Iterator[str]:
    """Yield docutils' complaints about a file, if it is reStructuredText."""
    if source.is_rst:
        from docutils import nodes

        from hookd.sources.markup import rst_tree

        try:
            tree = rst_tree.parse(
                source.lines[source.page.body_start :], rst_tree.Budget(_MOST_NESTED_BLOCKS)
            )
        except (rst_tree.TooComplexError, RecursionError):
            yield "too deeply nested"
            return
        messages = (each for each in tree.findall(nodes.system_message) if each["level"] >= least_level)
        yield from (each[0].astext().split("\n")[0].rstrip(".") for each in messages)


def fitted_to_grid(lines: list[str], number: int, changed: str) -> dict[int, str]:
    """Return the new lines of a grid table in which one cell of a row has changed. Its column may grow."""
    old = lines[number]
    first = last = number
    while first and lines[first - 1].lstrip().startswith(("|", "+")):
        first -= 1
    while "".join(lines[last + 1 : last + 2]).lstrip().startswith(("|", "+")):
        last += 1
    old_cells, cells = old.split("|"), changed.split("|")
    if not GRID_BORDER.fullmatch(lines[first]) or len(cells) != len(old_cells) or cells == old_cells:
        return {number: changed}
    column = next(n for n, cell in enumerate(cells) if cell != old_cells[n])
    text, room = cells[column].rstrip() + " ", width_of(old_cells[column])
    cells[column] = text + " " * (room - width_of(text))
    growth, border = max(width_of(text) - room, 0), width_of("|".join(old_cells[: column + 1]))
    return {n: _widened(lines[n], border, growth) for n in range(first, last + 1)} | {number: "|".join(cells)}


def _widened(line: str, border: int, growth: int) -> str:
    """Add room before the border at a column, or before the next one if a cell spans that."""
    for mark in re.finditer(r"[|+]", line):
        before = line[: mark.start()]
        if width_of(before) >= border:
            filler = before[-1] if mark[0] == "+" and before[-1] in "-=" else " "
            return before + filler * growth + line[mark.start() :]
    return line
