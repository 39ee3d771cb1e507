"""Answers a prompt that names a requirement, a task or a section by its id, as in "do T030".

This is a look-up and no guess, so it is not left to the ranker. Most specs number their items alike, so the
work is in telling which spec is meant.
"""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from hookd.index.corpus import Corpus
from hookd.recall.catalog import Catalog
from hookd.recall.ranking.gate import CERTAIN_ODDS, Candidate, Judgement, Verdict, relevance
from hookd.recall.ranking.genre import is_history
from hookd.recall.ranking.query import Query
from hookd.recall.spec_folders import active_spec
from hookd.records import Kind, Record, is_retired
from hookd.text.items import Id, Item, ids_in_prompt, items_in, series_in
from hookd.text.terms import label_terms, terms

_MOST_IDS = 8
_MOST_SPECS = 3  # If more specs than this could be meant, none is quoted.
# An id as short as "P2" or "q3" is also a word. It counts in a request of at most this many terms.
_MOST_TERMS_WITH_SHORT_ID = 4
_SHORT_ID = re.compile(r"[A-Za-z]+\d\d?")
_PADDED_NUMBER = re.compile(r"[A-Za-z-]0\d")
_MENTIONS_A_SPEC = re.compile(r"\b(?:specs?|specification|feature)\b|(?<![\w-])0\d\d\b", re.IGNORECASE)
_PLACE_AFTER_ID = re.compile(r"\d (?:in|of|from) (?:the )?([\w-]+)", re.IGNORECASE)  # "FR-030 in billing"


def with_named_items(catalog: Catalog, query: Query, judgement: Judgement, feature: str = "") -> Judgement:
    """Put first the items that a prompt names. `feature` is as for `active_spec`."""
    named: dict[str, list[Item]] = {}
    rivals: set[str] = set()
    for wanted, spelling in islice(ids_in_prompt(query.subject).items(), _MOST_IDS):
        holders = [
            each for each in _holders(catalog.corpus, wanted, spelling) if not catalog.why_hidden(each)
        ]
        if _SHORT_ID.fullmatch(spelling) and len(query.terms) > _MOST_TERMS_WITH_SHORT_ID:
            holders = [each for each in holders if _has_passed(each, judgement)]
        for record in _meant(catalog, query, holders, feature):
            if items := items_in(record, wanted):
                named.setdefault(record.id, []).extend(items)
                rivals.update(each.id for each in holders)
        # If nothing has the id, another item of its series is no answer.
        if not (holders or _is_label(catalog.corpus, spelling)) and _PADDED_NUMBER.search(spelling):
            rivals.update(each.id for each in _with_series(judgement, wanted))
    if not named:
        return replace(
            judgement, candidates=[_held(each, each.record.id in rivals) for each in judgement.candidates]
        )
    corpus, certain = catalog.corpus, relevance(CERTAIN_ODDS)
    first = [
        Candidate(
            corpus.records[corpus.numbers[key]],
            items[0].passage,
            certain,
            Verdict.QUOTE,
            {"id": 1.0},
            items=tuple(items),
        )
        for key, items in named.items()
    ]
    # The rest of the specs match by mentioning the id, or by having another item of that name.
    others = [
        _held(each, bool(each.record.spec_folder) or each.record.id in rivals)
        for each in judgement.candidates
        if each.record.id not in named
    ]
    return replace(judgement, candidates=first + others, reason="it calls for a part of a record by its id")


def _held(candidate: Candidate, is_held: bool) -> Candidate:
    return replace(candidate, verdict=Verdict.HOLD) if is_held else candidate


def _with_series(judgement: Judgement, wanted: Id) -> list[Record]:
    """Return the candidates that have items which are numbered as this one would be."""
    passed = (each.record for each in judgement.candidates if each.verdict is not Verdict.HOLD)
    return [record for record in passed if wanted.series in series_in(record)]


def _holders(corpus: Corpus, wanted: Id, spelling: str) -> list[Record]:
    """Return the records that have an item with this id."""
    found = [record for record in _records_with(corpus, [wanted.term]) if not is_history(record)]
    if not found or _is_label(corpus, spelling):
        return []
    if _PADDED_NUMBER.search(spelling):
        return found
    # "S3" and "SHA-256" may open a line too, but not as one of a numbered series.
    numbered = {record.id for record in _records_with(corpus, [each.term for each in wanted.neighbours])}
    return [record for record in found if record.id in numbered]


def _is_label(corpus: Corpus, spelling: str) -> bool:
    """ADR-7 is a record of its own, however many lists have a line on it."""
    return bool(_records_with(corpus, label_terms(spelling)))


def _records_with(corpus: Corpus, wanted: Sequence[str]) -> list[Record]:
    numbers = corpus.record_of_row[corpus.postings(wanted).row]
    return [corpus.records[number] for number in dict.fromkeys(numbers.tolist())]


def _has_passed(record: Record, judgement: Judgement) -> bool:
    return any(each.record is record and each.verdict is not Verdict.HOLD for each in judgement.candidates)


def _meant(catalog: Catalog, query: Query, holders: list[Record], feature: str) -> list[Record]:
    """Narrow down the records that have an id to those that the prompt may mean, one for each spec."""
    if len(holders) < 2:
        return holders
    active = active_spec(catalog.root, catalog.corpus.records, feature)
    asked, earlier = set(query.terms), set(query.background.terms if query.background else ())
    pointed_at = _pointed_at(query)
    was_pointed_at = _pointed_at(query.background) if query.background else set()
    clues: tuple[Callable[[Record], int], ...] = (
        lambda record: len(pointed_at & _place_terms(record)),
        lambda record: len(was_pointed_at & _place_terms(record)),
        lambda record: bool(active) and record.spec_folder == active,
        lambda record: len(asked & _place_terms(record)),
        lambda record: not is_retired(catalog.status(record)),
        lambda record: len(earlier & _place_terms(record)),
        lambda record: record.kind in (Kind.SPEC, Kind.TASKS),  # A plan or a check list only repeats an item.
    )
    for clue in clues:
        best = max(map(clue, holders))
        holders = [record for record in holders if clue(record) == best]
    # The shortest path is a spec's main document, such as spec.md beside checklists/requirements.md.
    by_spec = {_place(record): record for record in sorted(holders, key=lambda each: -len(each.source))}
    return [by_spec[place] for place in sorted(by_spec)] if len(by_spec) <= _MOST_SPECS else []


def _pointed_at(query: Query) -> set[str]:
    """Return the terms by which a request may be naming a spec, and not just using a word of its name."""
    if _MENTIONS_A_SPEC.search(query.subject):
        return set(query.terms)
    return set(terms(" ".join(_PLACE_AFTER_ID.findall(query.subject))))


def _place(record: Record) -> str:
    return record.spec_folder or posixpath.splitext(record.source)[0]


def _place_terms(record: Record) -> set[str]:
    return set(terms(posixpath.basename(_place(record)))) - {"spec"}
