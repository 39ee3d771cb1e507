"""Writing memories. An id may be given with or without "memory:", or as a unique prefix.

Snapshots of one project's memories.
"""

from typing import Literal

from msgspec import Struct

from hookd.memories.model import Memory, MemoryType, ScopeName
from hookd.protocol.wire import ProjectRequest
from hookd.records import Tier


class Similar(Struct):
    id: str
    title: str


class Remembered(Struct, kw_only=True):
    id: str
    source: str  # "memory:ID", or the path of a shared memory's file
    scope: ScopeName
    outcome: Literal["stored", "merged", "shared", "edited"]
    memory: Memory
    similar: Similar | None = None  # a near-duplicate, which this one may supersede
    notes: tuple[str, ...] = ()  # what was taken out of the text, in sentences


class Remember(ProjectRequest[Remembered], kw_only=True):
    """What is left out takes its default, or stays as it is when the text is an exact repeat."""

    text: str
    type: MemoryType | None = None
    tier: Tier | None = None
    namespace: str | None = None
    tags: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()  # ids of memories, or sources of documents
    author: str = ""  # by default, git's user.name
    scope: ScopeName = "project"
    share: bool = False  # write a file under .hookd/memories/ instead


class Edit(ProjectRequest[Remembered], kw_only=True):
    """What is left out stays as it is."""

    id: str
    text: str | None = None
    type: MemoryType | None = None
    tier: Tier | None = None
    namespace: str | None = None
    tags: tuple[str, ...] | None = None
    supersedes: tuple[str, ...] | None = None


class MemoryInfo(Struct, kw_only=True):
    id: str
    title: str
    scope: ScopeName
    memory: Memory


class GetMemory(ProjectRequest[MemoryInfo], kw_only=True):
    id: str


class Forget(ProjectRequest[MemoryInfo], kw_only=True):
    id: str
    purge: bool = False


class UndoForget(ProjectRequest[MemoryInfo], kw_only=True):
    id: str = ""  # by default, the one forgotten last


class ListForgotten(ProjectRequest[list[MemoryInfo]]):
    """Those that can be brought back, the latest first."""


class Exported(Struct, kw_only=True):
    written: int = 0
    unchanged: int = 0
    removed: int = 0  # files of memories that have been forgotten since
    problems: list[str] = []


class Export(ProjectRequest[Exported], kw_only=True):
    directory: bytes  # absolute
    scope: ScopeName = "project"


class Imported(Struct, kw_only=True):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    older: int = 0  # than the stored memory, which is kept
    skipped: list[str] = []  # paths of markdown that is no memory, and forgotten memories
    problems: list[str] = []


class Import(ProjectRequest[Imported], kw_only=True):
    directory: bytes  # absolute; a folder, or one file
    scope: Literal["project", "user"] = "project"


class OtherProject(Struct, kw_only=True):
    key: str
    path: str  # where it was last seen
    present: bool  # whether it is still there
    memories: int


class ListOtherProjects(ProjectRequest[list[OtherProject]]):
    pass


class Adopt(ProjectRequest[Imported], kw_only=True):
    """Copy another project's memories into this one."""

    key: str


class CheckpointInfo(Struct, kw_only=True):
    name: str
    created: str = ""
    memories: int = 0
    model: str = ""  # that made its vectors; empty if it has none
    automatic: bool = False  # a safety checkpoint, taken by a restore
    problem: str = ""  # why it cannot be restored


class Restored(Struct, kw_only=True):
    name: str
    memories: int  # how many the project has now
    brought_back: int  # added, or changed back
    forgotten: int  # made after the checkpoint
    safety: str  # the checkpoint that undoes this restore


class CreateCheckpoint(ProjectRequest[CheckpointInfo], kw_only=True):
    name: str


class RestoreCheckpoint(ProjectRequest[Restored], kw_only=True):
    name: str


class DeleteCheckpoint(ProjectRequest[CheckpointInfo], kw_only=True):
    name: str


class ListCheckpoints(ProjectRequest[list[CheckpointInfo]]):
    """The newest first."""
