"""What a hook event's handler is given, and what it returns."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hookd.checks.guesses.scan import NameCounts
from hookd.daemon.open_project import Explain
from hookd.daemon.project import Project
from hookd.events import Session
from hookd.paths import relative_path
from hookd.protocol.wire import HookCall
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.prompt import PromptRecall
from hookd.recall.render.block import Citation, headline, render
from hookd.recall.subagent_tasks import SubagentTasks


@dataclass(frozen=True)
class Answer:
    """What hookd has to say to one hook call. An answer with no `context` is silence."""

    context: str = ""  # The model reads this.
    message: str = ""  # The person sees this.
    occasion: str = ""  # Its name in `hookd log`. `Surfacing` lists them.
    ids: tuple[str, ...] = ()  # The records that it shows.
    degraded: bool = False  # It was judged without the model, which was late or is missing.
    on_delivered: Callable[[], None] | None = None  # Called only if the answer is in time.


@dataclass(frozen=True)
class HookContext:
    """One hook call, with everything that is needed to answer it."""

    project: Project
    session: Session
    call: HookCall
    conversation: Conversation
    prompt_recall: PromptRecall
    catalog: Catalog
    name_counts: NameCounts
    subagent_tasks: SubagentTasks
    owed: Sequence[Citation] = ()  # Any answer ends with these.

    def path_of(self, file: str) -> str:
        """Return the path in the project of a file that the event names, or "" if it lies outside."""
        return relative_path(self.project.root, os.path.join(self.session.cwd, file))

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
                self.project.feedback.note_shown(occasion, subject, {c.record.id: c.warns_of for c in own})
                self.project.feedback.note_use([c.record.id for c in own if c.is_conflict], occasion)
            if then:
                then()
            self.conversation.save()

        ids = tuple(citation.record.id for citation in citations)
        context = render([*citations, *reminders], remarks)
        return Answer(context, message or headline(citations), occasion, ids, degraded, note_as_seen)
