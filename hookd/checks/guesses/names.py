"""Splits code and prose into terms that can be compared with each other.

Code says `aws_iam_access_key` or `WorkQueue` where a decision says "access keys" or "work queue". So each
name gives a term for each of its words, for each two adjacent words run together, and for the whole. Prose
gives the same, and "accesskey" or "workqueu" then matches from either side.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hookd.text.terms import STOP_WORDS, stems

# A name with its qualifiers, such as `Schedulers.boundedElastic` or `actions/setup-node`.
NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,60}+(?:(?:[-./]|::|__?)[A-Za-z0-9]{1,60}+){0,12}+")

_WORD = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_QUALIFIER = re.compile(r"[./:]+")
_SEPARATOR = re.compile(r"[./:_-]+")
_PHRASE_BREAK = re.compile(r"[^\w\s`*./:'-]|[.:]\s|\n\s*\n")


class Terms(NamedTuple):
    words: frozenset[str]
    compounds: frozenset[str]  # Two or more words, run together.

    @property
    def all(self) -> frozenset[str]:
        return self.words | self.compounds


def words_of(text: str) -> list[str]:
    """Return the words of a name or a text in lower case: `parseHTTPHeader` gives parse, http and header."""
    return [word.lower() for word in _WORD.findall(text)]


def term_of(name: str) -> str:
    """Return the one term for a whole name. `django-fsm`, `django_fsm` and "Django FSM" have the same."""
    return stems(["".join(words_of(name))])[0]


@lru_cache(maxsize=8192)
def name_terms(name: str) -> Terms:
    words = words_of(name)
    if len(words) == 1:
        return Terms(_meaningful(words), frozenset())
    # A part counts as a whole too, even one such as MySQL, whose first word means nothing alone.
    parts = {*_QUALIFIER.split(name), *_SEPARATOR.split(name)}
    wholes = ["".join(part_words) for part in parts if len(part_words := words_of(part)) > 1]
    return Terms(_meaningful(words), frozenset(stems([*_pairs(words), *wholes])))


def code_terms(names: Iterable[str]) -> Terms:
    found = [name_terms(name) for name in names]
    return Terms(
        frozenset().union(*(each.words for each in found)),
        frozenset().union(*(each.compounds for each in found)),
    )


def prose_terms(text: str) -> Terms:
    """Return the terms of the names in a text, and those of its adjacent words."""
    named = code_terms(set(NAME.findall(text)))
    pairs = {pair for phrase in _PHRASE_BREAK.split(text) for pair in _pairs(words_of(phrase))}
    return Terms(named.words, named.compounds.union(stems(list(pairs))))


def _meaningful(words: list[str]) -> frozenset[str]:
    return frozenset(stems([word for word in words if _has_meaning(word)]))


def _pairs(words: list[str]) -> list[str]:
    return [one + other for one, other in pairwise(words) if _has_meaning(one) and _has_meaning(other)]


def _has_meaning(word: str) -> bool:
    return len(word) > 1 and word not in STOP_WORDS and not word.isdecimal()
