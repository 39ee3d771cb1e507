"""Joins a project's guards to the written rules that they belong to, and knows which are on.

Reading a rule costs far more than running a guard. So every guard runs, and only one that fires has its rule
looked up.
"""

import posixpath
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from hookd.checks.guards.engine import Breach
from hookd.checks.guards.files import GuardFile, Mistake, slow_guard
from hookd.checks.guards.forbids import guards_of
from hookd.checks.guards.guard import Guard, file_of
from hookd.files import inside, read_small
from hookd.records import Record, Status, Tier
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.text.wildcards import Patterns, from_the_top

_OFF = (Status.SUPERSEDED, Status.REJECTED, Status.DEPRECATED, Status.PROPOSED)
_MARKS_GENERATED = ("linguist-generated", "linguist-generated=true")


class Documents(Protocol):
    """Where the written rules are looked up: in the daemon's index, or in the files themselves."""

    root: Path

    def has(self, path: str) -> bool: ...
    def records_in(self, path: str) -> Sequence[Record]: ...
    def status(self, record: Record) -> Status | None: ...

    def forbidding(self) -> Sequence[Record]:
        """Return the records that have a `forbids`."""


class WrittenRule(NamedTuple):
    record: Record  # For a file that is not a document, it has only the file's name.
    status: Status | None
    why_off: str = ""


class Rulebook:
    def __init__(self, files: Sequence[GuardFile], documents: Documents) -> None:
        self.files = files
        self._documents = documents
        self._rules: dict[str, WrittenRule] = {}

    @cached_property
    def guards(self) -> list[Guard]:
        """All that can run, whether they are on or off."""
        written = (guard for file in self.files for guard in file.guards)
        return [*written, *(guard for record in self._documents.forbidding() for guard in guards_of(record))]

    def rule(self, source: str) -> WrittenRule:
        if source not in self._rules:
            self._rules[source] = self._look_up(source)
        return self._rules[source]

    def is_on(self, guard: Guard) -> bool:
        return not self.rule(guard.source).why_off

    def in_effect(self, breaches: Iterable[Breach]) -> list[Breach]:
        """Leave out the breaches of guards that are off, and those in lines that a generator wrote."""
        on = [breach for breach in breaches if self.is_on(breach.guard)]
        in_lines = {breach.path for breach in on if breach.path and breach.guard.reads_lines}
        generated = {path for path in in_lines if is_generated(self._documents.root, path)}
        return [breach for breach in on if not (breach.guard.reads_lines and breach.path in generated)]

    def mistakes(self, too_slow: Iterable[Guard] = ()) -> list[Mistake]:
        """Return what keeps a guard from running. That does not matter for one that is off."""
        flawed = (f for f in self.files if f.mistakes and not (f.source and self.rule(f.source).why_off))
        slow = (slow_guard(guard) for guard in too_slow if self.is_on(guard))
        return [*(mistake for file in flawed for mistake in file.mistakes), *slow]

    def _look_up(self, source: str) -> WrittenRule:
        path, documents = file_of(source), self._documents
        as_file = Record(id=path, source=path, title=posixpath.basename(path), passages=())
        if not documents.has(path):
            return WrittenRule(as_file, None, "its source is gone")
        records = documents.records_in(path)
        if not records:
            return WrittenRule(as_file, None, "its memory is forgotten" * path.startswith(SHARED_MEMORIES))
        rules = [self._rule_of(record) for record in [r for r in records if r.id == source] or records]
        if len(rules) == 1:
            return rules[0]
        # A log of decisions, with no anchor to pick one, holds for as long as any of them does.
        return WrittenRule(as_file, None, rules[0].why_off if all(rule.why_off for rule in rules) else "")

    def _rule_of(self, record: Record) -> WrittenRule:
        status = self._documents.status(record)
        why_off = status if status in _OFF else Status.DEPRECATED if record.tier is Tier.DEPRECATED else None
        return WrittenRule(record, status, f"its source is {why_off}" if why_off else "")


def is_generated(root: Path, path: str) -> bool:
    """Tell whether a .gitattributes file marks a path as `linguist-generated`. The last word on it counts."""
    is_marked = False
    for folder in ("", *list(from_the_top(path))[:-1]):
        file = root / folder / ".gitattributes"
        lines = read_small(file).splitlines() if inside(root, file) else []
        for pattern, *attributes in (line.split() for line in lines if "linguist-generated" in line):
            if Patterns([pattern]).match(path.removeprefix(folder)):
                is_marked = any(each in _MARKS_GENERATED for each in attributes)
    return is_marked
