"""The embedding model, through fastembed."""

from pathlib import Path
from typing import Any

import numpy as np

from hookd import paths
from hookd.index.segment import Floats
from hookd.settings.schema import ModelSettings

MAX_CHARACTERS = 1200  # about 256 tokens, which small models are trained on; time grows faster than length


class Model:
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
