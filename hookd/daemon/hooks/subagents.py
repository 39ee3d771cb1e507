"""Gives a subagent the always-on rules, the decision list, and the records that bear on its task.

Only `Delegated` carries the task, only `SubagentStarted` reaches the subagent, and nothing in the two events
links them. Subagents that are launched together start in any order. Each is therefore given the best record
for every task that may be its own, and is told so. By its first tool call the client has written down which
task it has, and `catch_up` gives it the rest.
"""

from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.listing import with_decision_list
from hookd.events import Delegated, SubagentStarted
from hookd.recall.budget import quote
from hookd.recall.conversation import Conversation
from hookd.recall.precedence import Choice
from hookd.recall.ranking.query import read_prompt
from hookd.recall.render.block import Citation, cost, size
from hookd.recall.subagent_tasks import Task

UNSURE = "Several subagents started together, so some of these records may bear on another's task, not yours."


def on_task(hook: HookContext, event: Delegated) -> Answer:
    """Find the records for a subagent's task, and keep them until it starts. The call gets no answer."""
    settings = hook.project.settings
    if settings.surface.subagents:
        task = Task(event.call)
        hook.subagent_tasks.expect(_launch_key(hook, event.subagent_type), task)
        if query := read_prompt(event.task):
            result = hook.prompt_recall.recall(
                hook.catalog, query, Conversation(), settings.detector, hook.call.deadline
            )
            task.choices, task.terms = result.choices, frozenset(query.terms)
    return Answer()


def on_subagent_start(hook: HookContext, event: SubagentStarted) -> Answer:
    if not hook.project.settings.surface.subagents:
        return Answer()
    tasks = hook.subagent_tasks.start(_launch_key(hook, event.subagent_type), _agent_key(hook))
    for_tasks = _quoted(hook, tasks, reserved=size(UNSURE) + 1 if len(tasks) > 1 else 0)
    remarks = [] if all(_bears_on_all(citation, tasks) for citation in for_tasks) else [UNSURE]
    room = hook.catalog.room(remarks) - sum(map(cost, for_tasks))
    hook, rules = with_decision_list(hook, room, has_rules=True)
    whole_rules = {rule.record.id for rule in rules if rule.parts and not rule.note}
    for_tasks = [citation for citation in for_tasks if citation.record.id not in whole_rules]
    cited = {citation.record.id for citation in for_tasks}
    return hook.answer("subagent", for_tasks + [r for r in rules if r.record.id not in cited], remarks)


def catch_up(hook: HookContext) -> list[Citation]:
    """Once a subagent's task is known for sure, return the records for it that it has not been given."""
    tasks, key = hook.subagent_tasks, _agent_key(hook)
    if not tasks.is_unsure(key) or not (call := hook.project.agent.launching_call(hook.session)):
        return []
    own = _quoted(hook, tasks.settle(key, call))
    return [
        citation for citation in own if not hook.conversation.shown_passages(citation.record, citation.status)
    ]


def _launch_key(hook: HookContext, agent_type: str) -> str:
    """Agents of one type that are launched for one prompt cannot be told apart at their start."""
    return f"{hook.session.id} {hook.session.turn} {agent_type.lower()}"


def _agent_key(hook: HookContext) -> str:
    return f"{hook.session.id} {hook.session.subagent}"


def _quoted(hook: HookContext, tasks: list[Task], reserved: int = 0) -> list[Citation]:
    """Quote all the records for a single task, or the best one for each of several."""
    catalog = hook.catalog
    choices: dict[str, Choice] = {}
    for task in tasks:
        for choice in task.choices if len(tasks) == 1 else task.choices[:1]:
            if choice.record.id in catalog.corpus.numbers:  # It may have been deleted since.
                choices.setdefault(choice.record.id, choice)
    wanted = {term for task in tasks for term in task.terms}
    return quote(catalog, list(choices.values()), wanted, hook.conversation, {}, reserved)


def _bears_on_all(citation: Citation, tasks: list[Task]) -> bool:
    return all(any(choice.record.id == citation.record.id for choice in task.choices) for task in tasks)
