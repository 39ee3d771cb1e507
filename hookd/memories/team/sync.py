"""Bringing this machine and the team's table up to each other.

Whatever this machine holds and the table lacks is sent, and a write leaves the queue once it is read back.
That one rule delivers the queue, repeats nothing after a crash, and refills a table that was wiped.

The one thread that waits for the team's server. Nothing waits for it.
"""

import logging
import random
import threading
import time
from contextlib import suppress
from functools import reduce

from hookd.errors import HookdError
from hookd.memories.team.bucket import Bucket, DeniedError, OfflineError, read_keys
from hookd.memories.team.revision import Revision, covers, merge, screened
from hookd.memories.team.scope import TeamScope
from hookd.protocol.daemon import TeamStatus
from hookd.settings import TeamSettings
from hookd.store.team_table import Log, new_key

_SECONDS_BETWEEN_COMPACTIONS = 600  # unless this machine has written since


_FIRST_RETRY_SECONDS = 0.5
_JITTER = (0.8, 1.0)  # so that machines that collided once do not stay in step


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


class Follower:
    def __init__(self, settings: TeamSettings, scope: TeamScope) -> None:
        self._settings = settings
        self._scope = scope
        self._exchange: Exchange | None = None
        self._condition = ("connecting", "")  # the state, and the problem
        self._wanted = threading.Event()
        self._stopped = False
        scope.on_write = self._wanted.set
        threading.Thread(target=self._run, name="team", daemon=True).start()

    def stop(self) -> None:
        """A round that is under way goes on with the same team, and may be cut off at any point."""
        self._stopped = True
        self._wanted.set()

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
            self._wanted.clear()
            condition = self._attempt()
            if condition != self._condition:
                log.info("team %s: %s", self._scope.origin, "; ".join(filter(None, condition)))
            self._condition = condition
            is_offline = condition[0] == "offline"
            pause = min(retry, self._settings.poll_seconds) if is_offline else self._settings.poll_seconds
            retry = 2 * pause if is_offline else _FIRST_RETRY_SECONDS
            if not self._stopped:
                self._wanted.wait(pause * random.uniform(*_JITTER))

    def _attempt(self) -> tuple[str, str]:
        try:
            keys = read_keys(self._settings)  # each time: temporary ones are replaced as they expire
            if not self._exchange or self._exchange.keys != keys:
                self._exchange = Exchange(Bucket(self._settings, keys), self._scope)
            self._exchange.run()
        except HookdError as error:
            return "offline" if isinstance(error, OfflineError) else "refused", str(error)
        except Exception as error:
            log.exception("following the team failed with %s; it is tried again", type(error).__name__)
            self._exchange = None
            return "offline", "following the table failed; see the daemon's log"
        unfit = self._exchange.unfit_rows
        return "following", f"rows left out as malformed or too large: {unfit:,}" if unfit else ""
