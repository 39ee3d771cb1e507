"""How a record is laid out for search: its card first, then one row for each passage."""

from hookd.records import Record, Role
from hookd.text.terms import terms

_CARD_CHARACTERS = 500


def row_texts(record: Record) -> list[str]:
    """What the model reads of each row."""
    return [_card(record), *(f"{record.title}. {p.heading}\n{p.text}" for p in record.passages)]


def row_terms(record: Record) -> list[list[str]]:
    """What each row is found by."""
    card = " ".join((record.label, record.title, *record.tags, *record.triggers))
    return [terms(card), *(terms(f"{p.heading}\n{p.text}") for p in record.passages)]


def _card(record: Record) -> str:
    telling = [p for p in record.passages if p.role in (Role.DECISION, Role.SUMMARY)] or record.passages
    return f"{record.title}. {telling[0].text if telling else ''}"[:_CARD_CHARACTERS]
