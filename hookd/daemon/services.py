"""The daemon's long-lived parts, as handlers see them."""

import time
from collections.abc import Callable

from hookd.daemon.occasions.responder import Responder
from hookd.daemon.projects import OpenProjects
from hookd.daemon.tally import Tally
from hookd.index.embedder import Embedder
from hookd.index.memories.bank import MemoryBank
from hookd.index.team.membership import Team
from hookd.settings.layers import LiveConfiguration
from hookd.settings.schema import Settings


class Services:
    def __init__(self, stop: Callable[[str], None]) -> None:
        self.stop = stop  # asks the daemon to exit, with the reason
        self.started = time.monotonic()
        self.configuration = LiveConfiguration()
        self.tally = Tally()
        self.embedder = Embedder(self.settings.model)
        self.memories = MemoryBank(self.embedder)
        self.team = Team(self.memories, self.settings.team)
        self.projects = OpenProjects(self.embedder, self.memories.shelves_for)
        self.responder = Responder(self.embedder)

    @property
    def settings(self) -> Settings:
        """The user's own, without any project's."""
        return self.configuration.current().settings

    def close(self) -> None:
        self.memories.close()  # first: it alone holds what cannot be rebuilt
        self.team.close()
        self.responder.close()
        self.embedder.close()
        self.projects.close()
