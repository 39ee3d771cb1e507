"""Keeps a project's votes, what was last shown in it, and how often the agent used each record.

A project has two files beside its controls, which its work trees share. One holds the votes. The other holds
the latest showings and the tallies; it is written at every showing, so it is not flushed to the disk. Both
hold ids, hashes and numbers, and no text of a prompt, a reply or a record.
"""

import logging
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hookd import paths
from hookd.errors import HookdError
from hookd.feedback.votes import Feedback, Vote, sketch_of, subject_key
from hookd.files import replace_file

GUARD_PREFIX = "guard:"  # A guard is tallied under its id with this before it.
MOST_VOTES = 5000
MOST_SHOWINGS = 20
_MOST_TALLIED = 2000  # Records.
_VOTES, _HISTORY = ".feedback.json", ".shown.json"

Saved = TypeVar("Saved")

log = logging.getLogger(__name__)


class Showing(Struct, frozen=True):
    """One answer that showed records."""

    occasion: str
    subjects: dict[str, tuple[str, ...]]  # By each record's id, the keys of what it was shown for.
    sketch: bytes = b""  # As in `Vote`.


class _History(Struct, frozen=True):
    showings: list[Showing] = []  # The latest last.
    # By record id, the times it was "opened" or "cited", or caught a "plan", an "edit" or a "command".
    tallies: dict[str, dict[str, int]] = {}


class FeedbackStore:
    """Writers replace `current` and the history whole, so readers need no lock."""

    def __init__(self, stem: Path) -> None:
        self._votes_file, self._history_file = Path(f"{stem}{_VOTES}"), Path(f"{stem}{_HISTORY}")
        self.current = Feedback(_read(self._votes_file, list[Vote]) or ())
        self._history = _read(self._history_file, _History) or _History()
        self._votes_lock = threading.Lock()
        self._history_lock = threading.Lock()  # Hooks take only this one, and so never wait for a flush.

    @property
    def tallies(self) -> dict[str, dict[str, int]]:
        return self._history.tallies

    def note_shown(
        self, occasion: str, subject: str, names: Mapping[str, Sequence[str]], terms: Sequence[str] = ()
    ) -> None:
        """`names` has the id of each record shown, with the names in a change that it was shown against."""
        subjects = {
            key: tuple(subject_key(subject, name) for name in ("", *own)) for key, own in names.items()
        }
        self._add([Showing(occasion, subjects, sketch_of(terms))], [])

    def note_use(self, record_ids: Collection[str], use: str) -> None:
        if record_ids:
            self._add([], [(record_id, use) for record_id in record_ids])

    def last_showing(self, among: Collection[str] | None = None) -> Showing | None:
        """Return the last showing, or the part of the last one that has any of these ids."""
        for showing in reversed(self._history.showings):
            if subjects := {key: keys for key, keys in showing.subjects.items() if not among or key in among}:
                return replace(showing, subjects=subjects)
        return None

    def vote(self, showing: Showing, is_good: bool) -> None:
        """Vote on each record of a showing. This replaces any earlier vote for the same subject."""
        now = time.time()
        with self._votes_lock:
            kept = [vote for vote in self.current.votes if showing.subjects.get(vote.id) != vote.subjects]
            new = [Vote(key, keys, is_good, now, showing.sketch) for key, keys in showing.subjects.items()]
            self._save_votes(kept + new)

    def undo(self, record_ids: Collection[str] | None = None) -> list[str]:
        """Take back all votes on these records, or else the last feedback. Return the ids that had any."""
        with self._votes_lock:
            votes = self.current.votes
            undone = {v for v in votes if (v.id in record_ids if record_ids else v.time == votes[-1].time)}
            if undone:
                self._save_votes([vote for vote in votes if vote not in undone])
        return sorted({vote.id for vote in undone})

    def erase(self, record_ids: Collection[str]) -> None:
        self.undo(record_ids)
        with self._history_lock:
            showings = [
                replace(each, subjects={k: keys for k, keys in each.subjects.items() if k not in record_ids})
                for each in self._history.showings
            ]
            self._save_history(showings, {k: v for k, v in self.tallies.items() if k not in record_ids})

    def _add(self, showings: list[Showing], uses: list[tuple[str, str]]) -> None:
        with self._history_lock:
            tallies = dict(self.tallies)
            for record_id, use in uses:
                before = tallies.pop(record_id, {})
                tallies[record_id] = before | {use: before.get(use, 0) + 1}
            self._save_history(self._history.showings + showings, tallies)

    def _save_history(self, showings: list[Showing], tallies: dict[str, dict[str, int]]) -> None:
        self._history = _History(showings[-MOST_SHOWINGS:], dict(list(tallies.items())[-_MOST_TALLIED:]))
        try:
            replace_file(self._history_file, msgspec.json.encode(self._history), durable=False)
        except OSError as error:
            log.warning("cannot save what was last shown (%s); a restart will forget it", error)

    def _save_votes(self, votes: list[Vote]) -> None:
        feedback = Feedback(votes[-MOST_VOTES:])
        try:
            replace_file(self._votes_file, msgspec.json.encode(feedback.votes))
        except OSError as error:
            raise HookdError(
                f"cannot write {self._votes_file}: {error.strerror}; free some space or mend its permissions"
            ) from error
        self.current = feedback


class FeedbackStores:
    """Gives all work trees of a project the same `FeedbackStore`, for as long as one of them is open."""

    def __init__(self) -> None:
        self._open: WeakValueDictionary[Path, FeedbackStore] = WeakValueDictionary()
        self._lock = threading.Lock()

    def of(self, root: Path) -> FeedbackStore:
        return self._at(paths.controls_file(paths.main_work_tree(root)).with_suffix(""))

    def erase(self, record_ids: Collection[str]) -> None:
        """Erase all that any project, open or not, has kept about these records."""
        files = paths.controls_dir().glob("*.*.json") if record_ids else ()
        for stem in {file.with_suffix("").with_suffix("") for file in files}:
            self._at(stem).erase(record_ids)

    def _at(self, stem: Path) -> FeedbackStore:
        with self._lock:
            return self._open.get(stem) or self._open.setdefault(stem, FeedbackStore(stem))


def _read(file: Path, kind: type[Saved]) -> Saved | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, msgspec.DecodeError):
        log.warning("%s cannot be read, so what it held is forgotten", file)
        return None
