"""Exits with 0 if the agent AGENT still has a hook of hookd's in FOLDER. `hook/launch.py` asks this."""

import sys
from pathlib import Path

from hookd.agents import agent_named

agent, folder = sys.argv[1:]
sys.exit(not agent_named(agent).setup().runs_hooks_in(Path(folder)))
