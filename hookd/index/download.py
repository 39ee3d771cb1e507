"""Fetching the configured model: `python -m hookd.index.download`.

A process of its own, so that a stalled network holds up nothing and can be given up on.
"""

import shutil
import sys
from contextlib import suppress

from hookd.index.model import Model, download_dir
from hookd.settings import layers
from hookd.settings.schema import ModelSettings


def fetch(settings: ModelSettings) -> None:
    """Return once the model has proved itself with an embedding."""
    with suppress(Exception):
        Model(settings)
        return
    # A truncated file would otherwise be reused for ever.
    shutil.rmtree(download_dir(settings), ignore_errors=True)
    Model(settings, download=True)


def main() -> int:
    settings = layers.load().settings.model
    try:
        if settings.name:
            fetch(settings)
    except Exception as error:
        print(f"cannot fetch {settings.name}: {' '.join(str(error).split())[:200]}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
