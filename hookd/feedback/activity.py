"""Counts which records hookd showed in a project, and keeps the log of when it did."""

import logging
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Sequence
from pathlib import Path

from hookd.records import Surfacing, Usage
from hookd.store.index_tables import ActivityTables
from hookd.store.table import DamagedTableError, StoreError

JOURNAL_LENGTH = 2000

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

    def note(self, occasion: str, ids: Sequence[str], characters: int, agent: str) -> None:
        self._unsaved.append(Surfacing(time.time(), occasion, tuple(ids), characters, agent))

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
