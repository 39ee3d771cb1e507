"""python -m tests.memories.crash ROOT ACTION STEP: do one thing, and be killed just after one step of it."""

import os
import pkgutil
import signal
import sys
import threading
from pathlib import Path

from hookd.store.memory_table import store_dir
from hookd.store.table import COMPACT_AFTER_WRITES
from tests.memories.support import Memories, become_next_release

STEPS = {
    "first file flushed": "os:fsync",
    "first file in place": "os:replace",
    "vectors stored": "hookd.memories.checkpoints:_store_vectors",
    "table committed": "hookd.store.table:Table.upsert",
    "table flushed": "hookd.store.memory_table:MemoryTable.upsert",
    "one export in place": "pathlib:Path.replace",
    "store written": "hookd.memories.storage:MemoryStore.write",
    "columns added": "lancedb.table:LanceTable.add_columns",
    "table set aside": "hookd.store.memory_table:MemoryTable.set_aside",
}
# A compaction is one call into LanceDB, so its steps are told by the table's files before and now.
COMPACTION_STEPS = {
    "merged data written": lambda before, now: any(path.parent.name == "data" for path in now - before),
    "merged data committed": lambda before, now: any(path.suffix == ".manifest" for path in now - before),
    "first old file deleted": lambda before, now: bool(before - now),
}


def die_during_compaction(step):
    owner = pkgutil.resolve_name("lancedb.table:LanceTable")
    optimize = owner.optimize

    def files():
        table = store_dir() / "memories.lance"
        return {
            table / folder / name for folder in ("data", "_versions") for name in os.listdir(table / folder)
        }

    def watched(*arguments, **options):
        before = files()
        threading.Thread(target=optimize, args=arguments, kwargs=options).start()
        while not COMPACTION_STEPS[step](before, files()):
            pass
        os.kill(os.getpid(), signal.SIGKILL)

    owner.optimize = watched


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
    (die_during_compaction if action == "compact" else die_after)(step)
    if action == "remember":
        memories.remember(root, "Unacknowledged.")
    elif action == "compact":
        for number in range(COMPACT_AFTER_WRITES):
            print(text := f"Note {number}.", flush=True)
            memories.remember(root, text)
    elif action == "import":
        memories.service.import_files(root, "project", root.parent / "import")
    elif action == "restore":
        memories.service.restore_checkpoint(root, "before")
    else:
        Memories()


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
