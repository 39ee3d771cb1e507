"""Finds the one entry of a changelog that names an identifier, with its version and date.

A changelog has every word of its project and rules on nothing, so it is never shown for its subject alone.
"""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from hookd.records import Kind, Record
from hookd.text.clean import one_line
from hookd.text.terms import identifier_terms, terms

_NAME = re.compile(r"(?:change[-_ ]?log\b.*|(?:changes|history|news|release[-_ ]?notes|releases)\.\w+)")
# "follow-up" and "and/or" are identifiers to the index, but nobody means a name in the code by them.
_CODE_NAME = re.compile(r"`[^`\n]{1,80}`|(?<!\S)--[\w-]+|\b\w*(?:[^\W_]_[^\W_]|[a-z][A-Z]|[A-Z]-?\d{3})\w*")
_RELEASE = re.compile(r"\d+\.\d+|\d{4}-\d\d|unreleased", re.IGNORECASE)
_ENTRY_START = re.compile(r"\n(?=[-*+] |#{1,6} )|\n\s*\n(?=\S)")
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^()]*\))?")


class ChangelogEntry(NamedTuple):
    passage: int
    release: str  # The heading above it that has the version and the date, or "".
    text: str


def is_changelog(record: Record) -> bool:
    return record.kind is Kind.DOC and bool(_NAME.fullmatch(record.source.rpartition("/")[2].lower()))


def code_names(text: str) -> list[str]:
    """Return the terms of the identifiers in a text that can only be names in code."""
    return identifier_terms(" ".join(_CODE_NAME.findall(text)))


def best_entry(record: Record, number: int, wanted: Set[str]) -> ChangelogEntry | None:
    """Return the entry of a passage that has the most wanted identifiers, and then the most wanted terms."""

    def matches(entry: ChangelogEntry) -> tuple[int, int]:
        return len(wanted & set(identifier_terms(entry.text))), len(wanted & set(terms(entry.text)))

    return max(_entries(record, number), key=matches, default=None)


def _entries(record: Record, number: int) -> Iterator[ChangelogEntry]:
    passage = record.passages[number]
    release = next(filter(_RELEASE.search, reversed(passage.heading.split(" > "))), "")
    for block in _ENTRY_START.split(passage.text):
        if block.startswith("#"):  # A passage may run on into the next release.
            heading, _, block = block.partition("\n")
            release = heading.lstrip("# ") if _RELEASE.search(heading) else release
        if block.strip():
            yield ChangelogEntry(number, one_line(_LINK.sub(r"\1", release)), block.strip())
