"""Taking checkpoints of a project's memories, and going back to one."""

from datetime import UTC, datetime
from itertools import count

from hookd.index.embedder import Embedder
from hookd.memories.checkpoints import Checkpoint, Heading, UnusableCheckpointError
from hookd.memories.model import timestamp
from hookd.memories.service import LocalScope
from hookd.memories.vectors import lend_vectors, with_vectors
from hookd.models.embedding import EmbeddingModel
from hookd.protocol.memories import CheckpointInfo, Restored

SAFETY_CHECKPOINTS_KEPT = 20


def create(scope: LocalScope, name: str, embedder: Embedder) -> CheckpointInfo:
    scope.embed()
    with scope.lock:
        _take(scope, name, embedder.loader.model, automatic=False)
        return _describe(scope, name)


def restore(scope: LocalScope, name: str, embedder: Embedder) -> Restored:
    """One write, so all or nothing. What was remembered since is forgotten, not erased."""
    embedder.loader.wait()
    with scope.lock:
        checkpoint = scope.checkpoints.read(name)
        wanted = {item.memory.id: item.memory for item in checkpoint.items}
        back = [memory for memory in wanted.values() if scope.memories.get(memory.id) != memory]
        gone = [memory.changed(forgotten=True) for memory in scope.live() if memory.id not in wanted]
        safety = _safety_name(scope)
        _take(scope, safety, embedder.loader.model, automatic=True)
        lend_vectors(checkpoint, embedder)
        scope.write(back + gone)
        for old in [info for info in listing(scope) if info.automatic][SAFETY_CHECKPOINTS_KEPT:]:
            if old.name != name:
                scope.checkpoints.delete(old.name)
    scope.embed()
    return Restored(
        name=name, memories=len(wanted), brought_back=len(back), forgotten=len(gone), safety=safety
    )


def delete(scope: LocalScope, name: str) -> CheckpointInfo:
    with scope.lock:
        info = _describe(scope, name)
        scope.checkpoints.delete(name)
        return info


def listing(scope: LocalScope) -> list[CheckpointInfo]:
    with scope.lock:
        found = [_describe(scope, name) for name in scope.checkpoints.names()]
    return sorted(found, key=lambda info: (info.created, info.name), reverse=True)


def _take(scope: LocalScope, name: str, model: EmbeddingModel | None, automatic: bool) -> None:
    heading = Heading(
        created=timestamp(),
        model=model.identity if model else "",
        dimensions=model.dimensions if model else 0,
        automatic=automatic,
    )
    scope.register()
    scope.checkpoints.write(name, Checkpoint(heading, with_vectors(scope, model)))


def _describe(scope: LocalScope, name: str) -> CheckpointInfo:
    try:
        checkpoint = scope.checkpoints.read(name)
    except UnusableCheckpointError as error:
        return CheckpointInfo(name=name, problem=error.problem)
    heading = checkpoint.heading
    return CheckpointInfo(
        name=name,
        created=heading.created,
        memories=len(checkpoint.items),
        model=heading.model,
        automatic=heading.automatic,
    )


def _safety_name(scope: LocalScope) -> str:
    stem, taken = f"before-restore-{datetime.now(UTC):%Y%m%d-%H%M%S}", scope.checkpoints.names()
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)
