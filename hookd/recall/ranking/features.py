"""What the words of a query say for each record.

What the meaning of a query says for each record.

Everything that is known for and against the likeliest records, in numbers.
"""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hookd.index.corpus import Corpus
from hookd.index.segment import Integers, Mask, Postings
from hookd.models.embedding import Floats
from hookd.recall.ranking.calibration import Mode, everyday_vectors
from hookd.recall.ranking.query import Query
from hookd.recall.ranking.vocabulary import CHORE, Rates, everyday_counts
from hookd.records import Kind, Record
from hookd.text.terms import LABEL_MARK, is_unspaced, words

Table = dict[str, Floats]  # by the name of the evidence, then by record

# Lengths and rates are set against constants, not the corpus, so that evidence means the same in any project.
_USUAL_PASSAGE = 55  # terms
_USUAL_RECORD = 600
_RAREST = 0.0007  # as a share of passages: anything rarer is worth no more
_PRIOR_ROWS = 100  # a project's own rates count for half once it has this many rows
_UNSEEN_FOREIGN = 0.4  # it may be only an inflection, or a pair of characters that straddles two words
_SLACK = 0.25  # keeps one common word from being a perfect match
_CROWD = 3  # a name that more records share singles none of them out
_EVERYDAY = 3  # nor does a word that so many everyday prompts have

_REQUEST_WEIGHT = 0.5  # of the request alone, on top of its part in the text that has the paste
_NEIGHBOURS = 5
_SPREAD_ROWS = 30  # a spread that was measured on this many rows is half believed
_USUAL_SPREAD = 0.1  # of the calibrated model's cosines

