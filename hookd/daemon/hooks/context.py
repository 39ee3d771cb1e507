"""What a hook event's handler is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hookd.agents.claude.payloads import Event
from hookd.daemon.open_project import Explain
from hookd.daemon.project import Project
from hookd.protocol.wire import HookCall
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.prompt import PromptRecall
from hookd.recall.render.block import Citation, headline, render
from hookd.recall.subagent_tasks import SubagentTasks


@dataclass(frozen=True)
class Answer:
    """What hookd has to say to one hook call. An answer with no `context` is silence."""

    context: str = ""  # Claude reads this.
    message: str = ""  # The person sees this.
    occasion: str = ""  # Its name in `hookd log`. `Surfacing` lists them.
    ids: tuple[str, ...] = ()  # The records that it shows.
    degraded: bool = False  # It was judged without the model, which was late or is missing.
    on_delivered: Callable[[], None] | None = None  # Called only if the answer is in time.


@dataclass(frozen=True)
class HookContext:
    """One hook call, with everything that is needed to answer it."""

    project: Project
    event: Event
    call: HookCall
    conversation: Conversation
    prompt_recall: PromptRecall
    catalog: Catalog
    subagent_tasks: SubagentTasks
    owed: Sequence[Citation] = ()  # Any answer ends with these.

    def argument(self, name: str) -> str:
        """Return one of the tool call's arguments, or "" if it is missing or is not text."""
        value = self.event.tool_input.get(name)
        return value if isinstance(value, str) else ""

    def answer(
        self,
        occasion: str,
        citations: Sequence[Citation],
        remarks: Sequence[str] = (),
        *,
        message: str = "",
        degraded: bool = False,
        then: Callable[[], None] | None = None,
        explain: Explain | None = None,
        subject: str = "",
        reminders: Sequence[Citation] = (),
    ) -> Answer:
        """Build an answer. Once it is delivered, its citations are noted as seen and `then` is called.

        `explain` is kept for `hookd why`, if the answer shows a record. `reminders` are pointers that come
        last and are not noted as seen, so that their records can still be shown when they matter. `subject`
        is the prompt, file or other thing that the citations are for. Without one, they can get no feedback.
        """
        own, cited = citations, {citation.record.id for citation in citations}
        citations = [*citations, *(each for each in self.owed if each.record.id not in cited)]
        if not (citations or remarks or then):
            return Answer(occasion=occasion, degraded=degraded)

        def note_as_seen() -> None:
            self.conversation.mark_shown(citations)
            if citations and explain:
                self.project.last_answers.shown = explain
            if own and subject:
                self.project.reception.note_shown(occasion, subject, own)
            if then:
                then()
            self.conversation.save()

        ids = tuple(citation.record.id for citation in citations)
        context = render([*citations, *reminders], remarks)
        return Answer(context, message or headline(citations), occasion, ids, degraded, note_as_seen)
