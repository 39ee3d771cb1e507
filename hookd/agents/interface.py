"""What hookd needs to know of a coding agent. A method with a body is for something that not all can do."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hookd.events import Event, Rewound, Session
from hookd.protocol.wire import HookCall
from hookd.restrictions import Reader, RuleSource

if TYPE_CHECKING:
    from hookd.agents.setup.diagnosis import Diagnosis
    from hookd.settings import SurfaceSettings

SCOPES = ("user", "project", "local")
SERVED_AGENT = "HOOKD_AGENT"  # The entry of an MCP server sets this variable to the name of its agent.


class LoadedFiles(NamedTuple):
    """The files that an agent loads by itself, which hookd must not show it a second time."""

    always: frozenset[str] = frozenset()
    sometimes: frozenset[str] = frozenset()  # In some versions or situations. `index.include` shows these.


class Agent(ABC):
    name: str  # As in `hookd.agents.NAMES`.
    title: str  # What people call it.
    context_limit: int  # The longest answer that reaches its model whole, in UTF-16 code units.
    counts_bytes = False  # Its limit is in bytes of UTF-8 instead.
    # The names of the events whose answers its model never gets. Such a start or prompt is answered later.
    unheard_events: tuple[str, ...] = ()
    project_settings: tuple[str, ...] = ()  # The files that `rules_at` reads, relative to a project.
    work_tree_folders: tuple[str, ...] = ()  # Where in a project it makes git work trees.
    # The files and folders, in lower case, that make it load instructions from the folder that they are in.
    instruction_names: tuple[str, ...] = ()
    # Patterns for the names of the tags that its client writes. Nothing that hookd quotes may open one.
    reserved_tags: tuple[str, ...] = ()
    # These tell what its client has put in a prompt from what the person typed.
    injected_tags: tuple[str, ...] = ()  # The elements that it adds.
    notification_marks: tuple[str, ...] = ()  # A prompt that starts with one was not typed at all.
    paste_tag: str = ""  # The element around a long paste.

    # Hooks

    @abstractmethod
    def decode(self, call: HookCall) -> Event:
        """Return the event that a hook was run for, without touching a disk. Raise ValueError if none."""

    @abstractmethod
    def encode(self, call: HookCall, event: Event, context: str, message: str) -> bytes:
        """Return what the hook should print. `context` is for the model, and `message` for the person.

        A message for `Intended` is a question: the client should wait for the person's consent.
        """

    def has_borrowed(self, call: HookCall) -> bool:
        """Tell whether it is this agent that ran a hook of the default one. Be quick to say no."""
        return False

    def rewind_before(self, event: Event) -> Rewound | None:
        """Return a rewind that has only now come to light. This is called for every event."""
        return None

    def last_reply(self, session: Session) -> str:
        """Return the end of the model's last reply, without credentials."""
        return ""

    def launching_call(self, session: Session) -> str:
        """Return the `call` of the `Delegated` event that launched a subagent, once that can be known."""
        return ""

    # Its process, as a command or the MCP server sees it

    @abstractmethod
    def as_reader(self, folder: bytes) -> Reader | None:
        """Return the reader that stands for this agent, if the environment shows that it started us."""

    @abstractmethod
    def launch_folder(self, reader: Reader) -> Path:
        """Return the resolved folder in which the agent was started."""

    def working_folder(self, reader: Reader) -> str:
        """Return the folder that the agent has moved to, which it does not tell its MCP servers."""
        return ""

    def read_status_line(self, payload: bytes) -> Session:
        """Decode what the agent gives the command of its status line. Raise ValueError if it cannot be."""
        return Session()

    # What it may read

    def rules_at(self, root: Path) -> RuleSource | None:
        """Return the rules that it has at a project's root, if they are to bind every other reader too.

        Only the default agent has any. Settings for an agent that a person does not use must hide nothing.
        """
        return None

    @abstractmethod
    def rules_of(self, reader: Reader, roots: Sequence[Path]) -> RuleSource:
        """Return one reader's own rules. `roots` are the project that answers, then any shared folders."""

    # Its own files

    @abstractmethod
    def home(self) -> Path:
        """Return the folder of the user's settings. A file in it belongs to no project."""

    @abstractmethod
    def transcripts_dir(self) -> Path: ...

    def auto_memory_dir(self, root: Path) -> Path | None:
        """Return the folder of the notes that the agent keeps by itself about a project."""
        return None

    @abstractmethod
    def is_instruction_path(self, path: str) -> bool:
        """Tell whether a path is an instruction file, or a folder of them. A folder's ends in "/"."""

    @abstractmethod
    def files_loaded_from(self, root: Path, folder: str, names: Collection[str]) -> LoadedFiles:
        """Return what it loads because of these entries in one folder. Paths are relative to `root`."""

    @abstractmethod
    def setup(self) -> "Setup":
        """Return what installs hookd for it. Import that here, since only a few commands need it."""


class Setup(ABC):
    """Edits and checks an agent's settings. `folder` is where the command runs, and decides the project."""

    scopes: tuple[str, ...] = SCOPES

    @abstractmethod
    def register(self, scope: str, folder: Path, surface: "SurfaceSettings") -> list[str]:
        """Add the hooks and the MCP server to one of its `scopes`. Return the lines to tell the person."""

    @abstractmethod
    def unregister(self, scope: str, folder: Path) -> list[str]: ...

    @abstractmethod
    def registrations(self, folder: Path) -> dict[str, Path]:
        """Return each scope that has an entry of hookd's, with the file for its hooks."""

    @abstractmethod
    def edited_files(self, folder: Path) -> list[Path]:
        """Return every file that `register` may have changed, and so may have backed up."""

    @abstractmethod
    def remaining_hooks(self, folder: Path) -> Iterator[str]:
        """Yield a line for each place from which the agent still runs hookd, with the way to remove it."""

    @abstractmethod
    def runs_hooks_in(self, folder: Path) -> bool:
        """Tell whether its settings have a hook of hookd's, even if they cannot be parsed."""

    @abstractmethod
    def diagnose(self, folder: Path) -> "Iterator[Diagnosis]": ...
