"""Lays a batch of records out as flat arrays, for searching by keyword and by vector.

A record takes one row for its card (its title and gist), then one row for each passage. A segment's records
and postings never change: an edit makes a new segment, so readers need no lock. Only its vectors are filled
in later.
"""

import hashlib
import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import simsimd
from numpy.typing import NDArray

from hookd.models.embedding import Floats
from hookd.records import Kind, Record, Role
from hookd.store.index_rows import Entry, Keys, Vectors
from hookd.text.items import item_terms
from hookd.text.terms import identifier_terms, label_terms, phrase_term, terms

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Packed = NDArray[np.uint64]

# A posting is one integer: 32 bits of term hash, 24 of row, 8 of count. Sorting them groups them by term.
_TERM_SHIFT, _ROW_SHIFT = 32, 8
_ROW_MASK, _COUNT_MASK = 0xFFFFFF, 0xFF
_ROWS_AT_ONCE = 4096

_CARD_CHARACTERS = 500
# Each of these marks would cost the model a token, and say nothing of the subject. Stored vectors are keyed
# by the text that is left, so a change here makes every row be embedded again.
_MARKUP = re.compile(
    r"\]\([^\s()]{0,500}\)|https?://|\[[ xX]\]|:?[-=]{2,}:?|(?<!\S)[-+>](?!\S)|[*`#|\[\]{}\"_\u2500-\u259f]"
)


class Postings(NamedTuple):
    """Parallel arrays: the query's term number `term[i]` occurs in row `row[i]`, `times[i]` times."""

    term: Integers
    row: Integers
    times: Floats


def hash_terms(terms: Iterable[str]) -> Packed:
    return np.fromiter(map(zlib.crc32, map(str.encode, terms)), np.uint64) << np.uint64(_TERM_SHIFT)


def vector_key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") >> 1


def make_entry(record: Record) -> Entry:
    rows = [Counter(terms) for terms in row_terms(record)]
    numbers = np.repeat(np.arange(len(rows), dtype=np.uint64), list(map(len, rows)))
    counts = np.fromiter(chain.from_iterable(row.values() for row in rows), np.uint64).clip(max=_COUNT_MASK)
    postings = hash_terms(chain.from_iterable(rows)) | numbers << _ROW_SHIFT | counts
    keys = np.array([vector_key(text) for text in row_texts(record)], np.int64)
    return Entry(record, keys.tobytes(), postings.tobytes())


class VectorBlock:
    """A segment's vectors from one model. They are filled in row by row, as the embedder makes them.

    Each is kept as bytes with a scale. That takes a quarter of the memory and of the time to scan, and moves
    a cosine by about 0.001.
    """

    def __init__(self, model: str, dimensions: int, starts: Integers) -> None:
        self.model = model
        self.filled: Mask = np.zeros(starts[-1], np.bool_)
        # For each record, the length of the sum of its rows' vectors.
        self.sum_lengths: Floats = np.zeros(len(starts) - 1, np.float32)
        self._bytes = np.zeros((starts[-1], dimensions), np.int8)
        self._scales: Floats = np.zeros(starts[-1], np.float32)
        self._starts = starts

    def __getitem__(self, rows: Integers | Mask | slice) -> Floats:
        return np.asarray(self._bytes[rows] * self._scales[rows, None])

    def fill(self, rows: Integers, vectors: Floats) -> None:
        self._bytes[rows], self._scales[rows] = _quantised(vectors)
        for record in np.unique(np.searchsorted(self._starts, rows, side="right") - 1):
            total = self[self._starts[record] : self._starts[record + 1]].sum(axis=0)
            self.sum_lengths[record] = np.sqrt(total @ total)
        self.filled[rows] = True

    def cosines(self, vector: Floats) -> Floats:
        """Return each row's dot product with a vector."""
        query, scale = _quantised(vector[None])
        products = simsimd.cdist(query, self._bytes, "dot", out_dtype="float32")
        return np.asarray(np.asarray(products).ravel() * (self._scales * scale))


