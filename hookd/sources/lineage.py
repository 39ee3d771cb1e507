"""Which records replace which, read from both ends and along chains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from hookd.records import MEMORY_PREFIX, Record, Status
from hookd.sources.references import names_a_record
from hookd.sources.resolver import Resolver

_Key = tuple[str, str]
_Edges = dict[_Key, dict[_Key, Record]]
_MOST_CYCLES = 20


class Problem(NamedTuple):
    id: str  # of the record
    message: str


class Lineage:
    def __init__(self, records: Sequence[Record]) -> None:
        self.links: list[tuple[Record, Record]] = []  # (old, new)
        self.problems: list[Problem] = []
        self._newer: _Edges = defaultdict(dict)
        self._older: _Edges = defaultdict(dict)
        self._records = records
        self._resolvers: dict[str | None, Resolver] = {}
        for record in records:
            if record.supersedes or record.superseded_by or record.clashes:
                self._read(record)
        self._report_cycles()

    def status(self, record: Record) -> Status | None:
        """As it stands, whatever the record says of itself."""
        if _key(record) in self._newer and record.status is not Status.REJECTED:
            return Status.SUPERSEDED
        return record.status

    def successors(self, record: Record) -> list[Record]:
        """What stands in its place now: the ends of its chains, unless they are dead too."""
        dead = (Status.SUPERSEDED, Status.REJECTED)
        return [later for later in _reachable(record, self._newer) if self.status(later) not in dead]

    def predecessors(self, record: Record) -> list[Record]:
        """All that it replaced, the nearest first."""
        return _reachable(record, self._older)

    def _read(self, record: Record) -> None:
        self.problems += [Problem(record.id, clash) for clash in record.clashes]
        for new in self._named_by(record, record.superseded_by, "is superseded by"):
            self._link(record, new)
            if new.status is Status.REJECTED:
                self._report(record, f"is superseded by {new.id}, which was rejected")
        for old in self._named_by(record, record.supersedes, "supersedes"):
            if _can_retire(record):
                self._link(old, record)
                by_hand = not record.is_captured and not old.label.startswith(MEMORY_PREFIX)
                if by_hand and old.status is Status.ACCEPTED:  # a memory has no status line to correct
                    self._report(old, f"says it is accepted, but {record.id} supersedes it")

    def _named_by(self, record: Record, references: Sequence[str], relation: str) -> Iterator[Record]:
        for reference in references:
            found = self._resolver(record.origin).resolve(reference, record)
            if not found and record.is_captured and not record.origin:
                # A person can overrule what reaches them from elsewhere; it cannot overrule them.
                found = self._resolver(None).resolve(reference, record)
            if not found and names_a_record(reference):
                self._report(record, f"{relation} {reference}, which was not found")
            if all(other.id != record.id for other in found):  # one may name its own draft
                yield from found

    def _resolver(self, origin: str | None) -> Resolver:
        """Over one origin, or over all."""
        if origin not in self._resolvers:
            self._resolvers[origin] = Resolver([r for r in self._records if origin in (None, r.origin)])
        return self._resolvers[origin]

    def _link(self, old: Record, new: Record) -> None:
        if _key(new) not in self._newer[_key(old)]:
            self._newer[_key(old)][_key(new)] = new
            self._older[_key(new)][_key(old)] = old
            self.links.append((old, new))

    def _report(self, record: Record, message: str) -> None:
        self.problems.append(Problem(record.id, message))

    def _report_cycles(self) -> None:
        graph = {key: newer for key, newer in self._newer.items() if key in self._older}
        for _ in range(_MOST_CYCLES):
            try:
                return TopologicalSorter(graph).prepare()
            except CycleError as error:
                cycle: list[_Key] = error.args[1][::-1]
                chain = " -> ".join(name for _, name in cycle)
                self.problems.append(Problem(cycle[0][1], f"is superseded in a cycle: {chain}"))
                del graph[cycle[0]]
        return None


def _key(record: Record) -> _Key:
    return record.origin, record.id


def _can_retire(record: Record) -> bool:
    """It is or once was in force. Stating no status at all counts; a word such as "on hold" does not."""
    if record.status is None:
        return not record.status_note
    return record.status not in (Status.PROPOSED, Status.REJECTED)


def _reachable(start: Record, edges: _Edges) -> list[Record]:
    seen = {_key(start)}
    found = [start]
    for record in found:
        for key, other in edges.get(_key(record), {}).items():
            if key not in seen:
                seen.add(key)
                found.append(other)
    return found[1:]
