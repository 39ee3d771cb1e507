"""Translates reStructuredText, with Sphinx's additions, to markdown that has the same line numbers.

docutils parses only the blocks, because its inline parser loses line breaks. No directive is run, because
directives can read files and URLs.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from docutils import nodes

from hookd.sources.markup import rst_tree
from hookd.sources.markup.rst_tree import Budget, Directive, InlineText, Title
from hookd.sources.markup.translation import (
    LONGEST_LABEL_WORDS,
    Cell,
    MarkupLine,
    Translation,
    is_badge,
    link,
    link_name_key,
    link_to_name,
    source_of,
    substitute,
)

# docutils takes quadratic time on some input, so it is given a file in parts, and only so much of it.
_PART_LINES, _MAX_PART_LINES = 300, 1_500
_MAX_PART_CHARACTERS = 150_000
_LONGEST_LINE = 10_000
_MAX_COLUMNS = 50
_MAX_NESTED_BLOCKS = 10_000
_MAX_PARSED_LINES = 30_000
_PARTLY_PLAIN = "from line {:,}, some of it is too long or too deeply nested, and was read as plain text"

_ERROR_LEVEL = 3
_COLUMN_BORDER = re.compile(r"\+(?=[-=+|])|= ++(?==)")
_TARGET = re.compile(r" *+\.\. _`?([^`:\n]{1,200})`?:(?: ++(\S.{0,500}))?$")
_SUBSTITUTION = re.compile(r" *+\.\. \|([^|\n]{1,100})\| ++([\w-]++):: *+(.{0,500})")
_INLINE = re.compile(
    r"``(?P<literal>[^`].{0,500}?)``(?!`)"
    r"|(?:(?<![\w:]):(?P<role>[\w.+:-]{1,40}):)?`(?P<text>[^`]{1,700}+)`(?P<is_link>__?(?!\w))?"
    r"|(?<![\w|])\|(?P<substitution>[^\s|][^|\n]{0,99}+)\|_{0,2}"
    r"|(?<![\w./:=-])(?P<name>[^\W_]++(?:[-._][^\W_]++){0,9}+)_(?![\w/])"
    r"|(?P<footnote>\[[#*\w-]{1,40}\])_|\\ ",
    re.DOTALL,
)
_WITH_TARGET = re.compile(r"(.*?)<([^<>]++)>", re.DOTALL)
_PLAIN_ROLES = frozenset(
    {"term", "abbr", "emphasis", "strong", "dfn", "guilabel", "menuselection", "sub", "sup", "title"}
)
_STRUCK_ROLES = frozenset({"strike", "del", "s", "strikethrough"})

_HIDDEN_DIRECTIVES = frozenset(
    {"raw", "contents", "sectnum", "index", "highlight", "role", "default-role", "image", "tabularcolumns"}
    | {"currentmodule", "default-domain", "target-notes"}
)
_INCLUDES = ("include", "literalinclude", "mdinclude")
_DIRECTIVES_WITHOUT_CAPTION = ("figure", "only", "container", "class", "rst-class", "ifconfig", "grid")
_VERSION_NOTES = {"versionadded": "Added in", "versionchanged": "Changed in", "versionremoved": "Removed in"}
_LAYOUT_OPTIONS = frozenset(
    {"align", "alt", "class", "figclass", "figwidth", "height", "name", "scale", "target", "width"}
    | {"widths", "tocdepth", "members", "member-order", "exclude-members", "color", "icon", "gutter"}
)


def translate(source: Sequence[str]) -> Translation:
    return _Translator(source).run()


class _Translator:
    def __init__(self, source: Sequence[str]) -> None:
        self._out = Translation(source)
        self._inline = _Inline(self._out)
        self._title_styles: list[str] = []
        self._start = 0  # The first line of the part that is being translated.
        self._prefix = ""  # What goes before the next text, such as a bullet or the name of an admonition.
        self._prefix_indent = 0

    def run(self) -> Translation:
        budget = Budget(_MAX_NESTED_BLOCKS)
        for start, end in pairwise(_part_boundaries(self._out.source)):
            self._start = start
            try:
                for node in _parse_part(self._out.source[start:end], start, budget).children:
                    self._write(node, 0)
                    self._out.end_block()
            except (rst_tree.TooComplexError, RecursionError, LookupError, AssertionError):
                # The last two are how docutils fails on a few malformed tables and comments.
                self._out.warning = self._out.warning or _PARTLY_PLAIN.format(start + 1)
                self._out.plain(max(start, self._out.next_free), end)
        return self._out

    def _write(self, node: nodes.Node, indent: int) -> None:
        match node:
            case InlineText():
                self._write_text(self._line(node), node.rawsource, indent)
            case Title():
                self._write_title(node)
            case Directive():
                self._write_directive(node, indent)
            case nodes.literal_block() | nodes.doctest_block():
                code = node.astext().split("\n")
                self._out.code(self._find(code[0]), code)
            case nodes.list_item():
                self._write_after(_marker(node), node.children, indent, 2)
            case nodes.definition_list_item():
                self._write_term(node, indent)
                self._write_children(node.children[1:], indent + 2)
            case nodes.option_list_item():
                self._write_after(f"- `{node[0].astext()}`: ", node.children[1:], indent, 2)
            case nodes.footnote() | nodes.citation():
                self._write_after(f"[{''.join(node['names'][:1]) or '#'}] ", node.children, indent)
            case nodes.field():
                self._write_field(node, indent)
            case nodes.table():
                rows = [row for group in node[0].children for row in group.children]
                has_head = any(isinstance(group, nodes.thead) for group in node[0].children)
                self._out.table([list(map(self._cell, row.children)) for row in rows], has_head=has_head)
            case nodes.target() if "refuri" not in node and "refname" not in node:
                for name in (*node["names"], *node["dupnames"]):
                    self._out.name_next_heading(name)
            case nodes.system_message():
                self._write_malformed(node)
            case nodes.Element():
                self._write_children(node.children, indent)

    def _write_children(self, children: Sequence[nodes.Node], indent: int) -> None:
        for child in children:
            self._write(child, indent)

    def _write_after(self, prefix: str, children: Sequence[nodes.Node], indent: int, step: int = 0) -> None:
        """Write some nodes, with a prefix before their first text."""
        if not self._prefix:
            self._prefix_indent = indent
        self._prefix += prefix
        self._write_children(children, indent + step)
        self._prefix = ""

    def _write_text(self, number: int, text: str, indent: int) -> None:
        for offset, line in enumerate(self._inline.translate(text).split("\n")):
            if self._prefix:
                self._out.text(number + offset, self._prefix + line.strip(), self._prefix_indent)
                self._prefix = ""
            else:
                self._out.text(number + offset, line, indent)

    def _write_title(self, title: Title) -> None:
        """A title's level is the order in which its style first appears."""
        if title["style"] not in self._title_styles:
            self._title_styles.append(title["style"])
        level = self._title_styles.index(title["style"]) + 1
        self._out.heading(self._line(title), level, self._inline.translate(title.rawsource))

    def _write_term(self, item: nodes.Node, indent: int) -> None:
        """Write a short term as a label. A long one is a sentence that happens to be above indented text."""
        source = next(item.findall(InlineText))
        is_label = len(source.rawsource.split()) <= LONGEST_LABEL_WORDS
        text = f"**{source.rawsource.strip('*:')}:**" if is_label else source.rawsource
        self._write_text(self._line(source), text, indent)

    def _write_field(self, field: nodes.field, indent: int) -> None:
        """Write "name: value". Above the first section, a field also counts as front matter."""
        number, name = self._line(field), field.children[0].children[0].rawsource  # type: ignore[attr-defined]
        body = [node for node in field.children[1].children if not isinstance(node, nodes.system_message)]
        value = self._cell(body.pop(0)) if body and isinstance(body[0], nodes.paragraph) else []
        if value or body:
            self._write_named(number, name, " ".join(line.text for line in value), indent)
            self._write_children(body, indent + 2)

    def _write_named(self, number: int, name: str, value: str, indent: int) -> None:
        if name.lower() in _LAYOUT_OPTIONS:
            return
        self._out.text(number, f"{self._inline.translate(name)}: {value}", indent)
        if self._out.headings <= 1 and not indent:
            self._out.field_lines.append(self._out.next_free - 1)

    def _write_directive(self, node: Directive, indent: int) -> None:
        number, name = self._line(node), node.name
        if name == "image" and is_badge(node.argument):
            self._out.text(number, f"![]({node.argument})", indent)
        if name in _HIDDEN_DIRECTIVES:
            return
        if name in rst_tree.CODE_DIRECTIVES:
            self._write_code(node)
        elif name in _INCLUDES:
            self._out.text(number, f"- {link(node.argument, node.argument)}", indent)
        elif name == "toctree":
            for line in self._content(node):
                self._out.text(line.number, f"- {_document_link(line.text.strip())}", indent)
        elif name in ("list-table", "csv-table"):
            self._write_text(number, node.argument, indent)
            self._write_table_directive(node)
        elif name in rst_tree.ADMONITIONS:
            self._write_admonition("See also" if name == "seealso" else name.title(), node.argument, node)
        elif name == "admonition":
            self._write_admonition(self._inline.translate(node.argument).rstrip(":"), "", node)
        elif name == "deprecated" and not indent:  # When it is nested, it is about a function or a setting.
            self._write_admonition("Deprecated", node.argument, node)
        else:
            self._write_unknown(node, indent)

    def _write_admonition(self, label: str, text: str, node: Directive) -> None:
        self._prefix = f"> **{label}:** "
        self._prefix_indent = 0
        if text or not node.children:
            self._write_text(self._line(node), text, 0)
        self._write_after("", node.children, 0)

    def _write_unknown(self, node: Directive, indent: int) -> None:
        """Keep all the text of a directive: its argument, its options and its content."""
        if node.argument and node.name not in _DIRECTIVES_WITHOUT_CAPTION:
            note = "Given up in" if node.name == "deprecated" else _VERSION_NOTES.get(node.name, "")
            self._write_text(self._line(node), f"{note} {node.argument}", indent)
        for number, name, value in node.options:
            if value:
                self._write_named(self._start + number, name, self._inline.translate(value), indent)
        self._write_children(node.children, indent + 2 * bool(node.argument))

    def _write_code(self, node: Directive) -> None:
        if content := self._content(node):
            first, last = (
                line.number - self._start - node.content_start for line in (content[0], content[-1])
            )
            language = node.argument if node.argument.isalnum() else ""
            self._out.code(content[0].number, node.content[first : last + 1], language)
        else:
            self._out.text(self._line(node), node.argument)

    def _write_table_directive(self, node: Directive) -> None:
        options = {name: MarkupLine(self._start + number, value) for number, name, value in node.options}
        if node.name == "csv-table":
            head = [options["header"]] if "header" in options else []
            rows = list(self._csv_rows([*head, *self._content(node)]))
        else:
            items = [item for child in node.children for item in child.children]
            rows = [[self._cell(cell) for cell in _cells_of(item)] for item in items]
        self._out.table(rows, has_head="header" in options or "header-rows" in options)

    def _csv_rows(self, lines: list[MarkupLine]) -> Iterator[list[Cell]]:
        reader = csv.reader((f"{line.text.strip()} " for line in lines), skipinitialspace=True)
        position = 0
        for row in reader:
            yield [[MarkupLine(lines[position].number, self._inline.translate(cell))] for cell in row]
            position = reader.line_num

    def _write_malformed(self, message: nodes.system_message) -> None:
        """Keep the text that docutils could not parse, such as a table whose borders do not line up."""
        if message["level"] >= _ERROR_LEVEL:
            for literal in message.findall(nodes.literal_block):
                for text in literal.astext().split("\n"):
                    if any(map(str.isalnum, text)):
                        self._write_text(self._find(text), text, 0)

    def _cell(self, node: nodes.Node) -> Cell:
        return [line for line in self._lines_in(node) if line.text.strip()]

    def _lines_in(self, node: nodes.Node) -> Iterator[MarkupLine]:
        if isinstance(node, InlineText):
            lines = self._inline.translate(node.rawsource).split("\n")
            yield from (MarkupLine(*numbered) for numbered in enumerate(lines, self._line(node)))
        elif isinstance(node, nodes.literal_block | nodes.doctest_block):
            yield MarkupLine(self._line(node), " ".join(node.astext().split()))
        elif isinstance(node, Directive) and node.name not in _HIDDEN_DIRECTIVES:
            yield MarkupLine(self._line(node), self._inline.translate(node.argument))
            yield from () if node.children else self._content(node)
        if not isinstance(node, nodes.system_message):
            for child in node.children:
                yield from self._lines_in(child)

    def _content(self, node: Directive) -> list[MarkupLine]:
        numbered = enumerate(node.content, self._start + node.content_start)
        return [MarkupLine(number, text) for number, text in numbered if text.strip()]

    def _line(self, node: nodes.Node) -> int:
        return self._start + (node.line or 1) - 1

    def _find(self, text: str) -> int:
        """Return the next line that holds a text, for the nodes whose line docutils does not give."""
        source, first = self._out.source, max(self._out.next_free, self._start)
        words = text.split()
        numbers = range(first, min(first + _MAX_PART_LINES, len(source)))
        return next((n for n in numbers if source[n].split()[-len(words) :] == words), first)


