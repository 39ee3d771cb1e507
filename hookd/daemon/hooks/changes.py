"""Checks the agent's plans, edits and commands against the guards and the decisions.

What the guards find goes into the conversation's ledger, from which `HookContext.answer` takes it.
"""

import os
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hookd.checks.change import added_lines, completed, read_text
from hookd.checks.guesses import plans
from hookd.checks.guesses.additions import Additions, additions_of, additions_of_command
from hookd.checks.guesses.citations import cite, without_unwanted
from hookd.checks.guesses.code_files import is_checked
from hookd.checks.guesses.finding import Finding
from hookd.checks.guesses.judge import binding_rows, judge_change
from hookd.checks.shell import files_printed_by
from hookd.checks.work_tree import LARGEST_FILE
from hookd.daemon.explanations import explain_change
from hookd.daemon.hooks.alerts import describe_conflicts
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.tools import answer_tool_call, citations_for_file, on_failure
from hookd.events import Change, Edited, Failed, Intended, Planned, Ran, TurnEnded
from hookd.recall.prompt import RESERVE_SECONDS
from hookd.recall.render.block import Citation, cost
from hookd.text.format import counted

_MOST_FILES_GUESSED = 5  # When a command changes or prints more, no one file is worth a guess.


def on_edit(hook: HookContext, event: Edited) -> Answer:
    unseen = set(map(hook.path_of, event.unseen))
    changes = _in_project(hook, event.changes, is_made=True)
    changes = [hook.guarding.with_earlier_text(each) if each.path in unseen else each for each in changes]
    for change in changes:
        hook.conversation.opened.note_change(hook.catalog, change.path, event.is_whole)
    if hook.project.settings.surface.edits:
        hook.guarding.check_edit(changes)
    return _guess(hook, changes)


def on_plan(hook: HookContext, event: Planned) -> Answer:
    if not (hook.project.settings.surface.plans and _has_decisions(hook)):
        return answer_tool_call(hook, "plan", [], "")
    added = {line.text.strip() for line in added_lines(event.change)}
    steps = plans.steps_of(_text_after(event.change))
    steps = [step for step in steps if any(line.strip() in added for line in step.lines)]
    deadline = hook.call.deadline - RESERVE_SECONDS
    findings = plans.judge_plan(hook.catalog, steps, hook.name_counts, hook.prompt_recall.embedder, deadline)
    text = "\n".join(step.text for step in steps)
    return _answer(hook, "plan", counted(len(steps), "new step"), findings, text)


def on_command(hook: HookContext, event: Ran) -> Answer:
    if not hook.project.settings.surface.commands:
        return answer_tool_call(hook, "command", [], "")
    changes = _check_command(hook, event.command, event.changes)
    parts = additions_of_command(event.command) if _has_decisions(hook) else []
    findings = _judge(hook, parts)
    if findings or any(additions.dependencies for additions in parts):
        # The command itself is not kept for `hookd why`, as it may hold a credential.
        names = ", ".join(name for additions in parts for name in additions.names)
        return _answer(hook, "command", f"uses {names}", findings)
    return _guess(
        hook, changes if len(changes) <= _MOST_FILES_GUESSED else [], _files_printed(hook, event.command)
    )


def on_failed_command(hook: HookContext, event: Failed) -> Answer:
    """A command may have changed files before it failed, as in `sed -i ... && pytest`."""
    if hook.project.settings.surface.commands:
        _check_command(hook, event.command, ())
    return on_failure(hook, event)


def on_intent(hook: HookContext, event: Intended) -> Answer:
    """An answer with a message has the agent's client ask the person."""
    if not hook.project.settings.surface.ask_before_conflict:
        return Answer()
    changes = _in_project(hook, event.action.changes, is_made=False)
    conflicts = hook.guarding.conflicts_in(
        changes, event.action.command if isinstance(event.action, Ran) else ""
    )
    return Answer(message=describe_conflicts(conflicts, "would break") if conflicts else "")


def on_turn_end(hook: HookContext, event: TurnEnded) -> Answer:
    """Tell the person, once, of the conflicts that the agent has left in the files."""
    told = hook.guarding.ledger.told_conflicts
    left = hook.guarding.conflicts_left() if hook.project.settings.surface.edits else []
    keys = [(breach.guard.id, breach.path) for breach in left]
    told.intersection_update(keys)  # One that was mended is news if it comes back.
    if told.issuperset(keys):
        return Answer()
    newest_first = sorted(left, key=lambda breach: (breach.guard.id, breach.path) in told)
    return Answer(
        message=describe_conflicts(newest_first, "still breaks"), on_delivered=lambda: told.update(keys)
    )


