"""Translates AsciiDoc, as Asciidoctor and Antora read it, to markdown that has the same line numbers.

The Python parsers for AsciiDoc are converters that follow `include::` and run commands, or are not yet
stable, so this is a small one of our own. It passes over the lines once. An include becomes a link, and the
text inside a condition such as `ifdef::` is always kept.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hookd.sources.markup.translation import (
    LONGEST_LABEL_WORDS,
    Cell,
    MarkupLine,
    Translation,
    is_badge,
    link,
    link_to_name,
    source_of,
    substitute,
)

_LONGEST_VALUE = 2_000
_MAX_COLUMNS = 100
_MAX_LIST_DEPTH = 6

_HEADING = re.compile(r"(={1,6}|#{1,6})[ \t]++(\S.*)")
_UNDERLINE_LEVELS = {"=": 1, "-": 2, "~": 3, "^": 4, "+": 5}
_ATTRIBUTE = re.compile(r":(!?\w[\w -]{0,60}!?):(?:[ \t]++(.*))?")
_BLOCK_ATTRIBUTES = re.compile(r"\[(?:\[[^\[\]]++\]|[\w.#%,\"'{][^\[\]]*+|)\]")
_ID = re.compile(
    r"\[\[([\w:.-]++)[^\[\]]*+\]\]|\[\w*+#([\w:-]++)[^\[\]]*+\]|\[id=[\"']?([\w:.-]++)[^\[\]]*+\]"
)
_BLOCK_TITLE = re.compile(r"\.([^\s.].*)")
_BLOCK_MACRO = re.compile(r"(\w++)::([^\s\[][^\[]*+|)\[(.*)\]")
_CONDITIONS = ("ifdef", "ifndef")
_HIDDEN_MACROS = ("ifeval", "endif", "image", "toc", "video", "audio")
_VERBATIM_DELIMITER = re.compile(r"-{4,}+|\.{4,}+|/{4,}+|\+{4,}+|(```) ?(\w*+)")
_COMPOUND_DELIMITER = re.compile(r"={4,}+|\*{4,}+|_{4,}+|--")
_TABLE_DELIMITER = re.compile(r"[|,:!]={3,}+")
_BREAK = re.compile(r"'{3,}+|<<<|---|\*\*\*|\+")
_ITEM = re.compile(r"[ \t]*+(\*{1,5}|-|\.{1,5}|\d{1,9}\.|<\d{1,3}>)[ \t]++(\S.*)")
_TERM = re.compile(r"[ \t]*+(\S.{0,200}?)(?<!:)(?::{2,4}|;;)(?:[ \t]++(.*))?")
_ADMONITIONS = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_CODE_STYLES = ("source", "listing", "literal", "plantuml", "mermaid", "graphviz", "ditaa")
_REVISION = re.compile(r"(?:v?\d[\w.]*+, *+)?(\d{4}-\d\d-\d\d|\w++ \d\d?, \d{4})(?:: *+(.*))?")
_AUTHOR = re.compile(r"[^:<>]{1,80}<[^<>]++>.*|(?:[A-Z][\w.'-]*+;? ?){2,6}")
_ATTRIBUTE_PREFIX = re.compile(r"^(?:(?:page|adr|decision|rfc|doc|document)[-_])+")  # As in "adr-status".
_FIELD_OF_ATTRIBUTE = {"revdate": "date", "doctitle": "title"}

_CELL_START = re.compile(
    r"(?:(?<!\S)(?:(\d{1,2})?(?:\.(\d{1,2}))?([+*]))?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|"
)
_COMMENT_IN_CELL = re.compile(r"(?:^|\| *+)(/{4,}+)$")
_COLUMNS = re.compile(r"\bcols=(?:\"([^\"]*+)\"|'([^']*+)'|([^,\]]*+))")

_ATTRIBUTE_REFERENCE = re.compile(r"(?<!\\)\{([\w-]{1,60})\}")
_BUILT_IN_ATTRIBUTES = {"nbsp": " ", "sp": " ", "empty": "", "zwsp": "", "plus": "+", "cpp": "C++"}
_INLINE = re.compile(
    r"`\+?(?P<code>[^`\n]{1,500}?)\+?`"
    r"|(?<!\w)(?P<macro>xref|link|mailto|image|icon|footnote|kbd|btn|pass|anchor):"
    r"(?P<target>[^\s\[]{0,300}+)\[(?P<text>[^\[\]]{0,500}+)\]"
    r"|(?<![\w(])(?P<url>https?://[^\s\[\]]{1,500}+)(?:\[(?P<url_text>[^\[\]]{0,500}+)\])?"
    r"|<<(?P<id>[^\s<>,][^<>,]{0,300}+)(?:,(?P<id_text>[^<>]{0,300}+))?>>"
    r"|\[\[[\w:.-]{1,100}+(?:,[^\[\]]{0,200}+)?\]\]"
    r"|\[(?P<role>[.\w -]{1,60}+)\](?P<mark>##?|\*\*?)(?P<marked>[^#*]{1,500}+)(?P=mark)"
    r"|(?<![\w*\\])\*(?P<bold>[^\s*][^*\n]{0,300}+)(?<!\s)\*(?![\w*])"
    r"|(?<!\{)(?P<undefined>\{[\w-]{1,60}+\})"
    r"| \+(?=\n|$)"
)
_LINK_OPTIONS = re.compile(r"(?:^|, ?)(?:window|role|opts|xrefstyle)=.*|\^$", re.DOTALL)
_ANTORA_PLACE = re.compile(r"(?:[\w.-]*+[:@$])++")  # As in "component:module:page.adoc".


def translate(source: Sequence[str]) -> Translation:
    return _Translator(source).run()


@dataclass
class _Table:
    """Gathers cells into rows. AsciiDoc marks where a cell starts, and leaves the rows to be counted."""

    columns: int
    rows: list[list[Cell]] = field(default_factory=list)
    _taken: int = 0  # The columns of the last row that are filled.
    _taken_below: dict[int, int] = field(default_factory=dict)  # For each row, those that cells above fill.

    def add_cell(self, width: int, height: int) -> Cell:
        if not self.rows or self._taken >= self.columns:
            self._taken = self._taken_below.pop(len(self.rows), 0)
            self.rows.append([[] for _ in range(min(self._taken, self.columns))])
        for row in range(len(self.rows), len(self.rows) + height - 1):
            self._taken_below[row] = self._taken_below.get(row, 0) + width
        self._taken += width
        self.rows[-1].append([])
        return self.rows[-1][-1]


class _Translator:
    def __init__(self, source: Sequence[str]) -> None:
        self._lines = [line.rstrip() for line in source]
        self._out = Translation(source)
        self._attributes = dict(_BUILT_IN_ATTRIBUTES)
        self._attribute_lines: dict[str, int] = {}  # For each that is also a field, its line.
        self._block_attributes = ""  # Lines such as "[source,java]", which describe the next block.
        self._prefix = ""  # What goes before the next text, such as the name of an admonition.
        self._list_markers: list[str] = []  # The marker of each open list, outermost first.
        self._open_blocks: list[str] = []  # The delimiter of each open example, sidebar or quotation.

    def run(self) -> Translation:
        number = 0
        while number < len(self._lines):
            number = self._read(number)
        return self._out

    def _read(self, number: int) -> int:
        """Translate whatever starts on a line, and return the number of the line after it."""
        line = self._lines[number]
        if not line or _is_comment(line) or _BREAK.fullmatch(line):
            if not self._list_markers:
                self._out.end_block()
        elif attribute := _ATTRIBUTE.fullmatch(line):
            return self._read_attribute(number, attribute[1].lower(), attribute[2] or "")
        elif _BLOCK_ATTRIBUTES.fullmatch(line) and self._describes_a_block(number):
            self._block_attributes = line + self._block_attributes[:_LONGEST_VALUE]
            self._read_id(line)
        elif macro := _BLOCK_MACRO.fullmatch(line):
            self._read_macro(number, *macro.groups())
        elif (title := _BLOCK_TITLE.fullmatch(line)) and not _ITEM.fullmatch(line):
            self._read_caption(number, self._inline(title[1]))
        else:
            end = self._read_block(number)
            self._block_attributes = ""
            return end
        return number + 1

    def _read_block(self, number: int) -> int:
        line, style = self._lines[number], self._style()
        if style in _ADMONITIONS and not self._prefix:
            self._prefix = f"> **{style.title()}:** "
        if heading := _HEADING.fullmatch(line):
            return self._read_heading(number, len(heading[1]), heading[2].removesuffix(f" {heading[1]}"), 1)
        if delimiter := _VERBATIM_DELIMITER.fullmatch(line):
            return self._read_verbatim(number, delimiter[1] or line, delimiter[2] or self._language())
        if line == "--" and style in (*_CODE_STYLES, "comment"):
            return self._read_verbatim(number, line, self._language())
        if _TABLE_DELIMITER.fullmatch(line):
            return self._read_table(number)
        if _COMPOUND_DELIMITER.fullmatch(line):
            if self._open_blocks[-1:] == [line]:
                self._open_blocks.pop()
                self._prefix = ""
            else:
                self._open_blocks.append(line)
            self._out.end_block()
            return number + 1
        if level := self._underlined_level(number):
            return self._read_heading(number, level, line, 2)
        return self._read_paragraph(number)

    def _read_attribute(self, number: int, name: str, value: str) -> int:
        """Read ":name: value". Above the first section, it is also a field of the front matter."""
        end = number + 1
        while value.endswith(" \\") and end < len(self._lines) and len(value) < _LONGEST_VALUE:
            value, end = value[:-1] + self._lines[end].strip(), end + 1
        self._attributes[name] = value = self._expand(value)[:_LONGEST_VALUE]
        if self._out.headings <= 1 and name.strip("!") in self._attribute_lines:  # It is set again, or unset.
            self._out.field_lines.remove(self._attribute_lines.pop(name.strip("!")))
        if value and self._out.headings <= 1:
            self._attribute_lines[name] = number
            name = _ATTRIBUTE_PREFIX.sub("", _FIELD_OF_ATTRIBUTE.get(name, name))
            self._out.hidden_field(number, name, self._inline(value))
        return end

    def _read_caption(self, number: int, text: str) -> None:
        """A short caption labels the paragraph below it, even one inside a sidebar or an admonition."""
        self._out.end_block()
        below = (
            number + 1 + bool(_COMPOUND_DELIMITER.fullmatch("".join(self._lines[number + 1 : number + 2])))
        )
        is_label = len(text.split()) <= LONGEST_LABEL_WORDS and self._style() not in _CODE_STYLES
        if is_label and self._starts_paragraph(below):
            self._prefix = f"{'> ' * (self._style() in _ADMONITIONS)}**{text.strip('*:')}:** "
        else:
            self._out.text(number, f"**{text}**")

    def _read_id(self, text: str) -> None:
        if found := _ID.search(text[-_LONGEST_VALUE:]):
            self._out.name_next_heading("".join(found.groups("")))

    def _read_macro(self, number: int, name: str, target: str, text: str) -> None:
        if name in _CONDITIONS:
            if attribute := _ATTRIBUTE.fullmatch(text):
                self._attributes.setdefault(attribute[1].lower(), attribute[2] or "")
            elif not _BLOCK_MACRO.fullmatch(text):
                self._out.text(number, self._inline(text))
        elif name == "image" and is_badge(target):
            self._out.text(number, f"![{text}]({self._expand(target)})")
        elif name not in _HIDDEN_MACROS:
            path = _without_place(self._expand(target))
            self._out.text(number, f"- {link(path, path)}" if name == "include" else f"{target} {text}")
        if name not in (*_CONDITIONS, "endif"):
            self._block_attributes = ""

    def _read_heading(self, number: int, level: int, text: str, length: int) -> int:
        self._list_markers.clear()
        self._prefix = ""
        self._read_id(text)
        self._out.heading(number, level, self._inline(text))
        end = number + length
        return self._read_byline(end) if level == 1 and self._out.headings == 1 else end

    def _read_byline(self, number: int) -> int:
        """Read the author and the revision, which may be on the two lines directly under the title."""
        author, revision = [*self._lines[number : number + 2], "", ""][:2]
        if not _AUTHOR.fullmatch(author[:_LONGEST_VALUE]):
            return number
        if not (dated := _REVISION.fullmatch(revision)):
            if "<" not in author and not _ATTRIBUTE.fullmatch(revision):
                return number  # A few capitalised words alone may be the start of the text.
            self._out.hidden_field(number, "author", author)
            return number + 1
        self._out.hidden_field(number, "author", author)
        self._out.hidden_field(number + 1, "date", dated[1])
        return number + 2

    def _read_verbatim(self, number: int, delimiter: str, language: str) -> int:
        """Read a block of code. Comments and raw HTML, which a reader would not see, are left out."""
        end = self._closing_line(number, delimiter)
        if delimiter[0] not in "/+" and self._style() != "comment":
            self._out.code(number + 1, self._lines[number + 1 : end], language)
        return end + 1

    def _read_paragraph(self, number: int) -> int:
        """Read a paragraph, or the text of one list item."""
        first, style = self._lines[number], self._style()
        item, term = _ITEM.fullmatch(first), _TERM.fullmatch(first)
        end = number + 1
        while end < len(self._lines) and not self._ends_paragraph(end, bool(item or term)):
            end += 1
        lines = ["" if _is_comment(line) else line for line in self._lines[number:end]]
        indent = 0
        if style == "comment":
            return end
        if style in _CODE_STYLES or (first[0] in " \t" and not (item or term or self._list_markers)):
            self._out.code(number, lines, self._language())
            return end
        if item:
            indent = 2 * self._list_depth(item[1])
            lines[0] = f"{'-' if item[1][0] in '*-' else item[1] if item[1][0].isdigit() else '1.'} {item[2]}"
        elif term:
            lines[0] = f"**{term[1].strip('*')}:** {term[2] or ''}"
            if not term[2] and end == number + 1 and self._starts_paragraph(end + 1) and not self._lines[end]:
                self._out.end_block()
                self._prefix = lines[0]
                return end
        elif number and self._lines[number - 1] == "+":  # It continues the list item above.
            indent = 2 * len(self._list_markers)
        elif self._list_markers:
            self._list_markers.clear()
            self._out.end_block()
        label, colon, rest = lines[0].partition(": ")
        if colon and label in _ADMONITIONS:
            self._prefix, lines[0] = f"> **{label.title()}:** ", rest
        self._write(number, self._inline("\n".join(lines)).split("\n"), indent, is_item=bool(item))
        return end

    def _write(self, start: int, lines: list[str], indent: int, *, is_item: bool) -> None:
        for number, line in enumerate(lines, start):
            self._out.text(number, self._prefix + line.strip(), indent + 2 * (is_item and number > start))
            self._prefix = ""

    def _read_table(self, number: int) -> int:
        delimiter = self._lines[number]
        end = self._closing_line(number, delimiter)
        lines = list(self._table_lines(number + 1, end))
        if delimiter[0] in ",:" or "format=csv" in self._block_attributes.replace('"', ""):
            rows = list(_separated_rows(lines, ":" if delimiter[0] == ":" else ","))
        else:
            rows = _rows(lines, _declared_columns(self._block_attributes))
        has_blank_below = bool(lines) and not "".join(self._lines[lines[0].number + 1 : lines[0].number + 2])
        has_head = "noheader" not in self._block_attributes and (
            "header" in self._block_attributes or has_blank_below
        )
        self._out.table([[self._inline_cell(cell) for cell in row] for row in rows], has_head=has_head)
        return end + 1

    def _table_lines(self, number: int, end: int) -> Iterator[MarkupLine]:
        """Yield the lines of a table that hold text, without its blocks of comment."""
        while number < end:
            line = self._lines[number]
            if opening := _COMMENT_IN_CELL.search(line):
                line = line[: opening.start(1)]
            if _is_cell_text(line):
                yield MarkupLine(number, line)
            number = (self._closing_line(number, opening[1]) if opening else number) + 1

    def _inline_cell(self, cell: Cell) -> Cell:
        texts = self._inline("\n".join(line.text for line in cell)).split("\n")
        return [
            MarkupLine(line.number, text) for line, text in zip(cell, texts, strict=False) if text.strip()
        ]

    def _closing_line(self, number: int, delimiter: str) -> int:
        """Return the line that closes a block. A block that is never closed runs to the end of the file."""
        end = len(self._lines)
        return next((n for n in range(number + 1, end) if self._lines[n] == delimiter), end)

    def _ends_paragraph(self, number: int, is_in_list: bool) -> bool:
        line = self._lines[number]
        marks = (_VERBATIM_DELIMITER, _COMPOUND_DELIMITER, _TABLE_DELIMITER, _BLOCK_MACRO, _ATTRIBUTE, _ITEM)
        return (
            line in ("", "+")
            or any(mark.fullmatch(line) for mark in marks)
            or (line.startswith("==") and _HEADING.fullmatch(line) is not None)
            or (_BLOCK_ATTRIBUTES.fullmatch(line) is not None and self._describes_a_block(number))
            or (is_in_list and _TERM.fullmatch(line) is not None)
        )

    def _starts_paragraph(self, number: int) -> bool:
        is_text = number < len(self._lines) and not self._ends_paragraph(number, is_in_list=True)
        return is_text and self._lines[number][0] not in " \t./"

    def _describes_a_block(self, number: int) -> bool:
        """Tell "[source]" from a template's "[Describe the problem]", which has no block directly below."""
        has_block_below = any(self._lines[number + 1 : number + 2])
        return has_block_below or any(mark in self._lines[number] for mark in ("[[", "[#", "[.", "="))

    def _underlined_level(self, number: int) -> int:
        """Return the level of a heading in the older style, which has an underline of its own length."""
        text, below = self._lines[number], "".join(self._lines[number + 1 : number + 2])
        is_underline = len(set(below)) == 1 and len(below) > 2 and abs(len(below) - len(text)) <= 1
        is_heading = is_underline and text[0].isalnum() and below not in self._open_blocks[-1:]
        return _UNDERLINE_LEVELS.get(below[0], 0) if is_heading else 0

    def _list_depth(self, marker: str) -> int:
        """Return an item's depth. A marker that no open list uses starts a list inside the last one."""
        marker = marker if marker[0] in "*-." else "1."
        if marker in self._list_markers:
            del self._list_markers[self._list_markers.index(marker) :]
        self._list_markers = [*self._list_markers[:_MAX_LIST_DEPTH], marker]
        return len(self._list_markers) - 1

    def _style(self) -> str:
        styles = re.findall(r"(?<!\[)\[(\w*+)(,?)", self._block_attributes)
        return next((style or "source" for style, comma in styles if style or comma), "")

    def _language(self) -> str:
        found = re.search(r"\[(?:source)?, ?(\w++)[,\]]", self._block_attributes)
        return found[1] if found else ""

    def _expand(self, text: str) -> str:
        """Replace each "{name}" by the attribute's value, if the document has defined it."""

        def value_of(reference: re.Match[str]) -> str:
            value = self._attributes.get(reference[1].lower(), reference[0])
            return value if self._out.may_expand(value) else reference[0]

        return _ATTRIBUTE_REFERENCE.sub(value_of, text)

    def _inline(self, text: str) -> str:
        return substitute(_INLINE, _inline_markdown, self._expand(text))


