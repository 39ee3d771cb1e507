"""Edits one of an agent's files: reads it, backs it up, and says what became of it."""

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from hookd.errors import HookdError
from hookd.files import replace_file

BACKUP_SUFFIX = ".hookd.bak"
OWN_MARK = "Written by hookd install"


class EditedFile(ABC):
    """Change it, and then call `save`. A missing file reads as an empty one."""

    has_backup = True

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

    @property
    @abstractmethod
    def changed(self) -> bool: ...

    @abstractmethod
    def new_text(self) -> str:
        """Return what the file should hold, or "" if it is to be deleted."""

    def outcome(self, is_added: bool) -> str:
        """Return the line that tells what adding or removing hookd's entries has done to the file."""
        if not self.changed:
            return f"hookd {'is up to date' if is_added else 'was not'} in {self.path}"
        backup = f" (backup: {backup_of(self.path).name})" if self.existed and self.has_backup else ""
        return f"{'Registered hookd in' if is_added else 'Removed hookd from'} {self.path}{backup}"

    def check_writable(self) -> None:
        if self.changed and self.existed and not os.access(self.path, os.W_OK):
            raise HookdError(f"{self.path} is read-only, so nothing was changed; make it writable")

    def save(self, mode: int = 0o600) -> None:
        """Write the file if it has changed, after backing it up. `mode` applies only to a new file."""
        if not self.changed:
            return
        text = self.new_text().replace("\n", "\r\n" if b"\r\n" in self._content else "\n")
        if self.existed and self.has_backup:
            replace_file(backup_of(self.path), self._content)
        if text or self.path.is_symlink():
            # A lone surrogate becomes a JSON escape again.
            replace_file(self.path, text.encode(errors="backslashreplace"), mode=mode)
        else:
            self.path.unlink()

    def reject(self, problem: str) -> NoReturn:
        """Raise an error that names the file and says what is wrong with it."""
        raise HookdError(f"{self.path} {problem}, so nothing was changed; correct it and try again")


class OwnFile(EditedFile):
    """A file that is all hookd's, and says so with `OWN_MARK`. An empty `text` removes it."""

    has_backup = False

    def __init__(self, path: Path, text: str) -> None:
        super().__init__(path)
        is_anothers = bool(self._text) and OWN_MARK not in self._text
        if is_anothers and text:
            raise HookdError(f"{path} is not hookd's, so nothing was changed; move it and try again")
        self._wanted = self._text if is_anothers else text

    @property
    def changed(self) -> bool:
        return self._wanted != self._text

    def new_text(self) -> str:
        return self._wanted

    def save(self, mode: int = 0o600) -> None:
        super().save(mode)
        if self.changed and not self._wanted:
            with suppress(OSError):
                self.path.parent.rmdir()


def backup_of(path: Path) -> Path:
    return path.with_name(path.name + BACKUP_SUFFIX)
