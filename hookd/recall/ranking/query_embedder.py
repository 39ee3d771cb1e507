"""Embedding a query beside the keyword search, under the same deadline."""

import logging
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from hookd.lru import LruCache
from hookd.models.embedding import EmbeddingModel, Floats, ModelLoader
from hookd.recall.ranking.features import QueryVectors

CACHED_VECTORS = 512
PATIENCE_SECONDS = 60  # for a command, which has no deadline of its own

log = logging.getLogger(__name__)


class PendingVectors:
    """Calling it waits for the vectors, until the deadline at most."""

    def __init__(self, future: Future[QueryVectors] | None, deadline: float, is_expected: bool) -> None:
        self.was_missed = False  # it was asked for and should have been there
        self._future = future
        self._deadline = deadline
        self._is_expected = is_expected

    def __call__(self) -> QueryVectors | None:
        meaning = self._wait()
        self.was_missed = meaning is None and self._is_expected
        return meaning

    def abandon(self) -> None:
        """Work that has not begun would only hold up the next prompt."""
        if self._future:
            self._future.cancel()

    def _wait(self) -> QueryVectors | None:
        if self._future is None:
            return None
        try:
            return self._future.result(max(self._deadline - time.monotonic(), 0))
        except TimeoutError:
            return None
        except Exception as error:  # onnxruntime and tokenizers each raise their own, and may quote the text
            log.warning("the model failed on a query (%s); it was judged by keyword", type(error).__name__)
            return None


class QueryEmbedder:
    def __init__(self, loader: ModelLoader) -> None:
        self.loader = loader
        self._vectors: LruCache[tuple[str, str], Floats] = LruCache(CACHED_VECTORS)
        self._workers = ThreadPoolExecutor(min(8, max(2, os.cpu_count() or 2)), "query")

    def begin(self, texts: Sequence[str], deadline: float) -> PendingVectors:
        model = self.loader.model
        future = self._workers.submit(self._embed, model, texts) if model else None
        return PendingVectors(future, deadline, is_expected=self.loader.state != "off")

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    def _embed(self, model: EmbeddingModel, texts: Sequence[str]) -> QueryVectors:
        vectors = []
        for text in texts:
            if (vector := self._vectors.get((model.identity, text))) is None:
                vector = model.embed_query(text)
                self._vectors.put((model.identity, text), vector)
            vectors.append(vector)
        return QueryVectors(model.identity, vectors)
