"""Shows the records for a file that the agent has read, and for a command that has failed."""

import posixpath

from hookd.daemon.explanations import explain_file, explain_plainly
from hookd.daemon.hooks import subagents
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.open_project import Explain
from hookd.events import Failed, FileRead
from hookd.protocol.recall import Explanation
from hookd.recall.budget import SEEN, quote
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.failures import records_for_error
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.precedence import Shortlist
from hookd.recall.render.block import Citation, cost
from hookd.text.redact import redact
from hookd.text.terms import terms

_LONGEST_COMMAND = 2000


def on_read(hook: HookContext, event: FileRead) -> Answer:
    if path := hook.path_of(event.path):
        hook.conversation.opened.note_read(hook.catalog, path, event.lines)
        hook.project.feedback.note_use(hook.conversation.uses.opened(hook.catalog.corpus, path), "opened")
    return answer_tool_call(hook, "file", citations_for_file(hook, path), path)


def on_failure(hook: HookContext, event: Failed) -> Answer:
    if not hook.project.settings.surface.failures:
        return answer_tool_call(hook, "failure", [], "")
    choices, wanted = records_for_error(hook.catalog, event.error, event.command)
    command = redact(event.command[:_LONGEST_COMMAND]) if choices else ""
    choices = [choice for choice in choices if not hook.catalog.feedback.why_unwanted(choice.record, command)]
    citations = quote(hook.catalog, choices, wanted, hook.conversation, {})
    return answer_tool_call(hook, "failure", citations, command)


def answer_tool_call(
    hook: HookContext, occasion: str, citations: list[Citation], subject: str, explain: Explain | None = None
) -> Answer:
    """Add what a subagent is still owed, and leave out what a parallel tool call is about to show.

    `subject` is the file or the command that the citations are for.
    """
    shown = {citation.record.id for citation in citations}
    owed = [citation for citation in subagents.catch_up(hook) if citation.record.id not in shown]
    if sum(map(cost, citations + owed)) > hook.catalog.room():
        owed = []
    fresh = hook.conversation.reserve(citations + owed, hook.call.deadline)
    project = hook.project
    if not citations:
        occasion, subject, explain = "subagent", "", None

    def explain_simply() -> Explanation:
        if occasion == "file":
            return explain_file(project.catalog(), subject, fresh, {})
        return explain_plainly(project.catalog(), occasion, subject, fresh)

    return hook.answer(occasion, fresh, explain=explain or explain_simply, subject=subject)


def citations_for_file(hook: HookContext, path: str) -> list[Citation]:
    if not (path and hook.project.settings.surface.files):
        return []
    listed = records_for_file(hook.catalog, claims_on(hook.catalog.corpus, path), path)
    return quote_for_file(hook.catalog, listed, path, hook.conversation)


def quote_for_file(
    catalog: Catalog, listed: Shortlist, path: str, conversation: Conversation
) -> list[Citation]:
    """Quote the records that the conversation has not seen. Each comes once, whichever file brings it up."""
    unseen = []
    for choice in listed.choices:
        if reason := catalog.feedback.why_unwanted(choice.record, path):
            listed.held[choice.record.id] = reason
        elif conversation.shown_passages(choice.record, catalog.status(choice.record)):
            listed.held[choice.record.id] = SEEN
        else:
            unseen.append(choice)
    stem = posixpath.basename(path).rpartition(".")[0]
    wanted = set(terms(f"{stem} {''.join(filter(str.isalnum, stem))}"))  # The file's name, and its class's.
    return quote(catalog, unseen, wanted, conversation, listed.held)
