"""The steps of `hookd install`: register with an agent, compile the bytecode and fetch the model.

The last two are slow. They are done at install so that no hook has to wait for them.
"""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import cache_from_source, find_spec
from pathlib import Path

import hookd
from hookd.agents import all_agents
from hookd.agents.guest import Guest
from hookd.agents.interface import Agent
from hookd.agents.setup.command import write_launcher
from hookd.hook import launch
from hookd.models.cache import Downloader
from hookd.settings import SurfaceSettings

# This is the daemon's largest import. Without its bytecode, the daemon takes twice as long to start.
_HEAVY_PACKAGE = "lancedb"


def register(agent: Agent, scope: str, folder: Path, surface: SurfaceSettings) -> list[str]:
    """Add the hooks and the MCP server to a scope's files. Return the lines that tell what has changed."""
    lines = agent.setup().register(scope, folder, surface)
    try:
        # Every scope gets the launcher, so that hooks that a teammate has committed find this installation.
        write_launcher()
    except OSError:
        if scope == "project" or isinstance(agent, Guest):  # Their hooks cannot do without it.
            raise
    # Forget earlier failed starts and uninstalls, so that the next hook starts the daemon at once.
    for path in (launch.attempts_path(), launch.uninstall_mark_path()):
        with suppress(OSError):
            os.unlink(path)
    return lines


def unregistered_guests(folder: Path) -> Iterator[Agent]:
    """Yield the other agents that seem to be on this machine, and do not run hookd."""
    for agent in all_agents():
        is_here = isinstance(agent, Guest) and (os.path.isdir(agent.home()) or shutil.which(agent.name))
        if is_here and not agent.setup().runs_hooks_in(folder):
            yield agent


def compile_bytecode() -> None:
    """Compile hookd, and its dependencies if they have no bytecode yet.

    pip compiles what it installs, but uv does not. A read-only folder is skipped.
    """
    folders = [Path(hookd.__file__).parent]
    heavy = find_spec(_HEAVY_PACKAGE)
    if heavy and heavy.origin and not os.path.exists(cache_from_source(heavy.origin)):
        folders.append(Path(heavy.origin).parent.parent)
    if writable := [str(folder) for folder in folders if os.access(folder, os.W_OK)]:
        workers = ["-j", "0"] if len(writable) > 1 else []
        command = [sys.executable, "-I", "-m", "compileall", "-qq", *workers, *writable]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def fetch_model() -> str:
    """Download the embedding model. Return the reason if that failed, or "" if the model is there."""
    return Downloader().run()


def can_load_model() -> bool:
    return _run_downloader("--check").returncode == 0


@functools.cache
def model_folder_name() -> str:
    """Return the name of the embedding model's own folder inside the model directory."""
    return Path(_run_downloader("--where").stdout.strip()).name


def _run_downloader(*options: str) -> subprocess.CompletedProcess[str]:
    """Run the downloader as a separate process, because a client must not import the daemon's libraries."""
    command = [sys.executable, "-I", "-m", "hookd.models.download", *options]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
