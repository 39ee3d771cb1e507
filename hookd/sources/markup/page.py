"""A markdown file taken apart: front matter, then sections of blocks, with every line where it was."""

import posixpath
import re
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from hookd.sources.parse.front_matter import Fields, front_matter
from hookd.sources.parse.links import LINK
from hookd.sources.parse.roles import is_part_name
from hookd.text.clean import comment_spans, visible, without_spans
from hookd.text.markdown import Block, blocks
from hookd.text.redact import redact

LONGEST_HEADING = 200

_ANCHOR = re.compile(r"<!--\s*+(/?)anchor:\s*+([^\s>]+?)\s*-->", re.IGNORECASE)
_MARKUP = re.compile(r"\*\*|`|</?(?:a|b|i|em|strong|code|span|img|br|sup|small)\b[^<>]{0,300}>|\{#[\w-]+\}")
_PLAIN = re.compile(r"[A-Za-z0-9 :.,()&/'-]*")
_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_MOST_OPEN_ANCHORS = 8


class AnchorMark(NamedTuple):
    line: int
    closes: bool
    name: str


@dataclass(frozen=True, eq=False)
class Section:
    heading: str
    level: int  # 0 for what comes before any heading
    line: int
    parent: "Section | None" = None
    anchors: tuple[str, ...] = ()  # those open at its heading, in lower case
    blocks: list[Block] = field(default_factory=list)

    @property
    def ancestry(self) -> tuple["Section", ...]:
        """The sections that hold it, outermost first, and itself."""
        return (*self.parent.ancestry, self) if self.parent else (self,)


@dataclass(frozen=True)
class Page:
    path: str
    lines: list[str]  # cleaned and redacted
    front: Fields
    sections: list[Section]
    title_section: Section | None
    comments: tuple[str, ...]
    anchors: list[AnchorMark]
    body_start: int  # the first line after the front matter

    @property
    def title(self) -> str:
        declared = without_markup(self.front.first("title"))
        return declared or (self.title_section.heading if self.title_section else "")

    @cached_property
    def folders(self) -> list[str]:
        return self.path.split("/")[:-1]

    @cached_property
    def stem(self) -> str:
        return visible(posixpath.splitext(posixpath.basename(self.path))[0])

    def trail(self, section: Section) -> tuple[Section, ...]:
        """The headed sections from below the title down to this one."""
        ancestry = section.ancestry
        if self.title_section in ancestry:
            return ancestry[ancestry.index(self.title_section) + 1 :]
        return ancestry if section.level else ()

    def text_of(self, block: Block) -> str:
        return "\n".join(self.lines[block.start : block.end])

    def prose(self, section: Section) -> list[int]:
        """The numbers of its lines that are neither blank nor code."""
        texts = (block for block in section.blocks if block.kind == "text")
        return [n for block in texts for n in range(block.start, block.end) if self.lines[n].strip()]

    def part(self, sections: list[Section]) -> "Page":
        """Some sections as a page of their own, titled by the first."""
        return replace(self, front=Fields(), sections=sections, title_section=sections[0])


def parse_page(path: str, text: str) -> Page:
    text = visible(text).replace("\xa0", " ")
    spans = comment_spans(text)
    lines = redact(without_spans(text, spans)).split("\n")
    front, length = front_matter(lines)
    body = "\n" * length + "\n".join(lines[length:])
    anchors = _anchor_marks(text, spans)
    sections = _sections(lines, blocks(body), anchors)
    comments = tuple(text[start:end] for start, end in spans)
    return Page(path, lines, front, sections, _title_section(sections), comments, anchors, length)


def without_markup(text: str) -> str:
    """A heading or title without its markup."""
    if _PLAIN.fullmatch(text):
        return " ".join(text.split())[:LONGEST_HEADING]
    text = _MARKUP.sub("", LINK.sub(r"\1", text[: LONGEST_HEADING * 5].replace("![", "[")))
    return " ".join(visible(_ESCAPE.sub(r"\1", text)).split())[:LONGEST_HEADING]


def _anchor_marks(text: str, spans: list[tuple[int, int]]) -> list[AnchorMark]:
    marks = []
    line = position = 0
    for start, end in spans:
        if anchor := _ANCHOR.fullmatch(text, start, min(end, start + LONGEST_HEADING)):
            line += text.count("\n", position, start)
            position = start
            marks.append(AnchorMark(line, bool(anchor[1]), anchor[2].lower()))
    return marks


def _sections(lines: list[str], found: list[Block], marks: list[AnchorMark]) -> list[Section]:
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
            elif len(levels) < _MOST_OPEN_ANCHORS:
                levels[name] = block.level
        parent = next((s for s in reversed(sections[-1].ancestry) if 0 < s.level < block.level), None)
        sections.append(Section(_heading(lines, block), block.level, block.start, parent, tuple(levels)))
    return sections


def _is_underlined_text(lines: list[str], block: Block) -> bool:
    """A rule right under a table, a field or a paragraph makes a heading of it by accident."""
    first = lines[block.start]
    is_underlined = block.end - block.start > 1 and block.level == 2
    return is_underlined and (
        block.end - block.start > 2 or len(first) > LONGEST_HEADING or first.startswith(("|", "**"))
    )


def _as_text(block: Block) -> Block:
    return Block("text", block.start, block.end - 1) if block.kind == "heading" else block


def _heading(lines: list[str], block: Block) -> str:
    if block.end - block.start > 1:
        return without_markup(" ".join(lines[block.start : block.end - 1]))
    text = lines[block.start].strip().lstrip("#")
    bare = text.rstrip("#")
    return without_markup(bare if bare.endswith(" ") else text)


def _title_section(sections: list[Section]) -> Section | None:
    headed = [section for section in sections if section.heading]
    if not headed:
        return None
    top = [section for section in headed if section.level <= headed[0].level]
    if len(top) == 1 and (top[0].level == 1 or not is_part_name(top[0].heading)):
        return top[0]
    candidates = [section for section in top[:2] if section.level == 1 and not is_part_name(section.heading)]
    return next(iter(candidates), None)
