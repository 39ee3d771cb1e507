"""What hookd has to say to one hook call.

One hook call, with everything that answering it needs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from hookd.daemon.project import Project
from hookd.protocol.events import Event
from hookd.protocol.wire import HookCall
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.render.block import Citation, headline, render


@dataclass(frozen=True)
class Answer:
    """With no `context`, it is silence."""

    context: str = ""  # for the model
    message: str = ""  # for the person
    occasion: str = ""  # "prompt", "start", "file", "failure" or "subagent"
    ids: tuple[str, ...] = ()  # of the records shown
    degraded: bool = False  # judged without the model, which was late or is missing
    on_delivered: Callable[[], None] | None = None  # a late reply reaches nobody, so it is not remembered


def catalog_of(project: Project) -> Catalog:
    return Catalog(project.root, project.corpus(), project.settings.recall, project.controls.muted)


@dataclass(frozen=True)
class HookContext:
    project: Project
    event: Event
    call: HookCall
    conversation: Conversation

    @cached_property
    def catalog(self) -> Catalog:
        return catalog_of(self.project)

    def argument(self, name: str) -> str:
        """Of the tool call; empty if it is not text."""
        value = self.event.tool_input.get(name)
        return value if isinstance(value, str) else ""

    def answer(
        self,
        occasion: str,
        memories: Sequence[Citation],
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
