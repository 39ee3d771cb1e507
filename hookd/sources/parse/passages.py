"""Cuts a page into passages that follow its headings and keep their line numbers.

Each section is first broken into pieces that fit in a passage and have a single role. Neighbouring pieces
with the same role are then packed together, and a short section may be appended to the passage before it.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from hookd.records import Passage, Role
from hookd.sources.parse.page import Page, Section, plain_title
from hookd.sources.parse.roles import heading_name, is_boilerplate, is_link_list, role_from_label, role_of
from hookd.text.markdown import Block, opening_fence

MAX_PASSAGE = 900  # This many characters are about what the embedding model reads.
_TINY_CHARACTERS = 200  # A shorter text is too little to stand alone.

_DECORATION = re.compile(
    r"\s*+(?:(?:</?(?:a|p|div|img|br|hr|picture|source|details|center)\b[^<>]*+>"  # tags without text
    r"|\[?!\[[^\[\]]*+\]\([^()]*+\)(?:\]\([^()]*+\))?)\s*+)++"  # images and badges
    r"|\s*+(?:[-*+]|\d+\.) (?:\d+\. )?\[[^\[\]]*+\]\(#[^()]*+\)\s*+"  # an entry in a table of contents
    r"|import .{1,200} from ['\"][^'\"]*+['\"];?|\[\[?_?(?:TOC|toc)_?\]\]?|\{:[^{}]*+\}"
    r"|export const \w++ = .*[;}]|\{/\*.*\*/\}"  # MDX
)
_LINK_ENTRY = re.compile(r"\s*+(?:[-*+]|\d+\.) .{0,60}?(?:\]\(|https?://|\.md\b)")
_LONGEST_LINK_ENTRY = 300
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)]) |\|")
_DELIMITER_ROW = re.compile(r"\|[ :|-]*+")
_TABLE_PADDING = re.compile(r"(?<= ) {2,}|(?<=---)-+")
_CHOSEN_OPTION = re.compile(r"\**Chosen option\**:[* ]*[\"“]([^\"”]{1,200})", re.IGNORECASE)
_BULLETS = ("- ", "* ", "+ ")
_BREAKS = (". ", "。", "; ", ", ", " ")


@dataclass
class _Piece:
    text: str
    start: int  # Lines count from 0, and `end` is excluded.
    end: int
    role: Role


def cut_passages(
    page: Page,
    metadata_lines: Collection[int] = (),
    *,
    is_decision: bool = False,
    keep: Callable[[Section], bool] = lambda _: True,
) -> tuple[Passage, ...]:
    """Return a page's passages, without `metadata_lines` and the sections that `keep` refuses."""
    cut: list[tuple[Section, _Piece]] = []
    chosen = _chosen_option(page) if is_decision else ""
    for section in page.sections:
        headings = [above.heading for above in page.heading_path(section)]
        if not section.blocks or _is_boilerplate(page, section, is_decision) or not keep(section):
            continue
        role = role_of(headings, section.anchors, is_decision=is_decision)
        if role is Role.ALTERNATIVES and chosen and chosen in map(heading_name, headings[1:]):
            role = Role.CONSEQUENCES  # These are the pros and cons of the option that was chosen.
        pieces = _packed(_pieces(page, section, role, metadata_lines))
        if len(pieces) == 1 and cut and _should_append(*cut[-1], section, pieces[0]):
            cut[-1][1].text += f"\n\n{'#' * section.level} {section.heading}\n\n{pieces[0].text}"
            cut[-1][1].end = pieces[0].end
        else:
            cut += [(section, piece) for piece in pieces]
    return tuple(
        Passage(p.text, " > ".join(s.heading for s in page.heading_path(section)), p.start + 1, p.end, p.role)
        for section, p in cut
    )


def _is_boilerplate(page: Page, section: Section, is_decision: bool) -> bool:
    """Tell whether a section is boilerplate, such as a table of contents.

    Only its own heading counts. A table of contents has no subsections, so any that are nested under one are
    content.
    """
    if not page.heading_path(section) or not is_boilerplate(section.heading):
        return False
    name = heading_name(section.heading)
    if name == "contents":  # Without a list, it may describe the contents of a backup or a package.
        return any(_ITEM.match(page.lines[number].lstrip()) for number in page.prose(section))
    return not (is_decision and name.startswith("licen"))


def _chosen_option(page: Page) -> str:
    """Return the name in MADR's `Chosen option: "..."` line, or "" if there is no such line."""
    openings = (page.lines[block.start] for section in page.sections for block in section.blocks)
    match = next(filter(None, map(_CHOSEN_OPTION.match, openings)), None)
    return heading_name(plain_title(match[1])) if match else ""


def _should_append(first: Section, passage: _Piece, section: Section, piece: _Piece) -> bool:
    """Tell whether a section's only piece should be appended to the passage that began in section `first`.

    The two must share a role and fit together. A subsection then joins its parent, though a top-level parent
    takes it only if one of the two is tiny. A neighbouring subsection joins only if one of the two is tiny.
    """
    size = len(passage.text) + len(section.heading) + section.level + len(piece.text) + len("\n\n \n\n")
    if piece.role is not passage.role or size > MAX_PASSAGE:
        return False
    is_tiny = min(len(passage.text), len(piece.text)) < _TINY_CHARACTERS
    if first in section.ancestry:
        return is_tiny or first.parent is not None
    return is_tiny and first.parent in section.ancestry and len(first.ancestry) > 2


