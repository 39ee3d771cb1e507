"""Bytecode and the model: slow to get, so they are made ready at install and no hook waits for them."""

import functools
import os
import subprocess
import sys
from importlib.util import cache_from_source, find_spec
from pathlib import Path

import hookd

# The daemon's largest import. Without bytecode, it takes twice as long to start.
_HEAVY_PACKAGE = "lancedb"


def compile_bytecode() -> None:
    """pip compiles what it installs; uv does not. A folder that is read-only is left as it is."""
    folders = [Path(hookd.__file__).parent]
    heavy = find_spec(_HEAVY_PACKAGE)
    if heavy and heavy.origin and not os.path.exists(cache_from_source(heavy.origin)):
        folders.append(Path(heavy.origin).parent.parent)
    if writable := [str(folder) for folder in folders if os.access(folder, os.W_OK)]:
        workers = ["-j", "0"] if len(writable) > 1 else []
        command = [sys.executable, "-I", "-m", "compileall", "-qq", *workers, *writable]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def fetch_model() -> str:
    """Why the model could not be had, or "" once it is there."""
    done = _run_downloader()
    if done.returncode == 0:
        return ""
    said = done.stderr.strip().splitlines()
    return said[-1] if said else f"the download ended with code {done.returncode}"


def can_load_model() -> bool:
    return _run_downloader("--check").returncode == 0


@functools.cache
def model_folder_name() -> str:
    return Path(_run_downloader("--where").stdout.strip()).name


def _run_downloader(*options: str) -> subprocess.CompletedProcess[str]:
    """In a process of its own: no client imports the index."""
    command = [sys.executable, "-I", "-m", "hookd.models.download", *options]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
