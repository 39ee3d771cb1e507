"""Everything that hookd has put on this machine, for `hookd uninstall --purge`.

A folder that the user chose (HOOKD_HOME, HOOKD_MODEL_DIR) may hold other things, so there we go by name.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hookd import endpoint, paths
from hookd.install import preparation
from hookd.install.json_file import backup_of
from hookd.install.registration import launcher_path
from hookd.install.scopes import InstallScope
from hookd.settings import load_configuration

_STATE_NAMES = {
    "your memories, and their copies": ("store", "checkpoints", "exports"),
    "team memories, with any not yet delivered": ("team",),
    "the index": ("index",),
    "what was shown, muted and paused": ("conversations", "controls", "reports"),
    "the daemon's": ("run", "start-attempts", "daemon.lock", "daemon.log", "daemon.log.1", "daemon.stderr"),
}
_INSTALL_SCRIPT_MARK = "made-by-install.sh"


def find(scopes: list[InstallScope]) -> dict[Path, str]:
    """Each file or folder that exists, with what it holds."""
    edited = [file for scope in scopes for file in (scope.settings_file, scope.servers_file)]
    kinds = {
        **_state(),
        "your settings": [paths.user_config()],
        "for committed hooks": [launcher_path()],
        "model": _models(),
        "backup": map(backup_of, edited),
        "the program": _program(),
    }
    return {path: kind for kind, found in kinds.items() for path in found if os.path.lexists(path)}


def remove(doomed: list[Path]) -> None:
    for path in doomed:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    models = paths.model_dir()
    if not any(models.glob("models--*")):
        (models / "CACHEDIR.TAG").unlink(missing_ok=True)  # the downloader's, shared by all its models
    for folder in (models / ".locks", models, paths.user_config().parent, paths.state_dir()):
        with suppress(OSError):
            folder.rmdir()


def made_by_install_script() -> bool:
    return Path(sys.prefix, _INSTALL_SCRIPT_MARK).exists()


def _state() -> dict[str, Iterable[Path]]:
    state = paths.state_dir()
    if endpoint.chosen_home() or state.is_symlink():
        return {kind: [state / name for name in names] for kind, names in _STATE_NAMES.items()}
    return {"your memories, checkpoints, the index and logs": [state]}


def _models() -> Iterator[Path]:
    folder = paths.model_dir()
    if not os.environ.get("HOOKD_MODEL_DIR"):
        yield folder.parent
        return
    reranker = f"models--{load_configuration().settings.model.reranker.replace('/', '--')}"
    for name in filter(None, (preparation.model_folder_name(), reranker)):
        yield from (folder / name, folder / ".locks" / name)


def _program() -> Iterator[Path]:
    """pipx and uv keep their own records, so what they installed is left for them to remove."""
    if made_by_install_script():
        link = Path.home() / ".local/bin/hookd"
        if link.resolve().is_relative_to(Path(sys.prefix).resolve()):
            yield link
        yield Path(sys.prefix)
