"""Has docutils parse the blocks of reStructuredText, without running anything that a document asks for.

No directive or role is ever looked up, so `include`, `raw` and `csv-table` cannot read a file or a URL, and
Sphinx's directives parse as well as the standard ones. Inline markup is left as it was written, because
docutils would lose its line breaks.
"""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList

ADMONITIONS = frozenset(
    {"attention", "caution", "danger", "error", "hint", "important", "note", "seealso", "tip", "todo"}
    | {"warning"}
)
# The content of these directives is not reStructuredText.
CODE_DIRECTIVES = frozenset(
    {"code", "code-block", "sourcecode", "parsed-literal", "doctest", "testcode", "testoutput", "math"}
    | {"graphviz", "digraph", "graph", "mermaid", "uml", "plantuml", "ipython", "prompt", "productionlist"}
)
_UNPARSED_DIRECTIVES = CODE_DIRECTIVES | {"toctree", "csv-table", "raw"}
_OPTION = re.compile(r":([\w -]{1,40}):(?: +(.*)|$)")
# `rst` reads substitutions and link addresses itself. docutils takes quadratic time on a malformed one.
_DEFINITION = re.compile(r"\.\. +(?:\||_(?!(?:`[^`]++`|[^`:]++):$))")

_SETTINGS = frontend.get_default_settings(Parser)
_SETTINGS.file_insertion_enabled = _SETTINGS.raw_enabled = False
_SETTINGS.report_level = _SETTINGS.halt_level = utils.Reporter.SEVERE_LEVEL + 1  # Never print or stop.


class TooComplexError(Exception):
    """Parsing the rest of the file would take too long."""


class Budget:
    """How many more nested blocks of one file may be parsed. Each costs docutils a new state machine."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks

    def spend(self) -> None:
        self.blocks -= 1
        if self.blocks < 0:
            raise TooComplexError


class InlineText(nodes.Inline, nodes.Element):
    """Text with its inline markup, in `rawsource`. Here and in every other node, `line` counts from 1."""


class Title(nodes.Element):
    """A section's title. Its `style` attribute is the adornment, such as "=" or, with an overline, "=="."""


class Directive(nodes.Element):
    """Any directive. If its content is reStructuredText, that is parsed into its children."""

    name: str
    argument: str
    options: list[tuple[int, str, str]]  # The line, from 0, with the name and the value.
    content: list[str]
    content_start: int  # From 0.


def parse(lines: Sequence[str], budget: Budget) -> nodes.document:
    document = utils.new_document("", _SETTINGS)
    machine: Any = states.RSTStateMachine(_STATES, "Body")
    machine.run([line.expandtabs().rstrip() for line in lines], document, inliner=_Inliner(budget))
    return document


class _Inliner:
    """Stands in for docutils' inline parser. All the states of one parse share it, so it holds the budget."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def init_customizations(self, settings: object) -> None:
        pass

    def adjust_uri(self, uri: str) -> str:
        return uri

    def parse(self, text: str, line: int, *_: object) -> tuple[list[InlineText], list[nodes.Node]]:
        source = InlineText(text)
        source.line = line
        return [source], []


_State: Any = states.RSTState  # Its type stubs leave out the methods that are used here.


class _Inert(_State):  # type: ignore[misc]
    """Changes each of docutils' states, so that directives and titles become plain nodes."""

    nested_sm_cache: ClassVar[list[object]] = []

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def nested_parse(self, *arguments: object, **options: object) -> object:
        self.memo.inliner.budget.spend()
        return super().nested_parse(*arguments, **options)

    def nested_list_parse(self, *arguments: object, **options: object) -> object:
        self.memo.inliner.budget.spend()
        return super().nested_list_parse(*arguments, **options)

    def section(self, title: str, source: str, style: Sequence[str], line: int, messages: object) -> None:
        """Keep a title at any level. docutils would drop one that skips a level."""
        node = Title(title, style="".join(style))
        node.line = line
        self.parent += node

    def explicit_construct(self, match: re.Match[str]) -> object:
        """Take over directives, before docutils can look one up in order to run it."""
        if _DEFINITION.match(match.string):
            return self.comment(match)
        pattern = next(each for method, each in self.explicit.constructs if method.__name__ == "directive")
        directive = pattern.match(match.string)
        return self.directive(directive) if directive else super().explicit_construct(match)

    def directive(self, match: re.Match[str]) -> tuple[list[Directive], bool]:
        block, _, start, ends_in_blank = self.state_machine.get_first_known_indented(
            match.end(), strip_top=False
        )
        node = Directive()
        node.name, node.line = match[1].lower(), start + 1
        node.argument, node.options = block[0].strip(), []
        length = _read_options(block, start, node)
        if node.name in ADMONITIONS and not node.options:  # Its text may start on the first line.
            node.argument, length = "", 0
        node.content, node.content_start = list(block[length:]), start + length
        if node.name not in _UNPARSED_DIRECTIVES and any(node.content):
            self.nested_parse(block[length:], start + length, node)
        return [node], ends_in_blank


def _read_options(block: StringList, start: int, node: Directive) -> int:
    """Read the options below a directive's first line. Return the number of lines up to its content."""
    for position in range(1, len(block)):
        if option := _OPTION.match(block[position]):
            node.options.append((start + position, option[1], option[2] or ""))
        elif node.options and block[position].startswith(" "):
            line, name, value = node.options.pop()
            node.options.append((line, name, f"{value} {block[position].strip()}"))
        else:
            return position
    return len(block)


_STATES = [type(state.__name__, (_Inert, state), {}) for state in states.state_classes]
