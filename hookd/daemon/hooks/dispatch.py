"""What every hook call goes through, whatever its event: its project, its deadline and its tally.

From a hook event to its answer.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from hookd import __version__, paths
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.prompt import Prompts
from hookd.daemon.hooks.session_start import on_start
from hookd.daemon.hooks.subagents import Subagents
from hookd.daemon.hooks.tools import for_failure, for_file
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.index.embedder import Embedder
from hookd.lru import LruCache
from hookd.models.reranker import Reranker
from hookd.paths import printable
from hookd.priority import PROMPTS
from hookd.protocol.events import Event, encode_answer
from hookd.protocol.wire import HookCall, is_newer
from hookd.recall.conversation import Conversations
from hookd.recall.detector import Detector
from hookd.recall.files import PathIndex
from hookd.recall.prompt import PromptRecall
from hookd.recall.ranking.query_embedder import QueryEmbedder
from hookd.recall.render.block import MAX_UNITS, Citation, cost, room_within

_ANSWER_SECONDS = 0.08  # kept back from any wait for the index
_START_ANSWER_SECONDS = 0.35
_LONGEST_WAIT_SECONDS = 60.0
_AT_ONCE = 2  # they share one interpreter, so more would only make each of them slower
_LAST_CALL_SECONDS = 0.05
_TWIN_SECONDS = 6.0
_REMEMBERED = 256
_LONGEST_MESSAGE = 400


PRUNE_EVERY_SECONDS = 3600

log = logging.getLogger(__name__)


class HookCalls:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._recent: LruCache[int, tuple[str, float]] = LruCache(_REMEMBERED)
        self._told: LruCache[str, bool] = LruCache(_REMEMBERED)
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)

    def answer(self, call: HookCall, event: Event, arrived: float) -> bytes | None:
        """What the hook should print. None makes SessionStart ask again, of a newer daemon."""
        if is_newer(call.version, than=__version__):
            self._services.stop("a newer release is installed")
            if event.hook_event_name == "SessionStart":
                return None
        if self._is_twin(call):
            return b""
        try:
            return self._answer(call, event, arrived)
        except Exception as error:
            log.exception("answering %s failed with %s", event.hook_event_name[:40], type(error).__name__)
            self._count(event, "failed", arrived)
            return b""

    def _answer(self, call: HookCall, event: Event, arrived: float) -> bytes:
        folder = call.project_dir or event.cwd
        if not os.path.isabs(folder) or not os.path.isdir(folder):
            return b""
        project = self._services.projects.open(folder)
        project.note_client(call.claude_pid)
        if project.controls.paused:
            return b""
        starts = event.hook_event_name == "SessionStart"
        is_whole = self._wait_for_index(project, call, starts, is_new=project.opened >= arrived)
        answer = Answer()
        if time.monotonic() < call.deadline:
            with nullcontext() if starts else self._turn(call):
                answer = self._services.responder.respond(project, event, call)
        if time.monotonic() > call.deadline:
            self._count(event, "late", arrived)
            return b""
        self._note_delivery(project, event, answer)
        self._count(
            event, "answered" if answer.context else "silent", arrived, answer.degraded or not is_whole
        )
        message = (self._news_of_trouble(project) if starts else "") or answer.message
        return encode_answer(event, answer.context, message)

    @contextmanager
    def _turn(self, call: HookCall) -> Iterator[None]:
        """First come, first served; but a call that is nearly out of time waits no longer."""
        with PROMPTS.urgent():
            patience = min(call.deadline - time.monotonic() - _LAST_CALL_SECONDS, _LONGEST_WAIT_SECONDS)
            has_turn = self._turns.acquire(timeout=max(patience, 0))
            try:
                yield
            finally:
                if has_turn:
                    self._turns.release()

    def _is_twin(self, call: HookCall) -> bool:
        """Whether another registration of the hook, such as the plugin's, has just sent this event."""
        key, now = hash(call.event), time.monotonic()
        with self._lock:
            via, seen = self._recent.get(key) or (call.via, now)
            if via != call.via and now - seen < _TWIN_SECONDS:
                return True
            self._recent.put(key, (call.via, now))
        return False

    def _wait_for_index(self, project: Project, call: HookCall, starts: bool, is_new: bool) -> bool:
        """Whether every file has been read. A prompt does not wait if a part of them can answer it."""
        patient = starts or is_new or not project.documents.index.segments
        spare = _START_ANSWER_SECONDS if starts else _ANSWER_SECONDS
        until = min(call.deadline - spare, time.monotonic() + _LONGEST_WAIT_SECONDS)
        is_whole = project.wait_until_scanned(until - time.monotonic() if patient else 0)
        if starts and project.corpus().records:
            # Loading holds the interpreter for long enough to make the first prompt late.
            self._services.embedder.loader.wait(until - time.monotonic())
        return is_whole

    def _note_delivery(self, project: Project, event: Event, answer: Answer) -> None:
        if answer.on_delivered:
            answer.on_delivered()
        if answer.ids:
            project.activity.note(answer.occasion, answer.ids, len(answer.context))
            if not event.agent_id:
                project.last_surfaced.put(event.session_id, answer.ids)

    def _count(self, event: Event, outcome: str, arrived: float, degraded: bool = False) -> None:
        if event.hook_event_name == "UserPromptSubmit":
            self._services.prompt_stats.add(outcome, time.monotonic() - arrived, degraded)

    def _news_of_trouble(self, project: Project) -> str:
        """Failing in silence looks just like having nothing to say, so the person is told, once."""
        troubles = list(project.configuration.problems)
        if self._services.prompt_stats.is_failing():
            troubles.append("recent prompts were not answered in time; run hookd doctor")
        for trouble in troubles:
            if not self._told.get(trouble):
                self._told.put(trouble, True)
                return printable(f"hookd: {trouble}")[:_LONGEST_MESSAGE]
        return ""


