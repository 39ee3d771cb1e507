"""Reads what OpenCode's `permission` keeps it from reading. `ask` counts as `deny`, as a hook cannot ask."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from hookd.agents import jsonc
from hookd.agents.payloads import JsonObject
from hookd.agents.rule_files import read_rule_file, restrictions_from
from hookd.files import decode, read_small
from hookd.restrictions import Restrictions
from hookd.text.wildcards import fits

CONFIG_NAMES = ("opencode.json", "opencode.jsonc")

_MANAGED = (Path("/etc/opencode"), Path("/Library/Application Support/opencode"))
_MAY_HOLD_A_RULE = re.compile('permission|"read"')
_DEFAULTS = (("*.env", True), ("*.env.*", True), ("*.env.example", False))

Entry = tuple[str, bool]  # A pattern, and whether what it matches is denied.


class _Permission(Struct):
    reading: list[Entry] = []
    outside: list[Entry] = []  # These are about what lies outside the project.


class _LastMatch(Struct, frozen=True):
    """A rule in which the last pattern to match decides. It may match the path from `root`, or the whole."""

    root: str
    entries: tuple[Entry, ...]
    reason: str = "denied by a permission in OpenCode's settings"

    def covers(self, path: str) -> bool:
        names = path.lower(), os.path.relpath(path, self.root).lower()
        matching = (
            denies for pattern, denies in reversed(self.entries) if any(fits(n, pattern) for n in names)
        )
        return not path.endswith("/") and next(matching, False)


class OpenCodeRules(Struct, frozen=True):
    files: tuple[Path, ...]
    root: Path
    given: tuple[str, ...]  # Values of `permission`, as JSON, that come after those in the files.

    @staticmethod
    def of(home: Path, folders: tuple[Path, ...], given: tuple[str, ...]) -> "OpenCodeRules":
        # Outside git, it looks for settings all the way up.
        above = () if os.path.lexists(folders[0] / ".git") else reversed(folders[0].parents)
        own = (*above, *folders)
        places = (home, *own, *(folder / ".opencode" for folder in (*own, Path.home())), *_MANAGED)
        files = (home / "config.json", *(place / name for place in places for name in CONFIG_NAMES))
        return OpenCodeRules(files, folders[0], given)

    def watched_files(self) -> list[Path]:
        return list(self.files)

    def restrictions(self) -> Restrictions:
        readings = [read_rule_file(f, _Permission, _parse, _MAY_HOLD_A_RULE.search) for f in self.files]
        said = [reading.value for reading in readings if reading.value]
        for text in self.given:
            with suppress(ValueError, RecursionError):
                said.append(_permission_in(json.loads(text)))
        reading = [*_DEFAULTS, *(entry for each in said for entry in each.reading)]
        outside = [*(entry for each in said for entry in each.outside), (f"{self.root}/*", False)]
        # OpenCode merges its files so that a repeated pattern keeps its first place, but it appends the
        # permissions of an agent such as `plan`. A path is private if either order denies it.
        orders = (reading, list(dict(reading).items()), outside)
        rules = (self._rule(entries) for entries in orders if any(denies for _, denies in entries))
        return restrictions_from(rules, readings)

    def _rule(self, entries: Iterable[Entry]) -> _LastMatch:
        """Only "*" and "?" are wildcards in OpenCode."""
        expanded = (
            (os.path.expanduser(re.sub(r"^\$HOME", "~", pattern)), denies) for pattern, denies in entries
        )
        return _LastMatch(
            str(self.root), tuple((p.lower().replace("[", r"\["), denies) for p, denies in expanded)
        )


def from_environment() -> tuple[str, ...]:
    """Return the permissions that OpenCode's variables give it, which its commands and servers inherit."""
    folder = os.environ.get("OPENCODE_CONFIG_DIR")
    files = [os.environ.get("OPENCODE_CONFIG", ""), *(f"{folder}/{name}" for name in CONFIG_NAMES if folder)]
    given = []
    for text in filter(None, [*map(read_small, files), os.environ.get("OPENCODE_CONFIG_CONTENT")]):
        with suppress(ValueError, RecursionError):  # OpenCode does not start with these.
            given.append(json.dumps(_permission_of(JsonObject(jsonc.loads(text)))))
    return (*given, *filter(None, [os.environ.get("OPENCODE_PERMISSION")]))


def _parse(content: bytes) -> _Permission:
    return _permission_in(_permission_of(JsonObject(jsonc.loads(decode(content).text))))


def _permission_of(settings: JsonObject) -> dict[str, object]:
    """`tools` is the older way to deny a whole tool."""
    switched_off = {tool: "deny" for tool, is_on in settings.within("tools").values.items() if is_on is False}
    return switched_off | _table(settings.values.get("permission"))


def _permission_in(permission: object) -> _Permission:
    """Asking before leaving the project is the default, and a shared folder is the person's own choice."""
    return _Permission(
        [(pattern, action != "allow") for pattern, action in _actions(permission, "read")],
        [
            (pattern, action == "deny")
            for pattern, action in _actions(permission, "external_directory", False)
        ],
    )


def _actions(permission: object, wanted: str, by_wildcard: bool = True) -> Iterator[tuple[str, object]]:
    """A plain action, in the place of either table, stands for all of its keys."""
    for tool, patterns in _table(permission).items():
        if tool == wanted or (by_wildcard and fits(wanted, tool)):
            yield from (
                (re.sub("[\0\ud800-\udfff]", "?", key), each) for key, each in _table(patterns).items()
            )


def _table(value: object) -> dict[str, object]:
    return {"*": value} if isinstance(value, str) else JsonObject(value).values