class _Inline:
    """Translates inline markup. Emphasis is left alone, because markdown writes it the same way."""

    def __init__(self, out: Translation) -> None:
        self._out = out
        self._addresses: dict[str, str] = {}
        self._substitutions: dict[str, str] = {}
        for line, below in pairwise([*out.source, ""]):
            if target := _TARGET.match(line.rstrip()):
                is_wrapped = below.startswith(" ") and not below.lstrip().startswith("..")
                self._addresses[link_name_key(target[1])] = target[2] or (below.strip() if is_wrapped else "")
            elif found := _SUBSTITUTION.match(line):
                badge = f"![]({found[3].strip()})" if found[2] == "image" and is_badge(found[3]) else ""
                self._substitutions[found[1]] = found[3] if found[2] == "replace" else badge

    def translate(self, text: str) -> str:
        return substitute(_INLINE, self._replace, text)

    def _replace(self, match: re.Match[str]) -> str:
        if match["literal"]:
            return f"`{match['literal']}`"
        if match["role"]:
            return _role(match["role"].rpartition(":")[2].lower(), match["text"])
        if match["is_link"]:
            return self._link(*_text_and_target(match["text"]), is_named="<" not in match["text"])
        if match["name"] and link_name_key(match["name"]) in self._addresses:
            return self._link("", match["name"], is_named=True)
        if (value := self._substitutions.get(match["substitution"])) is not None:
            return _INLINE.sub(self._replace, value.replace("|", "")) if self._out.may_expand(value) else ""
        return "" if match[0] == "\\ " else match["footnote"] or match[0]

    def _link(self, text: str, target: str, *, is_named: bool) -> str:
        if is_named or target.endswith("_"):
            name = target.removesuffix("_")
            text, target = text or name, self._addresses.get(link_name_key(name), "")
            if not target or not self._out.may_expand(target):
                return text
        return link(text or target, source_of("".join(target.split()), ".rst"))


