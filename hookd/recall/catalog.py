"""Answers questions about one project's records: is this one in force, muted or replaced, and by what?"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hookd.agents import agent_named
from hookd.decisions.lineage import Lineage
from hookd.feedback.votes import Feedback
from hookd.index.corpus import Corpus
from hookd.recall.render.block import Citation, room_within
from hookd.records import Record, Status, Tier, age_in_days
from hookd.settings import RecallSettings
from hookd.text.clean import one_line
from hookd.text.format import shorten

TEMPORARY_DAYS = 7

_DAY_SECONDS = 86_400
_MOST_SUCCESSORS_NAMED = 2
_LONGEST_NAME = 90
_STATUS_WARNINGS = {
    Status.REJECTED: "Rejected: what it proposes was decided against.",
    Status.DEPRECATED: "Deprecated: it is no longer in force.",
    Status.SUPERSEDED: "Superseded: it is no longer in force.",
}


@dataclass(frozen=True)
class Catalog:
    """One project's corpus, with its settings, the sources and ids that are muted, and the feedback."""

    root: Path
    corpus: Corpus
    settings: RecallSettings
    muted: frozenset[str] = frozenset()
    feedback: Feedback = field(default_factory=Feedback)
    context_limit: int = agent_named().context_limit  # The longest block that its reader can be given.
    guarded: frozenset[str] = frozenset()  # The sources that have guards, and so need fewer guesses.
    agent: str = agent_named().name  # The agent that reads it.

    @property
    def lineage(self) -> Lineage:
        return self.corpus.derived(lineage_of)

    def room(self, remarks: Sequence[str] = (), budget: int | None = None) -> int:
        """Return the room for citations in a block with these remarks, within a budget if there is one."""
        return room_within(min(self.context_limit, self.context_limit if budget is None else budget), remarks)

    def status(self, record: Record) -> Status | None:
        return self.lineage.status(record)

    def current_versions(self, record: Record) -> list[Record]:
        """Return the record's successors, or the record itself if it has none or is muted."""
        return [record] if self.is_muted(record) else self.lineage.successors(record) or [record]

    def is_muted(self, record: Record) -> bool:
        return record.source in self.muted or record.id in self.muted

    def why_withdrawn(self, record: Record) -> str:
        """Return why the record's tier hides it even from an explicit search, or "" if it does not."""
        if record.tier is Tier.DEPRECATED:
            return "its tier is deprecated"
        if record.tier is Tier.TEMPORARY and self._days_since_written(record) > TEMPORARY_DAYS:
            return f"it is temporary, and over {TEMPORARY_DAYS} days old"
        return ""

    def why_hidden(self, record: Record) -> str:
        """Return why hookd must not bring the record up by itself, or "" if it may."""
        return "it is muted" if self.is_muted(record) else self.why_withdrawn(record)

    def pointer(self, record: Record, replaced: Record | None = None) -> Citation:
        """Return a citation that quotes nothing. `replaced` is the superseded record that led to this one."""
        note = f"Replaces {name_of(replaced)}, which is superseded." if replaced else ""
        return Citation(record, self.status(record), note)

    def note(self, record: Record, replaced: Record | None = None) -> str:
        """Return what a reader must know before trusting a quotation, such as that it was rejected."""
        status = self.status(record)
        earlier = [replaced] if replaced else self.lineage.predecessors(record)[:1]
        sentences = [self.pointer(record, old).note for old in earlier]
        if successors := self.lineage.successors(record):
            sentences.append(
                f"Superseded by {' and '.join(map(name_of, successors[:_MOST_SUCCESSORS_NAMED]))}."
            )
        elif status in _STATUS_WARNINGS:
            sentences.append(_STATUS_WARNINGS[status])
        if record.status_note and not successors:
            remark = shorten(one_line(record.status_note), 2 * _LONGEST_NAME)
            sentences.append(f"Status note: {remark.rstrip('.')}.")
            if status is None:
                sentences.append("It may not be in force.")
        return " ".join(filter(None, sentences))

    def _days_since_written(self, record: Record) -> float:
        if (days := age_in_days(record)) is not None:
            return days
        with suppress(OSError, ValueError):
            return (time.time() - (self.root / record.source).stat().st_mtime) / _DAY_SECONDS
        return 0.0


def lineage_of(corpus: Corpus) -> Lineage:
    return Lineage(corpus.records)


def name_of(record: Record) -> str:
    """Return a name such as `ADR-2 "Store prices as floats" (docs/adr/0002.md)`.

    A captured memory is named by its source alone. Its title is its content, which must not be repeated once
    the memory has been replaced.
    """
    if record.is_captured:
        return record.source
    label = "" if record.label in record.title else f"{record.label} "
    title = shorten(one_line(record.title), _LONGEST_NAME)
    return f'{label}"{title}" ({shorten(one_line(record.source), 2 * _LONGEST_NAME)})'
