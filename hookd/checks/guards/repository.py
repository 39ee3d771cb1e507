"""Reads a project's guards and written rules straight from its files, for commands that use no daemon.

Only the repository counts here. A person's own settings, memories and shared folders do not, so that
`hookd check --strict` decides the same for everyone.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

from hookd import paths
from hookd.checks.change import lines_of, text_of
from hookd.checks.guards.files import (
    GuardFile,
    guard_files_in,
    is_guard_file,
    parse_guard_file,
    read_guard_file,
    without_repeated_ids,
)
from hookd.checks.guards.rulebook import Rulebook
from hookd.events import Change
from hookd.files import inside, read_start
from hookd.git import ask_git, read_blobs, staged_blobs
from hookd.records import Record, Status
from hookd.restrictions import exclusion
from hookd.settings import Configuration, IndexSettings, StatusWords, default_configuration
from hookd.sources.discovery import conventions
from hookd.text.wildcards import compile_patterns, from_the_top

_LARGEST_DOCUMENT = 20_000_000
_FRONT_MATTER_BYTES = 16_000
_FORBIDS = re.compile(r"""^[\s:"']*forbid(?:s|den)?["']?\s*[:=]""", re.IGNORECASE | re.MULTILINE)


class Repository:
    """The files of a work tree or, with `is_staged`, those that git would commit."""

    def __init__(self, root: Path, *, is_staged: bool = False) -> None:
        self.root = root
        self._staged = staged_blobs(root, as_user=True) if is_staged else None
        self._contents: dict[str, bytes] = {}  # Of the staged files that have been read.

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(without_repeated_ids(self._guard_files()), self)

    @cached_property
    def paths(self) -> list[str]:
        """Every file that git does not ignore."""
        if self._staged is not None:
            return list(self._staged)
        if os.path.lexists(self.root / ".git"):
            listed = ask_git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
            return sorted(set(listed.split("\0")) - {""})
        from hookd.access.policy import Access

        return sorted(Access.of(self.root).files())

    @cached_property
    def documents(self) -> list[str]:
        """The documents that are the project's own writing, and that its settings do not exclude."""
        markup = [path for path in self.paths if conventions.is_markup(path)]
        if not markup:
            return []
        excluded = exclusion(self.root, self.settings.exclude, "")
        included = compile_patterns("\n".join(self.settings.include))
        own = (path for path in markup if _is_own_writing(path) or included.selects(path))
        return [path for path in own if not excluded.covers(f"{self.root}/{path}")]

    @property
    def settings(self) -> IndexSettings:
        return self._configuration.settings.index

    @property
    def problems(self) -> list[str]:
        """What is so wrong in the project's settings that it is unknown which documents count."""
        return self._configuration.urgent_problems if self._configuration.has_mistakes else []

    @cached_property
    def _configuration(self) -> Configuration:
        configuration = default_configuration()
        configuration.apply(self.root / paths.PROJECT_CONFIG, trusted=False)
        return configuration

    @cached_property
    def _listed(self) -> set[str]:
        return set(self.paths)

    def has(self, path: str) -> bool:
        if self._staged is not None:
            return path in self._staged
        return bool(inside(self.root, self.root / path)) and os.path.isfile(self.root / path)

    def read(self, path: str, size: int = _LARGEST_DOCUMENT) -> bytes:
        if self._staged is None:
            return read_start(self.root / path, size=size) if self.has(path) else b""
        self._fetch([path])
        return self._contents.get(path, b"")[:size]

    def agrees_with(self, change: Change) -> bool:
        """Tell whether the file is as a change leaves it."""
        return lines_of(text_of(self.read(change.path)) or "") == lines_of(change.content or "")

    def records_in(self, path: str) -> Sequence[Record]:
        """A file that git ignores may be private, so nothing is taken from it."""
        if path not in self._listed and not path.startswith(conventions.SHARED_MEMORIES):
            return ()
        return records_of(path, self.read(path), self.settings.status_words, self.metadata_of(path))

    def metadata_of(self, path: str) -> tuple[str, bytes] | None:
        """Return the path and the content of the file that holds a document's fields, such as kep.yaml."""
        name = next(filter(self.has, conventions.metadata_files_of(path)), None)
        if not name or name not in self._listed or os.path.islink(self.root / name):
            return None
        is_excluded = exclusion(self.root, self.settings.exclude, "").covers(f"{self.root}/{name}")
        return None if is_excluded else (name, self.read(name))

    def status(self, record: Record) -> Status | None:
        """Return a record's present status. Only the decisions that may name it are read for that."""
        from hookd.decisions.lineage import Lineage, series_of

        stem = record.source.rpartition("/")[2].rpartition(".")[0]
        number = record.label.rpartition("-")[2]
        if conventions.is_front_page(record.source):
            stem = posixpath.basename(posixpath.dirname(record.source)) or stem
        names = [re.escape(name) for name in (stem, record.title, record.label) if name]
        naming = re.compile(
            "|".join([*names, rf"(?<![\d.])0*{number}(?!\d)"] if number.isdecimal() else names), re.I
        )
        series = series_of(record.source)
        nearby = [
            path
            for path in self.documents
            if series_of(path) == series
            or conventions.is_named_as_adr(path.rpartition("/")[2])
            or any(map(_holds_rules, _folders_of(path)))
        ]
        files = {path: [path, *conventions.metadata_files_of(path)] for path in nearby}
        self._fetch(chain.from_iterable(files.values()))
        related = [
            path for path in nearby if any(naming.search(text_of(self.read(f)) or "") for f in files[path])
        ]

        def lineage_of(sources: list[str]) -> Lineage:
            return Lineage(
                [r for path in dict.fromkeys([record.source, *sources]) for r in self.records_in(path)]
            )

        lineage = lineage_of(related)
        if any(old.id == record.id and series_of(new.source) != series for old, new in lineage.links):
            # What a number means in another folder depends on all that is there.
            lineage = lineage_of(nearby)
        return lineage.status(record)

    def forbidding(self) -> list[Record]:
        self._fetch(self.documents)
        starts = ((path, text_of(self.read(path, _FRONT_MATTER_BYTES)) or "") for path in self.documents)
        likely = (path for path, start in starts if "orbid" in start.lower() and _FORBIDS.search(start))
        return [record for path in likely for record in self.records_in(path) if record.forbids]

    def _guard_files(self) -> list[GuardFile]:
        if self._staged is None:
            return [read_guard_file(self.root, path) for path in guard_files_in(self.root)]
        self._fetch(staged := list(filter(is_guard_file, self._staged)))
        return [parse_guard_file(path, self.read(path)) for path in staged]

    def _fetch(self, wanted: Iterable[str]) -> None:
        """Read some staged files with one run of git."""
        staged = self._staged or {}
        missing = {path: staged[path] for path in wanted if path in staged and path not in self._contents}
        blobs = read_blobs(self.root, set(missing.values()), as_user=True)
        self._contents |= {path: blobs.get(blob, b"") for path, blob in missing.items()}


@lru_cache(maxsize=1024)
def records_of(
    path: str, content: bytes, words: StatusWords, metadata: tuple[str, bytes] | None = None
) -> Sequence[Record]:
    if not conventions.is_markup(path):
        return ()
    # The parsers are slow to import, and seldom needed.
    from hookd.sources.reader import MetadataFile, read_document

    return read_document(path, content, words, MetadataFile(*metadata) if metadata else None).records


def _folders_of(path: str) -> list[str]:
    return [folder[:-1] for folder in from_the_top(path) if folder.endswith("/")]


def _is_own_writing(path: str) -> bool:
    return not any(map(_is_foreign, _folders_of(path)))


@lru_cache(maxsize=65_536)
def _is_foreign(folder: str) -> bool:
    return bool(conventions.why_not_own_writing(folder)) or conventions.is_tooling(folder)


@lru_cache(maxsize=65_536)
def _holds_rules(folder: str) -> bool:
    return conventions.is_known_folder(folder) or conventions.is_rfc_folder(folder.rpartition("/")[2])
