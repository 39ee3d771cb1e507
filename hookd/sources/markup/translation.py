"""Collects the markdown that another format is translated to. Every line keeps its number in the source."""

import posixpath
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from hookd.text.markdown import Block
from hookd.text.redact import redact_cell

LINK_NAME_SCHEME = "ref:"  # A link to "ref:NAME" leads to whichever document declares that name.
LONGEST_LABEL_WORDS = 3  # A term or caption as short as "Status" is written as a label: "**Status:**".

_DEEPEST_HEADING = 6
_DEEPEST_INDENT = 12
_LONGEST_JOINED_ROW = 400
_MOST_MERGED_COLUMNS = 8
_MAX_EXPANDED_CHARACTERS = 500_000
_DEFERRED_BREAKS = re.compile(r"(\r++)(\S*+) ?")
_ESCAPED_IN_ADDRESS = {ord(character): f"%{ord(character):X}" for character in " (){}"}
_WORD_CHARACTER = re.compile(r"\w")


class MarkupLine(NamedTuple):
    number: int  # Lines count from 0.
    text: str


Cell = list[MarkupLine]


class Translation:
    """A document as markdown lines and blocks. A translator fills it in from top to bottom."""

    def __init__(self, source: Sequence[str]) -> None:
        self.source = source
        self.lines = [""] * len(source)
        self.blocks: list[Block] = []
        self.field_lines: list[int] = []  # Each reads "name: value", and counts as front matter.
        self.link_names: dict[int, tuple[str, ...]] = {}  # By line: the names that links use for a heading.
        self.headings = 0  # How many there have been so far.
        self.warning = ""
        self.next_free = 0  # The line after the last one that was written.
        self._is_in_text = False
        self._waiting_names: list[str] = []
        self._expanded = 0

    def text(self, number: int, text: str, indent: int = 0) -> None:
        """Add a line to the open block of text, or start one. A line that is already taken is added to."""
        if not (text := text.strip()):
            return
        number = min(max(number, self.next_free), len(self.lines) - 1)
        before = self.lines[number]
        self.lines[number] = f"{before} {text}" if before else " " * min(indent, _DEEPEST_INDENT) + text
        if self._is_in_text:
            self.blocks[-1] = self.blocks[-1]._replace(end=number + 1)
        elif number >= self.next_free:
            self.blocks.append(Block("text", number, number + 1))
            self._is_in_text = True
        self.next_free = number + 1
        self._waiting_names.clear()

    def end_block(self) -> None:
        self._is_in_text = False

    def heading(self, number: int, level: int, text: str) -> None:
        level = min(level, _DEEPEST_HEADING)
        self.headings += 1
        self.link_names[number] = tuple(dict.fromkeys(self._waiting_names))
        self._add(Block("heading", number, number + 1, level), [f"{'#' * level} {text.strip()}"])

    def name_next_heading(self, name: str) -> None:
        """Give the next heading a name that links can use, unless text comes first."""
        self._waiting_names.append(link_name_key(name))

    def hidden_field(self, number: int, name: str, value: str) -> None:
        """Add a field that is not part of the text, as those in front matter are not."""
        self.end_block()
        self.lines[number] = f"{name}: {value}"
        self.field_lines.append(number)
        self.next_free = number + 1

    def code(self, start: int, code: Sequence[str], language: str = "") -> None:
        """Add a code block. It is fenced if the lines around it are free, and indented if they are not."""
        if not any(line.strip() for line in code):
            return
        end = start + len(code)
        if start > self.next_free and not _WORD_CHARACTER.search("".join(self.source[end : end + 1])):
            fence = "~~~~" if any("```" in line for line in code) else "```"
            self._add(Block("code", start - 1, end + 1), [fence + language, *code, fence])
        else:
            self._add(Block("code", start, end), [f"    {line}" for line in code])

    def table(self, rows: Sequence[Sequence[Cell]], *, has_head: bool) -> None:
        """Add a table, with each row on the line where it starts."""
        self.end_block()
        rows = [row for row in rows if any(row)]
        headings = list(map(_text_of, rows[0])) if rows else []
        for position, row in enumerate(rows):
            self._row(_redacted(row, headings) if position else row)
            if position == 0 and has_head and rows[1:] and self.next_free < _first_line(rows[1]):
                self.text(self.next_free, "|" + " --- |" * len(row))
        self.end_block()

    def plain(self, start: int, end: int) -> None:
        """Add some of the source's lines as they are, in paragraphs."""
        for number in range(start, end):
            if _WORD_CHARACTER.search(self.source[number]):
                self.text(number, self.source[number])
            else:
                self.end_block()
        self.end_block()

    def may_expand(self, text: str) -> bool:
        """Tell whether a name may be replaced by this text, so that a small file cannot grow without end."""
        self._expanded += len(text)
        return self._expanded <= _MAX_EXPANDED_CHARACTERS

    def _add(self, block: Block, lines: Sequence[str]) -> None:
        self.end_block()
        end = min(block.end, len(self.lines))
        if self.next_free <= block.start < end:
            self.lines[block.start : end] = lines[: end - block.start]
            self.blocks.append(block._replace(end=end))
            self.next_free = end
            self._waiting_names.clear()
        else:
            self.text(block.start, " ".join(lines))

    def _row(self, row: Sequence[Cell]) -> None:
        """Write a row on one line. A long row whose cells lie one below another stays on its own lines."""
        cells = list(map(_text_of, row))
        numbers = [line.number for cell in row for line in cell]
        if sum(map(len, cells)) <= _LONGEST_JOINED_ROW or numbers != sorted(numbers):
            self.text(min(numbers), f"| {' | '.join(cells)} |")
            return
        parts = [
            MarkupLine(line.number, line.text if n else f"| {line.text}")
            for cell in row
            for n, line in enumerate(cell)
        ]
        for number, on_line in groupby(parts, key=lambda part: part.number):
            self.text(number, " ".join(part.text for part in on_line))


