"""What the daemon keeps of one open project, for all of its readers. Each sees it as a `Project`."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from hookd import paths
from hookd.access.policy import Access, LiveAccess
from hookd.agents import agent_named
from hookd.agents.interface import Agent
from hookd.daemon.branch_files import BranchFiles
from hookd.daemon.controls import Controls, read_controls
from hookd.daemon.guard_state import GuardState
from hookd.daemon.monitor import ProjectMonitor
from hookd.disks import DISKS
from hookd.feedback.activity import Activity
from hookd.feedback.store import FeedbackStore
from hookd.files import replace_file
from hookd.index.allowed import AllowedRecords
from hookd.index.corpus import Corpus
from hookd.index.folder import IndexedFolder
from hookd.index.record_index import RecordIndex
from hookd.lru import LruCache
from hookd.memories.service import MemoryService
from hookd.protocol.recall import Explanation
from hookd.restrictions import Reader, Restrictions
from hookd.settings import Configuration, LiveConfiguration

_MOST_CONVERSATIONS = 64
_MOST_VIEWS = 16

Explain = Callable[[], Explanation]


class View:
    """The records of a project that one agent is shown under one set of rules, and its memories."""

    def __init__(
        self,
        access: Access,
        agent: Agent,
        folders: list[IndexedFolder],
        memories: MemoryService,
        wider: "View | None" = None,
    ) -> None:
        self.access, self.agent = access, agent
        self._allowed = [AllowedRecords(folder, access, agent) for folder in folders]
        self._memories = memories
        self._wider = wider
        self._corpus = self._prepared = Corpus(())

    def indexes(self) -> list[RecordIndex]:
        documents = (allowed.current() for allowed in self._allowed)
        return [*documents, *self._memories.indexes_for(self.access.root)]

    def corpus(self) -> Corpus:
        """Return a snapshot of all the records. The same one is returned until something changes."""
        segments = tuple(segment for index in self.indexes() for segment in index.segments)
        corpus = self._corpus
        if segments != corpus.segments:
            wider = self._wider.corpus() if self._wider else corpus  # A reader's own rules seldom hide more.
            corpus = self._corpus = wider if segments == wider.segments else Corpus(segments)
        return corpus

    def prepare(self) -> None:
        """After a change, build the lookups that the next prompt would otherwise have to wait for."""
        corpus = self.corpus()
        if corpus is not self._prepared:
            corpus.prepare_like(self._prepared)
            self._prepared = corpus


@dataclass(frozen=True, eq=False)
class ProjectState:
    """All that follows from a project's settings files. A change to one of them makes a new state."""

    configuration: Configuration
    folders: list[IndexedFolder]  # The project's own comes first. Other projects may use the others.
    view: View  # What everyone may read, as the default agent is shown it.
    readers_views: LruCache[tuple[str, Restrictions], View] = field(
        default_factory=lambda: LruCache(_MOST_VIEWS)
    )


@dataclass
class LastAnswers:
    """What `hookd why` explains. It is never written to disk."""

    prompt: Explain | None = None
    change: Explain | None = None  # The latest change that was checked.
    shown: Explain | None = None  # The latest answer that showed a record.

    def forget(self) -> None:
        self.prompt = self.change = self.shown = None


class OpenProject:
    """`OpenProjects` gives it its first `state`, and replaces that when the settings change."""

    state: ProjectState

    def __init__(self, root: Path, feedback: FeedbackStore, memories: MemoryService) -> None:
        self.root = root
        self.live_configuration = LiveConfiguration(root)
        self.live_access = LiveAccess(root)
        self.controls = read_controls(root)
        self.guards = GuardState(root)
        self.branch_files = BranchFiles(root)
        self.feedback = feedback
        self.opened = self.last_used = time.monotonic()
        self.activity = Activity(root)
        self.last_answers = LastAnswers()
        # The ids of the records that each conversation was shown last, for the status line.
        self.last_surfaced: LruCache[str, tuple[str, ...]] = LruCache(_MOST_CONVERSATIONS)
        self.monitor = ProjectMonitor(root, memories)
        self._memories = memories
        self._controls_lock = threading.Lock()
        self._agent_pids: set[int] = set()

    def view_for(self, reader: Reader, state: ProjectState) -> View:
        """Return what a reader may see. This stats the reader's settings files."""
        outside = [folder.location.root for folder in state.folders if folder.location.is_shared]
        access = state.view.access.narrowed(self.live_access.restrictions_of(reader, outside))
        agent = agent_named(reader.agent)
        if access is state.view.access and agent is state.view.agent:
            return state.view
        key, views = (agent.name, access.restrictions), state.readers_views
        return views.get(key) or views.setdefault(
            key, View(access, agent, state.folders, self._memories, wider=state.view)
        )

    def prepare(self) -> None:
        state = self.state
        for view in (state.view, *state.readers_views.values()):
            view.prepare()

    def git_rules_may_have_changed(self) -> bool:
        """Look at the git rules that lie outside the watched folders. This takes a few stats."""
        own = (folder for folder in self.state.folders if not folder.location.is_shared)
        return any(folder.git_rules.may_have_changed() for folder in own)

    def follow_git_rules(self, wait_seconds: float) -> None:
        """Scan each folder whose git rules have changed. Until that is done, its records are hidden."""
        folders = self.state.folders
        for folder in folders:
            location = folder.location
            if DISKS.ask(location.root, folder.git_rules.have_changed, default=not location.is_shared):
                folder.obey_new_git_rules()
                self.last_answers.forget()
        wait_for_all([folder.is_current for folder in folders], wait_seconds)

    def change_controls(self, change: Callable[[Controls], Controls]) -> None:
        with self._controls_lock:
            changed = change(self.controls)
            replace_file(paths.controls_file(self.root), msgspec.json.encode(changed, order="deterministic"))
            self.controls = changed

    def note_agent(self, pid: int) -> None:
        if pid:
            self._agent_pids.add(pid)

    def has_agent(self) -> bool:
        """Tell whether an agent that has worked in the project is still running."""
        self._agent_pids.difference_update([pid for pid in list(self._agent_pids) if not _is_alive(pid)])
        return bool(self._agent_pids)


def wait_for_all(events: list[threading.Event], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    return all(event.wait(max(0, deadline - time.monotonic())) for event in events)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:  # The process is gone, or its number now belongs to another user.
        return False
    return True
