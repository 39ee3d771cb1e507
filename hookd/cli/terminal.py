"""Prints the commands' output, in colour on a terminal and plain in a pipe.

Much of the output is quoted from documents, so control characters, and characters that the terminal's
encoding lacks, are replaced.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from hookd.protocol.wire import Progress
from hookd.text.format import counted, width_of

WRAP_WIDTH = 100
_ANSI_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

Item = TypeVar("Item")


class Styled(str):
    """Text that `say` and `print_table` print in a style, if the terminal takes colour."""

    style = ""


def styled(text: object, style: str) -> Styled:
    result = Styled(text)
    result.style = style
    return result


def say(*parts: object) -> None:
    """Print one line to standard output, with a space between the parts."""
    print(" ".join(map(_render, parts)))


def complain(message: str) -> None:
    """Print an error or a warning to standard error, as one line."""
    print("hookd:", " ".join(_without_controls(message).split("\n")), file=sys.stderr)


def print_json(data: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(data)) + b"\n")


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Print each row as one line, with the columns aligned."""
    table = list(rows)
    widths = [max(width_of(str(cell)) for cell in column) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            _render(cell) + " " * (width - width_of(str(cell)))
            for cell, width in zip(row, widths, strict=True)
        )
        print(indent + "  ".join(cells).replace("\n", " ").rstrip())


def print_list(
    items: Sequence[Item], row_of: Callable[[Item], Sequence[object]], as_json: bool, if_none: str = ""
) -> None:
    """Print a list as JSON or as a table. `if_none` is said in place of an empty table."""
    if as_json:
        print_json(items)
    elif if_none and not items:
        say(if_none)
    else:
        print_table(map(row_of, items))


@contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[Callable[[Progress], None] | None]:
    """Yield a callback that draws the daemon's progress, or None if standard error is not a terminal."""
    if not (is_wanted and sys.stderr.isatty()):
        yield None
        return
    from rich import console, progress

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step: bar.update(
            task, description=step.stage, completed=step.done, total=step.total or None
        )


def ago(timestamp: float) -> str:
    """Describe a past time in words, such as "3 hours ago"."""
    seconds = max(0.0, time.time() - timestamp)
    for size, unit in ((86_400, "day"), (3_600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def _without_controls(text: str) -> str:
    """Replace control characters, so that a document cannot send escape sequences to the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def _render(part: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    text = _without_controls(str(part)).encode(encoding, errors="replace").decode(encoding)
    wants_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if isinstance(part, Styled) and part.style and wants_colour:
        return f"\x1b[{_ANSI_CODES[part.style]}m{text}\x1b[0m"
    return text