# A rough order is enough to choose what the ranker sees.
_ROUGH_WEIGHTS = {
    "passage meaning": 1.0,
    "record meaning": 1.0,
    "stands out": 1.0,
    "passage words": 0.6,
    "record words": 0.6,
    "identifier": 0.3,
    "label": 9.0,
    "trigger": 9.0,
}
_WORDS_IN_PASSAGE = 0.5  # against its cosine, in choosing a record's best passage
# Only within these ranges does size count, so that it never makes up for a lack of any match.
_REQUEST_WORDS = (4, 14)
_PROJECT_ROWS = (40, 10_000)
_BINDING = (Kind.DECISION, Kind.RULE, Kind.FACT, Kind.IDENTITY, Kind.PREFERENCE)
_OUR_OWN = re.compile(r"\b(?:we|our)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Matches:
    rows: Floats  # BM25, scaled by the query's own weight
    records: Table


@dataclass(frozen=True)
class _Runs:
    """Postings added up by record: `record[i]` has term `term[i]`, `times[i]` times."""

    term: Integers
    record: Integers
    times: Floats
    sharers: Integers  # how many records have that term


def match(corpus: Corpus, query: Query, rates: Rates) -> Matches:
    postings = corpus.postings(query.terms)
    weights = _weights(corpus, query, postings, rates)
    norm = np.sqrt(weights @ weights + _SLACK)
    held, size = weights[postings.term], len(corpus.row_lengths)
    saturation = 0.3 + 0.9 * corpus.row_lengths[postings.row] / _USUAL_PASSAGE  # BM25: k1 1.2, b 0.75
    rows = _sums(postings.row, held * postings.times / (postings.times + saturation) / norm, size)
    covered = _sums(postings.row, held, size)
    coverage = best_by_record(corpus, covered)

    runs, lengths = _by_record(corpus, postings), corpus.derived(_record_lengths)
    presence = runs.times / (runs.times + 1.5 + 1.5 * lengths[runs.record] / _USUAL_RECORD)  # k1 3, b 0.5
    return Matches(
        rows,
        {
            "passage words": best_by_record(corpus, rows),
            "record words": _sums(runs.record, weights[runs.term] * presence / norm, len(lengths)),
            "share of title": _share_of_title(corpus, query, postings),
            "words together": np.log1p(coverage),
            "share of words": coverage / (weights.sum() + _SLACK),
            "rare word": _rare_words(query, runs, rates, len(lengths)),
            "identifier": _identifiers(corpus, query, rates),
            "record size": np.log1p(lengths / _USUAL_PASSAGE),
            **_called(corpus, query),
        },
    )


def best_by_record(corpus: Corpus, rows: Floats) -> Floats:
    return np.maximum.reduceat(rows, corpus.starts[:-1])


def _weights(corpus: Corpus, query: Query, postings: Postings, rates: Rates) -> Floats:
    """How rare each term is here. A small project cannot tell, so it leans on what is usual elsewhere."""
    usual = np.array([rates.get(term, _RAREST) for term in query.terms], np.float32)
    rows_with = np.bincount(postings.term, minlength=len(usual)).astype(np.float32)
    weights = _rarity((rows_with + _PRIOR_ROWS * usual) / (len(corpus.row_lengths) + _PRIOR_ROWS))
    if not query.is_english:
        weights[rows_with == 0] *= _UNSEEN_FOREIGN
    return weights * _ownership(query, query.terms)


def _share_of_title(corpus: Corpus, query: Query, postings: Postings) -> Floats:
    cards, held = corpus.starts[:-1], _ownership(query, query.terms)[postings.term] * postings.times
    found = _sums(postings.row, held, len(corpus.row_lengths))
    return np.asarray(found[cards] / (corpus.row_lengths[cards] + 1))


def _rare_words(query: Query, runs: _Runs, rates: Rates, size: int) -> Floats:
    """A word that neither software documents nor everyday prompts use. In another language, all would be."""
    is_rare = [
        query.is_english and term not in rates and term not in everyday_counts() for term in query.terms
    ]
    weights = _ownership(query, query.terms) * np.array(is_rare, np.float32)
    found = np.zeros(size, np.float32)
    np.maximum.at(found, runs.record, weights[runs.term] / np.sqrt(runs.sharers, dtype=np.float32))
    return found


def _identifiers(corpus: Corpus, query: Query, rates: Rates) -> Floats:
    runs = _by_record(corpus, corpus.postings(query.identifiers))
    usual = np.array([rates.get(term, _RAREST) for term in query.identifiers], np.float32)
    weights = (_rarity(usual) * _ownership(query, query.identifiers))[runs.term] / np.sqrt(runs.sharers)
    return np.log1p(_sums(runs.record, weights * runs.times / (runs.times + 0.5), len(corpus.records)))


def _called(corpus: Corpus, query: Query) -> Table:
    """The records that the request calls for: by label, or by a phrase that their author chose."""
    runs = _by_record(corpus, corpus.postings(query.names))
    labels, phrases = np.zeros((2, len(corpus.records)), np.float32)
    few = runs.sharers <= _CROWD
    for term, number in zip(runs.term[few].tolist(), runs.record[few].tolist(), strict=True):
        mark, name = query.names[term][0], query.names[term][1:]
        if mark == LABEL_MARK:
            labels[number] = 1
        elif everyday_counts()[name] < _EVERYDAY or corpus.records[number].only_when_named:
            phrases[number] = 1
    return {"label": labels, "trigger": phrases}


def _ownership(query: Query, found: Sequence[str]) -> Floats:
    return np.array([query.borrowed.get(term, 1.0) for term in found], np.float32)


def _rarity(rates: Floats) -> Floats:
    """From 0 for a term that is everywhere to 1 for the rarest."""
    return np.asarray(np.log(rates.clip(_RAREST)) / math.log(_RAREST))


def _by_record(corpus: Corpus, postings: Postings) -> _Runs:
    records = corpus.record_of_row[postings.row]
    starts = np.flatnonzero(np.diff(postings.term * len(corpus.records) + records, prepend=-1))
    term = postings.term[starts]
    return _Runs(term, records[starts], np.add.reduceat(postings.times, starts), np.bincount(term)[term])


def _record_lengths(corpus: Corpus) -> Floats:
    return np.add.reduceat(corpus.row_lengths, corpus.starts[:-1])


def _sums(places: Integers, values: NDArray[np.floating], size: int) -> Floats:
    return np.bincount(places, values, size).astype(np.float32)


@dataclass(frozen=True)
class QueryVectors:
    model: str  # `Model.identity`
    vectors: Sequence[Floats]  # one for each of `Query.texts`


@dataclass(frozen=True)
class Closeness:
    mode: Mode
    rows: Floats  # cosines, on about the calibrated model's scale
    embedded: Mask  # by record
    records: Table
    prompt: dict[str, float]


def measure(corpus: Corpus, query: Query, meaning: QueryVectors, mode: Mode) -> Closeness | None:
    """None if no record is wholly embedded yet."""
    request, vector = meaning.vectors[0], meaning.vectors[-1]
    if query.has_paste:
        vector = vector + np.float32(_REQUEST_WEIGHT) * request
        vector /= np.linalg.norm(vector)
    found = corpus.similarities(meaning.model, vector)
    embedded = np.logical_and.reduceat(found.embedded, corpus.starts[:-1])
    if not embedded.any():
        return None
    if mode is Mode.MEANING:
        records = {"passage meaning": best_by_record(corpus, found.rows), "record meaning": found.records}
        likeness = float(np.sort(everyday_vectors() @ request)[-_NEIGHBOURS:].mean())
        return Closeness(mode, found.rows, embedded, records, {"everyday meaning": likeness})
    known = found.rows[found.embedded]
    trust = len(known) / (len(known) + _SPREAD_ROWS)
    rows = (found.rows - known.mean()) * np.float32(trust * _USUAL_SPREAD / (known.std() + 1e-6))
    return Closeness(mode, rows, embedded, {"stands out": best_by_record(corpus, rows)}, {})


@dataclass(frozen=True)
class Evidence:
    mode: Mode
    records: list[Record]
    passages: list[int]  # the best of each
    table: Table
    prompt: dict[str, float]


def gather(
    corpus: Corpus, query: Query, matches: Matches, closeness: Closeness | None, most: int, allowed: Mask
) -> Evidence:
    table, prompt = matches.records, _of_prompt(query)
    if closeness:
        table, prompt, allowed = (
            table | closeness.records,
            prompt | closeness.prompt,
            allowed & closeness.embedded,
        )
    rough = sum(weight * table[name] for name, weight in _ROUGH_WEIGHTS.items() if name in table) * allowed
    likeliest = np.argpartition(-rough, min(most, len(rough)) - 1)[:most]
    numbers = np.sort(likeliest[rough[likeliest] > 0])
    records = [corpus.records[number] for number in numbers]
    return Evidence(
        closeness.mode if closeness else Mode.KEYWORDS,
        records,
        [_best_passage(corpus, number, matches, closeness) for number in numbers],
        {name: values[numbers] for name, values in table.items()} | _of_records(corpus, records),
        prompt,
    )


def _best_passage(corpus: Corpus, number: int, matches: Matches, closeness: Closeness | None) -> int:
    rows = slice(corpus.starts[number] + 1, corpus.starts[number + 1])
    scores = _WORDS_IN_PASSAGE * matches.rows[rows] + (closeness.rows[rows] if closeness else 0)
    return int(scores.argmax()) if len(scores) else 0


def _of_records(corpus: Corpus, records: list[Record]) -> Table:
    # The more passages there are, the better the best of them matches by chance. A memory was put there on
    # purpose, so only the other memories count against it.
    rivals = [corpus.derived(_memory_rows) if r.is_captured else len(corpus.row_lengths) for r in records]
    return {
        "decision or rule": np.array([record.kind in _BINDING for record in records], np.float32),
        "task list": np.array([record.kind is Kind.TASKS for record in records], np.float32),
        "project size": np.log(np.clip(rivals, *_PROJECT_ROWS), dtype=np.float32),
    }


def _memory_rows(corpus: Corpus) -> int:
    return sum(len(record.passages) + 1 for record in corpus.records if record.is_captured)


def _of_prompt(query: Query) -> dict[str, float]:
    own = [term for term in query.terms if term not in query.borrowed] or query.terms
    length = sum(0.5 if is_unspaced(word) else 1 for word in words(query.request))
    return {
        "request length": math.log(np.clip(length, *_REQUEST_WORDS)),
        "says we": float(_OUR_OWN.search(query.request) is not None),
        "chore": float(CHORE.search(query.request) is not None),
        "everyday words": statistics.fmean([math.log1p(everyday_counts()[term]) for term in own] or [0]),
    }
