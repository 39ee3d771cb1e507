"""Which team this daemon belongs to, as its settings come and go."""

import logging
import threading

from hookd.errors import HookdError
from hookd.memories.service import MemoryService
from hookd.memories.team.bucket import Address
from hookd.memories.team.replica import queues_elsewhere
from hookd.memories.team.scope import TeamScope
from hookd.memories.team.sync import Follower
from hookd.memories.writing import erase_unused_vectors
from hookd.protocol.daemon import TeamStatus
from hookd.settings import TeamSettings

log = logging.getLogger(__name__)


class Team:
    """Each address has a queue of its own, so a write reaches the team it was made for, or waits."""

    def __init__(self, bank: MemoryService, settings: TeamSettings) -> None:
        self._bank = bank
        self._wanted = settings
        self._joined: TeamSettings | None = None
        self._follower: Follower | None = None
        self._problem = ""
        # Kept for good: a write that is under way may hold one, and its queue must have a single owner.
        self._scopes: dict[Address, TeamScope] = {}
        self._lock = threading.Lock()
        self._closed = False
        self._switch()

    def follow(self, settings: TeamSettings) -> None:
        """Returns at once."""
        if settings != self._wanted:
            self._wanted = settings
            threading.Thread(target=self._switch, name="team-switch", daemon=True).start()

    def settle(self, settings: TeamSettings) -> None:
        """Before a write, which must not go to the team of a second ago. It waits for the disk alone."""
        self._wanted = settings
        self._switch()
        if self._problem:
            raise HookdError(self._problem)

    def status(self) -> TeamStatus | None:
        if follower := self._follower:
            return follower.status()
        if not self._wanted.uri:
            return None
        state = "refused" if self._problem else "connecting"
        return TeamStatus(
            name=_name(self._wanted), state=state, lag_seconds=None, queued=0, problem=self._problem
        )

    def close(self) -> None:
        """What is queued is on the disk already."""
        self._closed = True
        if follower := self._follower:
            follower.stop()

    def _switch(self) -> None:
        with self._lock:
            settings = self._wanted
            if self._closed or (settings == self._joined and not self._problem):
                return
            if self._follower:
                self._follower.stop()
            self._follower, self._joined, self._problem = None, settings, ""
            address = scope = None
            try:
                if settings.uri:
                    address = Address.of(settings)
                    scope = self._scope_at(address, _name(settings))
                    self._follower = Follower(settings, scope)
            except HookdError as error:
                self._problem = str(error)
            self._bank.team = scope
            for other, count in queues_elsewhere(address).items():
                log.warning("writes queued for %s: %d; they wait until [team] names it again", other, count)

    def _scope_at(self, address: Address, name: str) -> TeamScope:
        if address not in self._scopes:
            self._scopes[address] = TeamScope(address, name, self._bank.embedder)
            self._scopes[address].on_purge = lambda: erase_unused_vectors(self._bank)
        self._scopes[address].rename(name)
        return self._scopes[address]


def _name(settings: TeamSettings) -> str:
    """Never empty: a record without an origin is taken for the project's own."""
    return settings.name.strip() or "team"
