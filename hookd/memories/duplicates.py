"""Finding the memory that a new one repeats, or nearly does."""

from collections.abc import Collection, Iterable

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import row_texts
from hookd.memories.model import Memory
from hookd.memories.scope import MemoryScope
from hookd.models.embedding import EmbeddingModel, Floats
from hookd.records import Record
from hookd.text.clean import visible
from hookd.text.terms import terms

_NEAR_COSINE = 0.8
_NEAR_SHARE_OF_TERMS = 0.6


def exact_repeat(text: str, live: Collection[Memory]) -> Memory | None:
    """The same words, however they are spaced. One that has been superseded is history, and is not reused."""
    wanted = _words(text)
    retired = _retired(live)
    return next((m for m in live if _words(m.text) == wanted and m.source not in retired), None)


def near_duplicate(
    record: Record, scopes: Iterable[MemoryScope], model: EmbeddingModel | None
) -> Record | None:
    """The memory in force that is most like this record, by words or by meaning, if it is like enough."""
    scopes = list(scopes)
    corpus = Corpus([segment for scope in scopes for segment in scope.index.segments])
    likeness = _shared_terms(record, corpus) / _NEAR_SHARE_OF_TERMS
    if model:
        meaning = corpus.similarities(model.identity, model.embed(row_texts(record)[0]))
        likeness = np.maximum(likeness, meaning.rows[corpus.starts[:-1]] / _NEAR_COSINE)
    retired = {record.id, *record.supersedes, *_retired(m for scope in scopes for m in scope.live())}
    near = [number for number in np.flatnonzero(likeness >= 1) if corpus.records[number].id not in retired]
    return corpus.records[max(near, key=likeness.__getitem__)] if near else None


def _shared_terms(record: Record, corpus: Corpus) -> Floats:
    """For each record, the share of the two texts' terms that both have."""
    own = _terms_of(record)
    found = corpus.postings(list(own))
    hits = np.bincount(corpus.record_of_row[found.row], minlength=len(corpus.records))
    shares = np.zeros(len(corpus.records), np.float32)
    for number in np.flatnonzero(hits >= max(1, len(own) * _NEAR_SHARE_OF_TERMS)):
        other = _terms_of(corpus.records[number])
        shares[number] = len(own & other) / len(own | other)
    return shares


def _terms_of(record: Record) -> set[str]:
    return {term for passage in record.passages for term in terms(passage.text)}


def _retired(memories: Iterable[Memory]) -> set[str]:
    return {source for memory in memories for source in memory.supersedes}


def _words(text: str) -> list[str]:
    return (text if text.isascii() else visible(text)).split()
