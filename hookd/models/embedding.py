"""The embedding model, which turns a text into a vector.

`EmbeddingModel` runs a downloaded model. `ModelLoader` holds the one model that the daemon
uses: it loads it in the background, replaces it when the settings change, and has it downloaded again when
its files are damaged.

Texts are embedded one at a time. Padding a batch costs more than batching saves, and a prompt never waits
behind a batch.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hookd import paths
from hookd.models.cache import Downloader, ModelFiles
from hookd.models.prefixes import prefixes_for
from hookd.settings import ModelSettings, default_configuration

if TYPE_CHECKING:  # fastembed is slow to import, so that is left to the thread that loads the model.
    from fastembed import TextEmbedding

# About 256 tokens, which is what small models are trained on. The time to embed grows faster than the length.
MAX_CHARACTERS = 1200
REFETCH_AFTER_SECONDS = 600

Floats = NDArray[np.float32]

log = logging.getLogger(__name__)


class EmbeddingModel:
    """A model that is read from disk, and that any number of threads may use at once.

    Each call embeds one text on one core. Padding a batch costs more than batching saves, and it would make
    a quantised model's vector depend on the other texts in the batch.
    """

    def __init__(self, settings: ModelSettings, snapshot: Path | None = None) -> None:
        """`snapshot` is the folder of the model's files, if it is not the one in the model directory."""
        self._prefixes = prefixes_for(settings)
        # Vectors are stored under the identity, so it holds everything that changes them.
        self.identity = ":".join(
            [settings.name, settings.file, *(self._prefixes if any(self._prefixes) else ())]
        )
        files = embedding_files(settings)
        snapshot = snapshot or files.snapshot()
        files.verify(snapshot)
        self._model = _load_fastembed(settings, snapshot)
        self.dimensions = len(self.embed("A truncated model fails here, not on a prompt."))

    def embed(self, text: str) -> Floats:
        [vector] = self._model.passage_embed([self._prefixes.passage + text[:MAX_CHARACTERS]])
        return _normalized(vector)

    def embed_query(self, text: str) -> Floats:
        [vector] = self._model.query_embed(self._prefixes.query + text[:MAX_CHARACTERS])
        return _normalized(vector)


class ModelLoader:
    """Loads the configured model in the background. Keyword search never waits for it.

    `state` is "loading", "fetching", "ready", "missing", "damaged" or "off". `model` is None unless the state
    is "ready".

    Loads run one at a time on a single thread, and each uses the latest settings. So when two threads call
    `follow` at the same moment, the worst result is that a model is loaded twice.
    """

    def __init__(self, settings: ModelSettings, on_ready: Callable[[], None]) -> None:
        self.settings = settings
        self.model: EmbeddingModel | None = None
        self.state = "loading"
        self._on_ready = on_ready
        self._fetch_again_at = 0.0
        self._downloader = Downloader()
        self._worker = ThreadPoolExecutor(1, "model")
        self._loading: Future[None] | None = None

    def follow(self, settings: ModelSettings) -> None:
        """Start loading the model that the settings name, unless it is loaded or a load is under way."""
        changed = _choice(settings) != _choice(self.settings)
        if self.is_loading or (self.state in ("ready", "off") and not changed):
            return
        if changed:
            self.model, self.state, self._fetch_again_at = None, "loading", 0.0
        self.settings = settings
        self._loading = self._worker.submit(self._load)

    @property
    def is_loading(self) -> bool:
        return self._loading is not None and not self._loading.done()

    def wait(self, seconds: float = 30) -> EmbeddingModel | None:
        """Return the model once it has been read from disk. This does not wait for a download."""
        deadline = time.monotonic() + seconds
        while self.is_loading and self.state != "fetching" and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.model

    def close(self) -> None:
        self._downloader.close()

    def _load(self) -> None:
        settings = self.settings
        try:
            if not settings.name:
                self.model, self.state = None, "off"
            elif not self._read(settings) and self._should_fetch(settings) and self._fetch(settings):
                self._read(settings)
        except Exception:  # Nobody reads the future's result, so the error would go unseen.
            log.exception("loading the model %s failed", settings.name)

    def _read(self, settings: ModelSettings) -> bool:
        try:
            self.model = EmbeddingModel(settings)
        except Exception:  # onnxruntime and tokenizers each raise their own types.
            state = "damaged" if embedding_files(settings).was_downloaded() else "missing"
            if state != self.state:
                log.warning(
                    "the model %s is %s; keywords alone until hookd install fetches it", settings.name, state
                )
            self.model, self.state = None, state
            return False
        self.state = "ready"
        self._on_ready()
        return True

    def _should_fetch(self, settings: ModelSettings) -> bool:
        """Fetch only a damaged model, or one that the user chose. `hookd install` fetches the default."""
        default = default_configuration().settings.model
        is_wanted = self.state == "damaged" or embedding_files(settings) != embedding_files(default)
        return is_wanted and time.monotonic() >= self._fetch_again_at

    def _fetch(self, settings: ModelSettings) -> bool:
        before, self.state = self.state, "fetching"
        failure = self._downloader.run()
        self.state, self._fetch_again_at = before, time.monotonic() + REFETCH_AFTER_SECONDS
        if failure:
            log.warning("%s; run hookd install to try again", failure)
        else:
            log.warning("fetched the model %s, which was %s", settings.name, before)
        return not failure


def embedding_files(settings: ModelSettings) -> ModelFiles:
    """Return the files to download. For a model that fastembed knows, it names the repository and weights."""
    files = ModelFiles(settings.name, (settings.file,))
    if not files.is_pinned and (known := _fastembed_description(settings.name)):
        repository = known["sources"]["hf"] or settings.name
        return ModelFiles(repository, (known["model_file"], *known["additional_files"]))
    return files


def _choice(settings: ModelSettings) -> tuple[str, ...]:
    """Return the settings that decide what vector a text gets."""
    return settings.name, settings.file, *prefixes_for(settings)


def _load_fastembed(settings: ModelSettings, snapshot: Path) -> "TextEmbedding":
    """fastembed knows how each model that it lists pools its tokens. Any other is taken to use their mean."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from loguru import logger

    logger.disable("fastembed")  # Its failures reach us as exceptions.
    name = settings.name if _fastembed_description(settings.name) else f"{settings.name}:{settings.file}"
    if not _fastembed_description(name):
        source = ModelSource(hf=settings.name)
        # fastembed requires a dimension but only reports it. `EmbeddingModel` measures the real one.
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, 0, model_file=settings.file)
    return TextEmbedding(
        name,
        str(paths.model_dir()),
        specific_model_path=str(snapshot),
        local_files_only=True,
        threads=1,
        cuda=False,
        enable_cpu_mem_arena=False,  # An arena would keep the memory that the longest text needed.
    )


def _fastembed_description(name: str) -> dict[str, Any] | None:
    from fastembed import TextEmbedding

    return next(
        (m for m in TextEmbedding.list_supported_models() if m["model"].lower() == name.lower()), None
    )


def _normalized(vector: Any) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
