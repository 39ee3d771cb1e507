"""Finds the memory that a new one repeats, word for word or nearly."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.record_index import RecordIndex
from hookd.index.segment import row_texts, vector_key
from hookd.memories.scope import MemoryScope
from hookd.memory_format.model import Memory
from hookd.memory_format.sanitize import amend
from hookd.models.embedding import EmbeddingModel, Floats
from hookd.protocol.memories import Remember
from hookd.records import Record, Tier
from hookd.sources.families.memory import to_record
from hookd.text.clean import visible
from hookd.text.terms import terms

# Two memories are near-duplicates if they reach either of these.
_NEAR_COSINE = 0.8
_NEAR_SHARE_OF_TERMS = 0.6


def exact_repeat(text: str, live: Collection[Memory]) -> Memory | None:
    """Return the memory with the same words, however they are spaced. A superseded one does not count."""
    wanted = _words(text)
    superseded = _superseded_by(live)
    return next((m for m in live if _words(m.text) == wanted and m.source not in superseded), None)


def merge_repeat(earlier: Memory, repeat: Memory, request: Remember) -> Memory:
    """Add a repeat's tags, globs and superseded records to the earlier memory, and any field that was stated.

    Whoever repeats a memory wants it in use. So a temporary one's time starts again, and a deprecated one
    takes the repeat's tier.
    """
    stated = [name for name in ("type", "tier", "namespace") if getattr(request, name) is not None]
    changes = {name: getattr(repeat, name) for name in stated}
    if earlier.tier is Tier.DEPRECATED:
        changes["tier"] = repeat.tier
    changes["tags"] = earlier.tags + repeat.tags
    changes["applies_to"] = earlier.applies_to + repeat.applies_to
    changes["ranked"] = earlier.ranked or repeat.ranked
    changes["supersedes"] = earlier.supersedes + tuple(s for s in repeat.supersedes if s != earlier.source)
    memory = amend(earlier, changes).memory
    return earlier if memory == earlier and memory.tier is not Tier.TEMPORARY else memory.changed()


def near_duplicate(
    memory: Memory,
    index: RecordIndex,
    record_id: str,
    scopes: Sequence[MemoryScope],
    model: EmbeddingModel | None,
) -> Record | None:
    """Return the memory in force that is most like this one, by words or by meaning, if it is near enough.

    The memory's vector is taken from `index`, which holds it as `record_id`. Without one, only words count.
    """
    corpus = Corpus([segment for scope in scopes for segment in scope.index.segments])
    likeness = _shared_terms(to_record(memory), corpus) / _NEAR_SHARE_OF_TERMS
    if model and (vector := _first_vector(index, record_id, model)) is not None:
        cosines = corpus.similarities(model.identity, vector).rows[corpus.starts[:-1]]
        likeness = np.maximum(likeness, cosines / _NEAR_COSINE)
    left_out = {memory.source, *memory.supersedes, *_superseded_by(m for s in scopes for m in s.live())}
    near = [number for number in np.flatnonzero(likeness >= 1) if corpus.records[number].id not in left_out]
    return corpus.records[max(near, key=likeness.__getitem__)] if near else None


def _first_vector(index: RecordIndex, record_id: str, model: EmbeddingModel) -> Floats | None:
    """Return the vector of a record's first row, which sums the record up."""
    if not (record := index.get(record_id)):
        return None
    key = vector_key(row_texts(record)[0])
    for segment in index.segments:
        block = segment.vectors_of(model.identity)
        if block and len(rows := np.flatnonzero((segment.keys == key) & block.filled)):
            vector: Floats = block[rows[:1]][0]
            return vector
    return None


def _shared_terms(record: Record, corpus: Corpus) -> Floats:
    """For each record of the corpus, return the terms that both have as a share of those that either has."""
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


def _superseded_by(memories: Iterable[Memory]) -> set[str]:
    return {source for memory in memories for source in memory.supersedes}


def _words(text: str) -> list[str]:
    return (text if text.isascii() else visible(text)).split()
