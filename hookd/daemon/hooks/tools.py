"""PostToolUse and PostToolUseFailure: shows the records for a file, a change to it, or an error."""

import os
import posixpath
from pathlib import Path

from hookd.agents.claude.payloads import FILE_TOOLS
from hookd.daemon.explanations import explain_file, explain_plainly
from hookd.daemon.hooks import changes, subagents
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.open_project import Explain
from hookd.protocol.recall import Explanation
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.failures import records_for_error
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.precedence import Shortlist
from hookd.recall.render.block import MAX_UNITS, Citation, cost, room_within
from hookd.recall.render.budget import SEEN, quote
from hookd.text.redact import redact
from hookd.text.terms import terms

_LONGEST_PATH = 4096
_LONGEST_COMMAND = 2000


def on_tool_use(hook: HookContext) -> Answer:
    _note_opened(hook)
    for_file = _for_file(hook)
    checked = changes.check_tool_call(hook, _file_of(hook))
    if checked is None or not checked.citations:
        return _answer(hook, "file", for_file)
    cited = {citation.record.id for citation in checked.citations}
    citations = checked.citations + [citation for citation in for_file if citation.record.id not in cited]
    while sum(map(cost, citations)) > room_within(MAX_UNITS):
        citations.pop()
    return _answer(hook, checked.occasion, citations, checked.explain, checked.subject)


def on_tool_failure(hook: HookContext) -> Answer:
    return _answer(hook, "failure", _for_failure(hook))


def _answer(
    hook: HookContext,
    occasion: str,
    citations: list[Citation],
    explain: Explain | None = None,
    about: str = "",
) -> Answer:
    """Add what a subagent is still owed, and leave out what a parallel tool call is about to show.

    `about` is the subject for feedback, if that is not the file or the command.
    """
    shown = {citation.record.id for citation in citations}
    owed = [citation for citation in subagents.catch_up(hook) if citation.record.id not in shown]
    if sum(map(cost, citations + owed)) > room_within(MAX_UNITS):
        owed = []
    fresh = hook.conversation.reserve(citations + owed, hook.call.deadline)
    occasion = occasion if citations else "subagent"
    project, subject = hook.project, _file_of(hook) or hook.argument("command")

    def explain_simply() -> Explanation:
        if occasion == "file":
            return explain_file(project.catalog(), subject, fresh, {})
        return explain_plainly(project.catalog(), occasion, subject, fresh)

    about = (about or _file_of(hook) or _failed_command(hook)) if citations else ""
    return hook.answer(occasion, fresh, explain=explain or explain_simply, subject=about)


def _file_of(hook: HookContext) -> str:
    """Return the path in the project of the file that a tool was used on, or "" if there is none."""
    named = hook.argument("file_path") or hook.argument("notebook_path")
    return named and relative_path(hook.project.root, os.path.join(hook.event.cwd, named))


def _note_opened(hook: HookContext) -> None:
    if hook.event.tool_name in FILE_TOOLS and (path := _file_of(hook)):
        hook.conversation.opened.note_tool(hook.catalog, path, hook.event.tool_name, hook.event.tool_input)
        if hook.event.tool_name == "Read":
            hook.project.reception.note_use(
                hook.conversation.uptake.opened(hook.catalog.corpus, path), "opened"
            )


def _for_file(hook: HookContext) -> list[Citation]:
    if not hook.project.settings.surface.files or hook.event.tool_name not in FILE_TOOLS:
        return []
    if not (path := _file_of(hook)):
        return []
    listed = records_for_file(hook.catalog, claims_on(hook.catalog.corpus, path), path)
    return quote_for_file(hook.catalog, listed, path, hook.conversation)


def _for_failure(hook: HookContext) -> list[Citation]:
    event = hook.event
    if not hook.project.settings.surface.failures or event.tool_name != "Bash" or event.is_interrupt:
        return []
    choices, wanted = records_for_error(hook.catalog, event.error, hook.argument("command"))
    command = _failed_command(hook) if choices else ""
    choices = [choice for choice in choices if not hook.catalog.feedback.why_unwanted(choice.record, command)]
    return quote(hook.catalog, choices, wanted, hook.conversation, {})


def _failed_command(hook: HookContext) -> str:
    return redact(hook.argument("command")[:_LONGEST_COMMAND])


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


def relative_path(root: Path, file: str) -> str:
    """Return a file's path relative to the project, or "" if it lies outside."""
    if len(file) > _LONGEST_PATH or "\0" in file:
        return ""
    prefix = f"{root}/"
    path = os.path.normpath(os.path.join(prefix, file))
    if not path.startswith(prefix):
        path = os.path.realpath(path)  # The project may have been reached through a symlink.
    return path.removeprefix(prefix) if path.startswith(prefix) else ""
