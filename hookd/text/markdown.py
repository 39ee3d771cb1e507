"""The little that hookd needs of a CommonMark parser: where blocks and code lie.

Markdown as a reader sees it, without its marks.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import pyromark

# The parser gives several Python objects for every mark, so a large file is read a window at a time.
_WINDOW = 100_000
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")

BlockKind = Literal["heading", "code", "rule", "text"]

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_TASKLISTS
_WORDS = ("Text", "Code", "InlineHtml")
_INSIDE_A_LINE = ("Emphasis", "Strong", "Link")


class Block(NamedTuple):
    kind: BlockKind
    start: int  # lines, from 0, the end excluded
    end: int
    level: int = 0  # of a heading


class _Span(NamedTuple):
    tag: Any  # as pyromark gives it: a name, or a mapping from the name to details
    start: int
    end: int


def blocks(text: str) -> list[Block]:
    """The top-level blocks, in order."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found: list[Block] = []
    for outer, _ in _parse(text):
        for tag, start, end in outer:
            first = max(bisect_right(line_starts, start) - 1, found[-1].end if found else 0)
            last = bisect_right(line_starts, start + len(text[start:end].rstrip()) - 1)
            if first < last:
                found.append(_block(tag, first, last))
    return found


def code_spans(text: str) -> list[tuple[int, int]]:
    """The character ranges of code blocks and inline code, in order."""
    return [span for _, code in _parse(text) for span in code]


def without_code(text: str) -> str:
    """The prose alone, with every line where it was."""
    kept = []
    position = 0
    for start, end in code_spans(text):
        kept += [text[position:start], " ", "\n" * text.count("\n", start, end)]
        position = end
    return "".join(kept) + text[position:]


def opening_fence(line: str) -> str:
    """The backticks or tildes with which a line opens a code block, if it does."""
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
    """For each window, its top-level blocks and its code."""
    if not text.isascii():
        text = _NOT_ASCII.sub("x", text)  # the parser counts bytes, and only ASCII gives structure
    start, fence = 0, ""
    while start < len(text):
        end = _window_end(text, start)
        outer, code = _read_window(fence + text[start:end], start - len(fence))
        fence = ""
        if end < len(text) and outer:
            last = outer[-1]
            if len(outer) > 1 and last.start > start:  # it may go on, so read it again with what follows
                end = outer.pop().start
            elif _is_code(last.tag) and last.end >= end - 1:
                fence = opening_fence(text[max(last.start, 0) : last.start + 20]) or "```"
                fence += "\n"
        yield (
            [span._replace(start=max(span.start, start)) for span in outer],
            [(max(first, start), after) for first, after in code if first < end],
        )
        start = end


def _window_end(text: str, start: int) -> int:
    limit = start + _WINDOW
    return len(text) if limit >= len(text) else text.rfind("\n", start + _WINDOW // 2, limit) + 1 or limit


def _read_window(text: str, offset: int) -> tuple[list[_Span], list[tuple[int, int]]]:
    outer: list[_Span] = []
    code: list[tuple[int, int]] = []
    depth = 0
    events: Any = pyromark.events_with_range(text)
    for event, place in events:
        if "Text" in event:
            continue
        if "End" in event:
            depth -= 1
        elif "Start" in event:
            tag = event["Start"]
            if depth == 0:
                outer.append(_Span(tag, offset + place["start"], offset + place["end"]))
            if _is_code(tag):
                code.append((offset + place["start"], offset + place["end"]))
            depth += 1
        elif "Code" in event:
            code.append((offset + place["start"], offset + place["end"]))
        elif depth == 0:
            outer.append(_Span(event, offset + place["start"], offset + place["end"]))
    return outer, code


def strip_markdown(markdown: str) -> str:
    """On one line."""
    parts = []
    for event in pyromark.events(markdown, options=_OPTIONS):
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, "")
        if kind in _WORDS:
            parts.append(str(value))
        elif kind != "Start" and value not in _INSIDE_A_LINE:
            parts.append(" ")
    return " ".join("".join(parts).split())
