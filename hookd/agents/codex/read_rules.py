"""Reads what Codex's permission profiles keep it from reading.

A person can switch profiles at any time, and no hook is told. So what any profile denies is private.
"""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from hookd.agents.payloads import JsonObject
from hookd.agents.processes import command_line, values_of
from hookd.agents.rule_files import read_rule_file, restrictions_from
from hookd.files import decode
from hookd.restrictions import Restrictions
from hookd.text.wildcards import compile_patterns

_MANAGED = tuple(Path(f"/etc/codex/{name}.toml") for name in ("config", "managed_config", "requirements"))
_WORKSPACE = (":workspace_roots", ":project_roots")
_REQUIRED = ""  # Stands for an organisation's list, which is in no profile.
_MAY_HOLD_A_RULE = re.compile("filesystem")


class _Profiles(Struct):
    """For each profile, its paths and whether each is denied. A relative path is in the workspace."""

    paths: dict[str, list[tuple[str, bool]]] = {}


class _Profile(Struct, frozen=True):
    """A rule in which the deepest match decides, so a folder can be granted inside one that is denied."""

    patterns: str
    reason: str = "denied by a permission profile in Codex's settings"

    def covers(self, path: str) -> bool:
        return compile_patterns(self.patterns, True).selects(path.removeprefix("/"))


class CodexRules(Struct, frozen=True):
    files: tuple[Path, ...]
    workspaces: tuple[Path, ...]
    overrides: tuple[str, ...]  # From its command line.

    @staticmethod
    def of(pid: int, home: Path, folders: tuple[Path, ...]) -> "CodexRules":
        arguments = command_line(pid)
        chosen = [home / f"{name}.config.toml" for name in values_of(arguments, "-p", "--profile")[:1]]
        files = (*_MANAGED, home / "config.toml", *chosen, *(f / ".codex/config.toml" for f in folders))
        overrides = (value for value in values_of(arguments, "-c", "--config") if "filesystem" in value)
        return CodexRules(files, folders, tuple(overrides))

    def watched_files(self) -> list[Path]:
        return list(self.files)

    def restrictions(self) -> Restrictions:
        readings = [read_rule_file(file, _Profiles, _parse, _MAY_HOLD_A_RULE.search) for file in self.files]
        sources = [reading.value for reading in readings if reading.value]
        for override in self.overrides:
            with suppress(ValueError, RecursionError):  # As in Codex, a value that is not TOML is a string.
                sources.append(_parse(re.sub(r"=\s*(\w+)$", r'="\1"', override).encode(errors="replace")))
        profiles = (paths for source in sources for paths in source.paths.values())
        return restrictions_from(
            (self._rule(each) for each in profiles if any(dict(each).values())), readings
        )

    def _rule(self, paths: list[tuple[str, bool]]) -> _Profile:
        """The workspace is granted unless it is denied by name. Where both match a path, a denial wins."""
        lines = ["!" + _escaped(folder) for folder in self.workspaces]
        for path, is_denied in sorted(paths, key=lambda entry: entry[1]):
            lines += [("" if is_denied else "!") + pattern for pattern in self._patterns(path)]
        return _Profile("\n".join(lines))

    def _patterns(self, path: str) -> Iterator[str]:
        """A path through a symlink also counts where that leads."""
        path = os.path.expanduser(path)
        for folder in [Path("/")] if os.path.isabs(path) else self.workspaces:
            yield os.path.normpath(os.path.join(_escaped(folder), path)) if path != "/" else "/*"
            if os.path.exists(folder / path):
                yield _escaped(Path(os.path.realpath(folder / path)))


def _escaped(path: Path) -> str:
    return re.sub(r"[*?\[\\]", r"\\\g<0>", str(path))


def _parse(content: bytes) -> _Profiles:
    permissions = JsonObject(tomllib.loads(decode(content).text)).within("permissions")
    paths = {name: list(_entries(permissions.within(name, "filesystem"))) for name in permissions.values}
    paths[_REQUIRED] = [(path, True) for path in permissions.within("filesystem").texts("deny_read")]
    return _Profiles(paths)


def _entries(table: JsonObject, folder: str = "") -> Iterator[tuple[str, bool]]:
    for key, access in table.values.items():
        path = os.path.join(folder, "." if key in _WORKSPACE else "/" if key == ":root" else key)
        if isinstance(access, dict):
            yield from _entries(JsonObject(access), path)
        elif isinstance(access, str) and not path.startswith(":"):
            yield re.sub("[\0\n]", "?", path), access in ("deny", "none")
