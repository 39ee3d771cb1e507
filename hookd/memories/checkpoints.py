"""One project's checkpoints. Each is a file of its own, so compaction cannot touch it."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.errors import HookdError
from hookd.files import flush_to_disk, replace_file
from hookd.memories.model import Memory
from hookd.memories.places import checkpoints_dir, make_private

FORMAT = 1

_SUFFIX = ".checkpoint"
_SEAL = re.compile(rb"hookd-checkpoint (\d{1,9}) ")
_NAME = re.compile(r"\w(?:[\w .:+@-]*[\w+])?")
_LONGEST_NAME_BYTES = 200


class UnusableCheckpointError(HookdError):
    def __init__(self, name: str, problem: str, remedy: str) -> None:
        super().__init__(f"checkpoint {name!r} is {problem}, so nothing was changed; {remedy}")
        self.problem = problem


class Heading(Struct, frozen=True, kw_only=True):
    created: str
    model: str = ""
    dimensions: int = 0
    automatic: bool = False  # taken by a restore


class Item(Struct, frozen=True):
    memory: Memory
    vectors: dict[int, bytes] = {}  # little-endian float32, by the key of the text that was embedded


class Checkpoint(Struct, frozen=True):
    heading: Heading
    items: Sequence[Item]


class Checkpoints:
    def __init__(self, scope: str) -> None:
        self._folder = checkpoints_dir() / scope

    def names(self) -> list[str]:
        return [path.stem for path in self._folder.glob(f"*{_SUFFIX}") if _NAME.fullmatch(path.stem)]

    def write(self, name: str, checkpoint: Checkpoint) -> None:
        path = self._path(name)
        if path.exists():
            raise HookdError(f"checkpoint {name!r} exists; choose another name, or delete it first")
        make_private(self._folder)
        lines = msgspec.json.Encoder().encode_lines([checkpoint.heading, *checkpoint.items])
        replace_file(path, _seal(lines) + b"\n" + lines)

    def read(self, name: str) -> Checkpoint:
        seal, _, lines = self._existing(name).read_bytes().partition(b"\n")
        stated = _SEAL.match(seal)
        if stated and int(stated[1]) > FORMAT:
            raise UnusableCheckpointError(name, "from a newer release", "upgrade hookd")
        heading, _, items = lines.partition(b"\n")
        try:
            if seal == _seal(lines):
                return Checkpoint(
                    msgspec.json.decode(heading, type=Heading), msgspec.json.Decoder(Item).decode_lines(items)
                )
        except ValueError:
            pass
        raise UnusableCheckpointError(name, "damaged", "choose another from hookd checkpoint list")

    def delete(self, name: str) -> None:
        self._existing(name).unlink()
        flush_to_disk(self._folder)

    def erase(self, memory: Memory) -> None:
        """Take a memory out of every file, line by line, so that it works on a damaged one too."""
        traces = [b'"id":' + msgspec.json.encode(memory.id)]
        for path in list(self._folder.glob("*")):  # with any draft that a crash left
            content = path.read_bytes()
            seal, _, lines = content.partition(b"\n")
            if seal == _seal(lines):
                kept = _without(lines, traces)
                kept = _seal(kept) + b"\n" + kept
            else:  # the id may be what is damaged
                kept = _without(content, [*traces, msgspec.json.encode(memory.text)[1:-1]])
            if kept != content:
                replace_file(path, kept)

    def _existing(self, name: str) -> Path:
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


def _seal(lines: bytes) -> bytes:
    return f"hookd-checkpoint {FORMAT} {hashlib.sha256(lines).hexdigest()}".encode()


def _without(content: bytes, traces: Sequence[bytes]) -> bytes:
    lines = content.split(b"\n")
    return b"\n".join(line for line in lines if not any(trace and trace in line for trace in traces))
