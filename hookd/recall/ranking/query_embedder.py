"""Embeds a query on worker threads during the keyword search, so that a slow model cannot delay a hook."""

import logging
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from hookd.lru import LruCache
from hookd.models.embedding import EmbeddingModel, Floats, ModelLoader
from hookd.recall.ranking.features import QueryVectors

CACHED_VECTORS = 512
COMMAND_WAIT_SECONDS = 60  # How long a command waits. Unlike a hook, it has no deadline of its own.

log = logging.getLogger(__name__)


class PendingVectors:
    """A query's vectors on their way. Call it to wait for them; it returns None if the deadline passes."""

    def __init__(self, future: Future[QueryVectors] | None, deadline: float, is_expected: bool) -> None:
        self.was_missed = False  # True if the last call got no vectors, though the model is turned on.
        self._future = future
        self._deadline = deadline
        self._is_expected = is_expected

    def __call__(self) -> QueryVectors | None:
        vectors = self._wait()
        self.was_missed = vectors is None and self._is_expected
        return vectors

    def abandon(self) -> None:
        """Cancel the work if it has not begun, since it would only hold up the next prompt."""
        if self._future:
            self._future.cancel()

    def _wait(self) -> QueryVectors | None:
        if self._future is None:
            return None
        try:
            return self._future.result(max(self._deadline - time.monotonic(), 0))
        except TimeoutError:
            return None
        # onnxruntime and tokenizers each raise their own types, and a message may quote the prompt.
        except Exception as error:
            log.warning("the model failed on a query (%s); it was judged by keyword", type(error).__name__)
            return None


class QueryEmbedder:
    def __init__(self, loader: ModelLoader) -> None:
        self.loader = loader
        self._vectors: LruCache[tuple[str, str], Floats] = LruCache(CACHED_VECTORS)
        self._workers = ThreadPoolExecutor(min(8, max(2, os.cpu_count() or 2)), "query")

    def begin(self, texts: Sequence[str], deadline: float) -> PendingVectors:
        """Start embedding the texts. A vector that comes too late is still cached for the next time."""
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
