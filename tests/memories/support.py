"""The daemon's memory parts in this process, where a restart costs milliseconds."""

import os
import subprocess

import pyarrow as pa

from hookd.index.embedder import Embedder
from hookd.memories.service import MemoryService
from hookd.protocol.memories import Remember
from hookd.settings import ModelSettings, default_configuration
from hookd.store import memory_table

NO_MODEL = ModelSettings(name="", file="", reranker="")
NO_TEAM = default_configuration().settings.team


class Memories:
    def __init__(self, model=NO_MODEL, on_change=lambda: None):
        self.embedder = Embedder(model)
        self.service = MemoryService(self.embedder, lambda: NO_TEAM)
        self.service.start(on_change, on_purge=lambda: None)

    def restart(self, model=None):
        """Without `close`, as after a crash."""
        self.embedder.close()
        self.__init__(model or self.embedder.loader.settings)

    def remember(self, root, text, **fields):
        return self.service.remember(root, Remember(folder=b"", text=text, author="ci", **fields))

    def forget(self, root, memory_id, purge=False):
        return self.service.forget(root, memory_id, erase=purge)

    def write(self, root, batch):
        """Store memories exactly as they are given."""
        self.service.project_scope(root).write(batch)

    def texts(self, root):
        """As a query would find them."""
        self.service.identify(root)
        self.service.update_record(root)
        records = (record for index in self.service.indexes_for(root) for record in index.records())
        return sorted(self.service.get(root, record.id).text for record in records)


def become_next_release(set_attribute):
    """All that a release does to change the format."""
    set_attribute(memory_table, "FORMAT", memory_table.FORMAT + 1)
    set_attribute(
        memory_table, "STORED_SCHEMA", memory_table.STORED_SCHEMA.append(pa.field("later", pa.string()))
    )


def git(folder, *arguments):
    identity = ("-c", "user.name=ci", "-c", "user.email=ci@example.com")
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder, content="first"):
    folder.mkdir(parents=True)
    (folder / "README.md").write_text(content)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", content)
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holders(folder, needle):
    """The files under a folder that hold these bytes."""
    return sorted(name for name, content in contents(folder).items() if needle in content)


def at(root):
    return {"folder": os.fsencode(root)}
