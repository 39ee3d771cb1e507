"""Reads guard files. A mistake costs only the guard that it is in, and is told with its line and remedy."""

import difflib
import hashlib
import os
import posixpath
import re
import tomllib
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hookd.checks.change import lines_of, text_of
from hookd.checks.guards.guard import Guard, check_pattern
from hookd.files import NotTextError, decode, inside, read_start
from hookd.paths import printable

FOLDER = ".hookd/guards"
MAX_FILE_BYTES = 1_000_000
LONGEST_SAY = 1000

_KEYS = Guard.__struct_encode_fields__[: Guard.__struct_fields__.index("source")]
_LISTS = ("files", "except", "unless_changed", "packages")
_FILE_CONDITIONS = ("files", "except", "path", "adds", "removes", "new_file", "unless_file", "unless_changed")
_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,99}")
_NOT_IN_A_NAME = re.compile(r"[<>=*^]|(?<!/)~")
_TABLE_START = re.compile(r"^(?=[ \t]*\[\[[ \t]*guard[ \t]*\]\])", re.MULTILINE)


class Mistake(NamedTuple):
    file: str
    line: int
    message: str  # It ends with the remedy.
    guard: str = ""  # The id of the guard that it costs, if that is known.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {f'guard {self.guard}: ' if self.guard else ''}{self.message}"


class GuardFile(NamedTuple):
    path: str
    source: str = ""
    reviewed: str = ""
    guards: tuple[Guard, ...] = ()
    mistakes: tuple[Mistake, ...] = ()


def slow_guard(guard: Guard) -> Mistake:
    message = (
        "a pattern is too slow or too complex, and was skipped; avoid one repeat inside another, as in (a+)+"
    )
    return Mistake(guard.file, guard.line, message, guard.id)