def _role(role: str, content: str) -> str:
    text, target = _text_and_target(content)
    if role == "doc":
        return _document_link(content)
    if role in ("ref", "any", "numref"):
        return link_to_name(text, target)
    if role == "download":
        return link(text or target, target)
    if role in ("pep", "rfc"):
        return text or f"{role.upper()} {target}"
    if role in _STRUCK_ROLES:
        return f"~~{content}~~"
    return text or target if role in _PLAIN_ROLES else f"`{text or target.lstrip('~!')}`"


def _document_link(content: str) -> str:
    """Return a link to a document that Sphinx names without its suffix."""
    text, target = _text_and_target(content)
    is_complete = "://" in target or target.endswith((".rst", ".md"))
    return link(text, target if is_complete else f"{target}.rst")


def _text_and_target(content: str) -> tuple[str, str]:
    """Split "text <target>". The text is "" if there is only a target."""
    match = _WITH_TARGET.fullmatch(content)
    return (match[1].strip(), match[2]) if match else ("", content)


def _marker(item: nodes.list_item) -> str:
    if not isinstance(item.parent, nodes.enumerated_list):
        return "- "
    return f"{item.parent.get('start', 1) + item.parent.children.index(item)}. "


def _cells_of(row: nodes.Node) -> Sequence[nodes.Node]:
    """Return the cells in a row of a list table, which are the items of a nested list."""
    return [
        cell
        for child in row.children
        for cell in (child.children if isinstance(child, nodes.bullet_list) else [child])
    ]


def _part_boundaries(source: Sequence[str]) -> Iterator[int]:
    """Yield the lines at which to cut a file, from 0 to its length. A part starts with an unindented word."""
    yield (start := 0)
    for number in range(1, len(source)):
        starts_block = not source[number - 1].strip() and source[number][:1].isalpha()
        is_in_table = starts_block and "   " in source[number]
        if number - start >= (_PART_LINES if starts_block and not is_in_table else _MAX_PART_LINES):
            yield (start := number)
    yield len(source)


def _parse_part(lines: Sequence[str], start: int, budget: Budget) -> nodes.document:
    lengths = [len(line) for line in lines]
    if start > _MAX_PARSED_LINES or sum(lengths) > _MAX_PART_CHARACTERS or max(lengths) > _LONGEST_LINE:
        raise rst_tree.TooComplexError
    borders = (line for line in lines if line.strip(" +"))  # A line of only "+" underlines a title.
    if any(len(_COLUMN_BORDER.findall(line)) > _MAX_COLUMNS for line in borders):
        raise rst_tree.TooComplexError
    return rst_tree.parse(lines, budget)
