"""Finds the sentence in which a record rules out what a prompt asks for.

The passage that matches a request best often describes the feature, while the sentence that should stop
Claude stands elsewhere: under "Non-Goals", among the rejected options, or in a "we deliberately do not". Such
a sentence is called a ruling, and it is quoted together with the passage that matched.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from hookd.index.corpus import Corpus
from hookd.recall.render.excerpt import label_of, sentences_with_lead_ins
from hookd.records import Passage, Record, Role
from hookd.text.terms import identifier_terms, terms

_LONGEST_RULING = 320
_MOST_PASSAGES = 12  # Only those with the most of the request's terms are read.
# A term weighs from 0, if every passage has it, to 1. A ruling must share this much weight with the request,
# and also this share of the request's weight. No more is asked of a long request than `_AMPLE_WEIGHT`.
_LEAST_WEIGHT = 0.55
_LEAST_SHARE = 0.3
_AMPLE_WEIGHT = 2.0

# Every ruling has one of these. Most passages have none, and need not be split into sentences.
_NEGATION = re.compile(
    r"\bnot\b|non.?goal|n[’']t|\bdont|never|avoid|reject|out of scope|ruled out|against|forbidden|prohibited"
    r"|anti-?pattern|deliberately|intentionally"
)
_EXCLUDING_HEADING = re.compile(
    r"non[- ]?goals?|out of scope|not in scope|not (?:doing|supported)|rejected|won[’']t|anti-?patterns?"
    r"|\bdon[’']?ts?\b|\bdo not\b|\bnever\b|\bforbidden",
    re.IGNORECASE,
)
_RULES_OUT = re.compile(
    r"\b(?:(?:must|shall|should|we do|we will|deliberately|intentionally)(?: not|n[’']t)|we won[’']t"
    r"|(?:must|shall|should|we|is|are) never|we (?:deliberately|intentionally|avoid|reject)"
    r"|(?:is|are|was|were|we|been) rejected|ruled out|(?:decided|chose) (?:against|not)"
    r"|not (?:allowed|permitted)|forbidden|prohibited|out of scope)\b"
    r"|^[\W\d]*(?:never|do not|don[’']t|avoid|rejected)\b",
    re.IGNORECASE,
)


class Ruling(NamedTuple):
    passage: int
    sentence: str
    text: str  # The sentence, under the headings that say what it is.


def best_ruling(corpus: Corpus, record: Record, weights: Mapping[str, float]) -> Ruling | None:
    """Return the record's ruling that shares the most with a request, given the weights of its terms."""

    def shared(ruling: Ruling) -> float:
        found = {*terms(ruling.sentence), *identifier_terms(ruling.sentence)}
        return sum(weights.get(term, 0) for term in found)

    needed = min(max(_LEAST_WEIGHT, _LEAST_SHARE * sum(weights.values())), _AMPLE_WEIGHT)
    postings = corpus.postings(list(weights))
    passages = postings.row - corpus.starts[corpus.numbers[record.id]] - 1
    own = (passages >= 0) & (passages < len(record.passages))
    totals = np.bincount(passages[own], np.array([*weights.values()])[postings.term[own]])
    likeliest = [n for n in np.argsort(-totals)[:_MOST_PASSAGES].tolist() if totals[n] >= needed]
    best = max((each for n in likeliest for each in rulings_in(record, n)), key=shared, default=None)
    return best if best and shared(best) >= needed else None


def rulings_in(record: Record, number: int) -> Iterator[Ruling]:
    passage = record.passages[number]
    if passage.role is Role.REMOVED or not _NEGATION.search(f"{passage.heading} {passage.text}".lower()):
        return
    for lead_in, sentence in sentences_with_lead_ins(passage.text):
        if len(sentence) <= _LONGEST_RULING and (_RULES_OUT.search(sentence) or _excludes(passage, lead_in)):
            yield Ruling(number, sentence, label_of(passage) + f"{lead_in}\n{sentence}".strip())


def _excludes(passage: Passage, lead_in: str) -> bool:
    """Tell whether the nearest heading makes what is under it a ruling, as "Non-Goals" does."""
    headings = [passage.heading.rpartition(" > ")[2], *lead_in.splitlines()]
    return _EXCLUDING_HEADING.search(headings[-1]) is not None
