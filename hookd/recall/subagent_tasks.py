"""Keeps the records found for subagents' tasks, from the call that launches an agent until it starts."""

import threading
import time
from dataclasses import dataclass, field

from hookd.lru import LruCache
from hookd.recall.precedence import Choice

_TOGETHER_SECONDS = 30  # A task that has waited this long when another comes was refused.
_MOST_TASKS = 32
_CACHE_ENTRIES = 128


@dataclass
class Task:
    call: str
    choices: list[Choice] = field(default_factory=list)
    terms: frozenset[str] = frozenset()


@dataclass
class _Launch:
    """The tasks of agents that were launched together, some of which have yet to start."""

    tasks: list[Task] = field(default_factory=list)
    waiting: int = 0
    latest: float = 0.0


class SubagentTasks:
    def __init__(self) -> None:
        self._launches: LruCache[str, _Launch] = LruCache(_CACHE_ENTRIES)
        self._unsure: LruCache[str, list[Task]] = LruCache(_CACHE_ENTRIES)  # Possible tasks, by agent.
        self._lock = threading.Lock()  # The hooks of agents launched together arrive at the same moment.

    def expect(self, launch_key: str, task: Task) -> None:
        now = time.monotonic()
        with self._lock:
            launch = self._launches.get(launch_key)
            if not launch or not launch.waiting or now - launch.latest > _TOGETHER_SECONDS:
                self._launches.put(launch_key, launch := _Launch())
            launch.tasks = [*launch.tasks, task][-_MOST_TASKS:]
            launch.waiting, launch.latest = launch.waiting + 1, now

    def start(self, launch_key: str, agent: str) -> list[Task]:
        """Note that an agent has started, and return every task that may be its own."""
        with self._lock:
            launch = self._launches.get(launch_key)
            if not launch or not launch.waiting:
                return []
            launch.waiting -= 1
            if len(launch.tasks) > 1:
                self._unsure.put(agent, launch.tasks)
            return launch.tasks

    def is_unsure(self, agent: str) -> bool:
        return bool(self._unsure.get(agent))

    def settle(self, agent: str, call: str) -> list[Task]:
        """Return an agent's own task, now that the call which launched it is known."""
        tasks = self._unsure.get(agent) or []
        self._unsure.put(agent, [])
        return [task for task in tasks if task.call == call]
