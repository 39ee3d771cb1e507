"""The daemon's long-lived parts, as handlers see them."""

import time
from collections.abc import Callable

from hookd.daemon.hooks.dispatch import Responder
from hookd.daemon.projects import OpenProjects
from hookd.daemon.usage import PromptStats
from hookd.index.embedder import Embedder
from hookd.memories.service import MemoryService
from hookd.memories.team.membership import Team
from hookd.settings import LiveConfiguration, Settings


class Services:
    def __init__(self, stop: Callable[[str], None]) -> None:
        self.stop = stop  # asks the daemon to exit, with the reason
        self.started = time.monotonic()
        self.configuration = LiveConfiguration()
        self.prompt_stats = PromptStats()
        self.embedder = Embedder(self.settings.model)
        self.memories = MemoryService(self.embedder)
        self.team = Team(self.memories, self.settings.team)
        self.projects = OpenProjects(self.embedder, self.memories.indexes_for)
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
