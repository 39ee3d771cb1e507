"""Computes the features by which records are ranked: numbers for how well each record matches a query.

`keyword_features` compares words, and `vector_features` compares embeddings. `collect_evidence` joins the
two, keeps only the likeliest records, and adds features of the records and of the prompt themselves.

A row is one searchable text. Each record has a first row for its title, and then one for each passage. The
names of the features are keys of data/weights.json and appear in `hookd why --numbers`, and
CONTRIBUTING.md describes them.
"""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hookd.index.corpus import Corpus
from hookd.index.segment import Integers, Mask, Postings
from hookd.models.embedding import Floats
from hookd.recall.changelogs import code_names
from hookd.recall.ranking.calibration import Mode, calibration, everyday_vectors
from hookd.recall.ranking.genre import HIGHEST_WORTH, genre_features, is_history, passage_wording
from hookd.recall.ranking.query import Query
from hookd.recall.ranking.vocabulary import CHORE, Rates, everyday_counts
from hookd.records import Record
from hookd.text.terms import LABEL_MARK, is_unspaced, words

FeatureTable = dict[str, Floats]  # For each feature's name, an array with one value for each record.

# Lengths, in terms, and rates are compared with constants and not with the corpus's own averages. That way a
# feature's value means the same in every project.
_USUAL_PASSAGE = 55
_USUAL_RECORD = 600
_RAREST = 0.0007  # A term that is in a smaller share of passages gets no more weight.
_PRIOR_ROWS = 100  # With this many rows, a project's own term rates count as much as the usual ones.
# Scales a term of a non-English query that no row has. It may be only an inflection, or a pair of characters
# that straddles two words.
_UNSEEN_FOREIGN = 0.4
_PASTE_WEIGHT = 0.5  # Scales a term that only a paste has.
_SMOOTHING = 0.25  # Keeps a query of one common word from being a perfect match.
_MOST_SHARING_A_NAME = 3  # A label or phrase that more records share identifies none of them.
_MOST_WITH_A_NAME = 8  # An identifier that more rows have picks out no entry of a changelog.
_EVERYDAY_PROMPTS = 3  # A trigger phrase is ignored if this many everyday prompts have it.

# With a paste, the request's own vector is added at this weight to the vector of request and paste together.
_REQUEST_WEIGHT = 0.5
_EVERYDAY_NEIGHBOURS = 5  # A request is compared with this many of the closest everyday prompts.
_SPREAD_PRIOR_ROWS = 30  # A spread of cosines that was measured on this many rows is trusted by half.
_USUAL_SPREAD = 0.1  # The standard deviation of the calibrated model's cosines.

# These weights only preselect the records that the ranker sees, so a rough order is enough.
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
_WORDS_IN_PASSAGE = 0.5  # The weight of keywords against the cosine, in choosing a record's best passage.
_CLOSE_PASSAGES = 3  # The kind of text decides among this many of the best passages.
# Sizes are clipped to these ranges, so that size alone never makes up for the lack of a match.
_REQUEST_WORDS = (4, 14)
_PROJECT_ROWS = (40, 10_000)
_SAYS_WE = re.compile(r"\b(?:we|our)\b", re.IGNORECASE)


@dataclass(frozen=True)
class QueryVectors:
    model: str  # An `EmbeddingModel.identity`.
    vectors: Sequence[Floats]  # One for each of `Query.all_texts`.


@dataclass(frozen=True)
class KeywordFeatures:
    rows: Floats  # Each row's BM25 score, divided by the weight of the query itself.
    records: FeatureTable


@dataclass(frozen=True)
class VectorFeatures:
    mode: Mode
    rows: Floats  # Each row's cosine, on roughly the scale of the calibrated model.
    embedded: Mask  # For each record, whether all of its rows have vectors.
    records: FeatureTable
    prompt: dict[str, float]


@dataclass(frozen=True)
class RankingFeatures:
    """All the features of the likeliest records, and of the prompt."""

    mode: Mode
    records: list[Record]
    passages: list[int]  # The number of each record's best passage.
    table: FeatureTable
    is_eligible: (
        Mask  # False for a changelog or a conversation's log that has none of the request's identifiers.
    )
    prompt: dict[str, float]


