"""Reads the files in which agents say what is private. A broken one falls back on its last good copy."""

import codecs
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from hookd import last_good, paths
from hookd.files import decode
from hookd.restrictions import Denial, Restrictions, Rule

_MAX_FILE_BYTES = 8_000_000

Said = TypeVar("Said", bound=Struct)


def read_rule_file(
    file: Path,
    shape: type[Said],
    parse: Callable[[bytes], Said],
    may_hold_a_rule: Callable[[str], object] = bool,
) -> last_good.Reading[Said]:
    """Return what a file says about reading. Only that is kept as its copy, since it may also hold keys.

    `shape()` stands for a file that says nothing. `parse` raises ValueError for a broken one.
    """
    content = None
    try:
        content = _read(file)
        said = parse(content) if content.removeprefix(codecs.BOM_UTF8).strip() else shape()
    except (FileNotFoundError, NotADirectoryError):
        last_good.forget(file)
        return last_good.Reading(shape())
    except (OSError, ValueError, RecursionError) as error:
        with suppress(msgspec.DecodeError):
            copy = msgspec.json.decode(last_good.recall(file) or "", type=shape)
            return last_good.Reading(copy, f"{file}: {error}")
        if content is not None and not may_hold_a_rule(content.replace(b"\0", b"").decode(errors="replace")):
            return last_good.Reading(shape())
        return last_good.Reading(None, f"{file}: {error}")
    last_good.keep(file, msgspec.json.encode(said).decode())
    return last_good.Reading(said)


def restrictions_from(rules: Iterable[Rule], readings: Iterable[last_good.Reading[Any]]) -> Restrictions:
    broken = [reading for reading in readings if reading.error]
    return Restrictions(
        tuple(dict.fromkeys(rules)),
        tuple(last_good.explain(reading.error, reading.value is not None) for reading in broken),
        are_unknown=any(reading.value is None for reading in broken),
    )


class _Lines(Struct):
    lines: list[str] = []


class IgnoreFiles(Struct, frozen=True):
    """A source of rules: files in the syntax of .gitignore, each with the folder that it is about."""

    files: tuple[tuple[Path, Path], ...]

    def watched_files(self) -> list[Path]:
        return [file for file, _ in self.files]

    def restrictions(self) -> Restrictions:
        readings = [read_rule_file(file, _Lines, _lines_in) for file in self.watched_files()]
        rules = [
            Denial.of(folder, reading.value.lines, f"listed in {paths.printable(file)}")
            for (file, folder), reading in zip(self.files, readings, strict=True)
            if reading.value and reading.value.lines
        ]
        return restrictions_from(rules, readings)


def _lines_in(content: bytes) -> _Lines:
    """Unlike git, an agent may trim the spaces from both ends of a line. In doubt, more is private."""
    lines: list[str] = []
    for line in decode(content).text.split("\n"):
        lines += [line] if line.strip().startswith("!") else dict.fromkeys([line, line.strip()])
    return _Lines(lines)


def _read(file: Path) -> bytes:
    if file.stat().st_size > _MAX_FILE_BYTES or not (file.is_file() or file.is_char_device()):
        raise ValueError(f"not a plain file of at most {_MAX_FILE_BYTES // 10**6} MB")
    return file.read_bytes() if file.is_file() else b""  # A sandbox puts /dev/null in a file's place.
