"""The steps of `hookd uninstall`: keep open sessions quiet and, with --purge, delete hookd's files.

A folder that the user chose with HOOKD_HOME or HOOKD_MODEL_DIR may hold other things too. In such a folder,
only the names that hookd uses are deleted.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hookd import paths
from hookd.agents import all_agents
from hookd.agents.guest import Guest
from hookd.agents.guest_setup import skill_file
from hookd.agents.setup.command import launcher_paths
from hookd.agents.setup.edited_file import backup_of
from hookd.errors import HookdError
from hookd.hook import endpoint, launch
from hookd.install import installer
from hookd.models.cache import shared_blobs_of, work_folder
from hookd.settings import load_configuration

# The names that hookd uses in its state folder, under the description that the user is shown.
_STATE_NAMES = {
    "your memories, and their copies": ("store", "checkpoints", "exports"),
    "team memories, with any not yet delivered": ("team",),
    "the index": ("index",),
    "the last good copies of settings": ("settings",),
    "what was shown, muted and paused, and your feedback": ("conversations", "controls", "reports"),
    "the daemon's": ("run", "start-attempts", "daemon.lock", "daemon.log", "daemon.log.1", "daemon.stderr"),
}
_INSTALL_SCRIPT_MARK = "made-by-install.sh"


def remaining_hooks(folder: Path) -> Iterator[str]:
    """Yield a line for each place from which an agent still runs hookd."""
    for agent in all_agents():
        with suppress(HookdError, OSError):  # A broken file in another scope must not fail the uninstall.
            yield from agent.setup().remaining_hooks(folder)


def registered_guests(folder: Path) -> list[Guest]:
    return [each for each in all_agents() if isinstance(each, Guest) and each.setup().registrations(folder)]


def remove_unused_skill(folder: Path) -> Iterator[str]:
    """The guest agents share one skill, which goes with the last of them."""
    if not registered_guests(folder) and (skill := skill_file(is_added=False)).changed:
        skill.save()
        yield skill.outcome(is_added=False)


def disarm_hooks() -> None:
    """Keep the hooks of sessions that are still open from starting the daemon again."""
    mark = Path(launch.uninstall_mark_path())
    with suppress(OSError):
        mark.parent.mkdir(mode=0o700, exist_ok=True)
        if endpoint.is_private(str(mark)):
            mark.touch()


def installed_files(folder: Path) -> dict[Path, str]:
    """Return each file or folder that hookd has put on this machine, with a description of it."""
    edited = [file for agent in all_agents() for file in agent.setup().edited_files(folder)]
    kinds = {
        **_state_files(),
        "your settings": [paths.user_config()],
        "for committed hooks, and other agents": launcher_paths(),
        "model": _model_files(),
        "backup": map(backup_of, edited),
        "the program": _program_files(),
    }
    return {path: kind for kind, found in kinds.items() for path in found if os.path.lexists(path)}


def remove_installed_files(folder: Path) -> None:
    """Delete what `installed_files` lists, and then the folders that this leaves empty."""
    for path in installed_files(folder):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    models = paths.model_dir()
    if not any(models.glob("*--*")):
        if (models / "blobs/.huggingface-shared-blobs").exists():
            shutil.rmtree(models / "blobs")
        (models / "CACHEDIR.TAG").unlink(missing_ok=True)  # The downloader writes one for all its models.
    for emptied in (
        models / ".locks",
        models,
        *(path.parent for path in launcher_paths()),
        paths.state_dir(),
    ):
        with suppress(OSError):
            emptied.rmdir()


def made_by_install_script() -> bool:
    """Tell whether install.sh made the Python environment that this command runs in."""
    return Path(sys.prefix, _INSTALL_SCRIPT_MARK).exists()


def is_program_in_this_home() -> bool:
    """Tell whether this command runs from the folder where install.sh would install for this home."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(sys.prefix).resolve() == data.resolve() / "hookd-venv"


def _state_files() -> dict[str, Iterable[Path]]:
    state = paths.state_dir()
    if endpoint.hookd_home() or state.is_symlink():
        return {kind: [state / name for name in names] for kind, names in _STATE_NAMES.items()}
    return {"your memories, checkpoints, the index and logs": [state]}


def _model_files() -> Iterator[Path]:
    folder = paths.model_dir()
    if not os.environ.get("HOOKD_MODEL_DIR"):
        yield folder.parent
        return
    reranker = f"models--{load_configuration().settings.model.reranker.replace('/', '--')}"
    models = [folder / name for name in (installer.model_folder_name(), reranker) if name]
    yield from (*shared_blobs_of(models), *models, *map(work_folder, models))


def _program_files() -> Iterator[Path]:
    """Yield what install.sh made for this home. pipx and uv keep records, so they must remove their own."""
    if made_by_install_script() and is_program_in_this_home():
        link = Path.home() / ".local/bin/hookd"
        if link.resolve().is_relative_to(Path(sys.prefix).resolve()):
            yield link
        yield Path(sys.prefix)
