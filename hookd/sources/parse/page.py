"""Parses a document into a page: front matter, then sections of blocks.

A page's text is markdown, whatever the file's format. It is cleaned and redacted, but every line keeps its
number. Line numbers count from 0.
"""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from hookd.settings import StatusWords
from hookd.sources.discovery.conventions import ASCIIDOC_SUFFIXES, RST_SUFFIXES
from hookd.sources.markup import asciidoc
from hookd.sources.markup.translation import Translation
from hookd.sources.parse.front_matter import Fields, parse_leniently, read_front_matter, read_mail_header
from hookd.sources.parse.roles import is_standard_heading
from hookd.sources.parse.vocabulary import Vocabulary, vocabulary_with
from hookd.text.clean import comment_spans, visible, without_spans
from hookd.text.markdown import Block, blocks, strip_markdown
from hookd.text.redact import redact

LONGEST_HEADING = 200
MAX_TEXT_BYTES = 2_000_000

_BROKEN_FRONT_MATTER = (
    "its front matter is not one closed block of valid YAML, so it was read line by line; "
    "quote any value that has a colon or starts with a symbol"
)
_EMBEDDED_FILE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=%]{200,}+")
_ANCHOR = re.compile(r"<!--\s*+(/?)anchor:\s*+([^\s>]+?)\s*-->", re.IGNORECASE)
_MAX_OPEN_ANCHORS = 8


class TooLargeError(ValueError):
    """The document has more text than hookd reads."""


class AnchorMark(NamedTuple):
    """A comment such as `<!-- ANCHOR:summary -->`. Spec Kit Memory marks regions with pairs of them."""

    line: int
    closes: bool
    name: str


@dataclass(frozen=True, eq=False)
class Section:
    """A heading and the blocks under it, up to the next heading of any level."""

    heading: str
    level: int  # 0 for the text before the first heading
    line: int
    parent: "Section | None" = None
    anchors: tuple[str, ...] = ()  # the names of the anchors that are open at its heading, in lower case
    link_names: tuple[str, ...] = ()  # the names by which other documents can link to it, in lower case
    blocks: list[Block] = field(default_factory=list)

    @property
    def ancestry(self) -> tuple["Section", ...]:
        """The sections that contain this one, outermost first, followed by this one."""
        return (*self.parent.ancestry, self) if self.parent else (self,)


@dataclass(frozen=True)
class Page:
    path: str
    lines: list[str]  # cleaned and redacted
    front: Fields  # the front matter
    sections: list[Section]
    title_section: Section | None
    comments: tuple[str, ...]  # the HTML comments that were removed from `lines`
    anchors: list[AnchorMark]
    body_start: int  # the first line after the front matter
    warning: str = ""  # what could not be read as its author meant it
    metadata: Fields = field(default_factory=Fields, kw_only=True)  # from a file beside it, such as kep.yaml
    vocabulary: Vocabulary = field(default=vocabulary_with(StatusWords()), kw_only=True)

    @cached_property
    def title(self) -> str:
        return next(iter(self.titles), "")

    @cached_property
    def titles(self) -> list[str]:
        """Every title that it is given, best first."""
        heading = self.title_section.heading if self.title_section else ""
        declared, beside = (plain_title(fields.first("title")) for fields in (self.front, self.metadata))
        return list(filter(None, (declared, heading, beside)))

    @cached_property
    def folders(self) -> list[str]:
        return self.path.split("/")[:-1]

    @cached_property
    def stem(self) -> str:
        return visible(posixpath.splitext(posixpath.basename(self.path))[0])

    def heading_path(self, section: Section) -> tuple[Section, ...]:
        """Return the sections that lead from just below the title down to this one, inclusive."""
        ancestry = section.ancestry
        if self.title_section in ancestry:
            return ancestry[ancestry.index(self.title_section) + 1 :]
        return ancestry if section.level else ()

    def text_of(self, block: Block) -> str:
        return "\n".join(self.lines[block.start : block.end])

    def prose(self, section: Section) -> list[int]:
        """Return the numbers of a section's lines that are neither blank nor code."""
        texts = (block for block in section.blocks if block.kind == "text")
        return [n for block in texts for n in range(block.start, block.end) if self.lines[n].strip()]

    def part(self, sections: list[Section]) -> "Page":
        """Return some sections as a page of their own. The first one gives it its title."""
        return replace(self, front=Fields(), metadata=Fields(), sections=sections, title_section=sections[0])


def parse_page(path: str, text: str, words: StatusWords | None = None) -> Page:
    """`words` are the user's own status words."""
    text = _EMBEDDED_FILE.sub("", text)
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise TooLargeError(f"larger than {MAX_TEXT_BYTES // 10**6} MB; split it, or add it to index.exclude")
    text = visible(text).replace("\xa0", " ")
    if path.lower().endswith(RST_SUFFIXES):
        from hookd.sources.markup import rst  # Imported late, so that only its users pay for docutils.

        page = _translated_page(path, text, rst.translate)
    elif path.lower().endswith(ASCIIDOC_SUFFIXES):
        page = _translated_page(path, text, asciidoc.translate)
    else:
        page = _markdown_page(path, text)
    return replace(page, vocabulary=vocabulary_with(words)) if words else page


def with_metadata(page: Page, text: str) -> Page:
    """Add the fields of a YAML file beside a page to its front matter. The page keeps a title of its own."""
    metadata = parse_leniently(redact(visible(text[:MAX_TEXT_BYTES]).replace("\xa0", " ")))
    front = Fields()
    front.update(page.front)
    for name in metadata.names():
        if name != "title":
            front.add(name, *metadata.values(name))
    return replace(page, front=front, metadata=metadata)


