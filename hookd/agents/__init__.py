"""Everything that is particular to one coding agent. Each has a package here, which implements `Agent`.

The rest of hookd reaches an agent only through these functions, and never names its tools, fields or files.
"""

from functools import cache
from importlib import import_module

from hookd.agents.interface import Agent
from hookd.restrictions import Reader

NAMES = ("claude",)  # Each is a package whose module `agent` has an `AGENT`. The first is the default.


@cache
def agent_named(name: str = "") -> Agent:
    """Return the agent of this name, or the default one for "". Raise ValueError if there is none."""
    if name and name not in NAMES:
        raise ValueError(f"hookd knows no agent called {name[:40]!r}")
    agent: Agent = import_module(f"{__name__}.{name or NAMES[0]}.agent").AGENT
    return agent


def all_agents() -> list[Agent]:
    return [agent_named(name) for name in NAMES]


def reader_in(folder: bytes) -> Reader:
    """Return the reader of this process's output: the agent that started it, or else a person."""
    return next(filter(None, (agent.as_reader(folder) for agent in all_agents())), Reader(folder))