def _inline_markdown(match: re.Match[str]) -> str:
    # Another file may define an attribute. Written as code, it is not taken for a template's placeholder.
    if code := match["code"] or match["undefined"]:
        return f"`{code}`"
    if match["macro"]:
        return _inline_macro(match["macro"], match["target"], _link_text(match["text"]))
    if match["url"]:
        return link(text, match["url"]) if (text := _link_text(match["url_text"] or "")) else match["url"]
    if match["id"]:
        return _cross_reference(match["id"].strip(), _link_text(match["id_text"] or ""))
    if match["role"]:
        text = _INLINE.sub(_inline_markdown, match["marked"])
        return f"~~{text}~~" if "line-through" in match["role"] else text
    return f"**{_INLINE.sub(_inline_markdown, match['bold'])}**" if match["bold"] else ""


def _inline_macro(name: str, target: str, text: str) -> str:
    match name:
        case "xref":
            return _cross_reference(target, text)
        case "link":
            return link(text, source_of(target.strip("+").replace("{outfilesuffix}", ".adoc"), ".adoc"))
        case "image":
            return f"![{text}]({target})"
        case "footnote":
            return f" ({text})" if text else ""
        case "icon" | "anchor":
            return ""
        case _:
            return text or target


def _cross_reference(target: str, text: str) -> str:
    """Return a link to another document, as "a.adoc" and "a#b" are, or else to an id."""
    path, mark, anchor = target.partition("#")
    if not path or not (mark or path.endswith((".adoc", ".asciidoc"))):
        return link_to_name(text, path or anchor)
    path = _without_place(path if path.endswith((".adoc", ".asciidoc")) else f"{path}.adoc")
    return link(text, f"{path}#{anchor}" if anchor else path)


