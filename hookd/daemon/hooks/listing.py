"""Gathers what the decision list depends on besides the records: the agent's own files, and its work."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hookd.daemon.hooks.context import HookContext
from hookd.files import inside, names_in, read_small
from hookd.recall.decision_list import DecisionList, Focus
from hookd.recall.render.block import Citation
from hookd.recall.session_start import rules_and_list
from hookd.records import Kind

_GIT_SECONDS = 1.5  # The longest wait for the files changed on the branch.
_ANSWER_SECONDS = 0.3  # That wait ends this long before the deadline.


def with_decision_list(
    hook: HookContext, room: int, *, has_rules: bool, is_start: bool = False
) -> tuple[HookContext, list[Citation]]:
    """Return a hook whose answer ends with the list, if that is due, and the always-on rules that fit too."""
    decisions = None
    if _is_due(hook):
        folder = hook.path_of(hook.session.launch_folder or hook.session.cwd)
        decisions = DecisionList(
            hook.catalog, _instructions(hook, folder), lambda: _focus(hook, folder, is_start)
        )
    rules, lines = rules_and_list(hook.catalog, hook.conversation, room, decisions, has_rules=has_rules)
    return replace(hook, decision_list=lines), rules


def _is_due(hook: HookContext) -> bool:
    return (
        hook.project.settings.surface.decision_list
        and not hook.conversation.has_list_of(hook.repository)
        and any(record.kind is Kind.DECISION for record in hook.catalog.corpus.records)
    )


def _instructions(hook: HookContext, folder: str) -> dict[str, str]:
    """Return the text of each file that the agent is sure to have loaded when it started in a folder."""
    project, paths = hook.project, set[str]()
    for above in (Path(folder), *Path(folder).parents):
        with suppress(OSError):
            entries = names_in(project.root / above)
            if names := [name for name in entries if name.lower() in project.agent.instruction_names]:
                paths |= project.agent.files_loaded_from(project.root, "/".join(above.parts), names).always
    real_paths = sorted({inside(project.root, project.root / path) or "" for path in paths} - {""})
    return {
        path: read_small(project.root / path) for path in real_paths if not project.access.why_forbidden(path)
    }


def _focus(hook: HookContext, folder: str, is_start: bool) -> Focus:
    """Only a start has the time to ask git. Any other event makes do with what the last start found."""
    branch = hook.project.shared.branch_files
    if is_start:
        branch.refresh(min(_GIT_SECONDS, hook.call.deadline - time.monotonic() - _ANSWER_SECONDS))
    tallies = hook.project.feedback.tallies
    used = frozenset(key for key, tally in tallies.items() if "opened" in tally or "cited" in tally)
    return Focus(branch.paths, folder, used)
