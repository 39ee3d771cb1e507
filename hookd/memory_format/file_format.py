"""The one reader and writer of memory files: markdown with YAML front matter, one memory in each.

Exports, the backup and shared memories all use this format. The same memory always gives the same bytes.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from hookd.errors import HookdError
from hookd.files import NOT_UTF_8, NotTextError, decode, read_start, replace_file, replace_files
from hookd.memory_format.model import ID_PATTERN, Memory, timestamp
from hookd.paths import printable

SCHEMA = 1

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_DECLARES_SCHEMA = re.compile(r"""\s*---[ \t]*\n(?:(?!---).*\n)*?["']?hookd_schema["']?[ \t]*:""")
_LONGEST_FRONT_MATTER = 200_000
_MOST_BYTES_READ = 1 << 20  # This is more than the largest memory, in any encoding.
_MOST_NESTING = 8
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_JSON = json.JSONEncoder(ensure_ascii=False)
_USER_FILE_MODE = 0o644  # Unlike hookd's own files, others may read those that belong to the user.
_LIST_FIELDS = ("tags", "supersedes", "applies_to")
# This loader reads every scalar as a string, so a tag such as `no` or an id such as `0123` is not converted.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class MemoryFileError(HookdError):
    """A file says that it is a memory, but cannot be read as one."""


class MemoryFile(NamedTuple):
    memory: Memory
    revision: int  # It is 0 outside the backup.


def render(memory: Memory, revision: int = 0) -> bytes:
    fields = {
        "hookd_schema": SCHEMA,
        "id": _quoted(memory.id),
        "type": memory.type,
        "namespace": _quoted(memory.namespace),
        "tier": memory.tier.value,
        "tags": _quoted(memory.tags),
        "author": _quoted(memory.author),
        "created": _quoted(memory.created),
        "updated": _quoted(memory.updated),
        "supersedes": _quoted(memory.supersedes),
        "applies_to": _quoted(memory.applies_to) if memory.applies_to else "",
        "ranked": "true" if memory.ranked else "",
        "forgotten": "true" if memory.forgotten else "",
        "revision": revision,
    }
    front_matter = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return f"---\n{front_matter}---\n\n{memory.text}\n".encode()


def parse(text: str) -> MemoryFile | None:
    """Read the text of a memory file. Return None for markdown that does not claim to be a memory."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not _DECLARES_SCHEMA.match(text[:_LONGEST_FRONT_MATTER]):
        return None
    if not (parts := _FRONT_MATTER.match(text[:_LONGEST_FRONT_MATTER])):
        raise MemoryFileError("its front matter does not end; close it with a line of ---")
    fields = _read_fields(parts[1])
    try:
        memory = _to_memory(fields, text[parts.end() :].strip())
        return MemoryFile(memory, msgspec.convert(fields.get("revision", 0), int, strict=False))
    except msgspec.ValidationError as error:
        raise MemoryFileError(f"its front matter is wrong ({error}); correct that field") from None


def write_file(path: Path, memory: Memory) -> None:
    replace_file(path, render(memory), mode=_USER_FILE_MODE)


def write_files(folder: Path, memories: Iterable[Memory]) -> None:
    """Write each memory to the file that is named for its id."""
    if contents := {f"{memory.id}.md": render(memory) for memory in memories}:
        replace_files(folder, contents, mode=_USER_FILE_MODE)


def is_file_of(memory: Memory, path: Path) -> bool:
    """Tell whether a regular file is just as `render` would write it, which is quicker than parsing it."""
    content = render(memory)
    return not path.is_symlink() and read_start(path, size=len(content) + 1) == content


def read_file(path: Path, warn: Callable[[str], None] = lambda _: None) -> Memory | None:
    """Read a file that a person may have saved in any editor. Return None if it is not a memory file."""
    try:
        with path.open("rb") as file:
            text, is_windows_1252 = decode(file.read(_MOST_BYTES_READ))
    except NotTextError as error:
        raise MemoryFileError(str(error)) from None
    except OSError as error:
        raise MemoryFileError(f"it cannot be read ({error.strerror}); correct its permissions") from None
    if (found := parse(text)) and is_windows_1252:
        warn(f"{printable(path)}: {NOT_UTF_8}")
    return found.memory if found else None


def read_if_valid(path: Path) -> Memory | None:
    """Return the memory in a regular file, or None for a link, an invalid file or anything else."""
    with suppress(MemoryFileError):
        return read_file(path) if path.is_file() and not path.is_symlink() else None
    return None


def _quoted(value: str | tuple[str, ...]) -> str:
    return _UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", _JSON.encode(value))


def _read_fields(front_matter: str) -> dict[str, Any]:
    try:
        _refuse_nesting(front_matter)
        fields = yaml.load(front_matter, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        raise MemoryFileError(f"its front matter is not valid YAML{where}; correct it") from None
    schema = fields.get("hookd_schema") if isinstance(fields, dict) else None
    if not (isinstance(schema, str) and re.fullmatch(r"[1-9][0-9]{0,8}", schema)):
        raise MemoryFileError(f"its hookd_schema is not a version number; set it to {SCHEMA}")
    if int(schema) > SCHEMA:
        raise MemoryFileError(f"it has schema {schema}, and this release reads {SCHEMA}; upgrade hookd")
    return {name: value for name, value in fields.items() if value != ""}


def _refuse_nesting(front_matter: str) -> None:
    """The loader recurses in C, where a deeply nested file would crash the daemon."""
    depth = 0
    for event in yaml.parse(front_matter, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MOST_NESTING:
            raise MemoryFileError("its front matter is nested too deeply; use plain values and lists")


def _to_memory(fields: dict[str, Any], text: str) -> Memory:
    lists = {name: [fields[name]] for name in _LIST_FIELDS if isinstance(fields.get(name), str)}
    words = {name: fields[name].lower() for name in ("type", "tier") if isinstance(fields.get(name), str)}
    memory = msgspec.convert(fields | lists | words | {"text": text}, Memory, strict=False)
    if not ID_PATTERN.fullmatch(memory.id):
        raise MemoryFileError("its id is not 4 to 64 small letters, digits, '-' or '_'; correct it")
    created = _parse_time("created", memory.created)
    return msgspec.structs.replace(
        memory, created=created, updated=_parse_time("updated", memory.updated) or created
    )


def _parse_time(field: str, text: str) -> str:
    if not text:
        return ""
    try:
        moment = datetime.fromisoformat(text)
        if moment.year < datetime.max.year:  # There must be room for a later version.
            return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        pass
    raise MemoryFileError(f"its {field} is not an ISO 8601 time; write it like 2026-01-31T09:30:00Z")
