"""Reads what Claude Code's settings and command line keep it from reading.

Claude Code does not apply that to what a hook or an MCP server says, so hookd must. A rule in `ask` counts
like one in `deny`, because a hook has no way to ask.
"""

import json
import os
import plistlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

import psutil
from msgspec import Struct

from hookd import last_good, paths
from hookd.agents.claude.files import (
    claude_dir,
    managed_profiles,
    managed_settings,
)
from hookd.agents.processes import command_line, single_values_of, values_of
from hookd.agents.rule_files import read_rule_file, restrictions_from
from hookd.files import decode
from hookd.restrictions import Confinement, Denial, Reader, Restrictions, Rule
from hookd.text.wildcards import fits

_RULE = re.compile(r"\s*([\w*]+)(?:\((.*)\))?\s*", re.S)  # A tool's name, and what it is denied.
_LISTED_RULE = re.compile(r"[\w*]+(?:\(.*?\)(?=[\s,]|$))?", re.S)  # One of "Edit Read(a b.md),Bash".
_LITERAL_FOLDERS = re.compile(r"(?:/[^/*?\[\\]+)+(?=/|$)")
_MAY_HOLD_A_RULE = re.compile(r'Read|plansDirectory|"(?:deny|ask)"[^\]]*\*')
_SETTINGS_OPTIONS = ("--settings", "--managed-settings")  # Each takes a file's name, or JSON.
_CONFINED = "outside the folders that Claude Code is kept to"
_PLANS = "a plan that Claude Code saved in its plansDirectory"


class Permissions(Struct, frozen=True):
    """What one settings file says about reading. Only this is kept as its last good copy, not its keys."""

    denied: tuple[str, ...] = ()  # Patterns, as Claude Code writes them.
    is_confined: bool = False  # permissions.blockReadsOutsideWorkingDirectories
    added_folders: tuple[str, ...] = ()  # permissions.additionalDirectories
    plans_folder: str = ""  # plansDirectory


class SettingsFile(NamedTuple):
    path: Path
    anchor: Path  # A pattern such as `/docs/**` is relative to this.
    is_trusted: bool = True  # A committed file cannot add folders until the person has trusted the project.


@dataclass(frozen=True)
class ReadRules:
    """The rules of Claude Code as it was started, and as it works now. Only `files` can change them."""

    start: Path
    files: tuple[SettingsFile, ...]
    # A pattern such as `docs/**` holds in each of these, as it does in `start`.
    working_folders: tuple[Path, ...] = ()
    other_roots: tuple[Path, ...] = ()  # It may have been given any folder in these, with /add-dir.
    options: tuple[Permissions, ...] = ()  # What its command line says.
    is_running: bool = False  # Otherwise it stands for any session, or for a person, and is not confined.

    def watched_files(self) -> list[Path]:
        return [file.path for file in self.files]

    def restrictions(self) -> Restrictions:
        readings = {path: _read_permissions(path) for path in dict.fromkeys(self.watched_files())}
        sources = [(file, readings[file.path].value or Permissions()) for file in self.files]
        sources += [(SettingsFile(Path("its command line"), self.start), each) for each in self.options]
        added = [folder for _, each in sources for folder in self._resolved(each.added_folders)]
        rules = [rule for source in sources for rule in self._denials(*source, added)]
        return restrictions_from([*rules, *self._confinement(sources)], readings.values())

    def _denials(self, file: SettingsFile, permissions: Permissions, added: list[Path]) -> Iterator[Rule]:
        reason = f"denied by a Read rule in {paths.printable(file.path)}"
        anchored: dict[Path, list[str]] = {}
        for pattern in filter(_is_anchored, permissions.denied):
            for folder, line in _anchored(pattern, file.anchor):
                anchored.setdefault(folder, []).append(line)
        yield from (Denial.of(folder, lines, reason) for folder, lines in anchored.items())
        # The relative patterns stay together, because a `!` pattern takes back only those.
        if lines := [_relative(pattern) for pattern in permissions.denied if not _is_anchored(pattern)]:
            for folder in (self.start, *self.working_folders, *added):
                yield Denial.of(folder, lines, reason)
            for root in self.other_roots:
                yield Denial.of(root, (re.sub("^!?", r"\g<0>**/", line) for line in lines), reason)
        if permissions.plans_folder:
            yield Denial.of(self._resolved([permissions.plans_folder])[0], ["/*.md"], _PLANS)

    def _confinement(self, sources: list[tuple[SettingsFile, Permissions]]) -> Iterator[Rule]:
        if self.is_running and any(permissions.is_confined for _, permissions in sources):
            added = [name for file, each in sources if file.is_trusted for name in each.added_folders]
            folders = (self.start, *self._resolved(added))
            yield Confinement(tuple(os.path.join(folder, "") for folder in folders), _CONFINED)

    def _resolved(self, folders: Iterable[str]) -> list[Path]:
        return [Path(os.path.realpath(self.start / os.path.expanduser(folder))) for folder in folders]


def rules_at(root: Path) -> ReadRules:
    """Return the rules of any session that is started at a project's root."""
    return ReadRules(root, _settings_files(root, root, claude_dir()))