def keyword_features(corpus: Corpus, query: Query, rates: Rates) -> KeywordFeatures:
    """Score every record by the query's words. `rates` says how common each term is in other projects."""
    postings = corpus.postings(query.terms)
    weights, counts = _term_weights(corpus, query, postings, rates), _term_counts(corpus, postings)
    rows, by_passage, by_record = own = _bm25(corpus, weights, postings, counts)
    if query.background:
        found = corpus.postings(query.background.terms)
        background_weights = _term_weights(corpus, query.background, found, rates)
        background = _bm25(corpus, background_weights, found, _term_counts(corpus, found))
        rows, by_passage, by_record = (
            _blend(*pair, query.background_share) for pair in zip(own, background, strict=True)
        )
    coverage = best_by_record(corpus, _sums(postings.row, weights[postings.term], len(rows)))
    lengths = corpus.derived(_record_lengths)
    return KeywordFeatures(
        rows,
        {
            "passage words": by_passage,
            "record words": by_record,
            "share of title": _share_of_title(corpus, query, postings),
            "share of words": coverage / (weights.sum() + _SMOOTHING),
            "rare word": _rare_words(query, counts, rates, len(lengths)),
            "identifier": _identifiers(corpus, query, rates),
            "record size": np.log1p(lengths / _USUAL_PASSAGE),
            **_named_records(corpus, query),
        },
    )


def vector_features(corpus: Corpus, query: Query, embedded_query: QueryVectors) -> VectorFeatures | None:
    """Score every record by its cosines with the query. Return None if no record has all its vectors yet."""
    own, background = embedded_query.vectors[: len(query.texts)], embedded_query.vectors[len(query.texts) :]
    request, vector = own[0], _unit(own[-1] + np.float32(_REQUEST_WEIGHT) * own[0])
    if background:
        vector = _blend(vector, _unit(np.sum(background, axis=0)), query.background_share)
    found = corpus.similarities(embedded_query.model, vector)
    embedded = np.logical_and.reduceat(found.embedded, corpus.starts[:-1])
    if not embedded.any():
        return None
    if embedded_query.model == calibration().model:
        records = {"passage meaning": best_by_record(corpus, found.rows), "record meaning": found.records}
        similarity = float(np.sort(everyday_vectors() @ request)[-_EVERYDAY_NEIGHBOURS:].mean())
        return VectorFeatures(Mode.MEANING, found.rows, embedded, records, {"everyday meaning": similarity})
    # Another model's cosines have an unknown scale, so measure how far each stands out from the rest.
    known = found.rows[found.embedded]
    trust = len(known) / (len(known) + _SPREAD_PRIOR_ROWS)
    rows = (found.rows - known.mean()) * np.float32(trust * _USUAL_SPREAD / (known.std() + 1e-6))
    return VectorFeatures(Mode.KEYWORDS, rows, embedded, {"stands out": best_by_record(corpus, rows)}, {})


def collect_evidence(
    corpus: Corpus,
    query: Query,
    by_keyword: KeywordFeatures,
    by_vector: VectorFeatures | None,
    most: int,
    allowed: Mask,
) -> RankingFeatures:
    """Return the features of up to `most` of the `allowed` records, chosen by a rough score."""
    table, prompt = by_keyword.records, _prompt_features(query)
    if by_vector:
        table, prompt, allowed = (
            table | by_vector.records,
            prompt | by_vector.prompt,
            allowed & by_vector.embedded,
        )
    rough = sum(weight * table[name] for name, weight in _ROUGH_WEIGHTS.items() if name in table) * allowed
    likeliest = np.argpartition(-rough, min(most, len(rough)) - 1)[:most]
    numbers = np.sort(likeliest[rough[likeliest] > 0])
    records = [corpus.records[number] for number in numbers]
    histories = np.array(list(map(is_history, records)), np.bool_)
    entries = [
        _passage_with_name(corpus, number, query) if history else None
        for number, history in zip(numbers, histories, strict=True)
    ]
    passages = [
        _best_passage(corpus, number, by_keyword, by_vector) if entry is None else entry
        for number, entry in zip(numbers, entries, strict=True)
    ]
    return RankingFeatures(
        by_vector.mode if by_vector else Mode.KEYWORDS,
        records,
        passages,
        {name: values[numbers] for name, values in table.items()}
        | _record_features(corpus, records, passages)
        | {"chore": _chores(query, records, passages)},
        ~histories | np.array([entry is not None for entry in entries], np.bool_),
        prompt,
    )


def request_weights(corpus: Corpus, query: Query, rates: Rates) -> dict[str, float]:
    """Return how rare each of the request's own terms is in this project, from 0 to 1."""
    own = replace(query, terms=tuple(t for t in (*query.terms, *query.identifiers) if t not in query.pasted))
    weights = _term_weights(corpus, own, corpus.postings(own.terms), rates)
    return dict(zip(own.terms, weights.tolist(), strict=True))


