"""Checks the plan, the edit or the command that the agent has just made against the decisions."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hookd.checks.change import added_lines, is_checked
from hookd.checks.finding import Finding
from hookd.checks.guesses import plans
from hookd.checks.guesses.additions import Additions, additions_of, additions_of_command
from hookd.checks.guesses.citations import cite, without_unwanted
from hookd.checks.guesses.judge import binding_rows, judge_change
from hookd.daemon.explanations import explain_change
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.tools import answer_tool_call, citations_for_file
from hookd.events import Change, Edited, Planned, Ran
from hookd.recall.prompt import RESERVE_SECONDS
from hookd.recall.render.block import Citation, cost
from hookd.text.format import counted


def on_edit(hook: HookContext, event: Edited) -> Answer:
    changes = [replace(change, path=path) for change in event.changes if (path := hook.path_of(change.path))]
    for change in changes:
        hook.conversation.opened.note_change(hook.catalog, change)
    subject = ", ".join(change.path for change in changes)
    for_files = [citation for change in changes for citation in citations_for_file(hook, change.path)]
    is_wanted = hook.project.settings.surface.edits and _has_decisions(hook)
    if not (is_wanted and (code := [change for change in changes if _adds_code(change)])):
        return answer_tool_call(hook, "file", _fitted(hook, for_files), subject)
    findings = _judge(hook, [additions_of(change, hook.name_counts) for change in code])
    return _answer(hook, "edit", subject, findings, for_files=for_files)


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
    is_wanted = hook.project.settings.surface.commands and _has_decisions(hook)
    parts = additions_of_command(event.command) if is_wanted else []
    findings = _judge(hook, parts)
    if not findings and not any(additions.dependencies for additions in parts):
        return answer_tool_call(hook, "command", [], "")
    # The command itself is not kept for `hookd why`, as it may hold a credential.
    names = ", ".join(name for additions in parts for name in additions.names)
    return _answer(hook, "command", f"uses {names}", findings)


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
