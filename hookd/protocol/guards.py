"""What `hookd guards` prints. The daemon handles none of this, and only adds its tallies to the report."""

from typing import Literal

from msgspec import Struct

GuardState = Literal["ok", "stale", "off", "invalid"]


class Matches(Struct):
    """Where a guard fires."""

    count: int = 0
    first: list[str] = []  # Some of them, each as a place and a line.


class GuardSummary(Struct, kw_only=True):
    id: str  # It is empty for a mistake that costs a whole file.
    source: str
    level: str
    state: GuardState
    reason: str = ""  # Why its state is not "ok".
    say: str = ""
    file: str
    line: int
    in_code: Matches | None = None  # None if it judges changes in a way that no file's text can show.
    unmatched_files: list[str] = []  # The entries of its `files` that match no file.
    matches_no_files: bool = False  # None of them does, so it cannot fire on any file that there is.
    # Only `hookd guards test` fills these in.
    in_history: Matches | None = None
    failed_examples: list[str] = []
    missing_examples: list[str] = []  # "bad" and "good".
    # Only the report does: how often it has fired in a conversation, and how often it was waived in one.
    catches: int = 0
    waivers: int = 0


class Unguarded(Struct):
    """A decision in force that has no guard."""

    source: str
    title: str
    is_considered: bool  # Its guard file has no guards, which says that nothing in it can be checked.


class GuardSurvey(Struct):
    guards: list[GuardSummary] = []
    unguarded: list[Unguarded] = []
    commits: int = 0  # How many were searched for `in_history`.

    @property
    def has_failures(self) -> bool:
        return any(guard.state == "invalid" or guard.failed_examples for guard in self.guards)
