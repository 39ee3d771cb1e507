"""What can be checked without the daemon: packages, settings, folders and the model's files."""

import importlib.metadata
import os
import platform
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from hookd import __version__, endpoint, paths
from hookd.claude import preparation
from hookd.doctor.finding import Finding, ok, problem, warning
from hookd.settings import layers

_LEAST_FREE_BYTES = 100 * 2**20


def check_packages() -> Finding:
    required = (re.split(r"[^\w.-]", line)[0] for line in importlib.metadata.requires("hookd") or [])
    if missing := [name for name in required if not any(importlib.metadata.distributions(name=name))]:
        return problem("versions", f"not installed: {', '.join(missing)}", "install hookd again")
    return ok("versions", f"hookd {__version__}, Python {platform.python_version()}, {platform.system()}")


def check_config(root: Path) -> Iterator[Finding]:
    problems = layers.load(root).problems
    for fault in problems:
        yield problem("config", fault, "edit that file; hookd config shows what is in force")
    if not problems:
        present = [str(file) for file in layers.configuration_files(root) if file.exists()]
        yield ok("config", ", ".join(present) or "the defaults")


def check_store() -> Finding:
    state = paths.state_dir()
    nearest = next(folder for folder in (state, *state.parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return problem("store", f"{nearest} is not a folder you can write to", "mend it, or set HOOKD_HOME")
    free = shutil.disk_usage(nearest).free
    if free < _LEAST_FREE_BYTES:
        return problem("store", f"the disk of {state} has {free >> 20} MB free", "make room on it")
    return ok("store", f"{state}, with {free / 2**30:.1f} GB free")


def check_socket() -> Finding:
    socket = endpoint.socket_path()
    folder = os.path.dirname(socket)
    if os.path.lexists(folder) and not endpoint.is_private(socket):
        fix = "run hookd stop, then remove that folder"
        return problem("socket", f"{folder} is not yours alone, so the hook will not use it", fix)
    return ok("socket", socket)


def check_model_files() -> Finding:
    name = layers.load().settings.model.name
    if not name:
        return ok("model", "turned off: keywords alone")
    if preparation.can_load_model():
        return ok("model", name)
    return without_model(f"{name} is missing or damaged")


def without_model(reason: str) -> Finding:
    return warning("model", f"{reason}, so only keywords match", "run hookd install, with the network up")
