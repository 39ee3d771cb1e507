"""One set of memories: a project's, the user's or a team's.

A memory as a record, to be ranked and shown like any other.
"""

import textwrap
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection

from hookd.index.embedder import Embedder
from hookd.index.record_index import RecordIndex
from hookd.index.segment import make_entry
from hookd.memories.model import Memory, ScopeName
from hookd.memories.shared_files import first_sentence
from hookd.records import Kind, Passage, Record, Role, Status
from hookd.sources.parse.describe import derive_triggers
from hookd.sources.parse.links import find_mentions
from hookd.sources.parse.passages import MAX_PASSAGE
from hookd.text.clean import clean
from hookd.text.redact import redact
from hookd.text.terms import keywords


class MemoryScope(ABC):
    """A subclass says how a batch is kept. Hold `lock` from reading `memories` to writing what follows."""

    def __init__(self, name: ScopeName, embedder: Embedder, origin: str = "") -> None:
        self.name: ScopeName = name
        self.index = embedder.new_index("memories")
        # By id, with tombstones. It is replaced whole, so readers need no lock.
        self.memories: dict[str, Memory] = {}
        self.lock = threading.RLock()
        self.origin = origin
        self._embedder = embedder

    @abstractmethod
    def save(self, batch: Collection[Memory]) -> None:
        """Make all of the batch durable, or none of it."""

    @abstractmethod
    def erase(self, memory: Memory) -> None:
        """Write `memory.purged()` over a forgotten memory, and leave no other trace of it on this disk."""

    def live(self) -> list[Memory]:
        return [memory for memory in self.memories.values() if not memory.forgotten]

    def write(self, batch: Collection[Memory]) -> None:
        """When it returns, the batch is durable, and found by keyword and topic."""
        if batch:
            with self.lock:
                self.save(batch)
                self.show(batch)

    def show(self, batch: Collection[Memory]) -> None:
        """Bring the views up to memories that are already saved."""
        with self.lock:
            self.memories = self.memories | {memory.id: memory for memory in batch}
            self.index.update(
                [make_entry(to_record(memory, self.origin)) for memory in batch if not memory.forgotten],
                [memory.source for memory in batch if memory.forgotten],
            )

    def embed(self) -> None:
        """When it returns, everything is found by meaning too. Call it without the lock."""
        self._embedder.embed_now(self.index)

    def embed_one(self, memory: Memory) -> None:
        """The same for one memory, which should not wait behind an import or a change of model."""
        alone = RecordIndex("memories")
        alone.update([make_entry(to_record(memory, self.origin))])
        self._embedder.embed_now(alone)
        if (block := alone.segments[0].vectors) and (vectors := alone.segments[0].embedded(block.model)):
            self.index.fill(block.model, vectors)


def to_record(memory: Memory, origin: str = "") -> Record:
    text = _shown(memory.text)
    title = first_sentence(text)
    is_decision = memory.type == "decision"
    return Record(
        id=memory.source,
        source=memory.source,
        title=title,
        passages=tuple(
            Passage(part, role=Role.DECISION if is_decision else Role.BODY) for part in _cut(text)
        ),
        kind=Kind(memory.type),
        family="memory",
        namespace=memory.namespace,
        tags=memory.tags,
        tier=memory.tier,
        date=memory.created[:10],
        status=Status.ACCEPTED if is_decision else None,
        supersedes=memory.supersedes,
        mentions=find_mentions(text, ""),
        triggers=derive_triggers(text, title=title),
        keywords=keywords(text),
        origin=origin,
    )


def title_of(memory: Memory) -> str:
    return first_sentence(_shown(memory.text))


def _shown(text: str) -> str:
    return redact(clean(text)).strip()


def _cut(text: str) -> list[str]:
    """Whole lines where they fit."""
    parts = [""]
    for line in text.split("\n"):
        for piece in textwrap.wrap(line, MAX_PASSAGE) if len(line) > MAX_PASSAGE else [line]:
            if len(parts[-1]) + len(piece) > MAX_PASSAGE:
                parts.append("")
            parts[-1] += piece + "\n"
    return [part.strip("\n") for part in parts if part.strip()]
