"""Describes in numbers how closely each decision matches a change.

A shared word counts for more the rarer it is in three places: the project's code, its decisions, and software
documents at large. A "lead" is how far a record is ahead of the best of the others.
"""

import math
import posixpath
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hookd.checks.guesses.additions import Additions
from hookd.checks.guesses.names import Terms, prose_terms
from hookd.checks.guesses.scan import NameCounts
from hookd.index.corpus import Corpus, Similarities
from hookd.index.segment import Integers
from hookd.recall.ranking.vocabulary import common_rates
from hookd.records import Kind, Record, Role

CANDIDATES = 6

Values = NDArray[np.float64]

_MOST_WORDS = 400  # The rarest ones of a change.
_MOST_COUNTED_WORDS = 100  # Past this, a larger change is no likelier to matter.
_RECORD_CHARACTERS = 12_000
_RAREST_RATE = 0.0007  # A word that is not listed as common is taken to be in this share of all passages.
_USUAL_LENGTH = 400  # Of a decision, in terms.
# A project with few decisions has too few to compare with, so some unrelated ones are imagined beside them.
_IMAGINED_RECORDS, _UNRELATED_COSINE = 3, 0.15


@dataclass(frozen=True)
class CloseRecord:
    record: Record
    features: dict[str, float]
    shared: list[str]  # The terms that it shares with the change, the most telling first.


class RecordTerms(NamedTuple):
    title: Terms  # With those of the file's name.
    decision: Terms
    whole: Terms


def candidates(
    corpus: Corpus,
    additions: Additions,
    counts: NameCounts,
    await_similarities: Callable[[], Similarities | None],
) -> list[CloseRecord]:
    """Return the decisions that are closest to a change, each with its features.

    The similarities are asked for last, so that the model embeds the change while its words are counted.
    """
    numbers = corpus.derived(decision_numbers)
    if not len(numbers):
        return []
    table, word_weights = _word_features(corpus, numbers, additions, counts)
    compounds = sorted(additions.terms.compounds | additions.file_terms.compounds)
    weights = dict(zip(compounds, counts.rarity(compounds).tolist(), strict=True)) | word_weights
    closeness = table["words"]
    if (similarities := await_similarities()) is not None:
        table |= _meaning_features(corpus, numbers, similarities)
        closeness = closeness + table["meaning"]
    found = []
    for position in np.argsort(-closeness)[:CANDIDATES]:
        record = corpus.records[numbers[position]]
        features = {name: float(values[position]) for name, values in table.items()}
        features |= _record_features(record, additions, weights)
        shared = sorted(terms_of(record).whole.all.intersection(weights), key=lambda t: (-weights[t], t))
        found.append(CloseRecord(record, features, shared))
    return found


def decision_numbers(corpus: Corpus) -> Integers:
    return np.array([n for n, record in enumerate(corpus.records) if record.kind is Kind.DECISION], np.int64)


@lru_cache(maxsize=256)
def terms_of(record: Record) -> RecordTerms:
    def joined(texts: Iterable[str]) -> Terms:
        return prose_terms("\n\n".join(texts)[:_RECORD_CHARACTERS])

    stem = "" if record.is_captured else posixpath.splitext(posixpath.basename(record.source))[0]
    deciding = [passage.text for passage in record.passages if passage.role in (Role.DECISION, Role.SUMMARY)]
    rest = [passage.text for passage in record.passages if passage.text not in deciding]
    return RecordTerms(
        joined([record.title, stem]), joined(deciding), joined([record.title, *deciding, *rest])
    )


def _word_features(
    corpus: Corpus, numbers: Integers, additions: Additions, counts: NameCounts
) -> tuple[dict[str, Values], dict[str, float]]:
    """Return the features of every decision that come from single words, and the weight of each word."""
    words = sorted(additions.terms.words | additions.file_terms.words)
    words = [words[n] for n in np.argsort(counts.files_with(words), kind="stable")[:_MOST_WORDS]]
    postings = corpus.postings(words)
    record_of_posting = corpus.record_of_row[postings.row]
    places = numbers.searchsorted(record_of_posting).clip(max=len(numbers) - 1)
    times = np.zeros((len(numbers), len(words)))
    np.add.at(times, (places, postings.term), postings.times * (numbers[places] == record_of_posting))

    in_decisions = np.log((len(numbers) + 3) / ((times > 0).sum(axis=0) + 0.5)) / math.log(
        (len(numbers) + 3) / 1.5
    )
    at_large = np.log([common_rates().get(word, 0) + _RAREST_RATE for word in words]) / math.log(_RAREST_RATE)
    weights = np.sqrt(counts.rarity(words)) * in_decisions.clip(max=1) * at_large
    lengths = np.add.reduceat(corpus.row_lengths, corpus.starts[:-1])[numbers]
    presence = times / (times + 1.5 + 1.5 * lengths[:, None] / _USUAL_LENGTH)  # It saturates, as in BM25.
    match = presence @ weights / math.sqrt(weights @ weights + 0.25)
    table = {
        "words": match,
        "words lead": _lead(match, least=0),
        "record length": np.log1p(lengths / 50),
        "decisions": np.full(len(numbers), math.log(len(numbers))),
    }
    return table, dict(zip(words, weights.tolist(), strict=True))


def _meaning_features(corpus: Corpus, numbers: Integers, similarities: Similarities) -> dict[str, Values]:
    cards = similarities.rows[corpus.starts[:-1]]
    best_passages = np.maximum.reduceat(similarities.rows, corpus.starts[:-1])
    cosines = ((cards + best_passages + similarities.records) / 3)[numbers].astype(np.float64)
    usual = (cosines.sum() + _IMAGINED_RECORDS * _UNRELATED_COSINE) / (len(cosines) + _IMAGINED_RECORDS)
    return {"meaning": cosines - usual, "meaning lead": _lead(cosines, least=_UNRELATED_COSINE)}


def _record_features(record: Record, additions: Additions, weights: Mapping[str, float]) -> dict[str, float]:
    def rarest(shared: frozenset[str]) -> float:
        return max((weights.get(term, 0.0) for term in shared), default=0.0)

    terms = terms_of(record)
    in_title = terms.title.words & (additions.terms.words | additions.file_terms.words)
    return {
        "compound": rarest(terms.whole.all & additions.terms.compounds),
        "file name in title": rarest(terms.title.all & additions.file_terms.all),
        "share of title": len(in_title) / (len(terms.title.words) + 1),
        "change size": math.log1p(min(len(additions.terms.words), _MOST_COUNTED_WORDS)),
        "test": float(additions.is_test),
    }


def _lead(values: Values, least: float) -> Values:
    second, first = np.sort([least, *values])[-2:]
    lead: Values = values - np.where(values == first, second, first)
    return lead
