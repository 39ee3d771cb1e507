"""What a hook event's handler is given, and what it returns."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookd.checks.guesses.scan import NameCounts
from hookd.daemon.explanations import explain_plainly
from hookd.daemon.hooks.alerts import Alerts
from hookd.daemon.hooks.guarding import Guarding
from hookd.daemon.open_project import Explain
from hookd.daemon.project import Project
from hookd.events import Session
from hookd.paths import main_work_tree, relative_path
from hookd.protocol.wire import HookCall
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.prompt import PromptRecall
from hookd.recall.render.block import Citation, cost, headline, render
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
    guarding: Guarding
    owed: Sequence[Citation] = ()  # Any answer ends with these.
    decision_list: Sequence[str] = ()  # And then with these lines.

    @property
    def repository(self) -> Path:
        """All work trees of one repository count as having the same decision list."""
        return main_work_tree(self.project.root)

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
        terms: Sequence[str] = (),
        reminders: Sequence[Citation] = (),
    ) -> Answer:
        """Build an answer. Once it is delivered, its citations are noted as seen and `then` is called.

        It starts with whatever the guards have found and the agent has not been told.

        `explain` is kept for `hookd why`, if the answer shows a record. `reminders` are pointers that come
        last and are not noted as seen, so that their records can still be shown when they matter. `subject`
        is the prompt, file or other thing that the citations are for. Without one, they can get no feedback.
        `terms` are those of a prompt, by which feedback also covers a rewording of it.
        """
        alerts = Alerts(
            self.guarding, self.project, self.conversation, self.session.subagent, self.call.deadline
        )
        own, cited = citations, {citation.record.id for citation in citations}
        citations = [
            *alerts.citations,
            *citations,
            *(each for each in self.owed if each.record.id not in cited),
        ]
        if not (citations or remarks or then or alerts or self.decision_list):
            return Answer(message=message, occasion=occasion, degraded=degraded)
        remarks, listed = [*alerts.remarks, *remarks], self.decision_list
        if alerts and sum(map(cost, [*alerts.citations, *reminders])) > self.catalog.room(
            [*remarks, *listed]
        ):
            listed = ()
        remarks += listed
        while alerts and citations and sum(map(cost, [*citations, *reminders])) > self.catalog.room(remarks):
            citations.pop()
        own = [citation for citation in own if citation in citations]

        context = render([*citations, *reminders], remarks)

        def note_as_seen() -> None:
            self.conversation.mark_shown(citations)
            if listed:
                self.conversation.mark_listed(self.repository)
            if listed and not citations:  # The dispatcher logs only an answer that shows a record.
                self.project.activity.note(occasion, (), len(context), self.project.agent.name)
            if citations and explain:
                self.project.last_answers.shown = explain
            if own and subject:
                names = {citation.record.id: citation.warns_of for citation in own}
                self.project.feedback.note_shown(occasion, subject, names, terms)
            if alerts:
                self._note_alerts(alerts)
            if then:
                then()
            self.conversation.save()

        ids = tuple(dict.fromkeys(citation.record.id for citation in citations))
        lines = filter(None, (message or headline(citations), alerts.message))
        return Answer(
            context,
            "\n".join(lines),
            alerts.occasion if alerts.citations else occasion,
            ids,
            degraded,
            note_as_seen,
        )

    def _note_alerts(self, alerts: Alerts) -> None:
        alerts.note_told()
        if alerts.citations:
            guards = ", ".join(citation.guard for citation in alerts.citations)
            explanation = explain_plainly(self.catalog, alerts.occasion, f"guard {guards}", alerts.citations)
            self.project.last_answers.change = self.project.last_answers.shown = lambda: explanation
