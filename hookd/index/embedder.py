"""Giving every row its vector, in the background."""

import logging
import os
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from hookd.index.model import Model
from hookd.index.model_slot import ModelSlot
from hookd.index.priority import PROMPTS, READING, lower_this_thread
from hookd.index.segment import Floats, Segment
from hookd.index.shelf import Shelf
from hookd.records import Kind
from hookd.settings.schema import ModelSettings
from hookd.store.table import COMPACT_AFTER_WRITES, DamagedTableError, StoreError
from hookd.store.vectors import Keys, Purpose, Vectors, VectorTable

BATCH_ROWS = 160
_FIRST_KINDS = (Kind.DECISION, Kind.RULE)
_WORKERS = min(4, max(2, (os.cpu_count() or 2) // 2))

log = logging.getLogger(__name__)


class Embedder:
    def __init__(self, settings: ModelSettings) -> None:
        self._wanted = threading.Event()
        self.slot = ModelSlot(settings, on_ready=self.wake)
        self._shelves: weakref.WeakSet[Shelf] = weakref.WeakSet()
        self._looked_up: weakref.WeakKeyDictionary[Segment, str] = weakref.WeakKeyDictionary()
        self._tables: dict[tuple[str, Purpose], VectorTable] = {}
        self._lock = threading.Lock()
        self._workers = ThreadPoolExecutor(_WORKERS, "embed", initializer=lower_this_thread)
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="embedder", daemon=True)
        self._thread.start()
        self.slot.follow(settings)

    def follow(self, shelf: Shelf) -> None:
        """Keep a shelf embedded for as long as it exists."""
        with self._lock:
            self._shelves.add(shelf)
        shelf.on_change = self.wake
        self.wake()

    def wake(self) -> None:
        self._wanted.set()

    def shelves(self) -> list[Shelf]:
        with self._lock:
            return list(self._shelves)

    def pending(self, shelf: Shelf) -> int:
        """Rows still to embed. With no model to wait for, there is no backlog."""
        model = self.slot.model
        if model is None and self.slot.state not in ("loading", "fetching"):
            return 0
        return shelf.pending_embeddings(model.identity if model else "")

    def embed_now(self, shelf: Shelf) -> None:
        """Return when the shelf can be searched by meaning, or at once if there is no model."""
        if model := self.slot.wait():
            while self._step(shelf, model, urgent=True):
                pass

    def keep(self, shelf: Shelf, model: Model, vectors: Vectors) -> None:
        """Give a shelf vectors, and store them for the next time."""
        table = self.table(model, shelf.purpose)
        with tolerating_faults(table):
            table.add(vectors)
        shelf.fill(model.identity, vectors)

    def table(self, model: Model, purpose: Purpose) -> VectorTable:
        with self._lock:
            if (model.identity, purpose) not in self._tables:
                self._tables[model.identity, purpose] = VectorTable(model.identity, model.dimensions, purpose)
            return self._tables[model.identity, purpose]

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        self._workers.shutdown(wait=False, cancel_futures=True)
        self.slot.close()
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
        for shelf in self.shelves():
            if (model := self.slot.model) and self._step(shelf, model, urgent=False):
                self._wanted.set()

    def _step(self, shelf: Shelf, model: Model, urgent: bool) -> bool:
        """Embed one batch. False when there was nothing left."""
        for segment in shelf.segments:
            if self._looked_up.get(segment) != model.identity:
                self._reuse_stored(shelf, model, segment.keys[segment.unembedded(model.identity)])
                self._looked_up[segment] = model.identity
        texts = dict(_next_batch(shelf, model))
        if not texts:
            return False
        # Another project may have embedded the same text since the look-up above.
        for key in self._reuse_stored(shelf, model, np.array(list(texts), np.int64)):
            del texts[key]
        if texts:
            embedded = map(model.embed, texts.values()) if urgent else self._embed_politely(model, texts)
            self.keep(shelf, model, Vectors(np.array(list(texts), np.int64), np.stack(list(embedded))))
        if not urgent:
            table = self.table(model, shelf.purpose)
            with tolerating_faults(table):
                table.table.compact(COMPACT_AFTER_WRITES)
        return True

    def _embed_politely(self, model: Model, texts: dict[int, str]) -> Iterator[Floats]:
        def embed(text: str) -> Floats:
            READING.give_way()
            PROMPTS.give_way()
            return model.embed(text)

        return self._workers.map(embed, texts.values())

    def _reuse_stored(self, shelf: Shelf, model: Model, keys: Keys) -> set[int]:
        table = self.table(model, shelf.purpose)
        reused: set[int] = set()
        with tolerating_faults(table):
            for vectors in table.find(keys):
                shelf.fill(model.identity, vectors)
                reused.update(vectors.keys.tolist())
        return reused


def _next_batch(shelf: Shelf, model: Model) -> Iterator[tuple[int, str]]:
    """The newest segment first, as it holds the latest edit; in each, decisions and rules before the rest."""
    room = BATCH_ROWS
    for segment in reversed(shelf.segments):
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
