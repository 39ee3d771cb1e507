"""Finds out the state of hookd's Claude Code plugin, from the files that plugin/setup.sh writes."""

import shlex
from contextlib import suppress
from pathlib import Path

from hookd.agents.claude.files import (
    claude_dir,
)
from hookd.agents.setup.json_file import JsonFile

PLUGIN_ID = "hookd@hookd"


def is_enabled(settings_files: list[JsonFile]) -> bool:
    """Tell whether the plugin is enabled. A later file in the list overrides an earlier one."""
    choices = [file.find("enabledPlugins").get(PLUGIN_ID) for file in settings_files]
    return next((bool(choice) for choice in reversed(choices) if choice is not None), False)


def data_dir() -> Path:
    return claude_dir() / "plugins/data" / PLUGIN_ID.replace("@", "-")


def setup_log() -> Path:
    return data_dir() / "setup.log"


def has_failed() -> bool:
    """Tell whether the plugin's last attempt to set itself up failed."""
    return (data_dir() / "failed").exists()


def prompt_command() -> str | None:
    """Return the command that Claude Code runs for a prompt, or None until the plugin is set up."""
    with suppress(OSError):
        root = (data_dir() / "installed").read_text(errors="surrogateescape").partition("\n")[0]
        variables = [f"CLAUDE_PLUGIN_ROOT={root}", f"CLAUDE_PLUGIN_DATA={data_dir()}"]
        return shlex.join(["env", *variables, "/bin/sh", f"{root}/plugin/hook.sh", "UserPromptSubmit"])
    return None
