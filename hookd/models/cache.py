"""The folder of downloaded models, and the way that the daemon has a model downloaded into it.

The folder has the layout of Hugging Face's cache. Only `download.py` writes to it.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hookd import paths

DOWNLOAD_SECONDS = 1800

_LONGEST_CAUSE = 200
# The files that fastembed reads beside a model's weights. A repository need not have them all.
_CONFIG_FILES = (
    "config.json",
    "preprocessor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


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


class Downloader:
    """Runs `python -m hookd.models.download` and waits for it. One thread runs it; any may close it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._is_closed = False

    def run(self, *options: str) -> str:
        """Return why the download failed, or "" if it succeeded."""
        command = [sys.executable, "-I", "-m", "hookd.models.download", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:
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


def cause_of(error: Exception) -> str:
    """Return a library's error message as one short line."""
    return " ".join(str(error).split())[:_LONGEST_CAUSE]
