"""From a hook event to its answer."""

import time
from collections.abc import Callable

from hookd import paths
from hookd.claude.events import Event
from hookd.daemon.occasions.moment import Moment
from hookd.daemon.occasions.prompts import Prompts
from hookd.daemon.occasions.start import on_start
from hookd.daemon.occasions.subagents import Subagents
from hookd.daemon.occasions.tools import for_failure, for_file
from hookd.daemon.project import Project
from hookd.index.embedder import Embedder
from hookd.protocol.wire import HookCall
from hookd.recall.answer import Answer
from hookd.recall.block import MAX_UNITS, Memory, cost, room_within
from hookd.recall.claims import PathIndex
from hookd.recall.conversation import Conversations
from hookd.recall.deliberation import Deliberator
from hookd.recall.detector import Detector
from hookd.recall.meaning import QueryEmbedder
from hookd.recall.reranker import Reranker

PRUNE_EVERY_SECONDS = 3600


class Responder:
    def __init__(self, embedder: Embedder) -> None:
        self.deliberator = Deliberator(QueryEmbedder(embedder.slot), Detector())
        self.reranker = Reranker()
        self.prompts = Prompts(self.deliberator)
        self._subagents = Subagents(self.deliberator)
        self._conversations = Conversations(paths.state_dir() / "conversations")
        self._prune_at = 0.0
        self._occasions: dict[str, Callable[[Moment], Answer]] = {
            "SessionStart": self._on_start,
            "UserPromptSubmit": self.prompts.on_prompt,
            "PostToolUse": lambda moment: self._after_tool(moment, "file", for_file(moment)),
            "PostToolUseFailure": lambda moment: self._after_tool(moment, "failure", for_failure(moment)),
            "PreToolUse": self._subagents.on_task,
            "SubagentStart": self._subagents.on_start,
        }

    def respond(self, project: Project, event: Event, call: HookCall) -> Answer:
        occasion = self._occasions.get(event.hook_event_name)
        if occasion is None:
            return Answer()
        conversation = self._conversations.get(project.root, event.session_id, event.agent_id)
        return occasion(Moment(project, event, call, conversation))

    def maintain(self) -> None:
        self.reranker.unload_if_idle()
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + PRUNE_EVERY_SECONDS
            self._conversations.prune()

    def close(self) -> None:
        self.deliberator.close()

    def _on_start(self, moment: Moment) -> Answer:
        self.deliberator.prepare(moment.library, moment.project.settings.detector)
        moment.library.corpus.derived(PathIndex)  # now, and after each change, so that no tool call waits
        return on_start(moment)

    def _after_tool(self, moment: Moment, occasion: str, memories: list[Memory]) -> Answer:
        shown = {memory.record.id for memory in memories}
        late = [memory for memory in self._subagents.catch_up(moment) if memory.record.id not in shown]
        if sum(map(cost, memories + late)) > room_within(MAX_UNITS):
            late = []
        fresh = moment.conversation.reserve(memories + late, moment.call.deadline)
        return moment.answer(occasion if memories else "subagent", fresh)