def best_by_record(corpus: Corpus, rows: Floats) -> Floats:
    """Reduce one score for each row to the best score of each record."""
    return np.maximum.reduceat(rows, corpus.starts[:-1])


def _blend(own: Floats, background: Floats, share: float) -> Floats:
    return np.asarray((1 - share) * own + share * background, np.float32)


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


@dataclass(frozen=True)
class _TermCounts:
    """Postings summed by record: record `record[i]` has term `term[i]`, and has it `times[i]` times."""

    term: Integers
    record: Integers
    times: Floats
    record_count: Integers  # The number of records that have that term.


def _term_counts(corpus: Corpus, postings: Postings) -> _TermCounts:
    records = corpus.record_of_row[postings.row]
    starts = np.flatnonzero(np.diff(postings.term * len(corpus.records) + records, prepend=-1))
    term = postings.term[starts]
    return _TermCounts(
        term, records[starts], np.add.reduceat(postings.times, starts), np.bincount(term)[term]
    )


def _bm25(
    corpus: Corpus, weights: Floats, postings: Postings, counts: _TermCounts
) -> tuple[Floats, Floats, Floats]:
    """Return the score of each row, of each record's best row, and of each record as a whole."""
    weights = weights / np.float32(math.sqrt(weights @ weights + _SMOOTHING))
    saturation = 0.3 + 0.9 * corpus.row_lengths[postings.row] / _USUAL_PASSAGE  # k1 = 1.2 and b = 0.75.
    in_row = weights[postings.term] * postings.times / (postings.times + saturation)
    rows = _sums(postings.row, in_row, len(corpus.row_lengths))
    lengths = corpus.derived(_record_lengths)
    saturation = 1.5 + 1.5 * lengths[counts.record] / _USUAL_RECORD  # k1 = 3 and b = 0.5.
    in_record = weights[counts.term] * counts.times / (counts.times + saturation)
    return rows, best_by_record(corpus, rows), _sums(counts.record, in_record, len(lengths))


def _term_weights(corpus: Corpus, query: Query, postings: Postings, rates: Rates) -> Floats:
    """Weigh each term by its rarity in this project. A small project relies more on the usual rates."""
    usual = np.array([rates.get(term, _RAREST) for term in query.terms], np.float32)
    rows_with = np.bincount(postings.term, minlength=len(usual)).astype(np.float32)
    weights = _rarity((rows_with + _PRIOR_ROWS * usual) / (len(corpus.row_lengths) + _PRIOR_ROWS))
    if not query.is_english:
        weights[rows_with == 0] *= _UNSEEN_FOREIGN
    return weights * _source_weights(query, query.terms)


def _share_of_title(corpus: Corpus, query: Query, postings: Postings) -> Floats:
    title_rows = corpus.starts[:-1]
    posting_weights = _source_weights(query, query.terms)[postings.term] * postings.times
    found = _sums(postings.row, posting_weights, len(corpus.row_lengths))
    return np.asarray(found[title_rows] / (corpus.row_lengths[title_rows] + 1))


def _rare_words(query: Query, counts: _TermCounts, rates: Rates, size: int) -> Floats:
    """Score words that neither software documents nor everyday prompts use.

    This is for English only. In another language, every word would seem rare.
    """
    is_rare = [
        query.is_english and term not in rates and term not in everyday_counts() for term in query.terms
    ]
    weights = _source_weights(query, query.terms) * np.array(is_rare, np.float32)
    found = np.zeros(size, np.float32)
    np.maximum.at(found, counts.record, weights[counts.term] / np.sqrt(counts.record_count, dtype=np.float32))
    return found


def _identifiers(corpus: Corpus, query: Query, rates: Rates) -> Floats:
    counts = _term_counts(corpus, corpus.postings(query.identifiers))
    usual = np.array([rates.get(term, _RAREST) for term in query.identifiers], np.float32)
    weights = (_rarity(usual) * _source_weights(query, query.identifiers))[counts.term] / np.sqrt(
        counts.record_count
    )
    return np.log1p(_sums(counts.record, weights * counts.times / (counts.times + 0.5), len(corpus.records)))


def _named_records(corpus: Corpus, query: Query) -> FeatureTable:
    """Mark the records that the request names, by a label such as "ADR-32" or by a trigger phrase."""
    counts = _term_counts(corpus, corpus.postings(query.names))
    labels, phrases = np.zeros((2, len(corpus.records)), np.float32)
    few = counts.record_count <= _MOST_SHARING_A_NAME
    for term, number in zip(counts.term[few].tolist(), counts.record[few].tolist(), strict=True):
        mark, name = query.names[term][0], query.names[term][1:]
        if mark == LABEL_MARK:
            labels[number] = 1
        elif everyday_counts()[name] < _EVERYDAY_PROMPTS or corpus.records[number].only_when_named:
            phrases[number] = 1
    return {"label": labels, "trigger": phrases}


