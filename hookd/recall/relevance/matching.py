"""What the words of a query say for each record."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hookd.index.corpus import Corpus
from hookd.index.segment import Floats, Integers, Postings
from hookd.recall.relevance.query import Query
from hookd.recall.relevance.vocabulary import Rates, everyday_counts
from hookd.text.names import LABEL_MARK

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