class _WrongKeyError(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def is_guard_file(path: str) -> bool:
    """A hidden file is none. Editors and macOS leave those beside the real ones."""
    folder, name = posixpath.split(path)
    return folder == FOLDER and name.endswith(".toml") and not name.startswith(".")


def guard_files_in(root: Path) -> list[str]:
    try:
        return sorted(filter(is_guard_file, (f"{FOLDER}/{name}" for name in os.listdir(root / FOLDER))))
    except OSError:
        return []


def read_guard_file(root: Path, path: str) -> GuardFile:
    if not (inside(root, root / path) and os.path.isfile(root / path) and os.access(root / path, os.R_OK)):
        return _unreadable(path, "is not a readable file inside the project; make it a plain file")
    return parse_guard_file(path, read_start(root / path, size=MAX_FILE_BYTES + 1))


@lru_cache(maxsize=1024)
def parse_guard_file(path: str, content: bytes) -> GuardFile:
    if len(content) > MAX_FILE_BYTES:
        return _unreadable(path, f"is larger than {MAX_FILE_BYTES // 10**6} MB; split it into several files")
    try:
        text = content.decode() if content.isascii() else decode(content).text
    except NotTextError as error:
        return _unreadable(path, str(error))
    path, text = printable(path), text.replace("\r\n", "\n")
    header, *blocks = _numbered(_TABLE_START.split(text))
    mistakes: list[Mistake] = []
    try:
        top = tomllib.loads(text)
        tables = top.pop("guard", [])
    except (tomllib.TOMLDecodeError, RecursionError):  # Each table is read alone, so that the others hold.
        top = _table_in(path, *header, mistakes) or {}
        tables = [(_table_in(path, *block, mistakes) or {"guard": [None]})["guard"][0] for block in blocks]
    try:
        source, reviewed = _read_header(top, tables)
    except _WrongKeyError as error:
        return GuardFile(
            path, mistakes=tuple(mistakes) or (Mistake(path, _line_of(error.key, *header), str(error)),)
        )
    guards = []
    for number, table in enumerate(tables):
        line, block = blocks[number] if len(blocks) == len(tables) else header
        try:
            if table is not None:
                guards.append(_guard_from(table, source=source, file=path, line=line))
        except _WrongKeyError as error:
            mistakes.append(Mistake(path, _line_of(error.key, line, block), str(error), _id_in(block)))
    return GuardFile(path, source, reviewed, tuple(guards), tuple(sorted(mistakes)))


def without_repeated_ids(files: Iterable[GuardFile]) -> list[GuardFile]:
    """Turn each guard whose id an earlier one has into a mistake."""
    first: dict[str, Guard] = {}
    checked = []
    for file in files:
        repeats = [guard for guard in file.guards if first.setdefault(guard.id, guard) is not guard]
        for guard in repeats:
            message = f"{first[guard.id].file} already has a guard with this id; give it another"
            file = file._replace(
                guards=tuple(each for each in file.guards if each is not guard),
                mistakes=(*file.mistakes, Mistake(file.path, guard.line, message, guard.id)),
            )
        checked.append(file)
    return checked


def fingerprint(source: bytes) -> str:
    """Return the value of `reviewed` for a source. Its encoding and line endings make no difference."""
    text = "\n".join(lines_of(text_of(source) or source.hex()))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _unreadable(path: str, why: str) -> GuardFile:
    return GuardFile(printable(path), mistakes=(Mistake(printable(path), 1, why),))


def _numbered(blocks: list[str]) -> Iterator[tuple[int, str]]:
    line = 1
    for block in blocks:
        yield line, block
        line += block.count("\n")


def _table_in(path: str, line: int, block: str, mistakes: list[Mistake]) -> dict[str, Any] | None:
    try:
        return tomllib.loads(block)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        remedy = (
            "put a pattern in single quotes, or in three of them if it has one"
            if "\\" in block
            else "correct it"
        )
        message = f"is not valid TOML ({cause}); {remedy}"
        mistakes.append(Mistake(path, line + int(found[1]) - 1 if found else line, message, _id_in(block)))
        return None


def _read_header(top: dict[str, Any], tables: object) -> tuple[str, str]:
    _refuse_unknown_keys(top, ("source", "reviewed", "guard"))
    source, reviewed = top.get("source"), top.get("reviewed", "")
    if not isinstance(source, str) or not source.strip():
        raise _WrongKeyError("source", 'names no source; start it with source = "PATH" of the written rule')
    source = posixpath.normpath(source.replace("\\", "/"))
    if source.startswith(("/", "../", "~")) or not source.isprintable():
        raise _WrongKeyError("source", "its source is outside the project; give a path from the root")
    if not isinstance(tables, list) or not all(isinstance(table, dict | None) for table in tables):
        raise _WrongKeyError("guard", "its guards are not tables; start each with the line [[guard]]")
    return source, str(reviewed)


def _guard_from(table: dict[str, Any], **place: object) -> Guard:
    _refuse_unknown_keys(table, _KEYS)
    lists = {key: [table[key]] for key in _LISTS if isinstance(table.get(key), str)}
    try:
        guard = msgspec.convert(table | lists | place, Guard)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        key = re.split(r"\W", path)[0]
        remedy = 'use "conflict" or "remind"' if key == "level" else "see hookd guards draft for the format"
        raise _WrongKeyError(key, f"{key or 'it'} is wrong ({cause}); {remedy}") from None
    if not _ID.fullmatch(guard.id):
        raise _WrongKeyError("id", "its id is not valid; use up to 100 small letters, digits and dashes")
    if not 0 < len(guard.say.strip()) <= LONGEST_SAY:
        raise _WrongKeyError(
            "say", f"say is empty or long; state the rule in up to {LONGEST_SAY:,} characters"
        )
    if not (guard.files or guard.path or guard.command or guard.reads_lines or guard.new_file is not None):
        raise _WrongKeyError("", "it has no condition; give files, adds, removes, packages or command")
    if guard.command and (key := next((key for key in _FILE_CONDITIONS if key in table), "")):
        raise _WrongKeyError(key, f"command cannot be used with {key}; make two guards")
    if name := next(filter(_NOT_IN_A_NAME.search, guard.packages), ""):
        raise _WrongKeyError(
            "packages", f"{name[:60]!r} is no package's name; give it without a version or a *"
        )
    for key, pattern in guard.patterns.items():
        try:
            with warnings.catch_warnings(action="ignore"):  # `re` warns of syntax that may change one day.
                check_pattern(pattern)
        except ValueError as error:
            raise _WrongKeyError(key, f"{key} {error}") from None
    for key, examples in (("bad", guard.bad), ("good", guard.good)):
        if any(bool(example.path) == bool(example.command) for example in examples):
            raise _WrongKeyError(key, f"an example in {key} is unclear; give path and text, or command")
    return guard


def _refuse_unknown_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            likely = difflib.get_close_matches(key, known, n=1)
            remedy = f"did you mean {likely[0]}?" if likely else f"use one of {', '.join(known)}"
            raise _WrongKeyError(key, f"{key[:40]!r} is not a key here; {remedy}")


def _line_of(key: str, line: int, block: str) -> int:
    """Return the line on which a block sets a key. tomllib keeps no positions."""
    found = re.search(rf"^[ \t]*{re.escape(key)}[ \t]*=", block, re.MULTILINE) if key else None
    return line + (block.count("\n", 0, found.start()) if found else 0)


def _id_in(block: str) -> str:
    found = re.search(r"""^[ \t]*id[ \t]*=[ \t]*["']([^"'\n]{1,100})""", block, re.MULTILINE)
    return found[1] if found else ""
