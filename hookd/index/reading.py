"""Turns a file into its row of the index."""

import hashlib
import os
import time
from functools import cache
from pathlib import Path

from msgspec.structs import replace

import hookd
from hookd.index.location import Location
from hookd.index.segment import make_entry
from hookd.settings import StatusWords
from hookd.sources.discovery.walk import MAX_FILE_BYTES
from hookd.sources.reader import MetadataFile
from hookd.store.index_rows import StoredFile

_COARSEST_CLOCK_NS = 2_000_000_000  # A file this new could change again without its timestamps changing.


@cache
def reader_version() -> str:
    """Hash hookd's own code, so that files are read again after any upgrade. Their vectors are reused."""
    package = Path(hookd.__file__).parent
    code = sorted([*package.rglob("*.py"), *package.glob("sources/**/*.toml")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()[:16]


def reader_with(words: StatusWords | None) -> str:
    """Add the user's status words to the version, so that changing them has files read again too."""
    if words in (None, StatusWords()):
        return reader_version()
    return f"{reader_version()}+{hashlib.sha256(repr(words).encode()).hexdigest()[:16]}"


def read_stamped(file: Path) -> tuple[bytes, str]:
    """Return a file's content and its stamp. The stamp is "" while the file is too new to be sure of."""
    # Since it was found the file may have become a pipe or grown, so the read is non-blocking and bounded.
    with open(os.open(file, os.O_RDONLY | os.O_NONBLOCK), "rb") as opened:
        status = os.fstat(opened.fileno())
        settled = time.time_ns() - status.st_ctime_ns > _COARSEST_CLOCK_NS
        return opened.read(MAX_FILE_BYTES + 1) or b"", stamp_from(status) if settled else ""


def stamp_from(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def with_metadata_hash(reader: str, metadata: MetadataFile | None) -> str:
    """Add a metadata file's hash to the version, so that changing it has its document read again."""
    return f"{reader}/{hashlib.sha256(repr(metadata).encode()).hexdigest()[:16]}" if metadata else reader


def parsed(
    file: StoredFile,
    content: bytes,
    location: Location,
    words: StatusWords | None,
    metadata: MetadataFile | None,
) -> StoredFile:
    """Fill in a file's row from its content."""
    document = location.read(file.path, content, words, metadata)
    entries = [make_entry(record) for record in document.records]
    return replace(file, skipped=document.skipped, warning=document.warning, entries=entries)
