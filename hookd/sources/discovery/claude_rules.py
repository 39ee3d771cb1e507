"""Reads the rules in Claude Code's settings that keep it from reading files.

Claude Code does not apply them to what a hook or an MCP server says, so hookd must. A rule in `ask` counts
like one in `deny`, because a hook has no way to ask.
"""

import codecs
import json
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hookd import last_good, paths
from hookd.files import decode
from hookd.sources.discovery.patterns import compile_patterns

_MAX_FILE_BYTES = 8_000_000
_READ_RULE = re.compile(r"\s*Read(?:\((.*)\))?\s*", re.S)
_LITERAL_FOLDERS = re.compile(r"(?:/[^/*?\[\\]+)+(?=/|$)")


class SettingsFile(NamedTuple):
    path: Path
    start: Path  # Where Claude Code was started. A pattern such as `docs/**` is relative to this.
    anchor: Path  # A pattern such as `/docs/**` is relative to this.


class ReadRule(NamedTuple):
    """Patterns in .gitignore syntax that keep Claude Code from the files below one folder."""

    folder: str  # Absolute, with a "/" at its end.
    patterns: str  # One on each line.
    file: Path  # The settings file that they are from.

    def covers(self, absolute_path: str) -> bool:
        top, rest = absolute_path[: len(self.folder)], absolute_path[len(self.folder) :]
        # Claude Code ignores letter case, on every platform.
        return top.lower() == self.folder.lower() and compile_patterns(self.patterns, True).covers(rest)


def settings_files(
    root: Path, starts: Collection[Path], user_folders: Collection[Path]
) -> list[SettingsFile]:
    """List the files that apply when Claude Code is started in any of `starts`, and works in `root`."""
    managed = paths.managed_claude_settings()
    managed += [folder / "remote-settings.json" for folder in user_folders]  # An organisation's, as cached.
    # Local settings are kept at the top of the main work tree, and apply wherever Claude Code is started.
    tops = (root, paths.main_work_tree(root))
    local = [top / ".claude/settings.local.json" for top in tops]
    files = [SettingsFile(top / ".claude/settings.json", root, root) for top in tops]
    for start in starts:
        own = [start / ".claude/settings.json", start / ".claude/settings.local.json"]
        files += [SettingsFile(path, start, start) for path in (*managed, *local, *own)]
        files += [SettingsFile(folder / "settings.json", start, folder) for folder in user_folders]
    return list(dict.fromkeys(files))


def read_patterns(file: Path) -> last_good.Reading[list[str]]:
    """Return the patterns of a file's Read rules. Only those are kept as its last good copy, not its keys."""
    text = None
    try:
        patterns = _parse(text := _read(file))
    except (FileNotFoundError, NotADirectoryError):
        last_good.forget(file)
        return last_good.Reading([])
    except (OSError, ValueError, RecursionError) as error:
        copy = last_good.recall(file)
        if copy is None and text is not None and "Read" not in text:
            return last_good.Reading([])  # Whatever it was meant to say, it was not a Read rule.
        return last_good.Reading(None if copy is None else json.loads(copy), f"{file}: {error}")
    last_good.keep(file, json.dumps(patterns))
    return last_good.Reading(patterns)


def rules_of(file: SettingsFile, patterns: list[str]) -> list[ReadRule]:
    """Turn patterns as Claude Code writes them into plain .gitignore patterns, grouped by their folder."""
    groups: dict[tuple[Path, bool], list[str]] = {}
    for pattern in patterns:
        if pattern.startswith(("/", "~/")):
            for folder, line in _anchored(pattern, file.anchor):
                groups.setdefault((folder, True), []).append(line)
        else:  # These have a group of their own, because a `!` pattern takes back only these.
            negation = "!" * pattern.startswith("!")
            line = _whole_folder(pattern.removeprefix("!").removeprefix("./"))
            groups.setdefault((file.start, False), []).append(negation + re.sub("^#", r"\\#", line))
    return [
        ReadRule(os.path.join(folder, ""), "\n".join(lines), file.path)
        for (folder, _), lines in groups.items()
    ]


def _anchored(pattern: str, anchor: Path) -> Iterator[tuple[Path, str]]:
    """Yield the folder and the line for a pattern that starts with "/", "//" or "~/"."""
    if pattern.startswith(("//", "~/")):
        anchor, pattern = Path("/") if pattern[0] == "/" else Path.home(), pattern[1:]
    line = _whole_folder(pattern)
    yield Path(os.path.realpath(anchor)), line
    # A rule that is written through a symlink also applies where the link leads.
    if literal := _LITERAL_FOLDERS.match(line):
        real = os.path.realpath(f"{anchor}{literal[0]}")
        yield Path("/"), re.sub(r"[*?\[\\]", r"\\\g<0>", real) + line[literal.end() :]


def _whole_folder(pattern: str) -> str:
    """Claude Code reads `private/**` as `private`, which matches a folder of that name at any depth."""
    line = pattern.removesuffix("/**")
    return line if line.strip("/") else "*"


def _read(file: Path) -> str:
    if file.stat().st_size > _MAX_FILE_BYTES or not (file.is_file() or file.is_char_device()):
        raise ValueError(f"not a plain file of at most {_MAX_FILE_BYTES // 10**6} MB")
    content = file.read_bytes() if file.is_file() else b""  # A sandbox puts /dev/null in a file's place.
    return decode(content).text if content.removeprefix(codecs.BOM_UTF8).strip() else "{}"


def _parse(text: str) -> list[str]:
    settings: Any = json.loads(text)
    permissions = (settings.get("permissions") or {}) if isinstance(settings, dict) else None
    if not isinstance(permissions, dict):
        raise ValueError("permissions is not an object")
    patterns = []
    for name in ("ask", "deny"):  # In this order, so that a `!` in `ask` cannot take back a denial.
        rules = permissions.get(name) or []
        if not isinstance(rules, list):
            raise ValueError(f"permissions.{name} is not a list")
        for rule in rules:
            if found := _READ_RULE.fullmatch(str(rule)):
                # The rule's own syntax escapes brackets and backslashes, on top of the pattern's escapes.
                pattern = re.sub(r"\\([()\\])", r"\1", found[1] or "*")
                patterns.append("//**" if pattern == "*" else re.sub("[\0\n\ud800-\udfff]", "?", pattern))
    return patterns