def _quantised(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.abs(vectors).max(axis=1) / np.float32(127)
    return np.rint(vectors / np.where(scales, scales, 1)[:, None]).astype(np.int8), scales


@dataclass(eq=False)
class Segment:
    records: list[Record]
    live: Mask  # False for each record that has been replaced or removed.
    starts: Integers  # Each record's first row, and at the end the number of rows.
    keys: Keys  # Each row's vector key.
    lengths: Floats  # Each row's number of terms.
    postings: Packed  # Sorted.
    vectors: VectorBlock | None = None

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        keys = [np.frombuffer(entry.vector_keys, np.int64) for entry in entries]
        starts = np.cumsum([0, *map(len, keys)])
        postings = np.concatenate([np.frombuffer(entry.postings, np.uint64) for entry in entries])
        postings += np.repeat(starts[:-1] << _ROW_SHIFT, [len(e.postings) // 8 for e in entries]).view(
            np.uint64
        )
        lengths = np.bincount(_rows(postings), _counts(postings), starts[-1]).astype(np.float32)
        postings.sort()
        records = [entry.record for entry in entries]
        return cls(records, np.ones(len(records), np.bool_), starts, np.concatenate(keys), lengths, postings)

    @classmethod
    def merged(cls, segments: Sequence["Segment"]) -> Self:
        """Put the live records of several segments into one. It has no vectors yet."""
        parts, offset = [], 0
        for segment in segments:
            parts.append(segment._live_postings(offset))
            offset += segment.size
        postings = np.concatenate(parts)
        postings.sort()
        records = [record for segment in segments for record in segment.live_records]
        return cls(
            records,
            np.ones(len(records), np.bool_),
            np.cumsum([0, *(len(record.passages) + 1 for record in records)]),
            np.concatenate([segment.keys[segment.live_rows] for segment in segments]),
            np.concatenate([segment.lengths[segment.live_rows] for segment in segments]),
            postings,
        )

    @cached_property
    def live_records(self) -> list[Record]:
        return [self.records[index] for index in np.flatnonzero(self.live).tolist()]

    @cached_property
    def live_rows(self) -> Mask:
        return self.by_row(self.live)

    @cached_property
    def size(self) -> int:
        """The number of live rows."""
        return int(self.live_rows.sum())

    @cached_property
    def _live_numbers(self) -> Integers:
        """The number that each live row would have if the dead rows were not there."""
        return np.cumsum(self.live_rows) - 1

    def by_row(self, by_record: Sequence[bool] | Mask) -> Mask:
        """Repeat each record's flag for every one of its rows."""
        return np.repeat(by_record, np.diff(self.starts))

    def without(self, ids: Collection[str]) -> "Segment":
        live = self.live & np.array([record.id not in ids for record in self.records])
        return self if np.array_equal(live, self.live) else replace(self, live=live)

    def find(self, hashes: Packed) -> Postings:
        """Find where some terms occur. Rows are numbered as if the dead ones were not there."""
        begins = np.searchsorted(self.postings, hashes)
        sizes = np.searchsorted(self.postings, hashes | np.uint64(2**_TERM_SHIFT - 1), side="right") - begins
        term = np.repeat(np.arange(len(hashes)), sizes)
        found = self.postings[np.arange(len(term)) + np.repeat(begins - (np.cumsum(sizes) - sizes), sizes)]
        if self.size == len(self.keys):
            return Postings(term, _rows(found), _counts(found))
        live = self.live_rows[_rows(found)]
        return Postings(term[live], self._live_numbers[_rows(found[live])], _counts(found[live]))

    def vectors_of(self, model: str) -> VectorBlock | None:
        block = self.vectors
        return block if block and block.model == model else None

    def unembedded(self, model: str) -> Integers:
        block = self.vectors_of(model)
        return np.flatnonzero(self.live_rows & ~block.filled if block else self.live_rows)

    def fill(self, model: str, keys: Keys, matrix: Floats | VectorBlock, usable: Mask | None = None) -> None:
        """Copy the vectors that this segment lacks from `matrix`. Only its `usable` rows are considered."""
        rows = self.unembedded(model)
        offered = np.arange(len(keys)) if usable is None else np.flatnonzero(usable)
        rows = rows[np.isin(self.keys[rows], keys[offered])]
        if not len(rows):
            return
        offered = offered[np.argsort(keys[offered])]
        matches = offered[np.searchsorted(keys[offered], self.keys[rows])]
        block = self.vectors_of(model) or VectorBlock(model, matrix[:0].shape[1], self.starts)
        for start in range(0, len(rows), _ROWS_AT_ONCE):  # In pieces, to avoid copying a large matrix.
            piece = slice(start, start + _ROWS_AT_ONCE)
            block.fill(rows[piece], matrix[matches[piece]])
        self.vectors = block

    def embedded(self, model: str) -> Vectors | None:
        if block := self.vectors_of(model):
            rows = self.live_rows & block.filled
            return Vectors(self.keys[rows], block[rows])
        return None

    def texts_of(self, rows: Integers) -> dict[int, str]:
        """Return the text to embed for each of these rows, by its key."""
        texts: dict[int, str] = {}
        for record in dict.fromkeys((np.searchsorted(self.starts, rows, side="right") - 1).tolist()):
            keys = self.keys[self.starts[record] : self.starts[record + 1]].tolist()
            texts.update(zip(keys, row_texts(self.records[record]), strict=True))
        return {key: texts[key] for key in self.keys[rows].tolist()}

    def _live_postings(self, first_row: int) -> Packed:
        if self.size == len(self.keys):
            return self.postings + np.uint64(first_row << _ROW_SHIFT)
        postings = self.postings[self.live_rows[_rows(self.postings)]]
        moves = (self._live_numbers + first_row - np.arange(len(self.keys))) << _ROW_SHIFT
        postings += moves.view(np.uint64)[_rows(postings)]  # Adding wraps around where a row moves down.
        return postings


def _rows(postings: Packed) -> Integers:
    return (postings.view(np.int64) >> _ROW_SHIFT) & _ROW_MASK


def _counts(postings: Packed) -> Floats:
    return postings.astype(np.uint8).astype(np.float32)


def row_texts(record: Record) -> list[str]:
    """Return the text that the model embeds for each of a record's rows."""
    return [
        _card(record),
        *(_text_to_embed(f"{record.title}. {p.heading}: {p.text}") for p in record.passages),
    ]


def row_terms(record: Record) -> list[list[str]]:
    """Return the terms that each of a record's rows is found by."""
    texts = [_titles(record), *(f"{p.heading}\n{p.text}" for p in record.passages)]
    rows = [terms(text) + identifier_terms(text) for text in texts]
    rows[0] += _names(record)
    for row, passage in zip(rows[1:], record.passages, strict=True):
        row += item_terms(passage)
    return rows


def _titles(record: Record) -> str:
    """Join everything that says what a record is about: label, title, file name, tags and triggers."""
    place = "" if record.is_captured else "/".join(record.source.split("/")[-2:])
    # Other derived triggers come from the text; a generated note lists its own, outside any passage.
    listed = record.triggers if record.declares_triggers or record.kind is Kind.NOTE else ()
    return "\n".join((record.label, record.title, place, *record.tags, *listed))


def _names(record: Record) -> list[str]:
    """Return the terms by which a prompt can ask for a record, such as "ADR-7" or a trigger phrase."""
    names = label_terms(record.label)
    if record.only_when_named:
        return [*names, phrase_term(posixpath.splitext(posixpath.basename(record.source))[0])]
    return names + [phrase_term(trigger) for trigger in record.triggers if record.declares_triggers]


def _card(record: Record) -> str:
    gists = [p for p in record.passages if p.role in (Role.DECISION, Role.SUMMARY)] or record.passages
    return _text_to_embed(f"{record.title}. {gists[0].text if gists else ''}")[:_CARD_CHARACTERS]


def _text_to_embed(markdown: str) -> str:
    return " ".join(_MARKUP.sub(" ", markdown).split())
