"""The shell command that an agent is told to run as hookd's hook."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from hookd import paths
from hookd.files import replace_file
from hookd.hook import endpoint
from hookd.hook.launch import HOOK_MARK

FOLDER_VARIABLES = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")

# A hook command must succeed even if the interpreter or the script is gone. Python exits with 2 when its
# script is missing, and an agent takes that as an order to block the prompt.
_ALWAYS_SUCCEED = "2>/dev/null || true"
# This is where the launcher is, written for the shell of whichever machine runs the command.
_LAUNCHER = '"${HOOKD_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/hookd}/hook.sh"'


def folder_variables() -> dict[str, str]:
    """Return the variables that give the hooks the same folders as this command.

    An agent may be started without the terminal's variables, as from an editor, or with others. Its hooks
    would then start a second daemon, with other memories. An empty value means the default folder.
    """
    if endpoint.hookd_home():
        return {}  # A private installation is used only where HOOKD_HOME is set.
    return {"XDG_DATA_HOME": ""} | {
        name: os.environ[name] for name in FOLDER_VARIABLES if os.environ.get(name)
    }


def hook_command(event: str, variables: Mapping[str, str] | None = None) -> str:
    """Return the shell command that this installation registers for an event."""
    return " ".join([HOOK_MARK, *_assignments(variables or {}), _script_command(), event, _ALWAYS_SUCCEED])


def shared_hook_command(event: str) -> str:
    """Return the command for a committed file. It runs whichever hookd each machine has, if any."""
    return f"{HOOK_MARK} /bin/sh {_LAUNCHER} {event} project {_ALWAYS_SUCCEED}"


def guest_hook_command(event: str, agent: str) -> str:
    """Return the command for an agent other than the default. It stays the same across upgrades.

    Codex asks for approval again whenever a command changes. It has no variable, which some shells and some
    agents would expand in their own way.
    """
    return (
        f"{HOOK_MARK} /bin/sh {shlex.quote(str(launcher_path()))} {event} settings {agent} {_ALWAYS_SUCCEED}"
    )


def launcher_path() -> Path:
    return paths.user_config().with_name("hook.sh")


def launcher_paths() -> list[Path]:
    """Return the launcher's path, and the one that an agent without XDG_CONFIG_HOME would look at."""
    default = [] if endpoint.hookd_home() else [Path.home() / ".config/hookd/hook.sh"]
    return list(dict.fromkeys([launcher_path(), *default]))


def write_launcher() -> None:
    """Write the script through which committed hooks, and those of guest agents, reach this installation."""
    lines = [
        "# Written by hookd install, for a project's committed hooks and for other agents' hooks.",
        *(f"export {assignment}" for assignment in _assignments(folder_variables())),
        f'exec {_script_command()} "$@"\n',
    ]
    for path in launcher_paths():
        replace_file(path, "\n".join(lines).encode(errors="surrogateescape"))


def _assignments(variables: Mapping[str, str]) -> list[str]:
    return [f"{name}={shlex.quote(value)}" for name, value in variables.items()]


def _script_command() -> str:
    return shlex.join([sys.executable, "-I", "-S", str(paths.bundled("hooks/hook.py"))])
