"""What a person's `hookd feedback` does to recall.

A record that was marked bad does not come for the same subject again: that prompt, that file, or that name in
an edit. Once it has been marked bad for several subjects, it must match better to come for any.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from hookd.records import Record

# These are in log-odds.
BAR_STEP = 1.0  # For each bad vote after the first that no good vote makes up for.
HIGHEST_RAISE = 4.0


class Vote(Struct, frozen=True):
    """A person's verdict on one showing of a record. It is stored, and holds no text but the record's id."""

    id: str
    subjects: tuple[str, ...]  # The keys of what it was shown for.
    is_good: bool
    time: float


class Feedback:
    """A project's votes, as recall consults them. It never changes."""

    def __init__(self, votes: Iterable[Vote] = ()) -> None:
        self.votes = tuple(votes)
        self.good = Counter(vote.id for vote in self.votes if vote.is_good)
        self.bad = Counter(vote.id for vote in self.votes if not vote.is_good)
        self._unwanted = {(vote.id, key) for vote in self.votes if not vote.is_good for key in vote.subjects}

    def raised_bar(self, record_id: str) -> float:
        return min(max(self.bad[record_id] - self.good[record_id] - 1, 0) * BAR_STEP, HIGHEST_RAISE)

    def why_unwanted(self, record: Record, subject: str, name: str = "") -> str:
        """Return why a record must not come for a subject, or for a name in it, or "" if it may."""
        if self.bad[record.id] and (record.id, subject_key(subject, name)) in self._unwanted:
            return "your feedback marked it bad for this; hookd feedback undo takes that back"
        return ""

    def why_below_bar(self, record: Record, margin: float) -> str:
        """Return why a record that clears the usual bar by this margin is held back, or "" if it is not."""
        if 0 <= margin < self.raised_bar(record.id):
            return "your feedback has raised its bar above this match"
        return ""

    def remark(self, record: Record) -> str:
        """Return a sentence on a record's raised bar, or "" if it has the usual one."""
        if not (raised := self.raised_bar(record.id)):
            return ""
        return (
            f"Feedback ({self.bad[record.id]} bad, {self.good[record.id]} good) has raised its bar by "
            f"{raised:g} in log-odds"
        )


def subject_key(subject: str, name: str = "") -> str:
    return hashlib.sha256(ascii((subject, name)).encode()).hexdigest()[:24]
