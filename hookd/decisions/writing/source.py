"""A decision's file as its author typed it, with the places of its fields, so that one can be rewritten."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import quote

from hookd.records import Record, Role, Status
from hookd.settings import StatusWords
from hookd.sources.discovery.conventions import ASCIIDOC_SUFFIXES, RST_SUFFIXES, is_markdown
from hookd.sources.parse.front_matter import field_key
from hookd.sources.parse.header import Header, read_header
from hookd.sources.parse.page import Page, Section, parse_page
from hookd.sources.parse.roles import heading_name
from hookd.sources.parse.vocabulary import STATUS, Language, languages, name_key

TABLE_RULE = re.compile(r"\s*\|[-|: ]*-[-|: ]*")

_OPENING_LINES = 60
_LONGEST_LINE = 1000
_NEXT_FIELD = r"<br|\\$|[|·•] +[*_]*[\w ]{1,24}[*_]*[:：]|\*\*[\w ]{1,24}(?:[:：]\*\*|\*\*[:：])"
_FIELD = re.compile(
    r"(?:^[\W_]*+|(?<=[|·•>]) *+[*_]*+|(?<= )\*\*)(?P<name>[^\W\d_][\w -]{0,24}?)[*_\"']{0,2} ?[:：=]"
    rf"(?:\*\*|__)? *+(?P<value>.*?)(?=\s*(?:{_NEXT_FIELD}|$))"
)
_CELL = re.compile(r"\| *([^|]*?) *(?=\||$)")
_WHOLE_LINE = re.compile(r"\s*(?:[-*+|] +|\|)?(.*?)\s*$")
_WRAPPED = re.compile(r"(\*\*|__|[*_`\"'])(.+)\1")


class Field(NamedTuple):
    """A named value in the front matter or the header. `start` and `end` are the value's columns."""

    name: str  # One that the vocabulary gives, such as STATUS, or else its `field_key`.
    name_line: int
    line: int  # It is a later one if the name is a heading, or the top of a column.
    start: int
    end: int


