"""The cross-encoder of a deep search, through fastembed. It is loaded when first wanted."""

import functools
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hookd import paths
from hookd.errors import HookdError
from hookd.priority import PROMPTS

IDLE_SECONDS = 600  # after which its memory is given back
_WEIGHTS = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx")
_LONGEST_CAUSE = 160


class Reranker:
    def __init__(self) -> None:
        self._loaded: tuple[str, Any] | None = None
        self._last_used = 0.0
        self._lock = threading.Lock()

    def load(self, name: str) -> Any:
        """`name` is a Hugging Face repository, which is fetched if need be, or a folder."""
        with self._lock:
            self._last_used = time.monotonic()
            loaded = self._loaded
            if loaded is None or loaded[0] != name:
                loaded = self._loaded = name, _load(name)
            return loaded[1]

    def scores(self, name: str, query: str, texts: Sequence[str]) -> list[float]:
        """Logits. One pair at a time: padding a batch costs more than it saves, and prompts go first."""
        encoder = self.load(name)
        scores: list[float] = []
        for text in texts:
            PROMPTS.give_way()
            scores.extend(map(float, encoder.rerank(query, [text])))
        return scores

    def unload_if_idle(self) -> None:
        if time.monotonic() - self._last_used > IDLE_SECONDS:
            self._loaded = None


def _load(name: str) -> Any:
    try:
        return _from_folder(Path(name).expanduser()) if name.startswith(("/", "~")) else _from_hub(name)
    except Exception as error:  # onnxruntime, tokenizers and the hub's client each raise their own
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
        raise HookdError(
            f"cannot load the reranker {name!r} ({cause}); check the network, "
            "or set model.reranker to a folder that holds an ONNX cross-encoder"
        ) from error


def _from_folder(folder: Path) -> Any:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    weights = next((file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None:
        raise FileNotFoundError("it has no model.onnx")
    name = f"local/{weights}"
    with suppress(ValueError):  # registered already
        TextCrossEncoder.add_custom_model(name, ModelSource(hf=name), model_file=weights)
    encoder = TextCrossEncoder(
        name, str(paths.model_dir()), threads=2, cuda=False, specific_model_path=str(folder)
    )
    list(encoder.rerank("Does it load?", ["A damaged model fails here."]))
    return encoder


def _from_hub(repository: str) -> Any:
    """Not through fastembed, which sleeps for most of a minute before it admits that a download failed."""
    from huggingface_hub import snapshot_download

    download = functools.partial(
        snapshot_download, repository, allow_patterns=["*.json", _WEIGHTS[0]], cache_dir=paths.model_dir()
    )
    with suppress(Exception):
        return _from_folder(Path(download(local_files_only=True)))
    try:
        folder = download(force_download=True)  # a truncated file would otherwise be reused for ever
    except Exception as error:
        raise ConnectionError("it could not be downloaded") from error
    return _from_folder(Path(folder))
