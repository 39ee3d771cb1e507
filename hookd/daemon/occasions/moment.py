"""One hook call, with everything that answering it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from hookd.claude.events import Event
from hookd.daemon.project import Project
from hookd.protocol.wire import HookCall
from hookd.recall.answer import Answer
from hookd.recall.block import Memory, headline, render
from hookd.recall.conversation import Conversation
from hookd.recall.library import Library


def library_of(project: Project) -> Library:
    return Library(project.root, project.corpus(), project.settings.recall, project.controls.muted)


@dataclass(frozen=True)
class Moment:
    project: Project
    event: Event
    call: HookCall
    conversation: Conversation

    @cached_property
    def library(self) -> Library:
        return library_of(self.project)

    def argument(self, name: str) -> str:
        """Of the tool call; empty if it is not text."""
        value = self.event.tool_input.get(name)
        return value if isinstance(value, str) else ""

    def answer(
        self,
        occasion: str,
        memories: Sequence[Memory],
        remarks: Sequence[str] = (),
        *,
        message: str = "",
        degraded: bool = False,
        then: Callable[[], None] | None = None,
    ) -> Answer:
        """`then` changes the conversation's state further, once the answer has been delivered."""
        if not (memories or remarks or then):
            return Answer(occasion=occasion, degraded=degraded)

        def remember() -> None:
            self.conversation.note(memories)
            if then:
                then()
            self.conversation.save()

        ids = tuple(memory.record.id for memory in memories)
        return Answer(
            render(memories, remarks), message or headline(memories), occasion, ids, degraded, remember
        )
