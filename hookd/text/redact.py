"""Replaces credentials in text, and leaves placeholders, hashes and ordinary code alone."""

from hookd.text.credentials import Span, assignments, formats, logins

REDACTED = "[REDACTED]"


def redact(text: str) -> str:
    """Replace each credential with [REDACTED]. Every line keeps its number."""
    return _replace(text, [*formats.find(text), *logins.find(text), *assignments.find(text)])


def _replace(text: str, spans: list[Span]) -> str:
    kept = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            kept += [text[position:start], REDACTED * (start >= position)]
            kept.append("\n" * text.count("\n", max(start, position), end))
            position = end
    return "".join(kept) + text[position:]
