"""Fetching the configured model: `python -m hookd.models.download`.

A process of its own, so that a stalled network holds up nothing and can be given up on.
"""

import argparse
import shutil
import sys
from contextlib import suppress

from hookd.models.embedding import EmbeddingModel, download_dir
from hookd.settings import ModelSettings, load_configuration


def fetch(settings: ModelSettings) -> None:
    """Return once the model has proved itself with an embedding."""
    with suppress(Exception):
        EmbeddingModel(settings)
        return
    # A truncated file would otherwise be reused for ever.
    shutil.rmtree(download_dir(settings), ignore_errors=True)
    EmbeddingModel(settings, download=True)


def main() -> int:
    parser = argparse.ArgumentParser(description="Fetch the configured embedding model.")
    parser.add_argument("--check", action="store_true", help="only try the copy on disk")
    parser.add_argument("--where", action="store_true", help="only print its folder")
    arguments = parser.parse_args()
    settings = load_configuration().settings.model
    if not settings.name:
        return 0
    if arguments.where:
        print(download_dir(settings))
        return 0
    try:
        if arguments.check:
            EmbeddingModel(settings)
        else:
            fetch(settings)
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        print(f"cannot {'load' if arguments.check else 'fetch'} {settings.name}: {cause}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
