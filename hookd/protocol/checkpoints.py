"""Snapshots of one project's memories."""

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest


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
