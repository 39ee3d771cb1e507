"""Reads what Gemini's settings and ignore files say of the files that it reads."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from hookd import last_good
from hookd.agents import jsonc
from hookd.agents.payloads import JsonObject
from hookd.agents.rule_files import IgnoreFiles, read_rule_file, restrictions_from
from hookd.files import Stamp, decode, stamp_of
from hookd.restrictions import Denial, Restrictions

_SYSTEM = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")
_ALWAYS_REFUSED = Denial.of(
    Path("/"), (".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template"), "Gemini CLI refuses it"
)


class _Context(Struct):
    """What one settings file says under `context`."""

    instruction_names: list[str] = []
    ignore_files: list[str] = []
    switches: dict[str, bool] = {}


class GeminiRules(Struct, frozen=True):
    files: tuple[Path, ...]
    folders: tuple[Path, ...]

    @staticmethod
    def of(home: Path, folders: tuple[Path, ...]) -> "GeminiRules":
        return GeminiRules(_settings_files(home, folders), folders)

    def watched_files(self) -> list[Path]:
        return [*self.files, *self._ignore_files(_merged(self.files)[0]).watched_files()]

    def restrictions(self) -> Restrictions:
        context, readings = _merged(self.files)
        by_git = Restrictions(obeys_git=context.switches.get("respectGitIgnore", True))
        return (
            restrictions_from([_ALWAYS_REFUSED], readings)
            + self._ignore_files(context).restrictions()
            + by_git
        )

    def _ignore_files(self, context: _Context) -> IgnoreFiles:
        names = [".geminiignore"] * context.switches.get("respectGeminiIgnore", True) + context.ignore_files
        return IgnoreFiles(tuple((folder / name, folder) for folder in self.folders for name in names))


def instruction_names(home: Path, root: Path) -> list[str]:
    return [*_merged(_settings_files(home, [root]))[0].instruction_names, "GEMINI.md"]


def _settings_files(home: Path, folders: Iterable[Path]) -> tuple[Path, ...]:
    """Later ones win."""
    own = (folder / ".gemini/settings.json" for folder in folders)
    return _SYSTEM / "system-defaults.json", home / "settings.json", *own, _SYSTEM / "settings.json"


def _merged(files: Iterable[Path]) -> tuple[_Context, list[last_good.Reading[_Context]]]:
    readings = [_read(file, stamp) for file in files if (stamp := stamp_of(file))]
    merged = _Context()
    for context in (reading.value for reading in readings if reading.value):
        merged.instruction_names = context.instruction_names or merged.instruction_names
        merged.ignore_files += context.ignore_files
        merged.switches |= context.switches
    return merged, readings


@lru_cache(maxsize=64)
def _read(file: Path, stamp: Stamp) -> last_good.Reading[_Context]:
    """Every hook asks, since the settings say which other files to watch. The stamp keeps this fresh."""
    return read_rule_file(file, _Context, _parse, lambda text: "fileFiltering" in text)


def _parse(content: bytes) -> _Context:
    context = JsonObject(jsonc.loads(decode(content).text)).within("context")
    filtering = context.within("fileFiltering")
    switches = {name: value for name, value in filtering.values.items() if isinstance(value, bool)}
    return _Context(context.texts("fileName"), filtering.texts("customIgnoreFilePaths"), switches)
