"""Markdown as a reader sees it, without its marks."""

import pyromark

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_TASKLISTS
_WORDS = ("Text", "Code", "InlineHtml")
_INSIDE_A_LINE = ("Emphasis", "Strong", "Link")


def plain(markdown: str) -> str:
    """On one line."""
    parts = []
    for event in pyromark.events(markdown, options=_OPTIONS):
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, "")
        if kind in _WORDS:
            parts.append(str(value))
        elif kind != "Start" and value not in _INSIDE_A_LINE:
            parts.append(" ")
    return " ".join("".join(parts).split())
