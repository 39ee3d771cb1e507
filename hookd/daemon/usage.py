"""Counts how hookd is used: which records it showed in a project, and how prompts have fared."""

import logging
import threading
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from hookd.protocol.daemon import PromptCounts
from hookd.records import Surfacing, Usage
from hookd.store.index_tables import ActivityTables
from hookd.store.table import DamagedTableError, StoreError

JOURNAL_LENGTH = 2000
_TIMINGS_KEPT = 1000
_OUTCOMES_KEPT = 10
_FAILING_FROM = 5  # hookd is failing when this many of the outcomes kept are late or failed.

Outcome = Literal["answered", "silent", "late", "failed"]

log = logging.getLogger(__name__)


class Activity:
    """What was shown in one project. It is saved in batches, so that a prompt causes no table write."""

    def __init__(self, root: Path) -> None:
        self._store = ActivityTables(root)
        self._usage: OrderedDict[str, Usage] = OrderedDict()  # In order of last use, oldest first.
        self._journal: deque[Surfacing] = deque(maxlen=JOURNAL_LENGTH)
        self._unsaved: deque[Surfacing] = deque(maxlen=JOURNAL_LENGTH)
        self._loaded = False
        self._lock = threading.Lock()

    def note(self, occasion: str, ids: Sequence[str], characters: int) -> None:
        self._unsaved.append(Surfacing(time.time(), occasion, tuple(ids), characters))

    def usage(self) -> list[Usage]:
        """Return how often each record was shown, the most recently shown first."""
        self.flush()
        with self._lock:
            return list(reversed(self._usage.values()))

    def journal(self) -> list[Surfacing]:
        """Return each time that hookd spoke, newest first."""
        self.flush()
        with self._lock:
            return list(reversed(self._journal))

    def flush(self) -> None:
        with self._lock:
            try:
                self._load()
                self._save([self._unsaved.popleft() for _ in range(len(self._unsaved))])
            except StoreError as error:
                log.warning("some usage counts are lost: %s", error)
                if isinstance(error, DamagedTableError):
                    for table in self._store.tables:
                        table.discard()

    def _load(self) -> None:
        if not self._loaded:
            usage, journal = self._store.load()
            self._usage.update((each.id, each) for each in usage)
            self._journal.extend(journal)
            self._loaded = True

    def _save(self, fresh: list[Surfacing]) -> None:
        if not fresh:
            return
        self._journal.extend(fresh)
        changed = {}
        for surfacing in fresh:
            for record_id in surfacing.ids:
                before = self._usage.pop(record_id, None)
                after = Usage(record_id, before.times + 1 if before else 1, surfacing.time)
                self._usage[record_id] = changed[record_id] = after
        self._store.save(list(changed.values()), fresh, keep_from=self._journal[0].time)
        for table in self._store.tables:
            table.compact(after_writes=8)


class PromptStats:
    """How prompts have fared since the daemon started. Only the event loop adds to it; readers copy it."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._seconds: deque[float] = deque(maxlen=_TIMINGS_KEPT)
        self._outcomes: deque[Outcome] = deque(maxlen=_OUTCOMES_KEPT)

    def add(self, outcome: Outcome, seconds: float, degraded: bool) -> None:
        self._counts.update({outcome: 1, "degraded": int(degraded)})
        self._seconds.append(seconds)
        self._outcomes.append(outcome)

    def counts(self) -> PromptCounts:
        return PromptCounts(**dict(self._counts))

    def latency_ms(self) -> dict[str, float]:
        ordered = sorted(self._seconds.copy())
        shares = (50, 95, 99) if ordered else ()
        return {f"p{share}": round(ordered[len(ordered) * share // 100] * 1000, 1) for share in shares}

    def is_failing(self) -> bool:
        return sum(outcome in ("late", "failed") for outcome in self._outcomes.copy()) >= _FAILING_FROM
