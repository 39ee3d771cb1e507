"""PreToolUse and SubagentStart: the standing rules, and what bears on a subagent's task.

Only PreToolUse has the task, only SubagentStart reaches the agent, and nothing in them links the two. Agents
launched together start in any order, so each is given the best record for every task that may be its own,
and is told so. By its first tool call Claude Code has written down which task that is, and the rest follows.
"""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from hookd.daemon.hooks.context import Answer, HookContext
from hookd.files import read_small
from hookd.lru import LruCache
from hookd.protocol.events import AGENT_TOOLS
from hookd.recall.conversation import Conversation
from hookd.recall.precedence import Choice
from hookd.recall.prompt import PromptRecall
from hookd.recall.ranking.query import read_prompt
from hookd.recall.render.block import MAX_UNITS, Citation, cost, room_within, size
from hookd.recall.render.budget import quote
from hookd.recall.session_start import standing_rules

UNSURE = "Several subagents started together, so some of these records may bear on another's task, not yours."

_DEFAULT_TYPE = "general-purpose"
_TOGETHER_SECONDS = 30  # a task still waiting after this long, when another comes, was refused
_MOST_TASKS = 32
_MOST_REMEMBERED = 128


@dataclass
class _Task:
    tool_use_id: str
    choices: list[Choice] = field(default_factory=list)
    terms: frozenset[str] = frozenset()


@dataclass
class _Launch:
    """Tasks for one type of agent, of which some have yet to start."""

    tasks: list[_Task] = field(default_factory=list)
    waiting: int = 0
    latest: float = 0.0


class Subagents:
    def __init__(self, prompt_recall: PromptRecall) -> None:
        self._prompt_recall = prompt_recall
        self._launches: LruCache[tuple[Path, str, str], _Launch] = LruCache(_MOST_REMEMBERED)
        self._unsure: LruCache[tuple[str, str], list[_Task]] = LruCache(_MOST_REMEMBERED)  # by agent
        self._lock = threading.Lock()

    def on_task(self, hook: HookContext) -> Answer:
        """Always silent: the call is neither changed nor commented on."""
        settings = hook.project.settings
        if settings.surface.subagents and hook.event.tool_name in AGENT_TOOLS:
            task = self._expect(hook)
            if query := read_prompt(hook.argument("prompt")):
                found = self._prompt_recall.consider(
                    hook.catalog, query, Conversation(), settings.detector, hook.call.deadline
                )
                task.choices, task.terms = found.choices, frozenset(query.terms)
        return Answer()

    def on_start(self, hook: HookContext) -> Answer:
        if not hook.project.settings.surface.subagents or not hook.event.agent_id:
            return Answer()
        tasks = self._possible_tasks(hook)
        if len(tasks) > 1:
            self._unsure.put((hook.event.session_id, hook.event.agent_id), tasks)
        bearing = _quoted(hook, tasks, reserved=size(UNSURE) + 1 if len(tasks) > 1 else 0)
        remarks = [] if all(_bears_on_all(memory, tasks) for memory in bearing) else [UNSURE]
        room = room_within(MAX_UNITS, remarks) - sum(map(cost, bearing))
        rules = standing_rules(hook.catalog, hook.conversation, room)
        quoted_rules = {rule.record.id for rule in rules if rule.parts and not rule.note}
        bearing = [memory for memory in bearing if memory.record.id not in quoted_rules]
        named = {memory.record.id for memory in bearing}
        return hook.answer("subagent", bearing + [r for r in rules if r.record.id not in named], remarks)

    def catch_up(self, hook: HookContext) -> list[Citation]:
        """On a tool call of an agent whose task was in doubt: what it has not been given yet."""
        tasks = self._unsure.get((hook.event.session_id, hook.event.agent_id))
        if not tasks or not (tool_use_id := _launching_call(hook)):
            return []
        self._unsure.put((hook.event.session_id, hook.event.agent_id), [])
        own = _quoted(hook, [task for task in tasks if task.tool_use_id == tool_use_id])
        return [memory for memory in own if not hook.conversation.quoted(memory.record, memory.status)]

    def _expect(self, hook: HookContext) -> _Task:
        key = _launch_key(hook, hook.argument("subagent_type"))
        task, now = _Task(hook.event.tool_use_id), time.monotonic()
        with self._lock:
            launch = self._launches.get(key)
            if not launch or not launch.waiting or now - launch.latest > _TOGETHER_SECONDS:
                self._launches.put(key, launch := _Launch())
            launch.tasks = [*launch.tasks, task][-_MOST_TASKS:]
            launch.waiting, launch.latest = launch.waiting + 1, now
        return task

    def _possible_tasks(self, hook: HookContext) -> list[_Task]:
        with self._lock:
            launch = self._launches.get(_launch_key(hook, hook.event.agent_type))
            if not launch or not launch.waiting:
                return []
            launch.waiting -= 1
            return launch.tasks


def _launch_key(hook: HookContext, agent_type: str) -> tuple[Path, str, str]:
    turn = f"{hook.event.session_id} {hook.event.prompt_id}"
    return hook.project.root, turn, (agent_type or _DEFAULT_TYPE).lower()


def _quoted(hook: HookContext, tasks: list[_Task], reserved: int = 0) -> list[Citation]:
    """All that bears on one task, or the best for each of several. A record may have gone since then."""
    catalog = hook.catalog
    choices: dict[str, Choice] = {}
    for task in tasks:
        for choice in task.choices if len(tasks) == 1 else task.choices[:1]:
            if choice.record.id in catalog.corpus.numbers:
                choices.setdefault(choice.record.id, choice)
    wanted = {term for task in tasks for term in task.terms}
    return quote(catalog, list(choices.values()), wanted, hook.conversation, {}, reserved)


def _bears_on_all(memory: Citation, tasks: list[_Task]) -> bool:
    return all(any(choice.record.id == memory.record.id for choice in task.choices) for task in tasks)


def _launching_call(hook: HookContext) -> str:
    """From the note that Claude Code keeps beside a subagent's transcript."""
    session = (hook.event.transcript_path or "").removesuffix(".jsonl")
    try:
        note = read_small(Path(session, "subagents", f"agent-{hook.event.agent_id}.meta.json"))
        return str(msgspec.json.decode(note)["toolUseId"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
