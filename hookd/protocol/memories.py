"""Requests about captured memories and their checkpoints, and the replies to them.

An id may be given with or without "memory:", whole or as a unique prefix of at least four characters.
"""

from typing import Literal

from msgspec import Struct

from hookd.memory_format.model import Memory, MemoryType, ScopeName
from hookd.protocol.wire import ProjectRequest
from hookd.records import Tier

Outcome = Literal["stored", "merged", "shared", "edited"]


class Similar(Struct):
    id: str
    title: str


class RelatedDecision(Struct):
    source: str
    title: str


class Remembered(Struct):
    id: str
    source: str  # "memory:ID", or the path of a shared memory's file.
    scope: ScopeName
    outcome: Outcome
    memory: Memory
    similar: Similar | None = None  # A near-duplicate, which this memory may supersede.
    notes: tuple[str, ...] = ()  # Sentences that say what was taken out of the text.
    delivery: str = ""  # A sentence on when Claude will see it.
    may_contradict: RelatedDecision | None = None  # An accepted decision on the same subject.


class Remember(ProjectRequest[Remembered], kw_only=True):
    """Store a memory. A field that is left out takes its default, or is kept if the text is a repeat."""

    text: str
    type: MemoryType | None = None
    tier: Tier | None = None
    namespace: str | None = None
    tags: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()  # Ids of memories, or sources of documents.
    applies_to: tuple[str, ...] = ()  # Globs, relative to the project.
    author: str = ""  # The default is git's user.name.
    scope: ScopeName = "project"
    share: bool = False  # Write a file under .hookd/memories/ instead of storing it.


class Edit(ProjectRequest[Remembered], kw_only=True):
    """Change a memory. A field that is left out stays as it is."""

    id: str
    text: str | None = None
    type: MemoryType | None = None
    tier: Tier | None = None
    namespace: str | None = None
    tags: tuple[str, ...] | None = None
    supersedes: tuple[str, ...] | None = None
    applies_to: tuple[str, ...] | None = None
    old_text: str | None = None  # The text that was edited. If it has changed since, the edit is refused.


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
    id: str = ""  # The default is the memory that was forgotten last.


class ListForgotten(ProjectRequest[list[MemoryInfo]]):
    """List the memories that can be brought back, the most recently forgotten first."""


class Exported(Struct, kw_only=True):
    written: int = 0
    unchanged: int = 0
    removed: int = 0  # Files of memories that were forgotten since the last export.
    problems: list[str] = []


class Export(ProjectRequest[Exported], kw_only=True):
    directory: bytes  # An absolute path.
    scope: ScopeName = "project"


class Imported(Struct, kw_only=True):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    older: int = 0  # Files that are older than the stored memory, which is kept.
    skipped: list[str] = []  # Paths of forgotten memories, and of markdown that is not a memory.
    warnings: list[str] = []  # About files that were imported all the same.
    problems: list[str] = []


class Import(ProjectRequest[Imported], kw_only=True):
    directory: bytes  # The absolute path of a folder, or of one file.
    scope: Literal["project", "user"] = "project"


class OtherProject(Struct, kw_only=True):
    key: str
    path: str  # Where it was last seen.
    present: bool  # Whether it is still there.
    memories: int


class ListOtherProjects(ProjectRequest[list[OtherProject]]):
    """List the other projects that have memories. Those whose folder has moved or gone come first."""


class Adopt(ProjectRequest[Imported], kw_only=True):
    """Copy another project's memories into this one."""

    key: str


class CheckpointInfo(Struct, kw_only=True):
    name: str
    created: str = ""
    memories: int = 0
    model: str = ""  # The model that made its vectors. It is empty if there are none.
    automatic: bool = False  # True for a safety checkpoint, which a restore takes.
    problem: str = ""  # Why it cannot be restored.


class Restored(Struct, kw_only=True):
    name: str
    memories: int  # How many the project has now.
    brought_back: int  # How many were added, or changed back.
    forgotten: int  # How many were made after the checkpoint.
    safety: str  # The name of the checkpoint that undoes this restore.


class CreateCheckpoint(ProjectRequest[CheckpointInfo], kw_only=True):
    name: str


class RestoreCheckpoint(ProjectRequest[Restored], kw_only=True):
    name: str


class DeleteCheckpoint(ProjectRequest[CheckpointInfo], kw_only=True):
    name: str


class ListCheckpoints(ProjectRequest[list[CheckpointInfo]]):
    """List this project's checkpoints, the newest first."""