def _source_weights(query: Query, found: Sequence[str]) -> Floats:
    """Return 1 for each term of the request, and less for one from a paste."""
    return np.array([_PASTE_WEIGHT if term in query.pasted else 1 for term in found], np.float32)


def _rarity(rates: Floats) -> Floats:
    """Map rates to a scale from 0, for a term that is in every passage, to 1 for the rarest."""
    return np.asarray(np.log(rates.clip(_RAREST)) / math.log(_RAREST))


def _record_lengths(corpus: Corpus) -> Floats:
    return np.add.reduceat(corpus.row_lengths, corpus.starts[:-1])


def _sums(indexes: Integers, values: NDArray[np.floating], size: int) -> Floats:
    return np.bincount(indexes, values, size).astype(np.float32)


def _best_passage(
    corpus: Corpus, number: int, by_keyword: KeywordFeatures, by_vector: VectorFeatures | None
) -> int:
    """Return the passage that matches best. In a close call, a rule beats prose, and prose beats commands."""
    rows = slice(corpus.starts[number] + 1, corpus.starts[number + 1])
    scores = _WORDS_IN_PASSAGE * by_keyword.rows[rows] + (by_vector.rows[rows] if by_vector else 0)
    best, best_score = 0, 0.0
    for passage in (-scores).argsort()[:_CLOSE_PASSAGES].tolist():
        if (score := float(scores[passage])) * HIGHEST_WORTH <= best_score:
            break  # Reading a passage's wording takes time, and this one cannot win.
        if (score := score * passage_wording(corpus, corpus.records[number], passage).worth) > best_score:
            best, best_score = passage, score
    return best


def _passage_with_name(corpus: Corpus, number: int, query: Query) -> int | None:
    """Return the record's first passage with the rarest of the request's names in code, if it has any."""
    postings = corpus.postings(code_names(query.subject))
    rows_with = np.bincount(postings.term)[postings.term]
    passages = postings.row - corpus.starts[number] - 1
    usable = (
        (corpus.record_of_row[postings.row] == number) & (passages >= 0) & (rows_with <= _MOST_WITH_A_NAME)
    )
    return int(passages[usable][rows_with[usable].argmin()]) if usable.any() else None


def _record_features(corpus: Corpus, records: list[Record], passages: list[int]) -> FeatureTable:
    # The more rows a project has, the better its best row matches by chance, so its size counts against a
    # record. A captured memory was stored on purpose, so only the other memories count against it.
    competing_rows = [
        corpus.derived(_memory_rows) if r.is_captured else len(corpus.row_lengths) for r in records
    ]
    rows = [
        genre | {"listing": passage_wording(corpus, record, number).listing if record.passages else 0.0}
        for record, number, genre in zip(records, passages, genre_features(corpus, records), strict=True)
    ]
    table = {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]} if rows else {}
    return table | {"project size": np.log(np.clip(competing_rows, *_PROJECT_ROWS)).astype(np.float32)}


def _chores(query: Query, records: list[Record], passages: list[int]) -> Floats:
    """Mark every record if the request is a chore, except one whose title or heading is about that chore."""
    asked = {word.lower() for word in CHORE.findall(query.subject)}
    if not asked:
        return np.zeros(len(records), np.float32)
    headings = (
        f"{record.title} {record.passages[number].heading if record.passages else ''}".lower()
        for record, number in zip(records, passages, strict=True)
    )
    return np.array([asked.isdisjoint(CHORE.findall(heading)) for heading in headings], np.float32)


def _memory_rows(corpus: Corpus) -> int:
    return sum(len(record.passages) + 1 for record in corpus.records if record.is_captured)


def _prompt_features(query: Query) -> dict[str, float]:
    own = [term for term in query.terms if term not in query.pasted] or query.terms
    length = sum(0.5 if is_unspaced(word) else 1 for word in words(query.subject))
    return {
        "request length": math.log(np.clip(length, *_REQUEST_WORDS)),
        "says we": float(_SAYS_WE.search(query.request) is not None),
        "in conversation": float(query.background is not None),
        "everyday words": statistics.fmean([math.log1p(everyday_counts()[term]) for term in own] or [0]),
    }
