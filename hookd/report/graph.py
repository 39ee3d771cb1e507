"""Lays out the report's drawings of which record replaced which.

Each group of linked records gets one drawing. Records are boxes in columns, with the newest on the right.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookd.protocol.records import Supersession

BOX_WIDTH, BOX_HEIGHT = 284, 56
_COLUMN_GAP, _ROW_GAP = 56, 12

_Neighbours = dict[str, list[str]]


class Box(NamedTuple):
    id: str
    x: int
    y: int


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[str]  # Each is an SVG path.


def drawings(links: Sequence[Supersession]) -> list[Drawing]:
    """Return one drawing for each group of linked records, the largest first."""
    older: _Neighbours = defaultdict(list)
    newer: _Neighbours = defaultdict(list)
    for link in links:
        older[link.new].append(link.old)
        newer[link.old].append(link.new)
    groups = sorted(_linked_groups(older, newer), key=len, reverse=True)
    return [_draw(_columns(group, older, newer), newer) for group in groups]


def _linked_groups(older: _Neighbours, newer: _Neighbours) -> Iterator[list[str]]:
    """Yield the connected components of the graph."""
    seen = set()
    for first in sorted(newer):
        if first in seen:
            continue
        group = [first]
        seen.add(first)
        for member in group:
            for other in (*older[member], *newer[member]):
                if other not in seen:
                    seen.add(other)
                    group.append(other)
        yield group


def _columns(group: list[str], older: _Neighbours, newer: _Neighbours) -> list[list[str]]:
    """Sort a group into columns, the newest first.

    A record is placed once all its successors have been. A cycle is broken at an arbitrary record.
    """
    waiting = Counter({member: len(newer[member]) for member in group})
    columns = []
    ready = [member for member in group if not waiting[member]]
    while waiting:
        columns.append(ready or [next(iter(waiting))])
        for member in columns[-1]:
            del waiting[member]
        replaced = [old for member in columns[-1] for old in sorted(older[member]) if old in waiting]
        waiting.subtract(replaced)
        ready = [old for old in dict.fromkeys(replaced) if not waiting[old]]
    return columns


def _draw(columns: list[list[str]], newer: _Neighbours) -> Drawing:
    rows, row_height = max(map(len, columns)), BOX_HEIGHT + _ROW_GAP
    boxes = {
        member: Box(member, column * (BOX_WIDTH + _COLUMN_GAP), row * row_height)
        for column, members in enumerate(reversed(columns))
        for row, member in enumerate(members)
    }
    arrows = [_arrow(box, boxes[new]) for box in boxes.values() for new in newer[box.id]]
    width = len(columns) * (BOX_WIDTH + _COLUMN_GAP) - _COLUMN_GAP
    return Drawing(width, rows * row_height - _ROW_GAP, list(boxes.values()), arrows)


def _arrow(old: Box, new: Box) -> str:
    """Return the SVG path of a curve from a record's box to its successor's."""
    if old.x < new.x:
        start, end, drop = old.x + BOX_WIDTH, new.x, BOX_HEIGHT // 2
    else:  # This arrow closes a cycle, so it is drawn below the one that goes the other way.
        start, end, drop = old.x, new.x + BOX_WIDTH, BOX_HEIGHT * 3 // 4
    middle, start_y, end_y = (start + end) // 2, old.y + drop, new.y + drop
    return f"M{start} {start_y}C{middle} {start_y} {middle} {end_y} {end} {end_y}"
