"""Downloads the embedding model or a reranker: `python -m hookd.models.download`.

This is the only code that fetches a model. It always runs in a process of its own, so that a stalled network
holds up nothing else and the download can be killed. On failure, the last line on stderr names the cause.
"""

import argparse
import fcntl
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from huggingface_hub import constants, model_info, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars

from hookd.hook.launch import PROXY_VARIABLE
from hookd.models.cache import ModelFiles, cause_of, shared_blobs_of, work_folder
from hookd.models.embedding import EmbeddingModel, embedding_files
from hookd.models.reranker import load_folder, reranker_files
from hookd.settings import load_configuration

Load = Callable[[Path], object]  # It runs the model in a folder once, and raises if it cannot.

_ADVICE = {
    401: "check the model's name, and set HF_TOKEN if it is private",
    403: "the hub or a proxy forbids it; a gated model needs HF_TOKEN",
    404: "check the model's name",
    407: "check the proxy's credentials",
    429: "try again later",
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Fetch the configured embedding model, or a reranker.")
    parser.add_argument("--check", action="store_true", help="only try the copy on disk")
    parser.add_argument("--where", action="store_true", help="only print its folder")
    parser.add_argument("--reranker", metavar="REPOSITORY", help="this reranker, not the embedding model")
    arguments = parser.parse_args()

    load: Load
    if (name := arguments.reranker) is not None:
        files, load = reranker_files(name), load_folder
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
            load(files.snapshot())
        else:
            _fetch(files, load)
    except Exception as error:  # onnxruntime, tokenizers and the hub's client each raise their own types.
        print(f"cannot {'load' if arguments.check else 'fetch'} {name}: {_explain(error)}", file=sys.stderr)
        return 1
    return 0


def _fetch(files: ModelFiles, load: Load) -> None:
    """Download a model unless the copy on disk works. That copy is not touched until the new one has run.

    fastembed can download too, but it sleeps for most of a minute before it reports a failure, and it does
    not say why.
    """
    if _works(files, load):
        return
    _configure_client()
    # Check that the hub answers. `snapshot_download` would wait for ever on a server that stays silent.
    info = model_info(files.repository, revision=files.revision, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    offered = [file.rfilename for file in info.siblings or []]
    if offered and files.weights[0] not in offered:
        choices = ", ".join(name for name in offered if name.endswith(".onnx")) or "none"
        raise FileNotFoundError(f"it has no {files.weights[0]}; check [model]. Its ONNX files are: {choices}")
    with _staging(files) as staging:
        if _works(files, load):  # Another download finished while this one waited for the lock.
            return
        # The client for Xet storage would leave its logs and its cache in the user's Hugging Face folder.
        os.environ["HF_XET_CACHE"] = str(staging / "xet")
        # The folder is new, because the hub's client trusts any file that exists, even a truncated one.
        snapshot = Path(
            snapshot_download(
                files.repository, revision=files.revision, allow_patterns=files.names, cache_dir=staging
            )
        )
        load(snapshot)
        _move_into_place(snapshot, files.folder)


def _works(files: ModelFiles, load: Load) -> bool:
    with suppress(Exception):
        load(files.snapshot())
        return True
    return False


def _configure_client() -> None:
    disable_progress_bars()  # A bar would run into the last line on stderr.
    constants.HF_HUB_DISABLE_SHARED_BLOBS = True  # A model's folder then holds all of it, and can be moved.
    if proxy := os.environ.get(PROXY_VARIABLE):
        os.environ["ALL_PROXY"] = proxy
    for name, value in os.environ.items():
        if name.lower() in ("all_proxy", "https_proxy", "http_proxy") and value.startswith("socks"):
            # Desktops write "socks://", which httpx refuses. The client for Xet storage is not httpx.
            os.environ[name] = re.sub("^socks://", "socks5h://", value)
            constants.HF_HUB_DISABLE_XET = True


@contextmanager
def _staging(files: ModelFiles) -> Iterator[Path]:
    """Yield an empty folder to download into, and keep other downloads of this model waiting meanwhile."""
    staging = work_folder(files.folder) / "staging"
    staging.parent.mkdir(parents=True, exist_ok=True)
    with open(staging.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(staging, ignore_errors=True)  # A download that was killed left it.
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _move_into_place(snapshot: Path, folder: Path) -> None:
    """Move a staged download over the files in a model's folder. Other weights of its revision are kept."""
    staged = snapshot.parents[1]
    (staged / "refs").mkdir(exist_ok=True)
    (staged / "refs/main").write_text(snapshot.name)  # The client leaves it out for a pinned revision.
    shared_before = set(shared_blobs_of([folder]))
    if not (folder / "snapshots" / snapshot.name).is_dir():
        shutil.rmtree(folder, ignore_errors=True)
    # The reference goes last, because it is what leads a reader to the snapshot.
    for source in sorted(staged.rglob("*"), key=lambda path: path.parent.name == "refs"):
        if not source.is_dir():
            target = folder / source.relative_to(staged)
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(source, target)
    for unused in shared_before - set(shared_blobs_of([folder])):
        unused.unlink(missing_ok=True)


def _explain(error: BaseException) -> str:
    """Return the cause of a failure. The hub's client wraps most of them in advice to check the network."""
    while isinstance(error, LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if not isinstance(error, HfHubHTTPError):
        return cause_of(error)
    response = error.response
    said = f" ({cause_of(error.server_message)})" if error.server_message else ""
    advice = _ADVICE.get(response.status_code, "try again later")
    return f"{response.url.host} answered {response.status_code} {response.reason_phrase}{said}; {advice}"


if __name__ == "__main__":
    raise SystemExit(main())