def substitute(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    """Replace inline markup, and keep the number of lines.

    A markdown link cannot span lines. So each match is put on one line, and its line breaks move to the end
    of the word that follows it.
    """

    def on_one_line(match: re.Match[str]) -> str:
        return replace(match).replace("\n", " ") + "\r" * match[0].count("\n")

    replaced = pattern.sub(on_one_line, text)
    return _DEFERRED_BREAKS.sub(lambda match: match[2] + match[1], replaced).replace("\r", "\n")


def link(text: str, address: str) -> str:
    """Return a markdown link. One with no text shows the name of the file that it leads to."""
    name = posixpath.splitext(posixpath.basename(address.partition("#")[0]))[0]
    shown = text.strip().replace("[", "(").replace("]", ")") or name or address
    return f"[{shown}]({address.translate(_ESCAPED_IN_ADDRESS)})"


def is_badge(address: str) -> bool:
    """Tell whether an image may show a status. No other image is translated."""
    return "badge" in address or "shields.io" in address


def link_to_name(text: str, name: str) -> str:
    return link(text or name, LINK_NAME_SCHEME + link_name_key(name))


def source_of(address: str, suffix: str) -> str:
    """Turn a relative link to a generated page, such as "0003-money.html", into one to its source."""
    path, mark, anchor = address.partition("#")
    is_generated = path.endswith(".html") and ":" not in path
    return path.removesuffix(".html") + suffix + mark + anchor if is_generated else address


def link_name_key(name: str) -> str:
    return " ".join(name.lower().split())


def _redacted(row: Sequence[Cell], headings: Sequence[str]) -> list[Cell]:
    """Redact a row by its headings now, because the markdown that is written may not keep its columns."""
    first_cell = _text_of(row[0])
    # Merged cells make a row shorter, so each of its cells may belong to a later column.
    missing = min(max(0, len(headings) - len(row)), _MOST_MERGED_COLUMNS)
    redacted = []
    for column, cell in enumerate(row):
        above = headings[column : column + missing + 1]
        redacted.append([MarkupLine(number, redact_cell(text, above, first_cell)) for number, text in cell])
    return redacted


def _text_of(cell: Cell) -> str:
    return " ".join(line.text.strip() for line in cell)


def _first_line(row: Sequence[Cell]) -> int:
    return min(cell[0].number for cell in row if cell)