@dataclass(frozen=True)
class Source:
    page: Page
    lines: list[str]  # Unlike the page's, these are not cleaned, redacted or translated.

    @classmethod
    def of(cls, path: str, text: str, words: StatusWords) -> Self:
        return cls(parse_page(path, text, words), text.removeprefix("\ufeff").split("\n"))

    @property
    def is_markdown(self) -> bool:
        return is_markdown(self.page.path)

    @cached_property
    def parts(self) -> list[Section]:
        """The sections directly below the title."""
        return [section for section in self.page.sections if len(self.page.heading_path(section)) == 1]

    @cached_property
    def fields(self) -> list[Field]:
        page = self.page
        code = {n for s in page.sections for b in s.blocks if b.kind == "code" for n in range(b.start, b.end)}
        opening_end = min([page.body_start + _OPENING_LINES, *(part.line for part in self.parts[:1])])
        numbers = {*range(opening_end), *self._header.metadata_lines, *(part.line for part in self.parts)}
        written = [n for n in sorted(numbers - code) if n < len(self.lines) and page.lines[n].strip()]
        found: dict[tuple[int, int], Field] = {}
        for field in (field for number in written for field in self._fields_at(number)):
            found.setdefault((field.line, field.start), field)
        return [field for field in found.values() if field.name]

    @cached_property
    def language(self) -> Language:
        """The language that most of its headings and its status are in. English wins a tie."""
        written = {name_key(heading_name(part.heading)) for part in self.parts}
        written |= {name_key(self.value(field)) for field in self.named(STATUS)}

        def known_words(language: Language) -> int:
            words = [*language.status, *(w for each in (*Role, *Status) for w in language.words_for(each))]
            return len(written.intersection(map(name_key, words)))

        return max([languages()["en"], *languages().values()], key=known_words)

    def named(self, name: str) -> list[Field]:
        return [field for field in self.fields if field.name == name]

    def value(self, field: Field) -> str:
        return self.lines[field.line][field.start : field.end]

    def unwrapped(self, field: Field) -> Field:
        """Return a field without the quotes or the emphasis around its value."""
        wrapped = _WRAPPED.fullmatch(self.value(field))
        margin = len(wrapped[1]) if wrapped else 0
        return field._replace(start=field.start + margin, end=field.end - margin)

    def is_in_front_matter(self, field: Field) -> bool:
        return field.line < self.page.body_start

    def is_section(self, field: Field) -> bool:
        return field.line != field.name_line and any(part.line == field.name_line for part in self.parts)

    def link_to(self, record: Record, written_in: str = "") -> str:
        """Return a link in this file's format, to be written in this file or in another of its kind."""
        path = posixpath.relpath(record.source, posixpath.dirname(written_in or self.page.path) or ".")
        stem = posixpath.splitext(path)[0]
        text = record.label or posixpath.basename(stem)
        address = quote(path) + record.id.removeprefix(record.source)
        if self.page.path.lower().endswith(RST_SUFFIXES):
            uses_sphinx = re.search(r":(?:doc|ref):`|^\.\. _\S+:$", "\n".join(self.lines), re.MULTILINE)
            return f":doc:`{text} <{stem}>`" if uses_sphinx else f"`{text} <{address}>`_"
        if self.page.path.lower().endswith(ASCIIDOC_SUFFIXES):
            return f"xref:{address}[{text}]"
        return f"[{text}]({address})"

    @cached_property
    def _header(self) -> Header:
        return read_header(self.page, is_decision=True)

    def _name(self, written: str) -> str:
        is_known = bool(field_key(written)) and (written in self._header.fields or written in self.page.front)
        return self.page.vocabulary.field_name(written) or (field_key(written) if is_known else "")

    def _fields_at(self, number: int) -> Iterator[Field]:
        line = self.lines[number][:_LONGEST_LINE]
        cells = list(_CELL.finditer(line.rstrip().removesuffix("|"))) if line.lstrip()[:1] == "|" else []
        if number < self.page.body_start:
            if not line.startswith((" ", "\t", "#")) and (found := _FIELD.match(line)):
                yield Field(
                    self._name(found["name"]), number, number, found.start("value"), len(line.rstrip())
                )
        elif len(cells) > 1:
            yield from self._fields_in_row(number, cells)
        elif name := self.page.vocabulary.field_name(heading_name(line)):
            yield from self._value_below(name, number)
        else:
            for found in _FIELD.finditer(line):
                yield Field(self._name(found["name"]), number, number, *found.span("value"))

    def _fields_in_row(self, number: int, cells: list[re.Match[str]]) -> Iterator[Field]:
        """The names run down a table's first column, or along its first row."""
        names = [self._name(cell[1]) for cell in cells]
        rule, below = [*self.lines[number + 1 : number + 3], "", ""][:2]
        if TABLE_RULE.fullmatch(rule) and len(list(filter(None, names))) > 1:
            for name, cell in zip(names, _CELL.finditer(below.rstrip().removesuffix("|")), strict=False):
                yield Field(name or "other", number, number + 2, *cell.span(1))
        else:
            yield Field(names[0], number, number, *cells[1].span(1))

    def _value_below(self, name: str, number: int) -> Iterator[Field]:
        following = range(number + 1, min(number + _OPENING_LINES, len(self.lines)))
        below = next((n for n in following if re.search(r"\w", self.page.lines[n])), None)
        is_next_heading = any(section.line == below for section in self.page.sections)
        if below and not is_next_heading and (found := _WHOLE_LINE.match(self.lines[below])):
            yield Field(name, number, below, *found.span(1))


def with_value(line: str, field: Field, value: str) -> str:
    """Return a field's line with another value. An empty field gets the space that it lacked."""
    gap = " " if value and field.start == field.end and not line[: field.start].endswith(" ") else ""
    return f"{line[: field.start]}{gap}{value}{line[field.end :]}"


def cased_like(words: str, example: str) -> str:
    """Start words with a small letter if the example does."""
    first = next(filter(str.isalpha, example), "")
    return words[:1].lower() + words[1:] if first.islower() else words