def rules_of(reader: Reader, roots: Sequence[Path]) -> ReadRules:
    arguments, start = command_line(reader.pid), launch_folder(reader)
    settings_folder = Path(os.fsdecode(reader.settings_folder) or claude_dir())
    files = _settings_files(paths.project_root(start), start, settings_folder)
    for name in single_values_of(arguments, *_SETTINGS_OPTIONS):
        if not name.lstrip().startswith("{"):
            files += (SettingsFile(start / name, (start / name).parent),)
    others = [root for root in roots if not start.is_relative_to(root)]
    # After `/add-dir ..`, it also works in the folder that holds both its start and the project.
    between = [Path(os.path.commonpath([start, root])) for root in others if root == roots[0]]
    working = dict.fromkeys([Path(os.path.realpath(os.fsdecode(reader.folder))), *roots, *between])
    return ReadRules(start, files, tuple(working), tuple(others), _options(arguments), reader.is_agent)


def launch_folder(reader: Reader) -> Path:
    folder: str | bytes = reader.started_in or reader.folder
    if reader.pid and not reader.started_in:
        with suppress(psutil.Error, OSError):
            folder = psutil.Process(reader.pid).cwd()
    return Path(os.path.realpath(os.fsdecode(folder)))


def _settings_files(root: Path, start: Path, settings_folder: Path) -> tuple[SettingsFile, ...]:
    """List the files that apply when Claude Code is started in `start`, which is in the project `root`."""
    managed = [*managed_settings(), *managed_profiles()]
    managed.append(settings_folder / "remote-settings.json")  # An organisation's, as cached.
    # Local settings are kept at the top of the main work tree, and apply wherever Claude Code is started.
    tops = (root, paths.main_work_tree(root))
    local = [folder / ".claude/settings.local.json" for folder in (*tops, start)]
    files = [SettingsFile(top / ".claude/settings.json", root, is_trusted=False) for top in tops]
    files.append(SettingsFile(start / ".claude/settings.json", start, is_trusted=False))
    files += [SettingsFile(path, start) for path in (*managed, *local)]
    files.append(SettingsFile(settings_folder / "settings.json", settings_folder))
    return tuple(dict.fromkeys(files))


# The command line


def _options(arguments: list[str]) -> tuple[Permissions, ...]:
    denied = _LISTED_RULE.findall(" ".join(values_of(arguments, "--disallowedTools", "--disallowed-tools")))
    folders = tuple(values_of(arguments, "--add-dir"))
    options = [Permissions(tuple(_denied_patterns(denied)), "--restricted" in arguments, folders)]
    for value in single_values_of(arguments, *_SETTINGS_OPTIONS):
        with suppress(ValueError, RecursionError):  # It is a file's name.
            options.append(_permissions_in(json.loads(value)))
    return tuple(options)


# Settings files


def _read_permissions(file: Path) -> last_good.Reading[Permissions]:
    def parse(content: bytes) -> Permissions:
        try:
            is_profile = file.suffix == ".plist"
            return _permissions_in(
                plistlib.loads(content) if is_profile else json.loads(decode(content).text)
            )
        except ExpatError as error:
            raise ValueError(error) from error

    return read_rule_file(file, Permissions, parse, _MAY_HOLD_A_RULE.search)


def _permissions_in(settings: Any) -> Permissions:
    permissions = (settings.get("permissions") or {}) if isinstance(settings, dict) else None
    if not isinstance(permissions, dict):
        raise ValueError("permissions is not an object")

    def listed(name: str) -> list[str]:
        if not isinstance(values := permissions.get(name) or [], list):
            raise ValueError(f"permissions.{name} is not a list")
        return [_as_path(value) for value in values]

    return Permissions(
        # In this order, so that a `!` in `ask` cannot take back a denial.
        tuple(_denied_patterns([*listed("ask"), *listed("deny")])),
        bool(permissions.get("blockReadsOutsideWorkingDirectories")),
        tuple(listed("additionalDirectories")),
        _as_path(settings.get("plansDirectory") or ""),
    )


def _as_path(value: object) -> str:
    """Put a wildcard in the place of each character that no path or pattern can hold."""
    return re.sub("[\0\n\ud800-\udfff]", "?", str(value))


# Patterns


def _denied_patterns(rules: Iterable[str]) -> Iterator[str]:
    """Yield the pattern of each rule that is about reading: `Read(a.md)`, `Read`, or a name such as `Re*`."""
    for found in filter(None, map(_RULE.fullmatch, rules)):
        tool, pattern = found[1], found[2] or "*"
        if pattern == "*" and fits("Read", tool):
            yield "//**"
        elif tool == "Read":
            # The rule's own syntax escapes brackets and backslashes, on top of the pattern's escapes.
            unescaped = re.sub(r"\\([()\\])", r"\1", pattern)
            yield re.sub("(?<=.)//+", "/", unescaped)  # Only at the start do two slashes mean more than one.


def _is_anchored(pattern: str) -> bool:
    return pattern.startswith(("/", "~/"))


def _relative(pattern: str) -> str:
    """Return the .gitignore line for a pattern that is relative to a working folder."""
    negation = "!" if pattern.startswith("!") else ""
    line = _whole_folder(pattern.removeprefix("!").removeprefix("./"))
    return negation + re.sub("^#", r"\\#", line)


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
    line = re.sub(r"/\*\*/?$", "", pattern)
    return line if line.strip("/") else "*"
