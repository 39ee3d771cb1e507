"""The daemon's memory parts in this process, where a restart costs milliseconds."""

import os
import subprocess

import pyarrow as pa

from hookd.index.embedder import Embedder
from hookd.memories import migrations, writing
from hookd.memories.service import MemoryService
from hookd.protocol.memories import Remember
from hookd.settings import ModelSettings
from hookd.store import memory_table

NO_MODEL = ModelSettings(name="", file="", reranker="")


class Memories:
    def __init__(self, model=NO_MODEL):
        self.embedder = Embedder(model)
        self.bank = MemoryService(self.embedder)

    def restart(self, model=None):
        """Without `close`, as after a crash."""
        self.embedder.close()
        self.__init__(model or self.embedder.loader.settings)

    def remember(self, root, text, **fields):
        return writing.remember(self.bank, root, Remember(folder=b"", text=text, author="ci", **fields))

    def forget(self, root, memory_id, purge=False):
        return writing.forget(self.bank, root, memory_id, purge)

    def texts(self, root):
        """As a query would find them."""
        records = (record for index in self.bank.indexes_for(root) for record in index.records())
        return sorted(self.bank.get(root, record.id).text for record in records)


def become_next_release(set_attribute):
    """All that a release does to change the format."""
    set_attribute(migrations, "FORMAT", migrations.FORMAT + 1)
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
