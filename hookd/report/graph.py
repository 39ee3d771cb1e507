"""Laying out supersessions: a drawing for each family of linked records, the newest on the right."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookd.protocol.records import Supersession

BOX_WIDTH, BOX_HEIGHT = 284, 56
_ACROSS, _DOWN = 56, 12  # between boxes

_Neighbours = dict[str, list[str]]


class Box(NamedTuple):
    id: str
    x: int
    y: int


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[str]  # SVG paths


def drawings(links: Sequence[Supersession]) -> list[Drawing]:
    """The largest family first."""
    older: _Neighbours = defaultdict(list)
    newer: _Neighbours = defaultdict(list)
    for link in links:
        older[link.new].append(link.old)
        newer[link.old].append(link.new)
    families = sorted(_families(older, newer), key=len, reverse=True)
    return [_draw(_generations(family, older, newer), newer) for family in families]


def _families(older: _Neighbours, newer: _Neighbours) -> Iterator[list[str]]:
    seen = set()
    for first in sorted(newer):
        if first in seen:
            continue
        family = [first]
        seen.add(first)
        for member in family:
            for other in (*older[member], *newer[member]):
                if other not in seen:
                    seen.add(other)
                    family.append(other)
        yield family


def _generations(family: list[str], older: _Neighbours, newer: _Neighbours) -> list[list[str]]:
    """The newest first. A record waits until all its successors are placed; a cycle is cut anywhere."""
    waiting = Counter({member: len(newer[member]) for member in family})
    generations = []
    ready = [member for member in family if not waiting[member]]
    while waiting:
        generations.append(ready or [next(iter(waiting))])
        for member in generations[-1]:
            del waiting[member]
        replaced = [old for member in generations[-1] for old in sorted(older[member]) if old in waiting]
        waiting.subtract(replaced)
        ready = [old for old in dict.fromkeys(replaced) if not waiting[old]]
    return generations


def _draw(generations: list[list[str]], newer: _Neighbours) -> Drawing:
    rows, row_height = max(map(len, generations)), BOX_HEIGHT + _DOWN
    boxes = {
        member: Box(member, column * (BOX_WIDTH + _ACROSS), row * row_height)
        for column, generation in enumerate(reversed(generations))
        for row, member in enumerate(generation)
    }
    arrows = [_arrow(box, boxes[new]) for box in boxes.values() for new in newer[box.id]]
    width = len(generations) * (BOX_WIDTH + _ACROSS) - _ACROSS
    return Drawing(width, rows * row_height - _DOWN, list(boxes.values()), arrows)


def _arrow(old: Box, new: Box) -> str:
    if old.x < new.x:
        start, end, drop = old.x + BOX_WIDTH, new.x, BOX_HEIGHT // 2
    else:  # it closes a cycle, and runs below the arrow that it answers
        start, end, drop = old.x, new.x + BOX_WIDTH, BOX_HEIGHT * 3 // 4
    middle, start_y, end_y = (start + end) // 2, old.y + drop, new.y + drop
    return f"M{start} {start_y}C{middle} {start_y} {middle} {end_y} {end} {end_y}"
