"""The one thread that waits for the team's server. Nothing waits for it."""

import logging
import random
import threading
import time

from hookd.errors import HookdError
from hookd.index.team.exchange import Exchange
from hookd.index.team.scope import TeamScope
from hookd.protocol.lifecycle import TeamStatus
from hookd.settings.schema import TeamSettings
from hookd.store.team.bucket import Bucket, OfflineError, read_keys

_FIRST_RETRY_SECONDS = 0.5
_JITTER = (0.8, 1.0)  # so that machines that collided once do not stay in step

log = logging.getLogger(__name__)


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
