"""The automatic export: a second copy of every memory, as markdown, that is as current as the table."""

import logging
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hookd.files import flush_to_disk
from hookd.store.memories import markdown
from hookd.store.memories.places import exports_dir, make_private
from hookd.store.memories.rows import Stored

_DRAFT_SUFFIX = ".draft"

log = logging.getLogger(__name__)


class Mirror:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, int, int]] = {}  # by key: size, time and revision when last checked

    @contextmanager
    def writing(self, batch: Collection[Stored], *, durable: bool = True) -> Iterator[None]:
        """The files take their room on the disk before the block, and their places only if it succeeds."""
        drafts: dict[Path, Path] = {}
        try:
            for stored in batch:
                path = _path_of(stored)
                descriptor, draft = tempfile.mkstemp(_DRAFT_SUFFIX, ".", make_private(path.parent))
                drafts[Path(draft)] = path
                with open(descriptor, "wb") as file:
                    file.write(markdown.render(stored.memory, stored.revision))
                    if durable:
                        file.flush()
                        os.fsync(descriptor)
            yield
            for draft_path, path in drafts.items():
                draft_path.replace(path)
            for folder in {path.parent for path in drafts.values()}:
                flush_to_disk(folder)
        finally:
            for draft_path in drafts:
                draft_path.unlink(missing_ok=True)

    def write(self, batch: Collection[Stored], *, durable: bool = True) -> None:
        with self.writing(batch, durable=durable):
            pass

    def compare(self, known: Mapping[str, Stored]) -> tuple[list[Stored], list[Stored]]:
        """What the files have that is newer than `known`, and what they lack of it."""
        newer, behind = [], dict(known)
        for path in exports_dir().glob("*/*.md"):
            key = f"{path.parent.name}/{path.stem}"
            ours = known.get(key)
            with suppress(OSError):
                status = path.stat()
                stamp = status.st_size, status.st_mtime_ns, ours.revision if ours else 0
                theirs = ours if self._seen.get(key) == stamp else _read(path, ours)
                if theirs == ours:
                    self._seen[key] = stamp
                    behind.pop(key, None)
                elif theirs and theirs.revision > stamp[2]:
                    newer.append(theirs)
                    behind.pop(key, None)
        return newer, list(behind.values())

    def remove_drafts(self) -> None:
        """Those that a crash left."""
        for draft in exports_dir().glob(f"*/.*{_DRAFT_SUFFIX}"):
            draft.unlink(missing_ok=True)


def _path_of(stored: Stored) -> Path:
    return exports_dir() / f"{stored.key}.md"


def _read(path: Path, expected: Stored | None) -> Stored | None:
    content = path.read_bytes()
    if expected and content == markdown.render(expected.memory, expected.revision):
        return expected
    with suppress(markdown.MemoryFileError):
        found = markdown.parse(content)
        if found and found.memory.id == path.stem and (found.memory.text or found.memory.forgotten):
            return Stored(path.parent.name, *found)
    if not expected:
        log.warning(
            "%s cannot be read as a memory; correct it and run hookd import on it, or delete it", path
        )
    return None
