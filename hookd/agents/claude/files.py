"""Finds the files in which Claude Code keeps its settings and its own notes."""

import glob
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from hookd.paths import main_work_tree, project_root

MANAGED_DIR = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
MANAGED_PROFILES_DIR = Path("/Library/Managed Preferences")


def claude_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def local_settings(root: Path) -> Path:
    """Return the local settings file that Claude Code reads throughout a project.

    Linked work trees share that of the main one, unless their repository is bare.
    """
    main = main_work_tree(root)
    return (main if os.path.exists(main / ".git") else root) / ".claude/settings.local.json"


def settings_read_in(folder: Path) -> list[Path]:
    """Return the settings files that Claude Code reads when it is started in a folder. Later ones win.

    It takes a project's committed settings only from that very folder, not from the project's root.
    """
    files = [claude_dir() / "settings.json", folder / ".claude/settings.json"]
    files += [folder / ".claude/settings.local.json", local_settings(project_root(folder))]
    by_target: dict[str, Path] = {}
    for file in files:
        by_target.setdefault(os.path.realpath(file), file)
    return list(by_target.values())


def managed_settings() -> list[Path]:
    """Return the files in which an organisation may keep settings that override everyone's own."""
    drop_ins = sorted(map(Path, glob.glob(f"{MANAGED_DIR}/managed-settings.d/*.json")))
    return [MANAGED_DIR / "managed-settings.json", *drop_ins]


def managed_profiles() -> list[Path]:
    """Return the files in which macOS keeps the same settings, for the machine and for this user."""
    if not os.path.isdir(MANAGED_PROFILES_DIR):
        return []
    folders = (MANAGED_PROFILES_DIR, MANAGED_PROFILES_DIR / Path.home().name)
    return [folder / "com.anthropic.claudecode.plist" for folder in folders]


def auto_memory_dir(root: Path) -> Path:
    with suppress(OSError, ValueError, KeyError, TypeError):
        claude_settings = msgspec.json.decode((claude_dir() / "settings.json").read_text("utf-8-sig"))
        return Path(claude_settings["autoMemoryDirectory"]).expanduser()
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(main_work_tree(root)))
    return claude_dir() / "projects" / slug / "memory"
