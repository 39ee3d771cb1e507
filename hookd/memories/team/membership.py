"""Joins, changes and leaves the team as the user's settings change."""

import logging
import threading
from collections.abc import Callable

from hookd.errors import HookdError
from hookd.index.embedder import Embedder
from hookd.memories.team.replica import other_queues
from hookd.memories.team.scope import TeamScope
from hookd.memories.team.sync import Poller
from hookd.protocol.daemon import TeamStatus
from hookd.settings import TeamSettings
from hookd.store.team_bucket import Address

log = logging.getLogger(__name__)


class Team:
    """The team that the settings name. Its methods wait for the disk at most, never for the network.

    Each address has a queue of its own, so a write reaches the team that it was made for, or waits.
    """

    def __init__(
        self,
        read_settings: Callable[[], TeamSettings],
        embedder: Embedder,
        write_lock: threading.Lock,
        on_change: Callable[[], None],
        on_purge: Callable[[], None],
    ) -> None:
        """`on_purge` is called when a teammate has purged a memory. No lock is held during either call."""
        self.scope: TeamScope | None = None
        self._read_settings = read_settings
        self._embedder = embedder
        self._write_lock = write_lock
        self._on_change = on_change
        self._on_purge = on_purge
        self._settings: TeamSettings | None = None  # The ones that were applied last.
        self._poller: Poller | None = None
        self._problem = ""  # Why those settings gave no scope.
        # A scope is never dropped. A write under way may still use it, and its queue must have one owner.
        self._scopes: dict[Address, TeamScope] = {}
        self._closed = False

    def follow_settings(self) -> None:
        """Apply the settings if they have changed. If they have not, it takes no lock."""
        if self._read_settings() != self._settings:
            self._apply_settings()

    def require_scope(self) -> TeamScope:
        """Return the scope to write to. The settings are read first, in case they changed a moment ago."""
        self._apply_settings()
        if not (scope := self.scope):
            raise HookdError(self._problem or "no team is set up; name one under [team] in your settings")
        return scope

    def status(self) -> TeamStatus | None:
        if poller := self._poller:
            return poller.status()
        if not ((settings := self._settings) and settings.uri):
            return None
        state = "refused" if self._problem else "connecting"
        return TeamStatus(
            name=_name(settings), state=state, lag_seconds=None, queued=0, problem=self._problem
        )

    def close(self) -> None:
        """Stop polling. There is nothing to save, because queued writes are on the disk already."""
        self._closed = True
        if poller := self._poller:
            poller.stop()

    def _apply_settings(self) -> None:
        with self._write_lock:
            settings = self._read_settings()
            if self._closed or (settings == self._settings and not self._problem):
                return
            if self._poller:
                self._poller.stop()
            self._poller, self._settings, self._problem = None, settings, ""
            address = scope = None
            try:
                if settings.uri:
                    address = Address.of(settings)
                    scope = self._scope_at(address, _name(settings))
            except HookdError as error:
                self._problem = str(error)
            self.scope = scope
            self._poller = Poller(settings, scope) if scope else None
            for other, count in other_queues(address).items():
                log.warning("writes queued for %s: %d; they wait until [team] names it again", other, count)
        self._on_change()

    def _scope_at(self, address: Address, name: str) -> TeamScope:
        if address not in self._scopes:
            self._scopes[address] = TeamScope(
                address, name, self._embedder, self._write_lock, self._on_change, self._on_purge
            )
        self._scopes[address].rename(name)
        return self._scopes[address]


def _name(settings: TeamSettings) -> str:
    """The name is never empty, because a record without an origin is taken for the project's own."""
    return settings.name.strip() or "team"
