"""How a record is laid out for search: its card first, then one row for each passage."""

import posixpath
import re

from hookd.records import Kind, Record, Role
from hookd.text.names import identifier_terms, label_terms, phrase_term
from hookd.text.terms import terms

_CARD_CHARACTERS = 500
# Each mark costs the model a token, and says nothing of the subject.
_MARKUP = re.compile(
    r"\]\([^\s()]{0,500}\)|https?://|\[[ xX]\]|:?[-=]{2,}:?|(?<!\S)[-+>](?!\S)|[*`#|\[\]{}\"_\u2500-\u259f]"
)


def row_texts(record: Record) -> list[str]:
    """What the model reads of each row."""
    return [_card(record), *(_plain(f"{record.title}. {p.heading}: {p.text}") for p in record.passages)]


def row_terms(record: Record) -> list[list[str]]:
    """What each row is found by."""
    texts = [_titles(record), *(f"{p.heading}\n{p.text}" for p in record.passages)]
    rows = [terms(text) + identifier_terms(text) for text in texts]
    rows[0] += _names(record)
    return rows


def _titles(record: Record) -> str:
    """Everything that says what the record is about."""
    place = "" if record.is_captured else "/".join(record.source.split("/")[-2:])
    # Other derived triggers come from the text; a generated note lists its own, outside any passage.
    listed = record.triggers if record.declares_triggers or record.kind is Kind.NOTE else ()
    return "\n".join((record.label, record.title, place, *record.tags, *listed))


def _names(record: Record) -> list[str]:
    """What a prompt can call it by."""
    names = label_terms(record.label)
    if record.only_when_named:
        return [*names, phrase_term(posixpath.splitext(posixpath.basename(record.source))[0])]
    return names + [phrase_term(trigger) for trigger in record.triggers if record.declares_triggers]


def _card(record: Record) -> str:
    telling = [p for p in record.passages if p.role in (Role.DECISION, Role.SUMMARY)] or record.passages
    return _plain(f"{record.title}. {telling[0].text if telling else ''}")[:_CARD_CHARACTERS]


def _plain(markdown: str) -> str:
    return " ".join(_MARKUP.sub(" ", markdown).split())
