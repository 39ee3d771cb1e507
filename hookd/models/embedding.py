"""The embedding model, through fastembed.

The one model in use: loading it, replacing it when the settings change, and mending it.
"""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hookd import paths
from hookd.settings import ModelSettings, default_configuration

MAX_CHARACTERS = 1200  # about 256 tokens, which small models are trained on; time grows faster than length

DOWNLOAD_SECONDS = 1800
REFETCH_AFTER_SECONDS = 600


Floats = NDArray[np.float32]

log = logging.getLogger(__name__)


class EmbeddingModel:
    """Safe across threads. Each call uses one core and one text: padding a batch costs more than it saves,
    and would make a quantised model's vectors depend on their neighbours."""

    def __init__(self, settings: ModelSettings, *, download: bool = False) -> None:
        self.identity = f"{settings.name}:{settings.file}"
        self._model = _load(settings, self.identity, download)
        self.dimensions = len(self.embed("A truncated model fails here, not on a prompt."))

    def embed(self, text: str) -> Floats:
        return _unit(next(iter(self._model.passage_embed([text[:MAX_CHARACTERS]]))))

    def embed_query(self, text: str) -> Floats:
        return _unit(next(iter(self._model.query_embed(text[:MAX_CHARACTERS]))))


def download_dir(settings: ModelSettings) -> Path:
    """Where this model's files are once it has been fetched."""
    stock = _stock_description(settings.name)
    repository = (stock and stock["sources"]["hf"]) or settings.name
    return paths.model_dir() / f"models--{repository.replace('/', '--')}"


def _load(settings: ModelSettings, identity: str, download: bool) -> Any:
    # Imported late: keyword search need not wait the half second that this takes.
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from loguru import logger

    logger.disable("fastembed")  # its failures reach us as exceptions
    name = settings.name if _stock_description(settings.name) else identity
    if not _stock_description(name):
        source = ModelSource(hf=settings.name)
        # fastembed wants a dimension but only reports it; ours is measured.
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, dim=0, model_file=settings.file)
    return TextEmbedding(name, str(paths.model_dir()), threads=1, cuda=False, local_files_only=not download)


def _stock_description(name: str) -> dict[str, Any] | None:
    from fastembed import TextEmbedding

    return next(
        (m for m in TextEmbedding.list_supported_models() if m["model"].lower() == name.lower()), None
    )


def _unit(vector: Any) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


class ModelLoader:
    """`model` is None unless the state is "ready". Keyword search never waits for it."""

    def __init__(self, settings: ModelSettings, on_ready: Callable[[], None]) -> None:
        self.settings = settings
        self.model: EmbeddingModel | None = None
        self.state = "loading"
        self._on_ready = on_ready
        self._fetch_again_at = 0.0
        self._download: subprocess.Popen[str] | None = None
        self._loader: threading.Thread | None = None
        self._lock = threading.Lock()

    def follow(self, settings: ModelSettings) -> None:
        """Begin loading in the background, unless this very model is loaded or on its way."""
        with self._lock:
            changed = (settings.name, settings.file) != (self.settings.name, self.settings.file)
            if self.is_loading or (self.state in ("ready", "off") and not changed):
                return
            if changed:
                self.model, self.state, self._fetch_again_at = None, "loading", 0.0
            self.settings = settings
            self._loader = threading.Thread(target=self._load, name="model", daemon=True)
            self._loader.start()

    @property
    def is_loading(self) -> bool:
        return self._loader is not None and self._loader.is_alive()

    def wait(self, seconds: float = 30) -> EmbeddingModel | None:
        """The model, once it has been read from disk. It does not wait for a download."""
        deadline = time.monotonic() + seconds
        while self.is_loading and self.state != "fetching" and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.model

    def close(self) -> None:
        if self._download:
            self._download.kill()

    def _load(self) -> None:
        if not self.settings.name:
            self.state = "off"
        elif not self._read() and self._should_fetch() and self._fetch():
            self._read()

    def _read(self) -> bool:
        try:
            self.model = EmbeddingModel(self.settings)
        except Exception:  # onnxruntime and tokenizers each raise their own
            state = "damaged" if download_dir(self.settings).exists() else "missing"
            if state != self.state:
                log.warning(
                    "the model %s is %s; keywords alone until hookd install fetches it",
                    self.settings.name,
                    state,
                )
            self.state = state
            return False
        self.state = "ready"
        self._on_ready()
        return True

    def _should_fetch(self) -> bool:
        """Only to mend a model, or because its user has named one; the default is for `install` to fetch."""
        asked = self.state == "damaged" or self.settings.name != default_configuration().settings.model.name
        return asked and time.monotonic() >= self._fetch_again_at

    def _fetch(self) -> bool:
        before, self.state = self.state, "fetching"
        command = [sys.executable, "-I", "-m", "hookd.models.download"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as self._download:
            try:
                complaint = self._download.communicate(timeout=DOWNLOAD_SECONDS)[1]
            except subprocess.TimeoutExpired:
                self._download.kill()
                complaint = "the download of the model stalled"
        self.state, self._fetch_again_at = before, time.monotonic() + REFETCH_AFTER_SECONDS
        if self._download.returncode:
            log.warning("%s; run hookd install to try again", complaint.strip().rpartition("\n")[2])
        else:
            log.warning("fetched the model %s, which was %s", self.settings.name, before)
        return not self._download.returncode
