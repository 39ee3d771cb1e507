"""What a person's `hookd feedback` does to recall.

A record that was marked bad does not come for the same subject again: that prompt or one with much the same
words, that file, or that name in an edit. Once it has been marked bad for several subjects, it must match
better to come for any.
"""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from hookd.records import Record

# These are in log-odds.
BAR_STEP = 1.0  # For each bad vote after the first that no good vote makes up for.
HIGHEST_RAISE = 4.0

_SAME_PROMPT = 0.65  # Two prompts are the same subject if this share of their terms is common to both.
_MARKED_BAD = "your feedback marked it bad for this; hookd feedback undo takes that back"


class Vote(Struct, frozen=True):
    """A person's verdict on one showing of a record. It is stored, and holds no text but the record's id."""

    id: str
    subjects: tuple[str, ...]  # The keys of what it was shown for.
    is_good: bool
    time: float
    sketch: bytes = b""  # The `sketch_of` the prompt, if it was shown for one.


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
            return _MARKED_BAD
        return ""

    def why_unwanted_for_terms(self, record: Record, terms: Iterable[str]) -> str:
        """Return why a record must not come for a prompt with these terms, or "" if it may."""
        asked = set(sketch_of(terms))
        for vote in self.votes:
            if vote.id == record.id and not vote.is_good:
                shared = len(asked.intersection(vote.sketch))
                if shared and 2 * shared >= _SAME_PROMPT * (len(asked) + len(vote.sketch)):
                    return _MARKED_BAD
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


def sketch_of(terms: Iterable[str]) -> bytes:
    """Reduce each term to one byte. That is enough to compare prompts, and too little to read one back."""
    return bytes(sorted({zlib.crc32(term.encode()) % 256 for term in terms}))