def _markdown_page(path: str, text: str) -> Page:
    spans = comment_spans(text)
    lines = redact(without_spans(text, spans)).split("\n")
    front, length = _read_top(lines)
    body = "\n" * length + "\n".join(lines[length:])
    anchors = _anchor_marks(text, spans)
    sections = _sections(lines, blocks(body), anchors, {})
    comments = tuple(text[start:end] for start, end in spans)
    warning = _front_matter_warning(path, front, lines[:length])
    return Page(
        path, lines, front, sections, _title_section(sections, front), comments, anchors, length, warning
    )


def _translated_page(path: str, text: str, translate: Callable[[Sequence[str]], Translation]) -> Page:
    source = text.split("\n")
    _, length = _read_top(source)  # Site generators put YAML above these formats too.
    translation = translate([""] * length + source[length:])
    lines = redact("\n".join(source[:length] + translation.lines[length:])).split("\n")
    front, _ = _read_top(lines[:length])
    for number in translation.field_lines:
        name, _, value = lines[number].partition(":")
        front.add(name, value)
    sections = _sections(lines, translation.blocks, [], translation.link_names)
    warning = translation.warning or _front_matter_warning(path, front, lines[:length])
    return Page(path, lines, front, sections, _title_section(sections, front), (), [], length, warning)


def _read_top(lines: Sequence[str]) -> tuple[Fields, int]:
    front, length = read_front_matter(lines)
    return (front, length) if length else read_mail_header(lines)


def _front_matter_warning(path: str, front: Fields, lines: list[str]) -> str:
    """TOML is not meant to be YAML, and neither are the unquoted globs that Cursor and Windsurf write."""
    is_editors = path.lower().endswith(".mdc") or ".cursor/rules/" in path or ".windsurf/rules/" in path
    return "" if front.is_well_formed or is_editors or "+++" in lines else _BROKEN_FRONT_MATTER


def plain_title(text: str) -> str:
    """Return a title, heading or status as visible plain text of at most LONGEST_HEADING characters."""
    plain = strip_markdown(text[: LONGEST_HEADING * 5], as_title=True)
    return " ".join(visible(plain).split())[:LONGEST_HEADING]


def _anchor_marks(text: str, spans: list[tuple[int, int]]) -> list[AnchorMark]:
    marks = []
    line = position = 0
    for start, end in spans:
        if anchor := _ANCHOR.fullmatch(text, start, min(end, start + LONGEST_HEADING)):
            line += text.count("\n", position, start)
            position = start
            marks.append(AnchorMark(line, bool(anchor[1]), anchor[2].lower()))
    return marks


def _sections(
    lines: list[str], found: list[Block], marks: list[AnchorMark], link_names: Mapping[int, tuple[str, ...]]
) -> list[Section]:
    sections = [Section("", 0, 0)]
    levels: dict[str, int] = {}  # each open anchor, with the level of its first heading
    closed = {name for _, closes, name in marks if closes}
    waiting = deque(marks)
    for block in found:
        if block.kind != "heading" or _is_underlined_text(lines, block):
            if block.kind != "rule":
                sections[-1].blocks.append(_as_text(block))
            continue
        # An anchor that is never closed ends with its section.
        levels = {name: level for name, level in levels.items() if name in closed or level < block.level}
        while waiting and waiting[0].line <= block.start:
            _, closes, name = waiting.popleft()
            if closes:
                levels.pop(name, None)
            elif len(levels) < _MAX_OPEN_ANCHORS:
                levels[name] = block.level
        parent = next((s for s in reversed(sections[-1].ancestry) if 0 < s.level < block.level), None)
        heading, names = _heading(lines, block), link_names.get(block.start, ())
        sections.append(Section(heading, block.level, block.start, parent, tuple(levels), names))
    return sections


def _is_underlined_text(lines: list[str], block: Block) -> bool:
    """Tell whether a heading is an accident.

    Markdown reads "---" directly under a table, a field or a paragraph as the underline of a heading.
    """
    first = lines[block.start]
    is_underlined = block.end - block.start > 1 and block.level == 2
    return is_underlined and (
        block.end - block.start > 2 or len(first) > LONGEST_HEADING or first.startswith(("|", "**"))
    )


def _as_text(block: Block) -> Block:
    return Block("text", block.start, block.end - 1) if block.kind == "heading" else block


def _heading(lines: list[str], block: Block) -> str:
    if block.end - block.start > 1:
        return plain_title(" ".join(lines[block.start : block.end - 1]))
    text = lines[block.start].strip().lstrip("#")
    bare = text.rstrip("#")
    return plain_title(bare if bare.endswith(" ") else text)


def _title_section(sections: list[Section], front: Fields) -> Section | None:
    """Return the section whose heading is the page's title, if there is one.

    That is the only top-level heading, or the first if it stands directly above a standard one such as
    "Context". Failing that, it is one of the first two if it has level 1. A standard heading counts only if
    it is the page's one level 1 heading.
    """
    headed = [section for section in sections if section.heading]
    if not headed:
        return None
    top = [section for section in headed if section.level <= headed[0].level]
    if len(top) == 1 and (top[0].level == 1 or not is_standard_heading(top[0].heading)):
        return top[0]
    if front.is_mail_header:  # The title is there, and each top-level heading starts a section.
        return None
    is_above_sections = top[1:] and top[1] is headed[1] and is_standard_heading(top[1].heading)
    if is_above_sections and not top[0].blocks and not is_standard_heading(top[0].heading):
        return top[0]
    candidates = [
        section for section in top[:2] if section.level == 1 and not is_standard_heading(section.heading)
    ]
    return next(iter(candidates), None)
