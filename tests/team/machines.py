"""Members of a team inside the test's process, which exchange with the table only when told to."""

import threading

import lancedb

from hookd.memories.purge import erase_memory
from hookd.memories.team.scope import TeamScope
from hookd.memories.team.sync import Exchange
from hookd.memory_format.model import Memory, new_id, timestamp
from hookd.settings import TeamSettings
from hookd.store.team_bucket import Address, Bucket, read_keys
from hookd.store.team_table import NAME


def team_settings(server, **changes):
    usual = {
        "name": "platform",
        "endpoint": server.endpoint,
        "region": "us-east-1",
        "credentials_file": str(server.credentials),
        "profile": "default",
        "poll_seconds": 0.3,
    }
    return TeamSettings(**(usual | changes))


def new_memory(text, **fields):
    now = timestamp()
    return Memory(
        **({"id": new_id(), "namespace": "context", "created": now, "updated": now} | fields), text=text
    )


def traces(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


class Machine:
    def __init__(self, settings, embedder, state):
        self.settings = settings
        self.state = state
        self.scope = TeamScope(
            Address.of(settings),
            settings.name,
            embedder,
            threading.Lock(),
            on_change=lambda: None,
            on_purge=lambda: None,
        )
        self.exchange = None

    @property
    def texts(self):
        return sorted(memory.text for memory in self.scope.live())

    @property
    def queued(self):
        return len(self.scope.replica.queued)

    def remember(self, text, **fields):
        self.scope.write([memory := new_memory(text, **fields)])
        return memory.id

    def edit(self, memory_id, **fields):
        self.scope.write([self.scope.memories[memory_id].changed(**fields)])

    def purge(self, memory_id):
        self.edit(memory_id, forgotten=True)
        erase_memory(self.scope, memory_id)

    def sync(self):
        self.exchange = self.exchange or Exchange(self._bucket(), self.scope)
        self.exchange.run()
        return self

    def database(self):
        """As another program would open it."""
        return lancedb.connect(self.settings.uri, storage_options=self._bucket().storage_options)

    def table(self):
        return self.database().open_table(NAME)

    def _bucket(self):
        return Bucket(self.settings, read_keys(self.settings))


def sync(*machines):
    """Until everyone has heard from everyone."""
    for machine in machines * 2:
        machine.sync()
