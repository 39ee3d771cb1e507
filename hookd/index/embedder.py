"""Giving every row its vector, in the background.

Giving back the disk space of what no folder needs any more.
"""

import logging
import os
import shutil
import threading
import weakref
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from hookd.index.record_index import RecordIndex
from hookd.index.segment import Segment
from hookd.models.embedding import EmbeddingModel, Floats, ModelLoader
from hookd.priority import PROMPTS, READING, lower_this_thread
from hookd.records import Kind
from hookd.settings import ModelSettings
from hookd.store.index_tables import (
    Keys,
    Purpose,
    Vectors,
    VectorTable,
    folder_dir,
    registered_folders,
    vector_keys,
)
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError

BATCH_ROWS = 160
_FIRST_KINDS = (Kind.DECISION, Kind.RULE)
_WORKERS = min(4, max(2, (os.cpu_count() or 2) // 2))


# Unused vectors up to this share are kept: switching back to a branch then embeds nothing.
_SPARE_SHARE = 0.25

log = logging.getLogger(__name__)


class Embedder:
    def __init__(self, settings: ModelSettings) -> None:
        self._wanted = threading.Event()
        self.loader = ModelLoader(settings, on_ready=self.wake)
        self._indexes: set[RecordIndex] = set()
        self._looked_up: weakref.WeakKeyDictionary[Segment, str] = weakref.WeakKeyDictionary()
        self._tables: dict[tuple[str, Purpose], VectorTable] = {}
        self._workers = ThreadPoolExecutor(_WORKERS, "embed", initializer=lower_this_thread)
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="embedder", daemon=True)
        self._thread.start()
        self.loader.follow(settings)

    def new_index(self, purpose: Purpose) -> RecordIndex:
        """Return an empty index whose rows are embedded in the background until it is released."""
        index = RecordIndex(purpose, on_change=self.wake)
        self._indexes.add(index)
        return index

    def release(self, index: RecordIndex) -> None:
        self._indexes.discard(index)

    def wake(self) -> None:
        self._wanted.set()

    def indexes(self) -> list[RecordIndex]:
        return list(self._indexes)

    def pending(self, index: RecordIndex) -> int:
        """Rows still to embed. With no model to wait for, there is no backlog."""
        model = self.loader.model
        if model is None and self.loader.state not in ("loading", "fetching"):
            return 0
        return index.pending_embeddings(model.identity if model else "")

    def embed_now(self, index: RecordIndex) -> None:
        """Return when the shelf can be searched by meaning, or at once if there is no model."""
        if model := self.loader.wait():
            while self._step(index, model, urgent=True):
                pass

    def keep(self, index: RecordIndex, model: EmbeddingModel, vectors: Vectors) -> None:
        """Give a shelf vectors, and store them for the next time."""
        table = self.table(model, index.purpose)
        with tolerating_faults(table):
            table.add(vectors)
        index.fill(model.identity, vectors)

    def table(self, model: EmbeddingModel, purpose: Purpose) -> VectorTable:
        table = VectorTable(model.identity, model.dimensions, purpose)  # It opens nothing until it is used.
        return self._tables.setdefault((model.identity, purpose), table)

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        self._workers.shutdown(wait=False, cancel_futures=True)
        self.loader.close()
        self._thread.join(timeout=3)

    def _run(self) -> None:
        while self._wanted.wait() and not self._closed:
            self._wanted.clear()
            try:
                self._take_turns()
            except Exception:
                if not self._closed:
                    log.exception("embedding failed; it resumes with the next change or hookd sync")

    def _take_turns(self) -> None:
        """A batch for each shelf, so that a large project does not hold up a small one."""
        for index in self.indexes():
            if (model := self.loader.model) and self._step(index, model, urgent=False):
                self._wanted.set()

    def _step(self, index: RecordIndex, model: EmbeddingModel, urgent: bool) -> bool:
        """Embed one batch. False when there was nothing left."""
        for segment in index.segments:
            if self._looked_up.get(segment) != model.identity:
                self._reuse_stored(index, model, segment.keys[segment.unembedded(model.identity)])
                self._looked_up[segment] = model.identity
        texts = dict(_next_batch(index, model))
        if not texts:
            return False
        # Another project may have embedded the same text since the look-up above.
        for key in self._reuse_stored(index, model, np.array(list(texts), np.int64)):
            del texts[key]
        if texts:
            embedded = map(model.embed, texts.values()) if urgent else self._embed_politely(model, texts)
            self.keep(index, model, Vectors(np.array(list(texts), np.int64), np.stack(list(embedded))))
        if not urgent:
            table = self.table(model, index.purpose)
            with tolerating_faults(table):
                table.table.compact(COMPACT_AFTER_WRITES)
        return True

    def _embed_politely(self, model: EmbeddingModel, texts: dict[int, str]) -> Iterator[Floats]:
        def embed(text: str) -> Floats:
            READING.give_way()
            PROMPTS.give_way()
            return model.embed(text)

        return self._workers.map(embed, texts.values())

    def _reuse_stored(self, index: RecordIndex, model: EmbeddingModel, keys: Keys) -> set[int]:
        table = self.table(model, index.purpose)
        reused: set[int] = set()
        with tolerating_faults(table):
            for vectors in table.find(keys):
                index.fill(model.identity, vectors)
                reused.update(vectors.keys.tolist())
        return reused


def _next_batch(index: RecordIndex, model: EmbeddingModel) -> Iterator[tuple[int, str]]:
    """The newest segment first, as it holds the latest edit; in each, decisions and rules before the rest."""
    room = BATCH_ROWS
    for segment in reversed(index.segments):
        rows = segment.unembedded(model.identity)
        if not room or not len(rows):
            continue
        can_wait = np.repeat(
            [record.kind not in _FIRST_KINDS for record in segment.records], np.diff(segment.starts)
        )
        rows = rows[np.argsort(can_wait[rows], kind="stable")][:room]
        room -= len(rows)
        yield from segment.texts_of(rows).items()


@contextmanager
def tolerating_faults(vectors: VectorTable) -> Iterator[None]:
    """Stored vectors only save time: without them, embedding goes on in memory."""
    try:
        yield
    except DamagedTableError as error:
        log.warning("%s; its vectors will be made again", error)
        vectors.table.discard()
    except StoreError as error:
        log.warning("%s", error)


def sweep(embedder: Embedder, open_roots: Collection[Path]) -> None:
    closed = [root for root in registered_folders() if root not in open_roots]
    for root in [root for root in closed if not root.exists()]:
        shutil.rmtree(folder_dir(root), ignore_errors=True)
    if not (model := embedder.loader.model):
        return
    vectors = embedder.table(model, "documents")
    with tolerating_faults(vectors):
        stored = vectors.keys()  # read first: a vector stored after this is never taken for unused
        needed = [
            segment.keys[segment.live_rows] for index in embedder.indexes() for segment in index.segments
        ]
        unused = np.setdiff1d(stored, np.concatenate([stored[:0], *needed]))
        for root in closed:
            if len(unused) > len(stored) * _SPARE_SHARE:
                with suppress(StoreError):  # a damaged table is rebuilt when it is next opened
                    unused = np.setdiff1d(unused, vector_keys(root))
        if len(unused) > len(stored) * _SPARE_SHARE:
            vectors.delete(unused)
        vectors.table.compact()
