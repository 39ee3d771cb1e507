"""Formats counts and shortens text for the commands, the report and the daemon."""

import unicodedata


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, as in "1 record" or "1,200 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shorten(text: str, length: int, *, at_word: bool = False) -> str:
    """Cut text to at most `length` characters, ending in an ellipsis if anything was left out."""
    if len(text) <= length:
        return text
    whole_words = text[:length].rpartition(" ")[0] if at_word else ""
    return (whole_words or text[: length - 1].rstrip()) + "…"


def width_of(text: str) -> int:
    """Return how many columns a text takes in a fixed-width font. A wide East Asian character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
