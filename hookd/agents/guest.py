"""What the agents other than the default one have in common. These notes are for whoever adds one.

- The hook is run as `hook.py EVENT VIA NAME`, and passes all three on in a `HookCall`. EVENT is the agent's
  own name for the event. If it is `SessionStart`, in any letter case, the hook waits for the daemon to start.
  VIA tells one registration from another, so that an event that comes through both is answered once.
- No event is required. Decode those that the client has, and return a plain `Event` for the rest.
- An answer counts as shown once it is sent, so list an event in `unheard_events` if the model would not get
  the answer to it.
- If an edit does not tell what the file held, list the file in `Edited.unseen`, or guards will blame the
  agent for old lines.
- The MCP server learns its agent from `HOOKD_AGENT` in its entry, and a command from `shell_variable`.
- If the client also runs the default agent's hooks, recognise those calls in `has_borrowed`.
- The daemon and every command import the agent's module, so keep it light.

Build it from `payloads.py`, `patches.py`, `instructions.py`, `rule_files.py` and the editors in `setup/`.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from hookd import paths
from hookd.agents.interface import SERVED_AGENT, Agent
from hookd.agents.processes import ancestor_named, parent_of
from hookd.events import Session
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader


class Guest(Agent):
    """An agent whose rules bind only itself, and which hookd touches only when it is asked to by name."""

    context_limit = 10_000
    shell_variable: str  # Its client sets this for the commands that it runs.
    home_folder: str  # Where it keeps the user's settings, from their home directory.
    home_variable = ""  # This moves that folder. `hook/relay.py` must pass it on if rules are kept there.
    transcripts_folder: str  # From `home_folder`.

    def session_of(
        self, call: HookCall, own_id: str, cwd: str, launch_folder: str = "", subagent: str = ""
    ) -> Session:
        """Two agents may choose the same id, so the conversation's starts with this agent's name."""
        return Session(
            id=own_id and f"{self.name}:{own_id}",
            subagent=subagent,
            cwd=cwd or launch_folder,
            launch_folder=launch_folder,
            pid=parent_of(call.shell),
            settings_folder=self.moved_home(call.variables),
        )

    def as_reader(self, folder: bytes) -> Reader | None:
        if os.environ.get(SERVED_AGENT) == self.name:
            pid = os.getppid()
        elif os.environ.get(self.shell_variable):
            pid = ancestor_named(self.name)
        else:
            return None
        return Reader(
            folder, self.name, folder or os.getcwdb(), pid, os.fsencode(self.moved_home(os.environ))
        )

    def launch_folder(self, reader: Reader) -> Path:
        return Path(os.path.realpath(os.fsdecode(reader.started_in or reader.folder)))

    def folders_of(self, reader: Reader, root: Path) -> tuple[Path, ...]:
        """Return the folders whose settings may bind a reader, outermost first.

        They lead from the top of its own project to where it was started. `root` may be another project.
        """
        start = self.launch_folder(reader)
        top = paths.project_root(start)
        between = (folder for folder in reversed(start.parents) if folder.is_relative_to(top))
        return tuple(dict.fromkeys([*between, start, root]))

    def moved_home(self, variables: Mapping[str, str]) -> str:
        moved = variables.get(self.home_variable)
        return os.path.abspath(os.path.expanduser(moved)) if moved else ""

    def home(self) -> Path:
        return Path(self.moved_home(os.environ) or Path.home() / self.home_folder)

    def home_of(self, reader: Reader) -> Path:
        return Path(os.fsdecode(reader.settings_folder) or self.home())

    def transcripts_dir(self) -> Path:
        return self.home() / self.transcripts_folder
