"""Loads and checks the settings.

The defaults are in config/hookd.toml, which also explains each setting. The user's file overrides the
defaults, and the project's file overrides both.
"""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from hookd import last_good, paths
from hookd.errors import HookdError
from hookd.files import NOT_UTF_8, Decoded, Stamp, decode, stamp_of

Intent = Literal["how-to", "troubleshooting", "location", "explanation", "comparison", "general"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Words = Annotated[
    tuple[Annotated[str, Meta(pattern=r"^(?=.*[^\W_])[^{}]*$", max_length=60)], ...], Meta(max_length=100)
]
# A phrase may have one "{}", which stands for the other record.
_PHRASE = r"^(?=.*[^\W_])[^{}]*(?:\{\})?[^{}]*$"
Phrases = Annotated[tuple[Annotated[str, Meta(pattern=_PHRASE, max_length=60)], ...], Meta(max_length=100)]

# A cloned project is not trusted, so its file cannot set these. They name URLs, models and outside paths,
# affect every project, or interrupt the person.
USER_ONLY = (
    "index.auto_memory",
    "surface.ask_before_conflict",
    "model",
    "detector",
    "daemon",
    "team",
    "shared",
)

MAX_FILE_BYTES = 256 * 1024

# `index.exclude` has this value while a file that may set it cannot be read, and has no last good copy.
UNKNOWN_EXCLUSIONS = ("# a settings file cannot be read", "*")
_EXCLUDE, _INCLUDE = ("index", "exclude"), ("index", "include")
_STRAY_BACKSLASH = re.compile(r"\\(?![][#! ])")  # As in 'docs\a.md', and not in 'a\[1\].md'.

Key = tuple[str, ...]  # Such as ("recall", "eagerness").


class SettingsTable(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class StatusWords(SettingsTable, frozen=True):
    """The words that a user adds to the built-in vocabulary of statuses."""

    fields: Words = ()
    accepted: Words = ()
    proposed: Words = ()
    rejected: Words = ()
    deprecated: Words = ()
    superseded: Words = ()
    archived: Words = ()
    supersedes: Phrases = ()
    superseded_by: Phrases = ()


class IndexSettings(SettingsTable, frozen=True):
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    auto_memory: bool
    status_words: StatusWords = StatusWords()


class RecallSettings(SettingsTable, frozen=True):
    eagerness: Annotated[float, Meta(ge=0, le=1)]
    max_memories: Annotated[int, Meta(ge=1, le=20)]
    max_characters: Annotated[int, Meta(ge=400, le=10_000)]
    standing_tokens: Annotated[int, Meta(ge=0, le=2_400)]
    list_tokens: Annotated[int, Meta(ge=0, le=2_400)]
    intent_weights: dict[Intent, dict[str, Positive]]


class SurfaceSettings(SettingsTable, frozen=True):
    prompts: bool
    briefing: bool
    decision_list: bool
    files: bool
    plans: bool
    edits: bool
    commands: bool
    failures: bool
    subagents: bool
    spec_folder_gate: bool
    ask_before_conflict: bool

    @property
    def checks_changes(self) -> bool:
        return self.plans or self.edits or self.commands


class ModelSettings(SettingsTable, frozen=True):
    name: str
    file: str
    reranker: str
    query_prefix: str = "auto"
    passage_prefix: str = "auto"


class DetectorSettings(SettingsTable, frozen=True):
    url: str
    api: Literal["anthropic", "openai"]
    model: str
    key_file: str
    timeout_ms: Annotated[int, Meta(ge=1, le=60_000)]


class DaemonSettings(SettingsTable, frozen=True):
    idle_minutes: Positive
    rescan_seconds: Positive


class TeamSettings(SettingsTable, frozen=True):
    uri: str
    name: str
    endpoint: str
    region: str
    credentials_file: str
    profile: str
    poll_seconds: Positive


class SharedFolder(SettingsTable, frozen=True):
    path: Annotated[str, Meta(pattern="^[~/]")]
    name: str = ""
    projects: tuple[str, ...] = ()


class Settings(SettingsTable, frozen=True):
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
    """The settings in force, with where each came from and what was wrong in the files.

    A wrong key is ignored and adds a line to `problems`. The other keys in its file still apply. A file is
    broken if it is not TOML, or if its `index.exclude` is wrong. Its last good copy then stands in for it.
    """

    values: dict[Key, Any]
    origins: dict[Key, Path] = field(default_factory=dict)  # The file that set each overridden key.
    problems: list[str] = field(default_factory=list)
    urgent_problems: list[str] = field(default_factory=list)  # Those about a broken file.
    has_mistakes: bool = False  # A USER_ONLY key in a project's file is a problem, but not a mistake.
    settings: Settings = field(init=False)

    def __post_init__(self) -> None:
        self.settings = _convert(self.values)

    def checked(self) -> Settings:
        """Return the settings, or raise if a file has a mistake, for commands that should not carry on."""
        if self.has_mistakes:
            raise HookdError("; ".join(self.problems))
        return self.settings

    def apply(self, file: Path, *, trusted: bool) -> None:
        """Override the current values with a file's. Only a trusted file can set the USER_ONLY keys."""
        text = ""
        try:
            text, is_windows_1252 = _read(file, trusted)
            if is_windows_1252:  # A garbled pattern in `exclude` would hide nothing, so say so at once.
                self.urgent_problems.append(f"{file}: {NOT_UTF_8}")
                self.problems.append(self.urgent_problems[-1])
            error = self._apply_text(file, text, trusted)
        except (FileNotFoundError, NotADirectoryError):
            error = ""
        except (OSError, ValueError, RecursionError) as cause:
            error = f"{file}: {cause}"
        if error:
            self._fall_back(file, error, trusted)
        elif text.strip():
            last_good.keep(file, text)
        else:  # Editors and git empty a file just before they write it, so this is not kept as good.
            last_good.forget(file)

    def _apply_text(self, file: Path, text: str, trusted: bool) -> str:
        """Set the values in a file's text. Return what is wrong with its `index.exclude`, or ""."""
        error = ""
        for key, value in _flatten(tomllib.loads(text)):
            if problem := self._set(key, value, trusted):
                problem = f"{file}, line {_line_of(key, text)}: {'.'.join(key)} {problem}"
                if not error and self._is_meant_to_exclude(key):
                    error = problem
                else:
                    self.problems.append(problem)
            else:
                self.origins[key] = file
                self.problems += _stray_backslashes(key, value, f"{file}, line {_line_of(key, text)}")
        return error

    def _fall_back(self, file: Path, error: str, trusted: bool) -> None:
        """Use a broken file's last good copy. Without one, exclude everything."""
        copy = last_good.recall(file)
        if copy is None:
            self.values = self.values | {_EXCLUDE: UNKNOWN_EXCLUSIONS}
            self.settings = _convert(self.values)
            self.origins[_EXCLUDE] = file
        else:
            told = len(self.problems)
            self._apply_text(file, copy, trusted)
            del self.problems[told:]  # The copy's line numbers are not the file's.
        self.has_mistakes = True
        self.urgent_problems.append(last_good.explain(error, has_copy=copy is not None))
        self.problems.append(self.urgent_problems[-1])

    def _is_meant_to_exclude(self, key: Key) -> bool:
        """Tell whether a key that was refused looks like `index.exclude`, misspelt or in the wrong table."""
        names = [known[-1] for known in self.values]
        likely = [match for part in key for match in difflib.get_close_matches(part, names, n=1)]
        return "exclude" in likely or key in (("index",), ("index", "ignore"))

    def _set(self, key: Key, value: object, trusted: bool) -> str:
        """Set one value. Return what is wrong with it, or "" if it was accepted."""
        name = ".".join(key)
        if not trusted and any(f"{name}.".startswith(f"{private}.") for private in USER_ONLY):
            return f"cannot be set by a project; move it to {paths.user_config()}"
        if key == _EXCLUDE and isinstance(value, list):
            value = _joined_exclusions(value, tuple(self.values[key]))
        values = self.values | {key: value}
        try:
            self.settings = _convert(values)
        except (msgspec.ValidationError, TypeError) as error:
            self.has_mistakes = True
            known = [".".join(known) for known in self.values]
            if "unknown field" in str(error) and name != "shared":
                misplaced = [each for each in known if each.endswith(f".{key[-1]}")]
                likely = difflib.get_close_matches(name, misplaced or known, n=1) or misplaced
                return "is not a setting; " + (f"did you mean {likely[0]}?" if likely else "see hookd config")
            return f"is wrong ({str(error).partition(' - at ')[0]}); correct it or remove it"
        self.values = values
        return ""


def configuration_files(root: Path | None) -> list[Path]:
    """A linked work tree also gets the file of the main one, which may not have been committed."""
    trees = dict.fromkeys((paths.main_work_tree(root), root)) if root else {}
    return [paths.user_config(), *(tree / paths.PROJECT_CONFIG for tree in trees)]


def default_configuration() -> Configuration:
    table = tomllib.loads(paths.bundled("config/hookd.toml").read_text(encoding="utf-8"))
    return Configuration(dict(_flatten(table)))


def load_configuration(root: Path | None = None) -> Configuration:
    """Load a project's configuration. With no root, load only the defaults and the user's file."""
    configuration = default_configuration()
    for file in configuration_files(root):
        configuration.apply(file, trusted=file == paths.user_config())
    return configuration


class LiveConfiguration:
    """A configuration that reloads when its files change. Each call to `current` stats them."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._files = configuration_files(root)
        self._loaded = self._stamps(), load_configuration(root)

    def current(self) -> Configuration:
        stamps, loaded = self._stamps(), self._loaded
        if stamps != loaded[0]:
            loaded = self._loaded = stamps, load_configuration(self._root)
        return loaded[1]

    def _stamps(self) -> list[Stamp]:
        return [stamp_of(file) for file in self._files]


def _stray_backslashes(key: Key, value: Any, place: str) -> Iterator[str]:
    """Warn of each pattern of paths that seems to separate its folders as Windows does."""
    for pattern in value if key in (_EXCLUDE, _INCLUDE) else ():
        if _STRAY_BACKSLASH.search(pattern):
            remedy = pattern.replace("\\", "/")
            yield f"{place}: '{pattern}' has a backslash, which is no separator; write '{remedy}'"


def _joined_exclusions(added: list[object], earlier: tuple[object, ...]) -> Sequence[object]:
    """A project adds to what the user excludes. The user's patterns come last, so no `!` takes one back."""
    if earlier == UNKNOWN_EXCLUSIONS:
        return earlier
    return [*(pattern for pattern in added if pattern not in earlier), *earlier]


def _read(file: Path, trusted: bool) -> Decoded:
    if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
        raise ValueError(f"not a plain file of at most {MAX_FILE_BYTES // 1024} KB")
    if not trusted and not file.resolve().is_relative_to(file.parent):
        raise ValueError("a symlink that leads out of the project")
    decoded = decode(file.read_bytes())
    return decoded._replace(text=unicodedata.normalize("NFC", decoded.text))


def _flatten(table: dict[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Yield each value in nested tables with its full key, such as ("recall", "eagerness")."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, (*above, name.lower()))
        else:
            yield (*above, name.lower()), value


def _convert(values: dict[Key, Any]) -> Settings:
    """Nest the flat values again, and check them against the types of `Settings`."""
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
    """Return the number of the line that sets a key.

    tomllib keeps no positions, so this searches for each part of the key in turn.
    """
    position = 0
    for part in key:
        written = re.compile(rf"""^[^#\n]*?(?<![\w-])({re.escape(part)})["']?\s*[=.\]]""", re.I | re.M)
        if found := written.search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1
