"""Gives every row of every index its vector, and deletes the stored vectors that nothing needs any more."""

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

from hookd import paths
from hookd.disks import DISKS
from hookd.index.record_index import RecordIndex
from hookd.index.segment import Segment
from hookd.models.embedding import EmbeddingModel, Floats, ModelLoader
from hookd.priority import PROMPTS, READING, lower_this_thread
from hookd.records import Kind
from hookd.settings import ModelSettings
from hookd.store.index_rows import Keys, Purpose, Vectors, registered_folders
from hookd.store.index_tables import VectorTable, vector_keys
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError

BATCH_ROWS = 160
_FIRST_KINDS = (Kind.DECISION, Kind.RULE)
_WORKERS = min(4, max(2, (os.cpu_count() or 2) // 2))
_SPARE_SHARE = 0.25  # This share of unused vectors is kept, so that going back to a branch embeds nothing.

log = logging.getLogger(__name__)


class Embedder:
    """Embeds in the background, or at once for a caller who waits. Either way a text is embedded once."""

    def __init__(self, settings: ModelSettings) -> None:
        self._has_work = threading.Event()
        self.loader = ModelLoader(settings, on_ready=self.wake)
        self._indexes: set[RecordIndex] = set()
        self._looked_up: weakref.WeakKeyDictionary[Segment, str] = weakref.WeakKeyDictionary()
        self._tables: dict[tuple[str, Purpose], VectorTable] = {}
        self._claims: dict[int, threading.Event] = {}  # The keys being embedded, and when each is done.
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

    def indexes(self) -> list[RecordIndex]:
        return list(self._indexes)

    def wake(self) -> None:
        self._has_work.set()

    def pending(self, index: RecordIndex) -> int:
        """Count the rows that wait for a vector. None are waiting if no model is loaded or on its way."""
        model = self.loader.model
        if model is None and self.loader.state not in ("loading", "fetching"):
            return 0
        return index.pending_embeddings(model.identity if model else "")

    def embed_now(self, index: RecordIndex, ids: Collection[str] | None = None) -> None:
        """Return when these records, or all of them, have their vectors. With no model, return at once."""
        if model := self.loader.wait():
            while self._embed_batch(index, model, ids, in_background=False):
                pass

    def table(self, model: EmbeddingModel, purpose: Purpose) -> VectorTable:
        table = VectorTable(model.identity, model.dimensions, purpose)  # It opens nothing until it is used.
        return self._tables.setdefault((model.identity, purpose), table)

    def keep(self, index: RecordIndex, model: EmbeddingModel, vectors: Vectors) -> None:
        """Store vectors for the next time, and give them to an index."""
        table = self.table(model, index.purpose)
        with tolerating_faults(table):
            table.add(vectors)
        index.fill(model.identity, vectors)

    def close(self) -> None:
        self._closed = True
        self._has_work.set()
        self._workers.shutdown(wait=False, cancel_futures=True)
        self.loader.close()
        self._thread.join(timeout=3)

    def _run(self) -> None:
        while self._has_work.wait() and not self._closed:
            self._has_work.clear()
            try:
                self._embed_a_batch_of_each()
            except Exception:
                if not self._closed:
                    log.exception("embedding failed; it resumes with the next change or hookd sync")

    def _embed_a_batch_of_each(self) -> None:
        """The indexes take turns, so that a large project does not hold up a small one."""
        for index in self.indexes():
            if (model := self.loader.model) and self._embed_batch(index, model, None, in_background=True):
                self._has_work.set()
                table = self.table(model, index.purpose)
                with tolerating_faults(table):
                    table.table.compact(COMPACT_AFTER_WRITES)

    def _embed_batch(
        self, index: RecordIndex, model: EmbeddingModel, ids: Collection[str] | None, in_background: bool
    ) -> bool:
        """Embed one batch of rows. Return False if there were none left."""
        for segment in index.segments:
            if self._looked_up.get(segment) != model.identity:
                self._reuse_stored(index, model, segment.keys[segment.unembedded(model.identity)])
                self._looked_up[segment] = model.identity
        batch = dict(_next_batch(index, model, ids))
        with self._claiming(batch) as texts:
            # Another thread or project may have stored the same text since the look-up above.
            for key in self._reuse_stored(index, model, np.array(list(texts), np.int64)):
                del texts[key]
            if texts:
                embed = self._embed_in_background if in_background else _embed
                matrix = np.stack(list(embed(model, texts.values())))
                self.keep(index, model, Vectors(np.array(list(texts), np.int64), matrix))
        return bool(batch)

    @contextmanager
    def _claiming(self, texts: dict[int, str]) -> Iterator[dict[int, str]]:
        """Give the block the texts that no other thread is embedding. Afterwards, wait for the others."""
        done = threading.Event()
        owners = {key: self._claims.setdefault(key, done) for key in texts}
        claimed = [key for key, owner in owners.items() if owner is done]
        try:
            yield {key: texts[key] for key in claimed}
        finally:
            for key in claimed:
                del self._claims[key]
            done.set()
        for owner in owners.values():
            owner.wait()

    def _embed_in_background(self, model: EmbeddingModel, texts: Collection[str]) -> Iterator[Floats]:
        def embed(text: str) -> Floats:
            READING.give_way()
            PROMPTS.give_way()
            return model.embed(text)

        return self._workers.map(embed, texts)

    def _reuse_stored(self, index: RecordIndex, model: EmbeddingModel, keys: Keys) -> set[int]:
        """Give an index the vectors that the table already has, and return their keys."""
        table = self.table(model, index.purpose)
        reused: set[int] = set()
        with tolerating_faults(table):
            for vectors in table.find(keys):
                index.fill(model.identity, vectors)
                reused.update(vectors.keys.tolist())
        return reused


def _embed(model: EmbeddingModel, texts: Collection[str]) -> Iterator[Floats]:
    return map(model.embed, texts)


def _next_batch(
    index: RecordIndex, model: EmbeddingModel, ids: Collection[str] | None
) -> Iterator[tuple[int, str]]:
    """Yield keys and texts: the latest edits first, and within them the decisions and rules."""
    room = BATCH_ROWS
    for segment in reversed(index.segments):
        rows = segment.unembedded(model.identity)
        if not room or not len(rows):
            continue
        if ids is not None:
            rows = rows[segment.by_row([record.id in ids for record in segment.records])[rows]]
        can_wait = segment.by_row([record.kind not in _FIRST_KINDS for record in segment.records])
        rows = rows[np.argsort(can_wait[rows], kind="stable")][:room]
        room -= len(rows)
        yield from segment.texts_of(rows).items()


@contextmanager
def tolerating_faults(vectors: VectorTable) -> Iterator[None]:
    """Log a table's failure and carry on. Stored vectors only save time, so they can always be made again."""
    try:
        yield
    except DamagedTableError as error:
        log.warning("%s; its vectors will be made again", error)
        vectors.table.discard()
    except StoreError as error:
        log.warning("%s", error)


def delete_unused(embedder: Embedder, open_roots: Collection[Path]) -> None:
    """Delete the tables of folders that are gone, and the vectors that no document needs."""
    closed = [root for root in registered_folders() if root not in open_roots]
    for root in [root for root in closed if not DISKS.ask(root, root.exists, default=True)]:
        shutil.rmtree(paths.index_dir(root), ignore_errors=True)
    if not (model := embedder.loader.model):
        return
    vectors = embedder.table(model, "documents")
    with tolerating_faults(vectors):
        stored = vectors.keys()  # Read first, so that a vector stored after this is never taken for unused.
        needed = [
            segment.keys[segment.live_rows] for index in embedder.indexes() for segment in index.segments
        ]
        unused = np.setdiff1d(stored, np.concatenate([stored[:0], *needed]))
        for root in closed:
            if len(unused) > len(stored) * _SPARE_SHARE:
                with suppress(StoreError):  # A damaged table is rebuilt when it is next opened.
                    unused = np.setdiff1d(unused, vector_keys(root))
        if len(unused) > len(stored) * _SPARE_SHARE:
            vectors.delete(unused)
        vectors.table.compact()
