"""A decision's file as its author typed it, with the places of its fields, so that one can be rewritten."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from hookd.decisions.names import label_of
from hookd.records import Record, Role, Status
from hookd.settings import StatusWords
from hookd.sources.discovery.conventions import ASCIIDOC_SUFFIXES, RST_SUFFIXES, is_markdown
from hookd.sources.parse.front_matter import field_key
from hookd.sources.parse.header import ADMONITION, Header, read_header
from hookd.sources.parse.page import Page, Section, parse_page, plain_title
from hookd.sources.parse.roles import heading_name, role_of
from hookd.sources.parse.status import stated_statuses
from hookd.sources.parse.status_phrases import (
    bare_status,
    leading_status,
    lists_status_choices,
    parse_status,
    title_mark,
)
from hookd.sources.parse.vocabulary import STATUS, Direction, Language, languages, lower, name_key
from hookd.text.clean import comment_spans
from hookd.text.markdown import UNTICKED

TABLE_RULE = re.compile(r"\s*\|[-|: ]*-[-|: ]*|\s*\+[-=][-=+]*\s*")

_REASONING = (Role.CONTEXT, Role.DECISION, Role.ALTERNATIVES, Role.CONSEQUENCES)
_OPENING_LINES = 60
_LONGEST_LINE = 1000
_NEXT_FIELD = r"<br|\\$|[|·•] +[*_]*[\w ]{1,24}[*_]*[:：]|\*\*[\w ]{1,24}(?:[:：]\*\*|\*\*[:：])"
_FIELD = re.compile(
    r"(?:^[\W_]*+|(?<=[|·•>]) *+[*_]*+|(?<= )\*\*)(?P<name>[^\W\d_][\w -]{0,24}?)[*_\"']{0,2} ?(?::++|[：=])"
    rf"(?:\*\*|__)? *+(?P<value>.*?)(?=\s*(?:{_NEXT_FIELD}|$))"
)
_CELL = re.compile(r"\| *([^|]*?) *(?=\||$)")
_WHOLE_LINE = re.compile(r"\s*(?:> *)?(?:[-*+|] +(?:\[[xX]\] )?|\|)?(.*?)\s*$")
_SEPARATOR = re.compile(r"[-:=>~–—]+ +")  # It is no part of a value, as in the definition ": Accepted".
_WRAPPED = re.compile(r"(\*\*|__|``|[*_`\"'])(.+)\1")
_FRONT_COMMENT = re.compile(r"""("[^"]*"|'[^']*'|.*?)(?:(?:^|\s+)#.*|\s*)""")  # Group 1 is the value.
_REFERENCE = re.compile(r"\{[\w-]+\}|\|[\w -]+\||\{\{.*\}\}")  # To an attribute or a variable.
_NO_VALUE = re.compile(r"\W*(?:n/?a|none|null|tbd)?\W*", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[\[{<][^()]*[\]}>]")
_TARGET = r"(?:\([^()]*\)|\[[^\[\]]*\])"
_IMAGE = rf"!\[[^\[\]]*\]{_TARGET}?|<img\b[^<>]*>|<(?:span|font|kbd|mark)\b[^<>]*>[^<>]*</\w+>"
_ANY_IMAGE = re.compile(
    rf"\[(?:{_IMAGE})\]{_TARGET}|{_IMAGE}|image::?[^\s\[]+\[[^\[\]]*\]|\.\. (?:\|[^|]+\| )?image:: \S+"
)
# Where a badge leads when it is clicked.
BADGE_LINK = re.compile(rf"(?<=[)\]>]\]){_TARGET}$|\blink=[^,\]]+")
# A badge has its status as its whole text, or in its address: ".../badge/status-accepted-green".
_BADGE_WORD = re.compile(
    r"""(?=(?:\[|>|alt=["']|(?:status|adr|badge|message)[-/:= ]+)([^\W\d]+)(?! \w))""", re.I
)
# A status in any other markup, as in "<td>Status</td><td>Accepted</td>". What lies between has no words.
_LOOSE_FIELD = r"(?:^|[>|])[^\w\n]*(?:{})(?:<[^<>]*>|[\W_]){{1,120}}+(?P<value>[^|<\n]*[^|<\s])"


class Field(NamedTuple):
    """A named value in the front matter or the header. `start` and `end` are the value's columns."""

    name: str  # One that the vocabulary gives, such as STATUS, or else its `field_key`.
    name_line: int
    line: int  # It is a later one if the name is a heading, or the top of a column.
    start: int
    end: int
    is_loose: bool = False  # It is a badge with no name, or in a form that a new file does not imitate.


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

    @property
    def is_rst(self) -> bool:
        return self.page.path.lower().endswith(RST_SUFFIXES)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def fence(self) -> str:
        """The line that closes the front matter, or "" if there is none."""
        last = self.lines[self.page.body_start - 1].strip() if self.page.body_start else ""
        return last if last in ("---", "+++") else ""

    @property
    def front_lines(self) -> range:
        """The numbers of the lines between the front matter's fences."""
        opening = next((n for n in range(self.page.body_start) if self.lines[n].strip() == self.fence), 0)
        return range(opening + 1, self.page.body_start - 1) if self.fence else range(0)

    @property
    def stated_statuses(self) -> list[str]:
        return stated_statuses(self.page, self._header)

    @property
    def status_line(self) -> int:
        """The line on which a person would change the status."""
        names = "|".join(map(re.escape, self.language.status))
        naming = (n for n, line in enumerate(self.lines) if re.search(rf"\b(?:{names})\b", line, re.I))
        named = (field.line for field in self.named(STATUS))
        return next(chain(named, self.unnamed_statuses(), naming), 0)

    @property
    def footer_lines(self) -> set[int]:
        return self._header.footer_lines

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
        numbers |= self.footer_lines
        written = [n for n in sorted(numbers - code) if n < len(self.lines) and page.lines[n].strip()]
        found: dict[tuple[int, int], Field] = {}
        for field in (field for number in written for field in self._fields_at(number)):
            found.setdefault((field.line, field.start), field)
        fields = [field for field in found.values() if field.name]
        opening = [n for n in range(page.body_start, min(opening_end, len(self.lines))) if n not in code]
        fields += self._badges(opening, fields)
        if not any(field.name == STATUS and not self.is_in_front_matter(field) for field in fields):
            fields += self._loose_status(code)
        return fields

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

    def is_history(self, field: Field) -> bool:
        """Tell whether a field is the top of a column that has several rows."""
        below = (
            line for line in self.lines[field.line + 1 : field.line + 3] if not TABLE_RULE.fullmatch(line)
        )
        is_in_column = field.line == field.name_line + 2 and TABLE_RULE.fullmatch(self.lines[field.line - 1])
        return bool(is_in_column) and next(below, "").lstrip().startswith("|")

    def is_reference(self, field: Field) -> bool:
        """Tell whether a field only shows another, as "Status: {status}" does in AsciiDoc."""
        value = self.value(field)
        return bool(_REFERENCE.fullmatch(value)) and not self.is_status_word(value)

    def is_waiting(self, field: Field) -> bool:
        """Tell whether a field is an empty "Superseded by". In front matter, brackets hold a list."""
        is_placeholder = _PLACEHOLDER.fullmatch(self.value(field)) and not self.is_in_front_matter(field)
        is_empty = is_placeholder or _NO_VALUE.fullmatch(self.value(field))
        return field.name == Direction.SUPERSEDED_BY.name and bool(is_empty)

    def is_badge(self, field: Field) -> bool:
        return bool(_ANY_IMAGE.fullmatch(self.value(field)))

    def is_status_word(self, text: str) -> bool:
        return bool(bare_status(text, self.page)) and not re.search(r"\d", text)

    def is_only_a_status(self, field: Field) -> bool:
        return self.status_shown_by(field) is not None

    def status_shown_by(self, field: Field) -> Status | None:
        """Return the status of a field that is a status word or a badge, and says nothing more."""
        return self._status_shown(self.value(self.unwrapped(field))) if field.name == STATUS else None

    def unnamed_statuses(self) -> Iterator[int]:
        """Yield each line that shows a status other than superseded, with no name or date.

        It may be a mark in the title, a line of its own below that, or the heading of a call-out.
        """
        page, name_of = self.page, self.page.vocabulary.field_name
        shown = [(page.title_section.line, title_mark(page))] if page.title_section else []
        for section in page.sections:
            is_status = name_of(heading_name(section.heading)) == STATUS
            for number in page.prose(section)[:_OPENING_LINES]:
                text, is_call_out = ADMONITION.subn("", page.lines[number][:_LONGEST_LINE])
                if (is_status and is_call_out) or not (page.heading_path(section) or UNTICKED.match(text)):
                    shown.append((number, plain_title(text)))
        for number, text in shown:
            is_wrapped_prose = text.islower() and text.endswith(".")
            if self._status_shown(text) not in (None, Status.SUPERSEDED) and not is_wrapped_prose:
                yield number

    def link_to(self, record: Record, written_in: str = "") -> str:
        """Return a link in this file's format, to be written in this file or in another of its kind."""
        path = posixpath.relpath(record.source, posixpath.dirname(written_in or self.page.path) or ".")
        stem = posixpath.splitext(path)[0]
        text = label_of(record) or posixpath.basename(stem)
        address = quote(path) + record.id.removeprefix(record.source)
        if self.is_rst:
            uses_sphinx = re.search(r":(?:doc|ref):`|^\.\. _\S+:$", self.text, re.MULTILINE)
            return f":doc:`{text} <{stem}>`" if uses_sphinx else f"`{text} <{address}>`_"
        if self.page.path.lower().endswith(ASCIIDOC_SUFFIXES):
            return f"xref:{address}[{text}]"
        return f"[{text}]({address})"

    @cached_property
    def _header(self) -> Header:
        return read_header(self.page, is_decision=True)

    @cached_property
    def _uncommented(self) -> list[str]:
        """The lines, with spaces in the place of their HTML comments."""
        text = self.text
        for start, end in comment_spans(text) if self.is_markdown else ():
            text = text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]
        return [line[:_LONGEST_LINE] for line in text.split("\n")]

    def _status_shown(self, text: str) -> Status | None:
        if lists_status_choices(text, self.page):
            return parse_status(text, self.page).status
        if not _ANY_IMAGE.fullmatch(text):
            return bare_status(text, self.page) if self.is_status_word(text) else None
        statuses = self.page.vocabulary.statuses
        words = (statuses.pattern.fullmatch(lower(word)) for word in _BADGE_WORD.findall(unquote(text)))
        return next((statuses.meaning(word) for word in words if word), None)

    def _badges(self, numbers: list[int], fields: list[Field]) -> list[Field]:
        """Return the status badges that are not the value of a status field."""
        badges = (
            Field(STATUS, number, number, *image.span(), is_loose=True)
            for number in numbers
            for image in _ANY_IMAGE.finditer(self._uncommented[number])
            if self._status_shown(image[0])
        )
        values = {(field.line, field.start) for field in fields if field.name == STATUS}
        return [badge for badge in badges if (badge.line, badge.start) not in values]

    def _loose_status(self, code: set[int]) -> Iterator[Field]:
        """Look for a status that people see and hookd may not, in all that comes before the reasoning."""
        start, sections = self.page.body_start, self.page.sections
        reasoning = (
            section.line
            for section in sections
            if self.page.heading_path(section) and role_of([section.heading], is_decision=True) in _REASONING
        )
        lines = self._uncommented[: min([start + _OPENING_LINES, *reasoning])]
        text = "\n".join("" if n < start or n in code else line for n, line in enumerate(lines))
        names = "|".join(re.escape(name) for language in languages().values() for name in language.status)
        for found in re.finditer(_LOOSE_FIELD.format(names), text, re.IGNORECASE | re.MULTILINE):
            if self.page.vocabulary.statuses.pattern.match(lower(found["value"])):
                before = text[: found.start("value")]
                line, start = before.count("\n"), len(before.rpartition("\n")[2])
                end = start + len(found["value"])
                yield self._narrowed(Field(STATUS, line, line, start, end, is_loose=True))
                return

    def _name(self, written: str) -> str:
        is_known = bool(field_key(written)) and (written in self._header.fields or written in self.page.front)
        return self.page.vocabulary.field_name(written) or (field_key(written) if is_known else "")

    def _fields_at(self, number: int) -> Iterator[Field]:
        line = self._uncommented[number]
        if number < self.page.body_start:
            if not line.startswith((" ", "\t", "#")) and (found := _FIELD.match(line)):
                start = found.start("value")
                value = _FRONT_COMMENT.fullmatch(line[start:])
                yield Field(
                    self._name(found["name"]), number, number, start, start + len(value[1] if value else "")
                )
        elif len(_cells_of(line)) > 1:
            yield from self._fields_in_row(number)
        elif name := self.page.vocabulary.field_name(heading_name(line)):
            yield from self._value_below(name, number)
        else:
            for found in _FIELD.finditer(line):
                yield self._narrowed(Field(self._name(found["name"]), number, number, *found.span("value")))

    def _narrowed(self, field: Field) -> Field:
        """Leave out of a value its separator, any other badges, and the end of "**Status: Accepted**"."""
        if separator := _SEPARATOR.match(self.value(field)):
            field = field._replace(start=field.start + separator.end())
        value = self.value(field)
        if field.name == STATUS and (image := _ANY_IMAGE.match(value)):
            return field._replace(end=field.start + image.end())
        closing = next((mark for mark in ("**", "__", "*", "_") if value.endswith(mark)), "")
        is_opened_before = closing and value.count(closing) % 2
        return field._replace(end=field.end - len(closing)) if is_opened_before else field

    def _fields_in_row(self, number: int) -> Iterator[Field]:
        """The names run down a table's first column, or along its first row."""
        row, rule, below = [*self._uncommented[number : number + 3], "", ""][:3]
        cells = _cells_of(row)
        names = [self._name(cell[1]) for cell in cells]
        values = _cells_of(below) if TABLE_RULE.fullmatch(rule) else []
        has_status_below = any(
            name == STATUS and leading_status(cell[1], self.page)
            for name, cell in zip(names, values, strict=False)
        )
        if values and (has_status_below or len(list(filter(None, names))) > 1):
            for name, cell in zip(names, values, strict=False):
                yield Field(name or "other", number, number + 2, *cell.span(1))
        elif not names[1] or leading_status(cells[1][1], self.page):
            yield Field(names[0], number, number, *cells[1].span(1))

    def _value_below(self, name: str, number: int) -> Iterator[Field]:
        """Yield the first line below a name, or else the lines of its section that are just a status."""
        page = self.page
        end = next((each.line for each in page.sections if each.line > number), len(self.lines))
        below = [
            Field(name, number, n, *found.span(1))
            for n in range(number + 1, min(number + _OPENING_LINES, end))
            if re.search(r"\w", page.lines[n]) or _ANY_IMAGE.search(self._uncommented[n])
            if not UNTICKED.match(self.lines[n]) and (found := _WHOLE_LINE.match(self._uncommented[n]))
        ]
        if below and len(_cells_of(self._uncommented[below[0].line])) > 1:
            yield from self._fields_in_row(below[0].line)
        elif below:
            candidates = list(map(self._narrowed, below if self.is_section(below[0]) else below[:1]))
            first, bare = candidates[0], list(filter(self.is_only_a_status, candidates))
            says_more = first not in bare and leading_status(self.value(first), page)
            yield from bare if bare and not says_more else [first]


def _cells_of(line: str) -> list[re.Match[str]]:
    return list(_CELL.finditer(line.rstrip().removesuffix("|"))) if line.lstrip()[:1] == "|" else []


def with_value(line: str, field: Field, value: str) -> str:
    """Return a field's line with another value. An empty field gets the space that it lacked."""
    gap = " " if value and field.start == field.end and not line[: field.start].endswith(" ") else ""
    return f"{line[: field.start]}{gap}{value}{line[field.end :]}"


def cased_like(words: str, example: str) -> str:
    """Start words with a small letter if the example does."""
    first = next(filter(str.isalpha, example), "")
    return words[:1].lower() + words[1:] if first.islower() else words
