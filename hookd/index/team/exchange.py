"""Bringing this machine and the team's table up to each other.

Whatever this machine holds and the table lacks is sent, and a write leaves the queue once it is read back.
That one rule delivers the queue, repeats nothing after a crash, and refills a table that was wiped.
"""

import logging
import time
from contextlib import suppress
from functools import reduce

from hookd.errors import HookdError
from hookd.index.team.scope import TeamScope
from hookd.index.team.screening import screened
from hookd.store.team.bucket import Bucket, DeniedError
from hookd.store.team.log import Log, new_key
from hookd.store.team.revision import Revision, covers, merge

_SECONDS_BETWEEN_COMPACTIONS = 600  # unless this machine has written since

log = logging.getLogger(__name__)


class Exchange:
    def __init__(self, bucket: Bucket, scope: TeamScope) -> None:
        with suppress(DeniedError):  # keys that may only read can follow all the same
            bucket.check_conditional_writes()
        self.keys = bucket.keys
        self._log = Log(bucket)
        self._scope = scope
        self._rows: dict[str, Revision | None] = {}  # by key; None for a row that is unfit
        self._merged: dict[str, Revision] = {}  # by id
        self._next_compaction = 0.0

    @property
    def unfit_rows(self) -> int:
        return sum(revision is None for revision in list(self._rows.values()))

    def run(self) -> None:
        try:
            if self._fetch() or self._scope.replica.queued:
                self._send()
            self._log.refuse_newer()
        except HookdError:
            self._log.distrust()
            raise
        self._tidy()

    def _fetch(self) -> bool:
        """Whether the table has changed. Only new rows are read in full."""
        if changed := self._log.refresh():
            keys = self._log.keys()
            rows = {key: revision for key, revision in self._rows.items() if key in keys}
            for key, revision in self._log.read(keys - rows.keys()):
                rows[key] = revision and screened(revision)
            self._rows = rows
            self._merged = {name: reduce(merge, each.values()) for name, each in self._by_memory().items()}
            self._scope.receive(self._merged.values())
        self._scope.replica.note_read()
        return changed

    def _send(self) -> None:
        with self._scope.lock:
            held, queued = list(self._scope.replica.revisions.values()), list(self._scope.replica.queued)
        lacking = {new_key(): each for each in held if not covers(self._merged.get(each.memory.id), each)}
        if lacking:
            self._log.append(lacking)
            self._rows |= lacking
            self._next_compaction = 0.0
            self._fetch()
        elif queued:  # writes that changed nothing
            self._scope.receive([self._merged[name] for name in queued])

    def _tidy(self) -> None:
        """Any machine may, at any time. If it loses a race with another, the work is done anyway."""
        if time.monotonic() < self._next_compaction:
            return
        try:
            if self._holds_purged_text() or self._log.is_untidy():
                self._next_compaction = time.monotonic() + _SECONDS_BETWEEN_COMPACTIONS
                self._log.compact(self._obsolete())
        except HookdError as error:
            self._log.distrust()
            log.info("the team's table was not compacted: %s", error)

    def _holds_purged_text(self) -> bool:
        return any(
            revision.memory.text and self._merged[revision.memory.id].memory.is_purged
            for revision in filter(None, self._rows.values())
        )

    def _obsolete(self) -> list[str]:
        """The rows that another covers. Of two that are equal, every machine keeps the same one."""
        obsolete: list[str] = []
        for rows in self._by_memory().values():
            kept: dict[str, Revision] = {}
            for key, revision in sorted(rows.items()):
                if not any(covers(other, revision) for other in kept.values()):
                    kept = {k: other for k, other in kept.items() if not covers(revision, other)}
                    kept[key] = revision
            obsolete += rows.keys() - kept.keys()
        return obsolete

    def _by_memory(self) -> dict[str, dict[str, Revision]]:
        grouped: dict[str, dict[str, Revision]] = {}
        for key, revision in self._rows.items():
            if revision:
                grouped.setdefault(revision.memory.id, {})[key] = revision
        return grouped
