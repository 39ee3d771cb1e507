"""python -m tests.memories.crash ROOT ACTION STEP: do one thing, and be killed just after one step of it."""

import os
import pkgutil
import signal
import sys
from pathlib import Path

from hookd.memories import snapshots
from tests.memories.support import Memories, become_next_release

STEPS = {
    "first file flushed": "os:fsync",
    "first file in place": "os:replace",
    "vectors lent": "hookd.memories.snapshots:lend_vectors",
    "table committed": "hookd.store.table:Table.upsert",
    "table flushed": "hookd.store.memory_table:MemoryTable.upsert",
    "one export in place": "pathlib:Path.replace",
    "store written": "hookd.memories.storage:MemoryStore.write",
    "columns added": "lancedb.table:LanceTable.add_columns",
    "table set aside": "hookd.store.memory_table:MemoryTable.set_aside",
}


def die_after(step):
    owner_name, _, name = STEPS[step].replace(":", ".").rpartition(".")
    owner = pkgutil.resolve_name(owner_name)
    original = getattr(owner, name)

    def fatal(*arguments, **options):
        original(*arguments, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)


def main(root, action, step):
    if action == "migrate":
        become_next_release(setattr)
    memories = None if action in ("migrate", "recover") else Memories()
    die_after(step)
    if action == "remember":
        memories.remember(root, "Unacknowledged.")
    elif action == "restore":
        snapshots.restore(memories.bank.project(root), "before", memories.embedder)
    else:
        Memories()


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
