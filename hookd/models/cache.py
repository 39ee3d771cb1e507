"""The folder of downloaded models, and the way that the daemon has a model downloaded into it.

The folder has the layout of Hugging Face's cache. Only `download.py` writes to it.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from hookd import paths

DOWNLOAD_SECONDS = 1800

_LONGEST_CAUSE = 300
# The files that fastembed reads beside a model's weights. A repository need not have them all.
_CONFIG_FILES = (
    "config.json",
    "preprocessor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


@dataclass(frozen=True)
class _Pin:
    revision: str
    sha256: dict[str, str]  # By the file's name.


# The gate's weights are fitted to exactly this model, so a later upload under its name must not replace it.
_PINS = {
    "xenova/all-minilm-l6-v2": _Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
    )
}


@dataclass(frozen=True)
class ModelFiles:
    """The files of a Hugging Face repository that make up one model."""

    repository: str
    weights: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [*_CONFIG_FILES, *self.weights]

    @property
    def folder(self) -> Path:
        return paths.model_dir() / f"models--{self.repository.replace('/', '--')}"

    @property
    def is_pinned(self) -> bool:
        """Tell whether the files must have known hashes. That holds only for the default model."""
        return self.repository.lower() in _PINS

    @property
    def revision(self) -> str:
        pin = _PINS.get(self.repository.lower())
        return pin.revision if pin else "main"

    def was_downloaded(self) -> bool:
        """Tell whether the weights were ever downloaded, whatever state they are in now."""
        return any(
            os.path.lexists(snapshot / self.weights[0]) for snapshot in self.folder.glob("snapshots/*")
        )

    def snapshot(self) -> Path:
        """Return the folder that holds the downloaded files. Raise OSError if there is none."""
        return self.folder / "snapshots" / (self.folder / "refs/main").read_text().strip()

    def verify(self, snapshot: Path) -> None:
        """Raise ValueError if a file is pinned, and has other content."""
        pin = _PINS.get(self.repository.lower())
        for name in self.names:
            if pin and name in pin.sha256:
                with open(snapshot / name, "rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != pin.sha256[name]:
                        raise ValueError(f"{name} is not the file that hookd was fitted to")


def shared_blobs_of(folders: Collection[Path]) -> Iterator[Path]:
    """Yield the files outside these models' folders that belong to them and to no other model.

    The hub's client may keep a large file in `blobs` beside the folders, and put only a link in each.
    """
    store = (paths.model_dir() / "blobs").resolve()
    ours: set[Path] = set()
    others: set[Path] = set()
    for link in paths.model_dir().glob("*--*/blobs/*"):
        if link.resolve().is_relative_to(store):
            (ours if link.parent.parent in folders else others).add(link.resolve())
    for blob in ours - others:
        yield from blob.parent.glob(f"{blob.name}*")  # Its lock and its list of links are named after it.


def work_folder(folder: Path) -> Path:
    """Return the folder that holds a model's locks, and a download that is not finished."""
    return folder.parent / ".locks" / folder.name


class Downloader:
    """Runs `python -m hookd.models.download` and waits for it. One thread runs it; any may close it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._is_closed = False

    def run(self, *options: str) -> str:
        """Return why the download failed, or "" if it succeeded."""
        command = [sys.executable, "-I", "-m", "hookd.models.download", *options]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            self._process = process
            if self._is_closed:  # `close` was called before there was a process to kill.
                process.kill()
            try:
                errors = process.communicate(timeout=DOWNLOAD_SECONDS)[1]
            except subprocess.TimeoutExpired:
                process.kill()
                return "the download of the model stalled"
        if process.returncode == 0:
            return ""
        return errors.strip().rpartition("\n")[2] or f"the download ended with code {process.returncode}"

    def close(self) -> None:
        self._is_closed = True
        if self._process:
            self._process.kill()


def cause_of(error: BaseException | str) -> str:
    """Return a library's error message as one short line."""
    return " ".join(str(error).split())[:_LONGEST_CAUSE] or type(error).__name__
