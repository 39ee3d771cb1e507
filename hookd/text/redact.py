"""Replaces credentials in text, and leaves placeholders, hashes and ordinary code alone."""

from collections.abc import Sequence

from hookd.text.credentials import Span, assignments, formats, logins, tables

REDACTED = "[REDACTED]"

_LONGEST_CREDENTIAL = 4000  # A private key of 4,096 bits is shorter.


def redact(text: str) -> str:
    """Replace each credential with [REDACTED]. Every line keeps its number."""
    return _replace(
        text, [*formats.find(text), *logins.find(text), *assignments.find(text), *tables.find(text)]
    )


def redact_cell(cell: str, headings: Sequence[str], first_cell: str) -> str:
    """Replace what a table's headings, or the first cell of the row, show to be a credential in a cell."""
    return _replace(cell, list(tables.in_cell(cell, headings, first_cell)))


def redact_ends(text: str, characters: int) -> str:
    """Return at most this many characters from each end of a text, redacted.

    More than that is searched, because a credential that is cut in two cannot be recognised.
    """
    searched = characters + _LONGEST_CREDENTIAL
    text = redact(text if len(text) <= 2 * searched else f"{text[:searched]}\n{text[-searched:]}")
    return text if len(text) <= 2 * characters else f"{text[:characters]}\n{text[-characters:]}"


def _replace(text: str, spans: list[Span]) -> str:
    kept = []
    position = 0
    for start, end in sorted(spans):
        if end <= position:
            continue
        if start >= position:  # Otherwise it overlaps the span before it, and they share one mark.
            kept += [text[position:start], REDACTED]
            position = start
        kept.append("\n" * text.count("\n", position, end))
        position = end
    return "".join(kept) + text[position:]
