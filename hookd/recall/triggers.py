"""The records whose trigger phrases occur in a text."""

from hookd.recall.library import Library
from hookd.records import Record
from hookd.text.terms import words

LONGEST_TEXT = 100_000


def matching_triggers(library: Library, text: str) -> list[tuple[Record, list[str]]]:
    """Each with its phrases. Those that an author declared come first, then those with the most words."""
    found = words(text[:LONGEST_TEXT])
    vocabulary, spaced = set(found), f" {' '.join(found)} "

    def occurs(phrase: str) -> bool:
        parts = words(phrase)
        return bool(parts) and vocabulary.issuperset(parts) and f" {' '.join(parts)} " in spaced

    matches = [(record, list(filter(occurs, record.triggers))) for record in library.corpus.records]
    matches = [(record, phrases) for record, phrases in matches if phrases]
    matches.sort(key=lambda match: (match[0].declares_triggers, len(words(" ".join(match[1])))), reverse=True)
    current: dict[str, tuple[Record, list[str]]] = {}
    for matched, phrases in matches:
        for record in library.in_place_of(matched):
            if not library.why_withdrawn(record):
                current.setdefault(record.id, (record, phrases))
    return list(current.values())
