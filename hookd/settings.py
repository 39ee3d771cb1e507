"""The settings: the defaults in config/hookd.toml, overridden by the user's file and then the project's."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from hookd import paths
from hookd.errors import HookdError
from hookd.files import decode

Intent = Literal["how-to", "troubleshooting", "location", "explanation", "comparison", "general"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]

USER_ONLY = ("index.auto_memory", "model", "detector", "daemon", "team", "shared")

MAX_FILE_BYTES = 256 * 1024

Key = tuple[str, ...]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class IndexSettings(Section, frozen=True):
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    auto_memory: bool


class RecallSettings(Section, frozen=True):
    eagerness: Annotated[float, Meta(ge=0, le=1)]
    max_memories: Annotated[int, Meta(ge=1, le=20)]
    max_characters: Annotated[int, Meta(ge=400, le=10_000)]
    standing_tokens: Annotated[int, Meta(ge=0, le=2_400)]
    intent_weights: dict[Intent, dict[str, Positive]]


class SurfaceSettings(Section, frozen=True):
    prompts: bool
    briefing: bool
    files: bool
    failures: bool
    subagents: bool
    spec_folder_gate: bool


class ModelSettings(Section, frozen=True):
    name: str
    file: str
    reranker: str


class DetectorSettings(Section, frozen=True):
    url: str
    api: Literal["anthropic", "openai"]
    model: str
    key_file: str
    timeout_ms: Annotated[int, Meta(ge=1, le=60_000)]


class DaemonSettings(Section, frozen=True):
    idle_minutes: Positive
    rescan_seconds: Positive


class TeamSettings(Section, frozen=True):
    uri: str
    name: str
    endpoint: str
    region: str
    credentials_file: str
    profile: str
    poll_seconds: Positive


class SharedFolder(Section, frozen=True):
    path: Annotated[str, Meta(pattern="^[~/]")]
    name: str = ""
    projects: tuple[str, ...] = ()


class Settings(Section, frozen=True):
    index: IndexSettings
    recall: RecallSettings
    surface: SurfaceSettings
    model: ModelSettings
    detector: DetectorSettings
    daemon: DaemonSettings
    team: TeamSettings
    shared: tuple[SharedFolder, ...] = ()


@dataclass
class Configuration:
    """The settings in force. A wrong key costs that key and a line in `problems`; the rest still apply."""

    values: dict[Key, Any]
    origins: dict[Key, Path] = field(default_factory=dict)  # of the keys that are not at their default
    problems: list[str] = field(default_factory=list)
    has_mistakes: bool = False  # as against a project's keys that are only refused
    settings: Settings = field(init=False)

    def __post_init__(self) -> None:
        self.settings = _convert(self.values)

    def checked(self) -> Settings:
        """The settings, for a command that should stop rather than run with some of them ignored."""
        if self.has_mistakes:
            raise HookdError("; ".join(self.problems))
        return self.settings

    def apply(self, file: Path, *, trusted: bool) -> None:
        try:
            text = _read(file, trusted)
            table = tomllib.loads(text)
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError, RecursionError) as error:
            self.problems.append(f"{file}: {error}; the file is ignored until you correct it")
            self.has_mistakes = True
            return
        for key, value in _leaves(table):
            if fault := self._set(key, value, trusted):
                self.problems.append(f"{file}, line {_line_of(key, text)}: {'.'.join(key)} {fault}")
            else:
                self.origins[key] = file

    def _set(self, key: Key, value: object, trusted: bool) -> str:
        """Take one value, or say what is wrong with it."""
        name = ".".join(key)
        if not trusted and any(f"{name}.".startswith(f"{private}.") for private in USER_ONLY):
            return f"cannot be set by a project; move it to {paths.user_config()}"
        values = self.values | {key: value}
        try:
            self.settings = _convert(values)
        except (msgspec.ValidationError, TypeError) as error:
            self.has_mistakes = True
            known = [".".join(known) for known in self.values]
            if "unknown field" in str(error) and name != "shared":
                likely = difflib.get_close_matches(name, known, n=1)
                return "is not a setting; " + (f"did you mean {likely[0]}?" if likely else "see hookd config")
            return f"is wrong ({str(error).partition(' - at ')[0]}); correct it or remove it"
        self.values = values
        return ""


def configuration_files(root: Path | None) -> list[Path]:
    return [paths.user_config(), *([root / paths.PROJECT_CONFIG] if root else [])]


def default_configuration() -> Configuration:
    table = tomllib.loads(paths.bundled("config/hookd.toml").read_text(encoding="utf-8"))
    return Configuration(dict(_leaves(table)))


def load_configuration(root: Path | None = None) -> Configuration:
    """The configuration of a project, or the user's own when there is no root."""
    configuration = default_configuration()
    for file in configuration_files(root):
        configuration.apply(file, trusted=file == paths.user_config())
    return configuration


class LiveConfiguration:
    """A configuration that follows its files, for the price of a stat."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._files = configuration_files(root)
        self._loaded = self._stamps(), load_configuration(root)

    def current(self) -> Configuration:
        if (stamps := self._stamps()) != self._loaded[0]:
            self._loaded = stamps, load_configuration(self._root)
        return self._loaded[1]

    def _stamps(self) -> list[object]:
        stamps: list[object] = []
        for file in self._files:
            try:
                status = os.stat(file)
                stamps.append((status.st_ino, status.st_size, status.st_ctime_ns))
            except OSError:
                stamps.append(None)
        return stamps


def _read(file: Path, trusted: bool) -> str:
    if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
        raise ValueError(f"not a plain file of at most {MAX_FILE_BYTES // 1024} KB")
    if not trusted and not file.resolve().is_relative_to(file.parent):
        raise ValueError("a symlink that leads out of the project")
    return unicodedata.normalize("NFC", decode(file.read_bytes()).text)


def _leaves(table: dict[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, name.lower()))
        else:
            yield (*above, name.lower()), value


def _convert(values: dict[Key, Any]) -> Settings:
    nested: dict[str, Any] = {}
    for (*tables, name), value in values.items():
        table = nested
        for step in tables:
            table = table.setdefault(step, {})
            if not isinstance(table, dict):
                raise TypeError("Expected a value, got a table")
        table[name] = value
    return msgspec.convert(nested, Settings)


def _line_of(key: Key, text: str) -> int:
    """Where a key is written. tomllib keeps no positions, so follow its parts down the text."""
    position = 0
    for part in key:
        written = re.compile(rf"""^[^#\n]*?(?<![\w-])({re.escape(part)})["']?\s*[=.\]]""", re.I | re.M)
        if found := written.search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1