class Responder:
    def __init__(self, embedder: Embedder) -> None:
        self.prompt_recall = PromptRecall(QueryEmbedder(embedder.loader), Detector())
        self.reranker = Reranker()
        self.prompts = Prompts(self.prompt_recall)
        self._subagents = Subagents(self.prompt_recall)
        self._conversations = Conversations(paths.state_dir() / "conversations")
        self._prune_at = 0.0
        self._occasions: dict[str, Callable[[HookContext], Answer]] = {
            "SessionStart": self._on_start,
            "UserPromptSubmit": self.prompts.on_prompt,
            "PostToolUse": lambda hook: self._after_tool(hook, "file", for_file(hook)),
            "PostToolUseFailure": lambda hook: self._after_tool(hook, "failure", for_failure(hook)),
            "PreToolUse": self._subagents.on_task,
            "SubagentStart": self._subagents.on_start,
        }

    def respond(self, project: Project, event: Event, call: HookCall) -> Answer:
        occasion = self._occasions.get(event.hook_event_name)
        if occasion is None:
            return Answer()
        conversation = self._conversations.get(project.root, event.session_id, event.agent_id)
        return occasion(HookContext(project, event, call, conversation))

    def maintain(self) -> None:
        self.reranker.unload_if_idle()
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + PRUNE_EVERY_SECONDS
            self._conversations.prune()

    def close(self) -> None:
        self.prompt_recall.close()

    def _on_start(self, hook: HookContext) -> Answer:
        self.prompt_recall.prepare(hook.catalog, hook.project.settings.detector)
        hook.catalog.corpus.derived(PathIndex)  # now, and after each change, so that no tool call waits
        return on_start(hook)

    def _after_tool(self, hook: HookContext, occasion: str, memories: list[Citation]) -> Answer:
        shown = {memory.record.id for memory in memories}
        late = [memory for memory in self._subagents.catch_up(hook) if memory.record.id not in shown]
        if sum(map(cost, memories + late)) > room_within(MAX_UNITS):
            late = []
        fresh = hook.conversation.reserve(memories + late, hook.call.deadline)
        return hook.answer(occasion if memories else "subagent", fresh)
