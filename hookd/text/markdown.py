"""Finds the blocks and the code in markdown, and turns markdown into plain text."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import pyromark

UNTICKED = re.compile(r"\s*+[-*+] \[ \] ")  # The start of a list item whose box is empty.
# Group 1 is the link's text, and group 2 is its address.
LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\(\s?(<[^<>\n]{1,500}>|[^\s()]{0,500})[^()\n]{0,200}\)")
# A code block with its fences. The group that matches holds the code, and an open block runs to the end.
# Backticks that close on the same line are inline code.
# Deeply indented tildes are no fence, because compilers underline their errors with them.
FENCED_CODE = re.compile(
    r"^[ \t]*+`{3,}+[^`\n]*+$((?s:.*?))(?:^[ \t]*+`{3,}+|\Z)|^ {0,3}~~~.*+((?s:.*?))(?:^[ \t]*+~{3,}+|\Z)",
    re.MULTILINE,
)

# The parser creates several Python objects for every mark, so a large file is read a window at a time.
_WINDOW_CHARACTERS = 100_000
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FENCE = re.compile(r" {0,3}(`{3,}+(?![^`\n]*`)|~{3,})")

# In these two patterns, whatever a group captures is text to keep. The rest of a match is removed.
_TITLE_MARKS = re.compile(
    r"\*\*|`|</?(?:a|b|i|em|strong|code|span|img|br|sup|small)\b[^<>]{0,300}>|\{#[\w-]+\}"
)
_ALL_MARKS = re.compile(
    rf"{FENCED_CODE.pattern}"
    r"|`([^`\n]++)`|<(https?://[^\s<>]++)>"  # inline code, or an address in angle brackets
    r"|^[-=*_: ]{3,}+$|\\$"  # a rule, a table's delimiter row, or a forced line break
    r"|^[ \t>]*+(?:#{1,6} |(?:[-*+]|\d{1,9}[.)]) (?:\[[ xX]\] )?)|^[ \t>]++"  # a heading, an item or a quote
    rf"|{_TITLE_MARKS.pattern}",
    re.MULTILINE,
)
_TABLE_ROW = re.compile(r"^[ \t>]*+\|.*", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_EMPHASIS = re.compile(r"(?<![^\s(])(\*|__?)(?=[^\s*_])([^*\n]{1,300}?)(?<=\S)\1(?![\w*`])")
_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_WHITESPACE = re.compile(r"[ \t\n]+")

BlockKind = Literal["heading", "code", "rule", "text"]


class Block(NamedTuple):
    kind: BlockKind
    start: int  # Lines count from 0, and `end` is excluded.
    end: int
    level: int = 0  # A heading's level, from 1 to 6.


class _Span(NamedTuple):
    tag: Any  # pyromark gives either a name, or a mapping from the name to details.
    start: int
    end: int


def strip_markdown(markdown: str, *, as_title: bool = False) -> str:
    """Return markdown as one line of plain text.

    With `as_title`, only links, bold marks, backticks, inline HTML tags, heading ids and escapes are removed.
    In a title the other marks are often meant literally, as in "1. Rename __init__". Titles are part of the
    stored vector keys, so a change to that result makes every affected record be embedded again.
    """
    text = LINK.sub(r"\1", markdown.replace("![", "["))
    if not as_title:
        text = _TABLE_ROW.sub(lambda row: row[0].replace("|", " "), text)
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _EMPHASIS.sub(r"\2", text))
    marks = _TITLE_MARKS if as_title else _ALL_MARKS
    # A backslash in code is literal, so double it to survive the removal of escapes.
    text = marks.sub(lambda mark: "".join(mark.groups("")).replace("\\", "\\\\"), text)
    return _WHITESPACE.sub(" ", _ESCAPE.sub(r"\1", text)).strip(" ")


def blocks(text: str) -> list[Block]:
    """Return the top-level blocks, in order."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found: list[Block] = []
    for top_level, _ in _parse(text):
        for tag, start, end in top_level:
            first = max(bisect_right(line_starts, start) - 1, found[-1].end if found else 0)
            last = bisect_right(line_starts, start + len(text[start:end].rstrip()) - 1)
            if first < last:
                found.append(_block(tag, first, last))
    return found


def code_spans(text: str) -> list[tuple[int, int]]:
    """Return the character ranges of code blocks and inline code, in order."""
    return [span for _, code in _parse(text) for span in code]


def without_code(text: str) -> str:
    """Remove code blocks and inline code. Every line keeps its number."""
    kept = []
    position = 0
    for start, end in code_spans(text):
        kept += [text[position:start], " ", "\n" * text.count("\n", start, end)]
        position = end
    return "".join(kept) + text[position:]


def opening_fence(line: str) -> str:
    """Return the backticks or tildes with which a line opens a code block, or "" if it opens none."""
    match = _FENCE.match(line)
    return match[1] if match else ""


def _block(tag: Any, start: int, end: int) -> Block:
    if tag == "Rule":
        return Block("rule", start, end)
    if isinstance(tag, dict) and "Heading" in tag:
        return Block("heading", start, end, int(tag["Heading"]["level"][1]))
    return Block("code" if _is_code(tag) else "text", start, end)


def _is_code(tag: Any) -> bool:
    return isinstance(tag, dict) and "CodeBlock" in tag


def _parse(text: str) -> Iterator[tuple[list[_Span], list[tuple[int, int]]]]:
    """Parse the text one window at a time, and yield each window's top-level blocks and code ranges."""
    if not text.isascii():
        # The parser's offsets count bytes. Only ASCII affects structure, so mask the other characters.
        text = _NOT_ASCII.sub("x", text)
    start, fence = 0, ""
    while start < len(text):
        end = _window_end(text, start)
        top_level, code = _read_window(fence + text[start:end], start - len(fence))
        fence = ""
        if end < len(text) and top_level:
            last = top_level[-1]
            if len(top_level) > 1 and last.start > start:
                # The last block may continue, so parse it again as the start of the next window.
                end = top_level.pop().start
            elif _is_code(last.tag) and last.end >= end - 1:
                # One code block fills the window, so open it again in the next one.
                fence = opening_fence(text[max(last.start, 0) : last.start + 20]) or "```"
                fence += "\n"
        yield (
            [span._replace(start=max(span.start, start)) for span in top_level],
            [(max(first, start), after) for first, after in code if first < end],
        )
        start = end


def _window_end(text: str, start: int) -> int:
    limit = start + _WINDOW_CHARACTERS
    return (
        len(text)
        if limit >= len(text)
        else text.rfind("\n", start + _WINDOW_CHARACTERS // 2, limit) + 1 or limit
    )


def _read_window(text: str, offset: int) -> tuple[list[_Span], list[tuple[int, int]]]:
    top_level: list[_Span] = []
    code: list[tuple[int, int]] = []
    depth = 0
    events: Any = pyromark.events_with_range(text)
    for event, byte_range in events:
        if "Text" in event:
            continue
        if "End" in event:
            depth -= 1
        elif "Start" in event:
            tag = event["Start"]
            if depth == 0:
                top_level.append(_Span(tag, offset + byte_range["start"], offset + byte_range["end"]))
            if _is_code(tag):
                code.append((offset + byte_range["start"], offset + byte_range["end"]))
            depth += 1
        elif "Code" in event:
            code.append((offset + byte_range["start"], offset + byte_range["end"]))
        elif depth == 0:
            top_level.append(_Span(event, offset + byte_range["start"], offset + byte_range["end"]))
    return top_level, code
