"""PostToolUse: checks the plan, the edit or the install that Claude has just made against the decisions."""

import os
from functools import partial
from typing import NamedTuple

from hookd import paths
from hookd.agents.claude.payloads import WRITING_TOOLS
from hookd.checks.change import is_checked
from hookd.checks.guesses import plans
from hookd.checks.guesses.additions import Additions, additions_of, additions_of_command
from hookd.checks.guesses.citations import cite, without_unwelcome
from hookd.checks.guesses.judge import Finding, binding_rows, judge_change
from hookd.checks.tool_calls import change_made_by
from hookd.daemon.explanations import explain_change
from hookd.daemon.hooks.context import HookContext
from hookd.daemon.open_project import Explain
from hookd.recall.prompt import RESERVE_SECONDS
from hookd.recall.render.block import Citation
from hookd.text.format import counted


class Checked(NamedTuple):
    occasion: str  # "plan", "edit" or "command"
    citations: list[Citation]
    explain: Explain
    subject: str  # What feedback on the citations is about.


def check_tool_call(hook: HookContext, path: str) -> Checked | None:
    """Return what to say about a tool call, or None if it is not one to check.

    `path` is the file that it names, or "" if that lies outside the project.
    """
    event, surface = hook.event, hook.project.settings.surface
    if not hook.catalog.corpus.derived(binding_rows).any():
        return None
    if event.tool_name == "Bash":
        return _check_command(hook) if surface.commands else None
    if event.tool_name not in WRITING_TOOLS:
        return None
    if _is_plan(hook.argument("file_path"), event.permission_mode):
        return _check_plan(hook) if surface.plans else None
    return _check_edit(hook, path) if surface.edits and path and is_checked(path) else None


def _is_plan(file: str, permission_mode: str) -> bool:
    """In plan mode Claude may write only its plan, wherever the settings keep plans."""
    is_with_plans = os.path.dirname(file) == str(paths.claude_dir() / "plans")
    return file.endswith(".md") and (permission_mode == "plan" or is_with_plans)


def _check_plan(hook: HookContext) -> Checked:
    change, plan = change_made_by(hook.event, "")
    added = {line.text.strip() for line in change.added}
    steps = [step for step in plans.steps_of(plan) if any(line.strip() in added for line in step.lines)]
    deadline = hook.call.deadline - RESERVE_SECONDS
    findings = plans.judge_plan(
        hook.catalog, steps, hook.catalog.names, hook.prompt_recall.embedder, deadline
    )
    return _cited(
        hook, "plan", counted(len(steps), "new step"), findings, "\n".join(step.text for step in steps)
    )


def _check_edit(hook: HookContext, path: str) -> Checked | None:
    change, text = change_made_by(hook.event, path)
    if not (change.added or change.is_new_file) or not is_checked(path, text):
        return None
    additions = additions_of(change, hook.catalog.names)
    return _cited(hook, "edit", path, _judge(hook, additions))


def _check_command(hook: HookContext) -> Checked | None:
    parts = additions_of_command(hook.argument("command"))
    findings = [finding for additions in parts for finding in _judge(hook, additions)]
    if not findings and not any(additions.dependencies for additions in parts):
        return None
    # The command itself is not kept for `hookd why`, as it may hold a credential.
    names = ", ".join(name for additions in parts for name in additions.names)
    return _cited(hook, "command", f"uses {names}", sorted(findings, key=lambda finding: -finding.score))


def _judge(hook: HookContext, additions: Additions) -> list[Finding]:
    texts = [additions.summary] if additions.summary else []
    vectors = hook.prompt_recall.embedder.begin(texts, hook.call.deadline - RESERVE_SECONDS)
    findings = judge_change(hook.catalog, additions, hook.catalog.names, vectors)
    vectors.abandon()
    return findings


def _cited(
    hook: HookContext, occasion: str, subject: str, findings: list[Finding], text: str = ""
) -> Checked:
    """`subject` is for `hookd why`. Feedback is about `text`, or else about that subject."""
    held: dict[str, str] = {}
    most = plans.MOST_RECORDS if occasion == "plan" else hook.catalog.settings.max_memories
    welcome = without_unwelcome(hook.catalog, findings, text or subject, held)
    citations = cite(hook.catalog, welcome, hook.conversation, held, most)
    hook.project.last_answers.change = explain = partial(
        explain_change, hook.project, occasion, subject, findings, citations, held
    )
    return Checked(occasion, citations, explain, text or subject)
