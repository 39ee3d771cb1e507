"""What a check has to say of one record and one change."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hookd.records import Record

BAR = 0.5
_QUOTED_BAR = 0.8


@dataclass(frozen=True)
class Finding:
    record: Record
    reason: str  # A sentence. It has backticks only around names.
    score: float  # From 0 to 1. It is shown if this reaches `BAR`.
    line: int = 0
    name: str = ""  # For direct evidence, the name that the change adds.
    term: str = ""  # Its term, which is the same for every spelling.
    sentence: str = ""  # The words of the record that turn that name down.
    passage: int | None = None
    replaces: Record | None = None  # The superseded record that matched in its place.
    terms: frozenset[str] = frozenset()  # What its excerpt should be about.
    features: Mapping[str, float] = field(default_factory=dict)  # What its score was worked out from.

    @property
    def is_shown(self) -> bool:
        return self.score >= BAR

    @property
    def is_weak(self) -> bool:
        """A weak match with a change gets a pointer to the record, and no quotation."""
        return bool(self.features) and self.score < _QUOTED_BAR
