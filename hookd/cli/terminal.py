"""Printing: coloured on a terminal, plain in a pipe, and never at the mercy of a document's text."""

import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterable, Sequence

import msgspec

from hookd.text.format import counted

WRAP_WIDTH = 100
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Styled(str):
    """Text that `say` and `print_table` colour, where colour is wanted."""

    style = ""


def styled(text: object, style: str) -> Styled:
    result = Styled(text)
    result.style = style
    return result


def say(*parts: object) -> None:
    print(" ".join(map(_render, parts)))


def complain(message: str) -> None:
    print("hookd:", " ".join(_printable(message).split("\n")), file=sys.stderr)


def print_json(data: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(data)) + b"\n")


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Aligned columns, one line a row."""
    table = list(rows)
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            _render(cell) + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print(indent + "  ".join(cells).replace("\n", " ").rstrip())


def ago(moment: float) -> str:
    seconds = max(0.0, time.time() - moment)
    for size, unit in ((86_400, "day"), (3_600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def _printable(text: str) -> str:
    """A title could otherwise carry escape sequences to the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def _render(part: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    text = _printable(str(part)).encode(encoding, errors="replace").decode(encoding)
    wants_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if isinstance(part, Styled) and part.style and wants_colour:
        return f"\x1b[{_CODES[part.style]}m{text}\x1b[0m"
    return text


def _width(cell: object) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in str(cell))
