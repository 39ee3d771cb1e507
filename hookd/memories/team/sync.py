"""Exchanges memories between this machine and the team's table, on a thread that nothing else waits for.

Whatever this machine holds and the table lacks is sent, and a write leaves the queue once it is read back.
That one rule delivers the queue, repeats nothing after a crash, and refills a table that was wiped.
"""

import logging
import random
import threading
import time
from contextlib import suppress
from functools import reduce

from hookd.errors import HookdError
from hookd.memories.team.revision import Revision, covers, from_team_row, merge, to_team_row
from hookd.memories.team.scope import TeamScope
from hookd.protocol.daemon import TeamStatus
from hookd.settings import TeamSettings
from hookd.store.team_bucket import Bucket, DeniedError, OfflineError, read_keys
from hookd.store.team_table import TeamTable, new_key

_SECONDS_BETWEEN_COMPACTIONS = 600  # A write from this machine ends the wait.
_FIRST_RETRY_SECONDS = 0.5
_JITTER = (0.8, 1.0)  # Machines whose writes collided once should not collide again.

log = logging.getLogger(__name__)


class Poller:
    """The team's thread. It runs an exchange after each write and at each poll, and retries when offline."""

    def __init__(self, settings: TeamSettings, scope: TeamScope) -> None:
        self._settings = settings
        self._scope = scope
        self._exchange: Exchange | None = None
        self._condition = ("connecting", "")  # The state and the problem, as `hookd status` shows them.
        self._stopped = False
        threading.Thread(target=self._run, name="team", daemon=True).start()

    def stop(self) -> None:
        """Return at once. An exchange under way goes on with the same team, and is safe to cut off."""
        self._stopped = True
        self._scope.sync_wanted.set()

    def status(self) -> TeamStatus:
        state, problem = self._condition
        last_read = self._scope.replica.last_read
        return TeamStatus(
            name=self._scope.origin,
            state=state,
            lag_seconds=None if last_read is None else round(max(0.0, time.time() - last_read), 1),
            queued=len(self._scope.replica.queued),
            problem=problem,
        )

    def _run(self) -> None:
        retry = _FIRST_RETRY_SECONDS
        while not self._stopped:
            self._scope.sync_wanted.clear()
            condition = self._attempt()
            if condition != self._condition:
                log.info("team %s: %s", self._scope.origin, "; ".join(filter(None, condition)))
            self._condition = condition
            is_offline = condition[0] == "offline"
            pause = min(retry, self._settings.poll_seconds) if is_offline else self._settings.poll_seconds
            retry = 2 * pause if is_offline else _FIRST_RETRY_SECONDS
            if not self._stopped:
                self._scope.sync_wanted.wait(pause * random.uniform(*_JITTER))

    def _attempt(self) -> tuple[str, str]:
        """Run one exchange, and return the state and the problem."""
        try:
            keys = read_keys(self._settings)  # They are read each time, because temporary keys get replaced.
            if not self._exchange or self._exchange.keys != keys:
                self._exchange = Exchange(Bucket(self._settings, keys), self._scope)
            self._exchange.run()
        except HookdError as error:
            return "offline" if isinstance(error, OfflineError) else "refused", str(error)
        except Exception as error:
            log.exception("following the team failed with %s; it is tried again", type(error).__name__)
            self._exchange = None
            return "offline", "following the table failed; see the daemon's log"
        invalid = self._exchange.invalid_rows
        return "following", f"rows left out as malformed or too large: {invalid:,}" if invalid else ""


class Exchange:
    """A connection to the team's table with one set of keys, and the rows that have been read through it."""

    def __init__(self, bucket: Bucket, scope: TeamScope) -> None:
        with suppress(DeniedError):  # Read-only keys cannot make this check, but may still follow the team.
            bucket.check_conditional_writes()
        self.keys = bucket.keys
        self._table = TeamTable(bucket)
        self._scope = scope
        self._rows: dict[str, Revision | None] = {}  # By row key. None stands for an invalid row.
        self._merged: dict[str, Revision] = {}  # By memory id: all of its rows, merged.
        self._next_compaction = 0.0

    @property
    def invalid_rows(self) -> int:
        return sum(revision is None for revision in list(self._rows.values()))

    def run(self) -> None:
        """Fetch what is new, send what the table lacks, and compact the table if that is due."""
        try:
            if self._fetch() or self._scope.replica.queued:
                self._send()
            self._table.refuse_newer_format()
        except HookdError:
            self._table.invalidate()
            raise
        self._compact_if_due()

    def _fetch(self) -> bool:
        """Take in the table's changes, and tell whether there were any. Only new rows are read in full."""
        if changed := self._table.refresh():
            keys = self._table.keys()
            rows = {key: revision for key, revision in self._rows.items() if key in keys}
            for row in self._table.read(keys - rows.keys()):
                rows[row["key"]] = from_team_row(row)
            self._rows = rows
            self._merged = {name: reduce(merge, each.values()) for name, each in self._by_memory().items()}
            self._scope.receive(self._merged.values())
        self._scope.replica.mark_read()
        return changed

    def _send(self) -> None:
        held, queued = self._scope.snapshot()
        lacking = {new_key(): each for each in held if not covers(self._merged.get(each.memory.id), each)}
        if lacking:
            self._table.append([to_team_row(key, revision) for key, revision in lacking.items()])
            self._rows |= lacking
            self._next_compaction = 0.0
            self._fetch()
        elif queued:  # These writes changed nothing, so they only need to leave the queue.
            self._scope.receive([self._merged[name] for name in queued])

    def _compact_if_due(self) -> None:
        """Any machine may compact at any time. If it loses a race, the winner has done the work."""
        if time.monotonic() < self._next_compaction:
            return
        try:
            if self._holds_purged_text() or self._table.needs_compaction():
                self._next_compaction = time.monotonic() + _SECONDS_BETWEEN_COMPACTIONS
                self._table.compact(self._obsolete_keys())
        except HookdError as error:
            self._table.invalidate()
            log.info("the team's table was not compacted: %s", error)

    def _holds_purged_text(self) -> bool:
        return any(
            revision.memory.text and self._merged[revision.memory.id].memory.is_purged
            for revision in filter(None, self._rows.values())
        )

    def _obsolete_keys(self) -> list[str]:
        """Return the keys of rows that another row covers. Of two equal rows, all machines keep the same."""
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
