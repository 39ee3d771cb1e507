"""Edits one of an agent's JSON files, and preserves what other people and tools keep in it."""

import copy
import json
import os
import re
from pathlib import Path
from typing import Any, NoReturn, cast

from hookd.errors import HookdError
from hookd.files import replace_file

BACKUP_SUFFIX = ".hookd.bak"

Json = dict[str, Any]


class JsonFile:
    """One JSON file. Change `data`, and then call `save`. A missing file reads as an empty object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.existed = path.exists()
        if self.existed and not path.is_file():
            self.reject("is not a plain file")
        self._content = path.read_bytes() if self.existed else b""
        try:
            self._text = self._content.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            self.reject(f"is not valid UTF-8 (at byte {error.start})")
        self._original = self._parse()
        self.data = copy.deepcopy(self._original)

    @property
    def changed(self) -> bool:
        return self.data != self._original

    def outcome(self, is_added: bool) -> str:
        """Return the line that tells what adding or removing hookd's entries has done to the file."""
        if not self.changed:
            return f"hookd {'is up to date' if is_added else 'was not'} in {self.path}"
        backup = f" (backup: {backup_of(self.path).name})" if self.existed else ""
        return f"{'Registered hookd in' if is_added else 'Removed hookd from'} {self.path}{backup}"

    def table(self, *keys: str) -> Json:
        """Return the object under these keys, and create it if it is missing."""
        table = self.data
        for key in keys:
            if table.get(key) is None:
                table[key] = {}
            table = table[key]
            if not isinstance(table, dict):
                self.reject(f'has a "{key}" that is not an object')
        return table

    def find(self, *keys: str) -> Json:
        """Return the object under these keys. If it is missing, return an empty one without adding it."""
        table: Any = self.data
        for key in keys:
            table = table.get(key)
            if not isinstance(table, dict):
                return {}
        return cast(Json, table)

    def drop_if_empty(self, *keys: str) -> None:
        """Remove the object under these keys if it is empty, and then any parent that this leaves empty."""
        *above, last = keys
        parent = self.table(*above)
        if parent.get(last) == {}:
            del parent[last]
            if above:
                self.drop_if_empty(*above)

    def check_writable(self) -> None:
        if self.changed and self.existed and not os.access(self.path, os.W_OK):
            raise HookdError(f"{self.path} is read-only, so nothing was changed; make it writable")

    def save(self, mode: int = 0o600) -> None:
        """Write the file if `data` has changed, after backing it up. `mode` applies only to a new file."""
        if not self.changed:
            return
        if self.existed:
            replace_file(backup_of(self.path), self._content)
        replace_file(self.path, self._serialised(), mode=mode)

    def reject(self, problem: str) -> NoReturn:
        """Raise an error that names the file and says what is wrong with it."""
        raise HookdError(f"{self.path} {problem}, so nothing was changed; correct it and try again")

    def _parse(self) -> Json:
        try:
            data = json.loads(self._text) if self._text.strip() else {}
            json.dumps(data, allow_nan=False)  # Python accepts NaN and Infinity, but agents do not.
        except json.JSONDecodeError as error:
            self.reject(f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})")
        except (ValueError, RecursionError) as error:
            self.reject(f"is not valid JSON ({error})")
        if not isinstance(data, dict):
            self.reject("does not hold a JSON object")
        return data

    def _serialised(self) -> bytes:
        """Encode `data` with the file's own indentation and line endings, so a diff shows only our lines."""
        indent = re.search(r'^([ \t]+)"', self._text, re.MULTILINE)
        text = json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False)
        if not self._text or self._text.endswith("\n"):
            text += "\n"
        if b"\r\n" in self._content:
            text = text.replace("\n", "\r\n")
        return text.encode(errors="backslashreplace")  # A lone surrogate becomes a JSON escape again.


def backup_of(path: Path) -> Path:
    return path.with_name(path.name + BACKUP_SUFFIX)
