"""The daemon's long-lived parts, and how they are connected."""

import time
from collections.abc import Callable

from hookd import paths
from hookd.checks.guesses.code_scanner import CodeScanner
from hookd.checks.guesses.judge import binding_rows
from hookd.checks.guesses.scan import NameCounts
from hookd.daemon.project import Project
from hookd.daemon.projects import OpenProjects
from hookd.daemon.prompt_stats import PromptStats
from hookd.index.embedder import Embedder
from hookd.memories.service import MemoryService
from hookd.models.reranker import Reranker
from hookd.recall.conversation import Conversations
from hookd.recall.detector import Detector
from hookd.recall.prompt import PromptRecall
from hookd.recall.ranking.query_embedder import QueryEmbedder
from hookd.settings import LiveConfiguration, Settings


class Services:
    def __init__(self, stop: Callable[[str], None]) -> None:
        self.stop = stop  # Asks the daemon to exit, and gives the reason.
        self.is_wanted = False  # Whether it has served a hook, or a command other than check and audit.
        self.started = time.monotonic()
        self.configuration = LiveConfiguration()
        self.prompt_stats = PromptStats()
        self.embedder = Embedder(self.settings.model)
        self.memories = MemoryService(self.embedder, lambda: self.settings.team)
        self.projects = OpenProjects(self.embedder, self.memories)
        self.memories.start(on_change=self.projects.prepare_all, on_purge=self.projects.forget_purged)
        self.conversations = Conversations(paths.state_dir() / "conversations")
        self.prompt_recall = PromptRecall(QueryEmbedder(self.embedder.loader), Detector())
        self.reranker = Reranker()
        self.code_scanner = CodeScanner()

    @property
    def settings(self) -> Settings:
        """The user's own settings, without any project's."""
        return self.configuration.current().settings

    def name_counts(self, project: Project) -> NameCounts:
        """Return the counts of a project's code, if its changes are checked. This starts a scan when due."""
        if project.settings.surface.checks_changes and project.corpus().derived(binding_rows).any():
            return self.code_scanner.counts(project.root)
        return NameCounts()

    def close(self) -> None:
        self.memories.close()  # This goes first, because it alone holds what cannot be rebuilt.
        self.prompt_recall.close()
        self.reranker.close()
        self.code_scanner.close()
        self.embedder.close()
        self.projects.close()
