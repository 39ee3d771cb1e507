"""What the index tables hold, and where they are kept. Unlike the tables, this is quick to import."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hookd import paths
from hookd.files import replace_file
from hookd.records import Record

_ROOT_FILE = "root"

Keys = NDArray[np.int64]
# The two kinds of vector have separate tables, because only those of documents are deleted once unused.
Purpose = Literal["documents", "memories"]


class Entry(Struct, array_like=True, gc=False):
    """A record with its terms already worked out, so that a restart need not parse its file again."""

    record: Record
    vector_keys: bytes  # An int64 for each row.
    postings: bytes  # uint64s, as `index.segment` packs them.


class StoredFile(Struct, kw_only=True):
    path: str
    stamp: str  # The size and times. While they stay the same, the file is not read again.
    sha256: str
    reader: str  # The version of the code that made `entries`, then "/" and a hash if it has a metadata file.
    skipped: str = ""
    warning: str = ""
    entries: list[Entry] = []


def vectors_dir() -> Path:
    return paths.state_dir() / "index" / "vectors"


def register_folder(root: Path) -> None:
    """Write down which folder these tables are for, so that they can be deleted once it is gone."""
    marker = paths.index_dir(root) / _ROOT_FILE
    with suppress(OSError):
        if not marker.exists():
            replace_file(marker, os.fsencode(root), durable=False)


def registered_folders() -> Iterator[Path]:
    for marker in paths.indexes_dir().glob(f"*/{_ROOT_FILE}"):
        with suppress(OSError):
            yield Path(os.fsdecode(marker.read_bytes()))


class Vectors(NamedTuple):
    keys: Keys
    matrix: NDArray[np.float32]
