"""Remembers what each conversation has been shown, so that nothing is shown to it twice.

The state is saved in one small file for each conversation, so it survives a restart of the daemon. Recent
prompts are kept too, to make sense of follow-ups, but only in memory.
"""

import copy
import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.events import Event
from hookd.feedback.uses import Uses
from hookd.files import replace_file
from hookd.lru import LruCache
from hookd.recall.opened import OpenedFiles
from hookd.recall.render.block import Citation
from hookd.recall.render.rulings import Ruling, rulings_in
from hookd.records import Kind, Record, Status
from hookd.text.items import Item
from hookd.text.redact import redact_ends

# A conversation remembers this many records. Past that, the one shown longest ago may be shown again.
MOST_RECORDS = 500
MOST_WARNINGS = 4000
MOST_IN_MEMORY = 256  # Conversations.
MOST_ON_DISK = 2000  # Conversations.
KEEP_SECONDS = 30 * 86_400  # An agent usually keeps a conversation this long, for resuming.
MOST_TURNS = 200  # A rewind further back than this is not followed.
HISTORY_PROMPTS = 4
HISTORY_CHARACTERS = 2000

log = logging.getLogger(__name__)


class _State(Struct):
    """The part of a conversation that is written to disk. It holds hashes and numbers, never text."""

    # The numbers of the quoted passages, by `_version_key`. The list is empty if only a pointer was shown.
    shown: dict[str, list[int]] = {}
    briefed: bool = False
    lists: list[str] = []  # A `_list_key` for each repository whose decision list was given.
    spec_folder_settled: bool = False
    decisions: list[str] = []  # An `_id_key` for each decision shown, latest last. It outlasts compaction.
    # A `_warning_key` for each name, or guard and file, that was warned of, and for each item quoted.
    warnings: list[str] = []
    left_out: list[str] = []  # A `_warning_key` for each ruling that was cut from a passage shown.


