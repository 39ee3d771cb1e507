"""A prompt, read as a query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hookd.text.terms import terms


@dataclass(frozen=True)
class Query:
    request: str  # the person's own words
    texts: tuple[str, ...]  # to embed
    terms: tuple[str, ...]


def read_prompt(prompt: str, history: Sequence[str] = ()) -> Query | None:
    """None for what is not a query. `history` is the conversation's last few prompts, oldest first."""
    text = re.sub(r"(?s)<project-memory>.*?(</project-memory>|$)|^/\S+", "", prompt[:20_000].strip()).strip()
    if text.startswith("<task-notification>") or not terms(text):
        return None
    return read_search(text)


def read_search(text: str) -> Query:
    return Query(text[:2000], (text[:600],), tuple(dict.fromkeys(terms(text[:20_000])))[:64])
