"""Edits one of an agent's JSON files, and preserves what other people and tools keep in it."""

import copy
import json
from pathlib import Path
from typing import Any, cast

from hookd.agents import jsonc
from hookd.agents.setup.edited_file import EditedFile

Json = dict[str, Any]


class JsonFile(EditedFile):
    """One JSON file. Change `data`, and then call `save`. A missing file reads as an empty object."""

    def __init__(self, path: Path, *, may_have_comments: bool = False) -> None:
        super().__init__(path)
        self._loads = jsonc.loads if may_have_comments else json.loads
        self._is_unneeded = False
        self._original = self._parse()
        self.data = copy.deepcopy(self._original)

    @property
    def changed(self) -> bool:
        return self.data != self._original

    def new_text(self) -> str:
        """Only hookd's own lines differ."""
        if self._is_unneeded:
            return ""
        return jsonc.rewritten(self._text if self._text.strip() else "{}\n", self.data)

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

    def leave_empty(self, key: str, unless_only: str = "") -> None:
        """Keep an empty object under a key that the agent requires, or delete a file that says no more."""
        is_bare = self.data.keys() <= {unless_only} and not jsonc.has_comments(self._text)
        self._is_unneeded = is_bare and not self.path.is_symlink()
        self.data[key] = {}

    def _parse(self) -> Json:
        try:
            data = self._loads(self._text) if self._text.strip() else {}
            json.dumps(data, allow_nan=False)  # Python accepts NaN and Infinity, but agents do not.
        except json.JSONDecodeError as error:
            self.reject(f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})")
        except (ValueError, RecursionError) as error:
            self.reject(f"is not valid JSON ({error})")
        if not isinstance(data, dict):
            self.reject("does not hold a JSON object")
        return data