def _packed(pieces: Iterator[_Piece]) -> list[_Piece]:
    packed: list[_Piece] = []
    for piece in pieces:
        last = packed[-1] if packed else None
        if last and last.role is piece.role and len(last.text) + len(piece.text) + 2 <= MAX_PASSAGE:
            last.text += ("\n" if piece.start <= last.end else "\n\n") + piece.text
            last.end = piece.end
        else:
            packed.append(piece)
    return packed


def _pieces(page: Page, section: Section, section_role: Role, left_out: Collection[int]) -> Iterator[_Piece]:
    """Break a section into pieces that each have one role.

    A label such as "Alternatives:" sets the role until the next label. A label inside a bullet sets it for
    that bullet only.
    """
    default_role = section_role
    for block in section.blocks:
        if block.kind == "code":
            yield from _code_pieces(page, block, default_role)
            continue
        run: list[tuple[int, str]] = []
        role = default_role
        for number, line in _content(page, block, left_out, is_link_list(section.heading)):
            labelled = role_from_label(line, section_role)
            is_bullet = line.startswith(_BULLETS)
            if labelled and not is_bullet:
                default_role = labelled
            line_role = labelled or (default_role if is_bullet else role)
            if line_role is not role:
                yield from _text_pieces(run, role)
                run, role = [], line_role
            run.append((number, line))
        yield from _text_pieces(run, role)


def _content(
    page: Page, block: Block, left_out: Collection[int], lists_links: bool
) -> Iterator[tuple[int, str]]:
    """Yield a block's numbered lines, without metadata, decoration and the entries of a list of links."""
    for number in range(block.start, block.end):
        line = page.lines[number].rstrip()
        if not line or number in left_out or _DECORATION.fullmatch(line):
            continue
        if not (lists_links and len(line) < _LONGEST_LINK_ENTRY and _LINK_ENTRY.match(line)):
            yield number, _TABLE_PADDING.sub("", line) if line[0] == "|" else line


def _text_pieces(lines: list[tuple[int, str]], role: Role) -> Iterator[_Piece]:
    """Yield a block whole if it leaves room for a short introduction in the same passage.

    A longer block is split into its list items or table rows, and an item that is still too long into its
    lines.
    """
    if _size(lines) <= MAX_PASSAGE - _TINY_CHARACTERS:
        yield from [_joined(lines, role)] if lines else []
        return
    starts = [
        n
        for n, (_, line) in enumerate(lines)
        if n == 0 or (_ITEM.match(line) and not _DELIMITER_ROW.fullmatch(line))
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        if _size(lines[start:end]) <= MAX_PASSAGE:
            yield _joined(lines[start:end], role)
        else:
            yield from _line_pieces(lines[start:end], role, MAX_PASSAGE)


def _code_pieces(page: Page, block: Block, role: Role) -> Iterator[_Piece]:
    """Split a long code block, and give each part its own fences so that it still reads as code."""
    lines = [(number, page.lines[number].rstrip()) for number in range(block.start, block.end)]
    fence = opening_fence(lines[0][1])[:_TINY_CHARACTERS]
    is_closed = len(lines) > 1 and lines[-1][1].lstrip().startswith(fence)
    if _size(lines) <= MAX_PASSAGE and (is_closed or not fence):
        yield _joined(lines, role)
        return
    opening, closing = (lines[0][1].strip()[: len(fence) + 20], fence) if fence else ("```", "```")
    room = MAX_PASSAGE - len(opening) - len(closing) - 2
    part: list[_Piece] = []
    for piece in _line_pieces(lines[1 : -1 if is_closed else None] if fence else lines, role, room):
        if part and len(part[-1].text) + len(piece.text) < room:
            part[-1].text += "\n" + piece.text
            part[-1].end = piece.end
        elif piece.text:
            part.append(piece)
    yield from (_Piece(f"{opening}\n{p.text}\n{closing}", p.start, p.end, role) for p in part)


def _line_pieces(lines: list[tuple[int, str]], role: Role, room: int) -> Iterator[_Piece]:
    """Yield one piece for each line. A line longer than `room` is split at punctuation or a space."""
    for number, line in lines:
        start = 0
        while len(line) - start > room:
            positions = (line.rfind(mark, start + room // 2, start + room) for mark in _BREAKS)
            end = next((position + 1 for position in positions if position >= 0), start + room)
            if text := line[start:end].strip():
                yield _Piece(text, number, number + 1, role)
            start = end
        yield _Piece(line[start:].strip() if start else line, number, number + 1, role)


def _size(lines: list[tuple[int, str]]) -> int:
    return sum(len(line) + 1 for _, line in lines) - 1


def _joined(lines: list[tuple[int, str]], role: Role) -> _Piece:
    return _Piece("\n".join(line for _, line in lines), lines[0][0], lines[-1][0] + 1, role)