def _without_place(path: str) -> str:
    place = _ANTORA_PLACE.match(path)
    return path[place.end() :] if place and "://" not in path else path


def _link_text(text: str) -> str:
    return _LINK_OPTIONS.sub("", text.strip()).strip('"')


def _is_comment(line: str) -> bool:
    return line.startswith("//") and not line.startswith("///")


def _is_cell_text(line: str) -> bool:
    marks = (_BLOCK_ATTRIBUTES, _VERBATIM_DELIMITER, _COMPOUND_DELIMITER, _BREAK)
    return bool(line) and not _is_comment(line) and not any(mark.fullmatch(line) for mark in marks)


def _declared_columns(attributes: str) -> int:
    """Count the columns in `cols="1,2"`, `cols="3*"` or `cols=3`. Return 0 if none are declared."""
    if not (found := _COLUMNS.search(attributes)):
        return 0
    columns = re.split("[,;]", "".join(found.groups("")))
    repeats = [re.match(r" *(\d{1,2})" + (r"\*" if columns[1:] else r"(?:\*|$)"), each) for each in columns]
    return sum(int(repeat[1]) if repeat else 1 for repeat in repeats)


def _rows(lines: Sequence[MarkupLine], columns: int) -> list[list[Cell]]:
    """Return a table's rows. Without a number of columns, the cells on the first line give it."""
    starts = _CELL_START.finditer(lines[0].text if lines else "")
    table = _Table(min(columns or sum(int(start[1] or 1) for start in starts) or 1, _MAX_COLUMNS))
    cell: Cell | None = None
    for number, text in lines:
        position = 0
        for start in (*_CELL_START.finditer(text), None):
            if part := text[position : start.start() if start else None].strip():
                cell = table.add_cell(1, 1) if cell is None else cell
                cell.append(MarkupLine(number, part))
            if start:
                cell, position = table.add_cell(int(start[1] or 1), int(start[2] or 1)), start.end()
    return table.rows


def _separated_rows(lines: Sequence[MarkupLine], separator: str) -> Iterator[list[Cell]]:
    for number, text in lines:
        cells = next(csv.reader([text], delimiter=separator)) if len(text) < _LONGEST_VALUE else [text]
        yield [[MarkupLine(number, cell)] for cell in cells]
