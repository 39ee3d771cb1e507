"""Terms for what is matched whole: identifiers, labels and phrases. A mark keeps each apart from words."""

import re

from hookd.text.terms import stems, words

IDENTIFIER_MARK, LABEL_MARK, PHRASE_MARK = "=#~"
LONGEST_PHRASE = 5  # words; a longer one is known by its start

_COMPOUND = re.compile(
    r"(?<![A-Za-z0-9])(?:[A-Za-z0-9]++(?:(?:[-./]|::|__?)[A-Za-z0-9]++)++"  # snake_case, a.path, ERR-42
    r"|[A-Z]?+[a-z]++[A-Z][A-Za-z0-9]*+"  # camelCase
    r"|[A-Za-z]{1,6}+[0-9]{3,6}+(?![A-Za-z0-9]))"  # TS2307
)
_QUALIFIER = re.compile(r"[./:]+")
_JOINERS = str.maketrans("", "", "-_./:")
_LABEL = re.compile(r"(?<![a-z])([a-z]{1,12})[-_ :]{0,2}#?0*([0-9]{1,6})(?![0-9a-z]|\.[0-9])")


def identifier_terms(text: str) -> list[str]:
    """Each identifier, and those it is qualified by. `max_size`, `maxSize` and `--max-size` are one."""
    found = []
    for whole in _COMPOUND.findall(text):
        found.append(whole)
        if len(parts := _QUALIFIER.split(whole)) > 1:
            found += filter(_COMPOUND.fullmatch, parts)
    return [IDENTIFIER_MARK + identifier.translate(_JOINERS).lower() for identifier in found]


def label_terms(text: str) -> list[str]:
    """Whatever could be a record's label. "ADR-0032" and "adr 32" are one."""
    return [LABEL_MARK + series + number for series, number in _LABEL.findall(text.lower())]


def phrase_term(phrase: str) -> str:
    return _joined(stems(words(phrase))[:LONGEST_PHRASE])


def phrase_terms(text: str) -> list[str]:
    """Every run of words that could be a phrase."""
    run = stems(words(text))
    return [
        _joined(run[start:end])
        for start in range(len(run))
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(run)) + 1)
    ]


def _joined(run: list[str]) -> str:
    return PHRASE_MARK + " ".join(run)
