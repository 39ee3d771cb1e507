"""Removes what a person reading the rendered page would not see: invisible characters and HTML comments."""

import re
import unicodedata
from bisect import bisect_right

from hookd.text.markdown import code_spans

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # control characters, except tab and line feed
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0"  # soft hyphen and fillers
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff"  # zero width, and changes of direction
    "\ud800-\udfff\ufe00-\ufe0f\ufff0-\ufffb\ufffe\uffff"  # surrogates, variation selectors, annotations
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"  # format and tag characters
)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}m")
_COMMENT_OPEN, _COMMENT_CLOSE = "<!--", "-->"
_MAX_INDENT = 8  # how far to look back when deciding whether a comment starts its line


def clean(text: str) -> str:
    """Return the text in NFC, without invisible characters or HTML comments.

    Comments inside code are kept. Every line keeps its number.
    """
    return without_comments(visible(text))


def one_line(text: str) -> str:
    """Remove invisible characters, and join the lines with single spaces."""
    return " ".join(visible(text).split())


def visible(text: str) -> str:
    """Return the text in NFC, without invisible characters or terminal colour codes."""
    text = _INVISIBLE.sub("", _TERMINAL_COLOUR.sub("", text)).replace("\u2028", " ").replace("\u2029", " ")
    return unicodedata.normalize("NFC", text)


def without_comments(text: str) -> str:
    return without_spans(text, comment_spans(text))


def comment_spans(text: str) -> list[tuple[int, int]]:
    """Return the character ranges of the HTML comments that lie outside code.

    A comment that starts a line and is never closed hides the rest of the text, as it does when rendered.
    """
    if _COMMENT_OPEN not in text:
        return []
    code = code_spans(text)
    last_close = text.rfind(_COMMENT_CLOSE)
    spans = []
    position = 0
    while (start := text.find(_COMMENT_OPEN, position)) >= 0:
        before = bisect_right(code, start, key=lambda span: span[0]) - 1
        if before >= 0 and start < code[before][1]:
            position = code[before][1]
        elif last_close >= start + 2:
            position = text.index(_COMMENT_CLOSE, start + 2) + len(_COMMENT_CLOSE)
            spans.append((start, position))
        elif _starts_line(text, start):
            return [*spans, (start, len(text))]
        else:
            position = start + len(_COMMENT_OPEN)
    return spans


def without_spans(text: str, spans: list[tuple[int, int]]) -> str:
    """Remove the given character ranges, but keep their line breaks so that lines keep their numbers."""
    kept: list[str] = []
    position = 0
    for start, end in spans:
        kept.append(text[position:start])
        if text.endswith(("<", "<!", "<!-"), 0, start):
            kept.append(" ")  # Otherwise the two sides could join into a new comment.
        kept.append("\n" * text.count("\n", start, end))
        position = end
    return "".join(kept) + text[position:]


def _starts_line(text: str, position: int) -> bool:
    before = text[max(0, position - _MAX_INDENT) : position].rstrip(" \t")
    return before.endswith("\n") or (not before and position < _MAX_INDENT)
