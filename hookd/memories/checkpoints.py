"""Checkpoints: named copies of one project's memories and their vectors, which can be restored.

Each checkpoint is a file of its own, so compacting the table cannot touch it. The file has a checksum line,
a JSON header, and one line of JSON for each memory. Writers hold the service's write lock.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from hookd import paths
from hookd.errors import HookdError
from hookd.files import flush_to_disk, replace_file
from hookd.index.embedder import Embedder, tolerating_faults
from hookd.index.segment import row_texts, vector_key
from hookd.memories.scope import LocalScope
from hookd.memory_format.model import Memory, timestamp
from hookd.models.embedding import EmbeddingModel
from hookd.protocol.memories import CheckpointInfo, Restored
from hookd.sources.families.memory import to_record
from hookd.store.index_rows import Vectors
from hookd.store.memory_table import make_private

FORMAT = 1
SAFETY_CHECKPOINTS_KEPT = 20

_SUFFIX = ".checkpoint"
_STATED_FORMAT = re.compile(rb"hookd-checkpoint (\d{1,9}) ")
_NAME = re.compile(r"\w(?:[\w .:+@-]*[\w+])?")
_LONGEST_NAME_BYTES = 200
_VECTOR_TYPE = np.dtype("<f4")


class UnusableCheckpointError(HookdError):
    def __init__(self, name: str, problem: str, remedy: str) -> None:
        super().__init__(f"checkpoint {name!r} is {problem}, so nothing was changed; {remedy}")
        self.problem = problem


class CheckpointHeader(Struct, frozen=True, kw_only=True):
    created: str
    model: str = ""  # The model that made the vectors.
    dimensions: int = 0
    automatic: bool = False  # True for a safety checkpoint, which a restore takes before it changes anything.


class CheckpointEntry(Struct, frozen=True):
    memory: Memory
    vectors: dict[int, bytes] = {}  # Little-endian float32, by the key of the text that was embedded.


class Checkpoint(Struct, frozen=True):
    header: CheckpointHeader
    entries: Sequence[CheckpointEntry]


def checkpoints_dir() -> Path:
    return paths.state_dir() / "checkpoints"


def capture(scope: LocalScope, model: EmbeddingModel | None, *, automatic: bool = False) -> Checkpoint:
    """Return a checkpoint of the scope's live memories, with whichever vectors they have so far."""
    header = CheckpointHeader(
        created=timestamp(),
        model=model.identity if model else "",
        dimensions=model.dimensions if model else 0,
        automatic=automatic,
    )
    found = (segment.embedded(model.identity) for segment in scope.index.segments) if model else ()
    packed = {
        int(key): vector.astype(_VECTOR_TYPE).tobytes()
        for vectors in filter(None, found)
        for key, vector in zip(*vectors, strict=True)
    }
    entries = [
        CheckpointEntry(memory, {key: packed[key] for key in vector_keys_of(memory) if key in packed})
        for memory in scope.live()
    ]
    return Checkpoint(header, entries)


def restore(scope: LocalScope, name: str, embedder: Embedder) -> Restored:
    """Go back to a checkpoint in one write. Memories made since are forgotten, not erased."""
    files = Checkpoints(scope.key)
    checkpoint = files.read(name)
    wanted = {entry.memory.id: entry.memory for entry in checkpoint.entries}
    back = [memory for memory in wanted.values() if scope.memories.get(memory.id) != memory]
    gone = [memory.changed(forgotten=True) for memory in scope.live() if memory.id not in wanted]
    safety = _safety_name(files.names())
    files.write(safety, capture(scope, embedder.loader.model, automatic=True))
    _store_vectors(checkpoint, embedder)
    scope.write(back + gone)
    for old in [info for info in files.describe_all() if info.automatic][SAFETY_CHECKPOINTS_KEPT:]:
        if old.name != name:
            files.delete(old.name)
    return Restored(
        name=name, memories=len(wanted), brought_back=len(back), forgotten=len(gone), safety=safety
    )


def vector_keys_of(memory: Memory) -> list[int]:
    return [vector_key(text) for text in row_texts(to_record(memory))]


