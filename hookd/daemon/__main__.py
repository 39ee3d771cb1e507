"""The daemon's process: `python -m hookd.daemon [FOLDER]`, where FOLDER is a project to open at once."""

import gc
import os
import sys

from hookd.daemon import allocator, logs
from hookd.daemon.instance import Instance
from hookd.errors import HookdError
from hookd.store.quick_import import put_off_rest_client

_SWITCH_SECONDS = 0.001  # how long a prompt waits, at each step, for the interpreter that indexing holds


def main(arguments: list[str]) -> int:
    os.umask(0o077)
    # Threads of their own would only compete with ours. These are read as the libraries load.
    os.environ.update(OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false", LANCEDB_LOG="off")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    sys.setswitchinterval(_SWITCH_SECONDS)
    allocator.share_arenas()
    try:
        instance = Instance()
        logs.start()
        gc.disable()  # the imports make no garbage, and looking for it is a third of their time
        put_off_rest_client()
        from hookd.daemon.lifecycle import run

        gc.freeze()
        gc.enable()
        run(instance, first_project=arguments[0] if arguments else "")
    except (HookdError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # Without waiting for threads: one may be stuck in a library or on a dead mount.
    os._exit(main(sys.argv[1:]))
