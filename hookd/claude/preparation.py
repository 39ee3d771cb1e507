"""The slow work that is done once at install, so that no hook has to wait for it."""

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
    """Why the model could not be had, or "" once it is there. In a process of its own: it loads the model."""
    command = [sys.executable, "-I", "-m", "hookd.index.download"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode == 0:
        return ""
    said = done.stderr.decode(errors="replace").strip().splitlines()
    return said[-1].removeprefix("hookd: ") if said else f"the download ended with code {done.returncode}"
