"""What each conversation has been shown, so that it is not shown again."""

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.files import replace_file
from hookd.lru import LruCache
from hookd.recall.render.block import Citation
from hookd.records import Record, Status

MOST_RECORDS = 500  # in one conversation; past that, the one shown longest ago may be shown again
MOST_IN_MEMORY = 256
MOST_ON_DISK = 2000
KEEP_SECONDS = 30 * 86_400  # as long as Claude Code keeps a transcript to resume
HISTORY_PROMPTS = 4
HISTORY_CHARACTERS = 2000

log = logging.getLogger(__name__)


class _State(Struct):
    """The part that is written to disk. It holds hashes and numbers, never text."""

    shown: dict[str, list[int]] = {}  # the passages quoted, by edition; none for a pointer
    briefed: bool = False
    spec_folder_settled: bool = False


class Conversation:
    """One context window: the main conversation, or one subagent's. With no file, it leaves no trace."""

    def __init__(self, file: Path | None = None) -> None:
        self.history: deque[str] = deque(maxlen=HISTORY_PROMPTS)  # in memory only
        self.state = _read(file) if file else _State()
        self._lock = threading.Lock()
        self._file = file
        self._reserved: dict[tuple[str, bool], float] = {}  # deadlines, by edition and whether quoted

    def quoted(self, record: Record, status: Status | None) -> list[int] | None:
        """The passages it has seen of the record as it is now; None if not even a pointer."""
        return self.state.shown.get(_edition(record, status)) if self.state.shown else None

    def reserve(self, citations: Sequence[Citation], deadline: float) -> list[Citation]:
        """Those that no parallel tool call is about to show. If this answer is late, they are free again."""
        with self._lock:
            now = time.monotonic()
            self._reserved = {key: until for key, until in self._reserved.items() if until > now}
            free = {}
            for citation in citations:
                key = _edition(citation.record, citation.status), bool(citation.parts)
                if key not in self._reserved:
                    self._reserved[key], free[key] = deadline, citation
            return list(free.values())

    def add_prompt(self, prompt: str) -> str:
        """Keep it for follow-ups, and return as much of it as is kept."""
        half = HISTORY_CHARACTERS // 2  # a request stands before a paste, or after it
        kept = prompt if len(prompt) <= 2 * half else f"{prompt[:half]}\n{prompt[-half:]}"
        self.history.append(kept)
        return kept

    def note(self, citations: Sequence[Citation]) -> None:
        with self._lock:
            shown = self.state.shown
            for citation in citations:
                edition = _edition(citation.record, citation.status)
                shown[edition] = sorted({*shown.pop(edition, ()), *citation.parts})
            for edition in list(shown)[:-MOST_RECORDS]:
                del shown[edition]

    def forget(self, keep_subject: bool) -> bool:
        """Whether that changed its state. A summary keeps the subject, and drops what was quoted."""
        before = self.state
        self.state = _State(spec_folder_settled=keep_subject and before.spec_folder_settled)
        self._reserved = {}
        if not keep_subject:
            self.history.clear()
        return self.state != before

    def save(self) -> None:
        if self._file is None:
            return
        with self._lock:
            try:
                replace_file(self._file, msgspec.json.encode(self.state), durable=False)
            except OSError as error:
                log.warning("cannot save what a conversation has seen (%s); a restart may repeat it", error)


class Conversations:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: LruCache[tuple[Path, str, str], Conversation] = LruCache(MOST_IN_MEMORY)
        self._lock = threading.Lock()

    def get(self, root: Path, session: str, agent: str = "") -> Conversation:
        if not session:
            return Conversation()
        key = (root, session, agent)
        with self._lock:
            if (conversation := self._open.get(key)) is None:
                conversation = Conversation(self._folder / f"{_digest(ascii(key).encode())}.json")
                self._open.put(key, conversation)
            return conversation

    def prune(self) -> None:
        """No event reliably tells that a conversation is over, so the old ones go."""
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


def _edition(record: Record, status: Status | None) -> str:
    """It changes when the record is edited, or when its standing does."""
    return _digest(msgspec.msgpack.encode((ascii(record.id), ascii(record.title), status, record.passages)))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
