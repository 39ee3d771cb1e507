"""Front matter as people save it: after a comment, doubled, unclosed or not YAML at all."""

import re
from collections.abc import Sequence

from hookd.sources.fields import Fields, parse_leniently

_CLOSERS = {"---": ("---", "..."), "+++": ("+++",)}
_MOST_BLOCKS = 3
_MOST_LINES = 500
_KEY = re.compile(r"[\"']?[A-Za-z_][\w.-]{0,40}(?: \w{1,20}){0,2}[\"']? ?[:=](?!//)")


def front_matter(lines: Sequence[str]) -> tuple[Fields, int]:
    """The fields, and how many lines they take."""
    fields = Fields()
    position = 0
    for _ in range(_MOST_BLOCKS):
        start = next((n for n in range(position, len(lines)) if lines[n].strip()), len(lines))
        if start == len(lines) or lines[start].strip() not in _CLOSERS:
            break
        body, length = _block(lines[start + 1 : start + _MOST_LINES], _CLOSERS[lines[start].strip()])
        if not length:
            break
        fields.update(parse_leniently("\n".join(body)))
        fields.is_sound &= position == 0 and length > len(body)  # neither doubled nor left open
        position = start + 1 + length
    return fields, position


def _block(lines: Sequence[str], closers: tuple[str, ...]) -> tuple[Sequence[str], int]:
    """What follows an opening line, and its length with the closing one. Nothing after a mere rule."""
    close = next((n for n, line in enumerate(lines) if line.rstrip() in closers), None)
    if close is not None and _holds_fields(lines[:close]):
        return lines[:close], close + 1
    run = next((n for n, line in enumerate(lines) if not _is_field(line)), len(lines))
    return (lines[:run], run) if run and _KEY.match(lines[0]) else ((), 0)


def _holds_fields(lines: Sequence[str]) -> bool:
    """As opposed to a document's first section, lying between two rules."""
    written = [line for line in lines if line.strip()]
    if not any(_KEY.match(line.removeprefix("# ").lstrip()) for line in written):
        return not written
    paragraphs = [
        line for before, line in zip(["", *lines], lines, strict=False) if line.strip() and not before.strip()
    ]
    if any(not _is_field(line) and not line.startswith("#") for line in paragraphs):
        return False
    return not any(line.startswith("## ") for line in paragraphs[1:])


def _is_field(line: str) -> bool:
    return bool(line.strip()) and (line.startswith((" ", "\t", "- ")) or _KEY.match(line) is not None)
