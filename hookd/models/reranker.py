"""The cross-encoder that `hookd search --deep` reranks with, run through fastembed.

It is downloaded and loaded on first use, and unloaded when it has been idle for a while, to free its memory.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from hookd import paths
from hookd.errors import HookdError
from hookd.models.cache import Downloader, ModelFiles, cause_of
from hookd.priority import PROMPTS

IDLE_SECONDS = 600

# The places where a folder may keep its weights. Only the first is downloaded from a repository.
_WEIGHT_FILES = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx")


class Reranker:
    def __init__(self) -> None:
        self._loaded: tuple[str, Any] | None = None  # The name and its encoder.
        self._last_used = 0.0
        self._downloader = Downloader()
        # Loads run on one thread, so that searches which arrive together share one download and one copy.
        self._worker = ThreadPoolExecutor(1, "reranker")

    def load(self, name: str) -> Any:
        """Return the encoder. `name` is a folder, or a Hugging Face repository to download if need be."""
        self._last_used = time.monotonic()
        return self._worker.submit(self._load, name).result()

    def scores(self, name: str, query: str, texts: Sequence[str]) -> list[float]:
        """Return a logit for each text.

        The texts are scored one at a time. Padding a batch costs more than batching saves, and the search
        can pause between texts while a prompt is answered.
        """
        encoder = self.load(name)
        scores: list[float] = []
        for text in texts:
            PROMPTS.give_way()
            scores.extend(map(float, encoder.rerank(query, [text])))
        return scores

    def unload_if_idle(self) -> None:
        if time.monotonic() - self._last_used > IDLE_SECONDS:
            self._loaded = None

    def close(self) -> None:
        self._downloader.close()

    def _load(self, name: str) -> Any:
        if (loaded := self._loaded) and loaded[0] == name:
            return loaded[1]
        try:
            is_folder = name.startswith(("/", "~"))
            encoder = load_folder(Path(name).expanduser()) if is_folder else self._load_repository(name)
        except Exception as error:  # onnxruntime, tokenizers and the hub's client each raise their own types.
            raise HookdError(
                f"cannot load the reranker {name!r} ({cause_of(error)}); check the network, "
                "or set model.reranker to a folder that holds an ONNX cross-encoder"
            ) from error
        self._loaded = name, encoder
        return encoder

    def _load_repository(self, repository: str) -> Any:
        with suppress(Exception):
            return load_folder(reranker_files(repository).snapshot())
        if failure := self._downloader.run(f"--reranker={repository}"):
            raise ConnectionError(failure.replace(f"fetch {repository}:", "fetch it:"))
        return load_folder(reranker_files(repository).snapshot())


def reranker_files(repository: str) -> ModelFiles:
    return ModelFiles(repository, _WEIGHT_FILES[:1])


def load_folder(folder: Path) -> Any:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    weights = next((file for file in _WEIGHT_FILES if (folder / file).is_file()), None)
    if weights is None:
        raise FileNotFoundError("it has no model.onnx")
    name = f"local/{weights}"
    with suppress(ValueError):  # It is registered already.
        TextCrossEncoder.add_custom_model(name, ModelSource(hf=name), model_file=weights)
    encoder = TextCrossEncoder(
        name, str(paths.model_dir()), threads=2, cuda=False, specific_model_path=str(folder)
    )
    list(encoder.rerank("Does it load?", ["A damaged model fails here."]))
    return encoder
