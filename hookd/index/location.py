"""The folders that a project draws documents from."""

import os
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from hookd.access.git_ignore import GitIgnore
from hookd.access.policy import Access
from hookd.agents import agent_named
from hookd.records import Document, Record
from hookd.settings import IndexSettings, Settings, StatusWords, load_configuration
from hookd.sources.families.notes import AUTO_MEMORY
from hookd.sources.reader import MetadataFile, read_document
from hookd.text.wildcards import fits


@dataclass(frozen=True)
class Location:
    """A folder to index: a project, or a folder outside it, whose records then have absolute sources."""

    root: Path
    origin: str = ""  # The name of an outside folder, which is shown with its records.
    alias: str = ""  # An outside file is read as if it lay in a project's folder of this name.

    @property
    def is_shared(self) -> bool:
        """Tell whether a [[shared]] setting names it, so that it may be on any disk."""
        return self.origin not in ("", AUTO_MEMORY)

    def read(
        self,
        path: str,
        content: bytes,
        words: StatusWords | None = None,
        metadata: MetadataFile | None = None,
    ) -> Document:
        if not self.origin:
            return read_document(path, content, words, metadata)
        document = read_document(f"{self.alias}/{path}", content, words, metadata)
        return replace(document, records=tuple(map(self._relocated, document.records)))

    def source(self, path: str) -> str:
        return f"{self.root}/{path}" if self.origin else path

    def _relocated(self, record: Record) -> Record:
        def absolute(path: str) -> str:
            return (
                f"{self.root}{path.removeprefix(self.alias)}" if path.startswith(f"{self.alias}/") else path
            )

        return replace(
            record,
            origin=self.origin,
            id=absolute(record.id),
            source=absolute(record.source),
            metadata_source=record.metadata_source and self.source(record.metadata_source),
            spec_folder=absolute(record.spec_folder),
            supersedes=tuple(map(absolute, record.supersedes)),
            superseded_by=tuple(map(absolute, record.superseded_by)),
        )


def locations_of(access: Access, settings: Settings) -> dict[Location, Access]:
    """Return every folder that a project draws on, its own first, with what may be read in it."""
    outside = _outside_locations(access.root, settings)
    # Projects share an outside folder's records, so those are read with the user's words and not a project's.
    words = load_configuration().settings.index.status_words if outside else StatusWords()
    plain = IndexSettings(include=(), exclude=(), auto_memory=False, status_words=words)
    return {Location(access.root): access} | {
        each: Access(Path(os.path.realpath(each.root)), plain, GitIgnore(each.root)) for each in outside
    }


def _outside_locations(root: Path, settings: Settings) -> list[Location]:
    """Return the shared folders that apply to a project, and its auto memory if that is turned on."""
    locations = []
    for shared in settings.shared:
        patterns = [os.path.realpath(os.path.expanduser(pattern)) for pattern in shared.projects]
        if patterns and not any(fits(str(root), pattern) for pattern in patterns):
            continue
        folder = Path(os.path.realpath(os.path.expanduser(shared.path)))
        if not folder.is_relative_to(root):
            locations.append(Location(folder, origin=shared.name or folder.name, alias=folder.name))
    if settings.index.auto_memory and (notes := agent_named().auto_memory_dir(root)):
        locations.append(Location(notes, origin=AUTO_MEMORY, alias=AUTO_MEMORY))
    return list({location.root: location for location in locations}.values())
