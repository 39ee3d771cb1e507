"""A spec folder, read from disk."""

import os
import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from hookd.paths import printable
from hookd.sources.discovery import MAX_FILE_BYTES
from hookd.sources.page import Page, parse_page
from hookd.sources.places import is_markdown
from hookd.sources.reader import as_text
from hookd.sources.small_files import inside
from hookd.sources.validation.report import Finding, Severity


@dataclass
class SpecFolder:
    root: Path
    path: str  # relative to the root
    names: set[str] = field(default_factory=set)  # of all it holds, in lower case
    pages: dict[str, Page] = field(default_factory=dict)  # its own markdown, by name in lower case
    findings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return (self.root / self.path).name

    def report(
        self, severity: Severity, check: str, message: str, page: Page | None = None, line: int = 0
    ) -> None:
        path = page.path if page else self.path or "."
        self.findings.append(Finding(severity, check, printable(path), message, line))

    def require(self, *names: str, why: str) -> None:
        for name in names:
            if name not in self.pages:
                self.report(Severity.ERROR, "missing-file", f"{name} is missing; {why}")

    def read(self, subfolder: str = "") -> dict[str, Page]:
        """The markdown directly in it, or in one of its folders."""
        pages = {}
        for name in filter(is_markdown, _listing(self.root / self.path / subfolder)):
            path = posixpath.join(self.path, subfolder, name)
            try:
                pages[name.lower()] = parse_page(path, _text(self.root, path))
            except (OSError, ValueError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                self.findings.append(Finding(Severity.ERROR, "unreadable", printable(path), str(reason)))
        return pages


def open_folder(root: Path, path: str) -> SpecFolder:
    folder = SpecFolder(root, path, {name.lower() for name in _listing(root / path)})
    folder.pages = folder.read()
    return folder


def _listing(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def _text(root: Path, path: str) -> str:
    file = root / path
    if inside(root, file) is None:
        raise ValueError("a symlink that leads out of the project")
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"not a regular file of at most {MAX_FILE_BYTES // 10**6} MB")
    if (text := as_text(file.read_bytes())) is None:
        raise ValueError("binary, not text")
    return text