class Conversation:
    """One context window: the main conversation, or one subagent's. Without a `file`, nothing is saved."""

    def __init__(self, file: Path | None = None) -> None:
        self.history: deque[str] = deque(maxlen=HISTORY_PROMPTS)  # Never written to disk.
        self._shown_in_turn: dict[str, set[str]] = {}  # The keys first shown in each turn, the latest last.
        self.rules_given_in: set[Path] = set()  # Among the projects that it has moved to.
        self.prompted_ns = time.time_ns()  # When its latest prompt came, or else when it was first seen.
        self.opened = OpenedFiles()
        self.uses = Uses()
        self.postponed: dict[type[Event], Event] = {}  # The latest of each kind that could not be answered.
        self.state = _read(file) if file else _State()
        self._lock = threading.Lock()  # Parallel tool calls change the state and reservations together.
        self._file = file
        # When each reservation expires, by `_version_key`, whether text is quoted, and the warnings.
        self._reserved: dict[tuple[str, bool, tuple[str, ...]], float] = {}

    def shown_passages(self, record: Record, status: Status | None) -> list[int] | None:
        """Return the passages shown from this version of the record: [] after a pointer, None if unseen."""
        return self.state.shown.get(_version_key(record, status)) if self.state.shown else None

    def decisions_shown(self, records: Iterable[Record]) -> list[Record]:
        """Return the decisions among these that were shown, even before a compaction, the latest first."""
        decisions = {_id_key(record): record for record in records if record.kind is Kind.DECISION}
        return [decisions[key] for key in reversed(self.state.decisions) if key in decisions]

    def has_list_of(self, repository: Path) -> bool:
        return _list_key(repository) in self.state.lists

    def mark_listed(self, repository: Path) -> None:
        """Record that a repository's decision list has been given. That shows none of its records."""
        with self._lock:
            self.state.lists.append(key := _list_key(repository))
            self._note_in_turn(key)

    def was_warned(self, record: Record, term: str) -> bool:
        """Tell whether the conversation has been told that the record speaks against a name."""
        return _warning_key(record, term) in self.state.warnings

    def was_given(self, record: Record, item: Item) -> bool:
        """Tell whether an item has been quoted by its id. One passage may hold many."""
        return _warning_key(record, item.text) in self.state.warnings

    def was_left_out(self, record: Record, ruling: Ruling) -> bool:
        """Tell whether a ruling's passage has been shown, but cut so that the ruling was not."""
        return _warning_key(record, ruling.sentence) in self.state.left_out

    def reserve(self, citations: Sequence[Citation], deadline: float) -> list[Citation]:
        """Claim citations for one answer, and return those that no parallel tool call has claimed.

        A claim ends at the deadline. If the answer is too late to be shown, a later one can show them.
        """
        with self._lock:
            now = time.monotonic()
            self._reserved = {key: until for key, until in self._reserved.items() if until > now}
            free = {}
            for citation in citations:
                key = _version_key(citation.record, citation.status), bool(citation.parts), citation.warns_of
                if key not in self._reserved:
                    self._reserved[key], free[key] = deadline, citation
            return list(free.values())

    def add_prompt(self, prompt: str) -> str:
        """Keep a prompt for follow-ups, and return the part of it that was kept, without credentials."""
        # Both ends are kept, since the request may precede a paste or follow it.
        kept = redact_ends(prompt, HISTORY_CHARACTERS // 2)
        self.history.append(kept)
        return kept

    def mark_shown(self, citations: Sequence[Citation]) -> None:
        """Record that the citations have been shown."""
        with self._lock:
            self.uses.note_shown(citation.record.id for citation in citations)
            shown = self.state.shown
            for citation in citations:
                told = (*citation.warns_of, *(item.text for item in citation.items))
                self.state.warnings += [_warning_key(citation.record, each) for each in told]
                if citation.guard:  # It has quoted nothing of the record.
                    continue
                key = _version_key(citation.record, citation.status)
                if key not in shown:
                    self._note_in_turn(key)
                self._note_rulings(citation, shown.get(key, []))
                shown[key] = sorted({*shown.pop(key, ()), *citation.parts})
            del self.state.warnings[:-MOST_WARNINGS], self.state.left_out[:-MOST_RECORDS]
            decided = [_id_key(each.record) for each in citations[::-1] if each.record.kind is Kind.DECISION]
            earlier = [key for key in self.state.decisions if key not in decided]
            self.state.decisions = [*earlier, *decided][-MOST_RECORDS:]
            for key in list(shown)[:-MOST_RECORDS]:
                del shown[key]

    def _note_in_turn(self, key: str) -> None:
        if self._shown_in_turn:
            next(reversed(self._shown_in_turn.values())).add(key)

    def _note_rulings(self, citation: Citation, seen: list[int]) -> None:
        for number, text in citation.parts.items():
            for ruling in rulings_in(citation.record, number):
                key = _warning_key(citation.record, ruling.sentence)
                if ruling.sentence in text:
                    self.state.left_out = [other for other in self.state.left_out if other != key]
                elif number not in seen:
                    self.state.left_out.append(key)

    def forget(self, keep_subject: bool) -> bool:
        """Forget what was shown, and tell whether the state to be saved has changed.

        `keep_subject` is for compaction, whose summary drops the quotations but keeps the subject. The recent
        prompts, the answer to the spec folder question and the list of decisions shown are then kept.
        """
        before = self.state
        kept = before if keep_subject else _State()
        self.state = _State(spec_folder_settled=kept.spec_folder_settled, decisions=kept.decisions)
        self._reserved, self._shown_in_turn, self.rules_given_in = {}, {}, set()
        self.opened = OpenedFiles()
        if not keep_subject:
            self.history.clear()
        return self.state != before

    def begin_turn(self, turn: str) -> None:
        with self._lock:
            self._shown_in_turn.setdefault(turn, set())
            self._shown_in_turn = dict(list(self._shown_in_turn.items())[-MOST_TURNS:])

    def forget_turns(self, turns: Sequence[str]) -> None:
        """Forget what was shown in turns that have been rewound."""
        with self._lock:
            for turn in turns:
                for key in self._shown_in_turn.pop(turn, ()):
                    self.state.shown.pop(key, None)
                    self.state.lists = [other for other in self.state.lists if other != key]
            self.state.warnings, self._reserved, self.rules_given_in = [], {}, set()
            self.opened = OpenedFiles()
        self.save()

    def inherit(self, parent: "Conversation") -> None:
        """Count as seen all that another conversation has seen, as a fork of it starts with its context."""
        with parent._lock:
            self.state = copy.deepcopy(parent.state)
        self.save()

    def save(self) -> None:
        if self._file is None:
            return
        with self._lock:
            try:
                replace_file(self._file, msgspec.json.encode(self.state), durable=False)
            except OSError as error:
                log.warning("cannot save what a conversation has seen (%s); a restart may repeat it", error)


class Conversations:
    """Finds the conversation for a hook event, in memory or else on disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: LruCache[tuple[Path, str, str], Conversation] = LruCache(MOST_IN_MEMORY)

    def get(self, root: Path, session: str, agent: str = "") -> Conversation:
        if not session:
            return Conversation()
        key = (root, session, agent)
        if conversation := self._open.get(key):
            return conversation
        # Two threads may both read the file. The first to insert wins, and both go on with its object.
        file = self._folder / f"{_digest(ascii(key).encode())}.json"
        return self._open.setdefault(key, Conversation(file))

    def prune(self) -> None:
        """Delete the oldest files. No hook event reliably tells that a conversation is over."""
        saved = []
        for file in self._folder.glob("*.json"):
            with suppress(OSError):
                saved.append((file.stat().st_mtime, file))
        for rank, (modified, file) in enumerate(sorted(saved, reverse=True)):
            if rank >= MOST_ON_DISK or modified < time.time() - KEEP_SECONDS:
                with suppress(OSError):
                    file.unlink()


def _read(file: Path) -> _State:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_State)
    except (OSError, ValueError):
        return _State()


def _version_key(record: Record, status: Status | None) -> str:
    """Return a hash that changes when the record is edited or its status changes."""
    return _digest(msgspec.msgpack.encode((ascii(record.id), ascii(record.title), status, record.passages)))


def _id_key(record: Record) -> str:
    return _digest(ascii(record.id).encode())


def _list_key(repository: Path) -> str:
    return _digest(bytes(repository))


def _warning_key(record: Record, term: str) -> str:
    return _digest(ascii((record.id, term)).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