def _check_command(hook: HookContext, command: str, reported: Sequence[Change]) -> list[Change]:
    hook.guarding.check_command(command)
    if not hook.project.settings.surface.edits:
        return []
    return hook.guarding.check_work_tree(command, _in_project(hook, reported, is_made=True))


def _in_project(hook: HookContext, changes: Sequence[Change], *, is_made: bool) -> list[Change]:
    """Give an event's changes their paths in the project, and the whole texts if the event lacks them."""
    own = []
    for change in changes:
        if path := hook.path_of(change.path):
            is_known = (is_made and change.content is not None) or hook.project.access.why_forbidden(path)
            on_disk = None if is_known else read_text(hook.project.root, path, LARGEST_FILE)
            own.append(completed(replace(change, path=path), on_disk, is_made=is_made))
    return own


def _files_printed(hook: HookContext, command: str) -> list[str]:
    named = dict.fromkeys(map(hook.path_of, files_printed_by(command)[: 4 * _MOST_FILES_GUESSED]))
    files = [path for path in named if path and os.path.isfile(hook.project.root / path)]
    for path in files:
        hook.project.feedback.note_use(hook.conversation.uses.opened(hook.catalog.corpus, path), "opened")
    return files[:_MOST_FILES_GUESSED]


def _guess(hook: HookContext, changes: Sequence[Change], printed: Sequence[str] = ()) -> Answer:
    """Answer with the records that may bear on some changes, and those that are about the files."""
    files = list(dict.fromkeys([*(change.path for change in changes if not change.is_deleted), *printed]))
    subject, for_files = ", ".join(files), [each for path in files for each in citations_for_file(hook, path)]
    is_wanted = hook.project.settings.surface.edits and _has_decisions(hook)
    if not (is_wanted and (code := [change for change in changes if _adds_code(change)])):
        return answer_tool_call(hook, "file", _fitted(hook, for_files), subject)
    findings = _judge(hook, [additions_of(change, hook.name_counts) for change in code])
    return _answer(hook, "edit", subject, findings, for_files=for_files)


def _has_decisions(hook: HookContext) -> bool:
    return bool(hook.catalog.corpus.derived(binding_rows).any())


def _adds_code(change: Change) -> bool:
    return is_checked(change.path, _text_after(change)) and (change.is_new_file or bool(added_lines(change)))


def _text_after(change: Change) -> str:
    """Return the changed file, as far as the event shows it."""
    return change.content or "\n".join(hunk.new for hunk in change.hunks)


def _judge(hook: HookContext, parts: Sequence[Additions]) -> list[Finding]:
    findings = []
    for additions in parts:
        texts = [additions.summary] if additions.summary else []
        vectors = hook.prompt_recall.embedder.begin(texts, hook.call.deadline - RESERVE_SECONDS)
        findings += judge_change(hook.catalog, additions, hook.name_counts, vectors)
        vectors.abandon()
    return sorted(findings, key=lambda finding: -finding.score)


def _answer(
    hook: HookContext,
    occasion: str,
    subject: str,
    findings: list[Finding],
    text: str = "",
    for_files: Sequence[Citation] = (),
) -> Answer:
    """`subject` is for `hookd why`. Feedback is about `text`, or else about that subject."""
    # A record whose guard has fired on this change needs no guess beside it.
    fired = {breach.guard.source for breach in hook.guarding.ledger.untold(hook.session.subagent)}
    findings = [
        finding for finding in findings if fired.isdisjoint((finding.record.id, finding.record.source))
    ]
    held: dict[str, str] = {}
    most = plans.MOST_RECORDS if occasion == "plan" else hook.catalog.settings.max_memories
    wanted = without_unwanted(hook.catalog, findings, text or subject, held)
    citations = cite(hook.catalog, wanted, hook.conversation, held, most)
    explain = partial(explain_change, hook.project, occasion, subject, findings, citations, held)
    hook.project.last_answers.change = explain
    if not citations:
        return answer_tool_call(hook, "file", _fitted(hook, for_files), subject)
    return answer_tool_call(hook, occasion, _fitted(hook, [*citations, *for_files]), text or subject, explain)


def _fitted(hook: HookContext, citations: Sequence[Citation]) -> list[Citation]:
    """Keep the first citation of each record, and drop the last ones until the rest fit in an answer."""
    by_record: dict[str, Citation] = {}
    for citation in citations:
        by_record.setdefault(citation.record.id, citation)
    while sum(map(cost, by_record.values())) > hook.catalog.room():
        by_record.popitem()
    return list(by_record.values())
