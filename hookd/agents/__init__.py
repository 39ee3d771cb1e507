"""Everything that is particular to one coding agent. Each has a package here, which implements `Agent`.

The rest of hookd reaches an agent only through these functions, and never names its tools, fields or files.
"""

import os
from functools import cache
from importlib import import_module

from hookd.agents.interface import SERVED_AGENT, Agent
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader

# Each is a package whose module `agent` has an `AGENT`. The first is the default.
NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")


@cache
def agent_named(name: str = "") -> Agent:
    """Return the agent of this name, or the default one for "". Raise ValueError if there is none."""
    if name and name not in NAMES:
        raise ValueError(f"hookd knows no agent called {name[:40]!r}")
    agent: Agent = import_module(f"{__name__}.{name or NAMES[0]}.agent").AGENT
    return agent


@cache
def all_agents() -> tuple[Agent, ...]:
    return tuple(map(agent_named, NAMES))


def sender_of(call: HookCall) -> Agent:
    """Return the agent that ran a hook. Some also run the hooks that are registered with the default one."""
    borrowers = (agent for agent in all_agents() if not call.agent and agent.has_borrowed(call))
    return next(borrowers, None) or agent_named(call.agent)


def reader_in(folder: bytes) -> Reader:
    """Return the reader of this process's output: the agent that started it, or else a person.

    One agent may have started another, and then the variables of both are set. The nearer one reads.
    """
    served = os.environ.get(SERVED_AGENT)
    names = [served] if served in NAMES else NAMES
    readers = [reader for name in names if (reader := agent_named(name).as_reader(folder))]
    agents = [reader for reader in readers if reader.is_agent]
    if len(agents) > 1:
        from hookd.agents.processes import ancestors

        return next((agent for pid in ancestors() for agent in agents if agent.pid == pid), agents[0])
    return next(iter(agents or readers), Reader(folder))
