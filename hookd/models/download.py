"""Downloads the embedding model or a reranker: `python -m hookd.models.download`.

This is the only code that fetches a model. It always runs in a process of its own, so that a stalled network
holds up nothing else and the download can be killed. On failure, the last line on stderr names the cause.
"""

import argparse
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from huggingface_hub import constants, model_info, snapshot_download

from hookd import paths
from hookd.models.cache import ModelFiles, cause_of
from hookd.models.embedding import EmbeddingModel, embedding_files
from hookd.models.reranker import load_downloaded, reranker_files
from hookd.settings import load_configuration


def main() -> int:
    parser = argparse.ArgumentParser(description="Fetch the configured embedding model, or a reranker.")
    parser.add_argument("--check", action="store_true", help="only try the copy on disk")
    parser.add_argument("--where", action="store_true", help="only print its folder")
    parser.add_argument("--reranker", metavar="REPOSITORY", help="this reranker, not the embedding model")
    arguments = parser.parse_args()

    load: Callable[[], object]
    if (name := arguments.reranker) is not None:
        files, load = reranker_files(name), partial(load_downloaded, name)
    else:
        settings = load_configuration().settings.model
        if not (name := settings.name):
            return 0
        files, load = embedding_files(settings), partial(EmbeddingModel, settings)

    if arguments.where:
        print(files.folder)
        return 0
    try:
        if arguments.check:
            load()
        else:
            _fetch(files, load)
    except Exception as error:  # onnxruntime, tokenizers and the hub's client each raise their own types.
        print(f"cannot {'load' if arguments.check else 'fetch'} {name}: {cause_of(error)}", file=sys.stderr)
        return 1
    return 0


def _fetch(files: ModelFiles, load: Callable[[], object]) -> None:
    """Download a model unless the copy on disk works. `load` runs the model once, and raises if it cannot.

    fastembed can download too, but it sleeps for most of a minute before it reports a failure, and it does
    not say why.
    """
    with suppress(Exception):
        load()
        return
    # Check that the hub answers. `snapshot_download` would wait for ever on a server that stays silent.
    model_info(files.repository, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    # The hub's client trusts any file that exists, so it would never replace a truncated one.
    shutil.rmtree(files.folder, ignore_errors=True)
    snapshot_download(files.repository, allow_patterns=files.names, cache_dir=paths.model_dir())
    load()


if __name__ == "__main__":
    raise SystemExit(main())