class Checkpoints:
    """The checkpoint files of one project."""

    def __init__(self, project_key: str) -> None:
        self._folder = checkpoints_dir() / project_key

    def names(self) -> list[str]:
        return [path.stem for path in self._folder.glob(f"*{_SUFFIX}") if _NAME.fullmatch(path.stem)]

    def write(self, name: str, checkpoint: Checkpoint) -> None:
        path = self._path(name)
        if path.exists():
            raise HookdError(f"checkpoint {name!r} exists; choose another name, or delete it first")
        make_private(self._folder)
        body = msgspec.json.Encoder().encode_lines([checkpoint.header, *checkpoint.entries])
        replace_file(path, _checksum_line(body) + b"\n" + body)

    def read(self, name: str) -> Checkpoint:
        first_line, _, body = self._existing_path(name).read_bytes().partition(b"\n")
        stated = _STATED_FORMAT.match(first_line)
        if stated and int(stated[1]) > FORMAT:
            raise UnusableCheckpointError(name, "from a newer release", "upgrade hookd")
        header, _, entries = body.partition(b"\n")
        try:
            if first_line == _checksum_line(body):
                return Checkpoint(
                    msgspec.json.decode(header, type=CheckpointHeader),
                    msgspec.json.Decoder(CheckpointEntry).decode_lines(entries),
                )
        except ValueError:
            pass
        raise UnusableCheckpointError(name, "damaged", "choose another from hookd checkpoint list")

    def describe(self, name: str) -> CheckpointInfo:
        try:
            checkpoint = self.read(name)
        except UnusableCheckpointError as error:
            return CheckpointInfo(name=name, problem=error.problem)
        return CheckpointInfo(
            name=name,
            created=checkpoint.header.created,
            memories=len(checkpoint.entries),
            model=checkpoint.header.model,
            automatic=checkpoint.header.automatic,
        )

    def describe_all(self) -> list[CheckpointInfo]:
        """Describe every checkpoint, the newest first."""
        found = map(self.describe, self.names())
        return sorted(found, key=lambda info: (info.created, info.name), reverse=True)

    def delete(self, name: str) -> None:
        self._existing_path(name).unlink()
        flush_to_disk(self._folder)

    def erase(self, memory: Memory) -> None:
        """Remove a memory from every file. It matches bytes, so that it works on a damaged file too."""
        traces = [b'"id":' + msgspec.json.encode(memory.id)]
        for path in list(self._folder.glob("*")):  # This includes any draft that a crash left.
            content = path.read_bytes()
            first_line, _, body = content.partition(b"\n")
            if first_line == _checksum_line(body):
                kept = _without_lines(body, traces)
                kept = _checksum_line(kept) + b"\n" + kept
            else:  # The damage may be in the id, so look for the text as well.
                kept = _without_lines(content, [*traces, msgspec.json.encode(memory.text)[1:-1]])
            if kept != content:
                replace_file(path, kept)

    def _existing_path(self, name: str) -> Path:
        if not (path := self._path(name)).is_file():
            raise HookdError(f"this project has no checkpoint {name!r}; see hookd checkpoint list")
        return path

    def _path(self, name: str) -> Path:
        name = unicodedata.normalize("NFC", name)
        if len(name.encode()) > _LONGEST_NAME_BYTES or not _NAME.fullmatch(name):
            raise HookdError(
                f"{name[:60]!r} cannot name a checkpoint; use up to {_LONGEST_NAME_BYTES} bytes of letters "
                "and digits, with spaces or . _ - : + @ between them"
            )
        return self._folder / f"{name}{_SUFFIX}"


def _store_vectors(checkpoint: Checkpoint, embedder: Embedder) -> None:
    """Put a checkpoint's vectors where the embedder looks first, if the model in use made them."""
    model, header = embedder.loader.model, checkpoint.header
    if not model or (model.identity, model.dimensions) != (header.model, header.dimensions):
        return
    size = model.dimensions * _VECTOR_TYPE.itemsize
    table = embedder.table(model, "memories")
    with tolerating_faults(table):
        stored = set(table.keys().tolist())
        offered = (pair for entry in checkpoint.entries for pair in entry.vectors.items())
        if new := {key: vector for key, vector in offered if key not in stored and len(vector) == size}:
            matrix = np.frombuffer(b"".join(new.values()), _VECTOR_TYPE).reshape(len(new), -1)
            table.add(Vectors(np.array(list(new), np.int64), matrix))


def _safety_name(taken: list[str]) -> str:
    stem = f"before-restore-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)


def _checksum_line(body: bytes) -> bytes:
    return f"hookd-checkpoint {FORMAT} {hashlib.sha256(body).hexdigest()}".encode()


def _without_lines(content: bytes, traces: Sequence[bytes]) -> bytes:
    """Drop each line that contains one of the traces."""
    lines = content.split(b"\n")
    return b"\n".join(line for line in lines if not any(trace and trace in line for trace in traces))
