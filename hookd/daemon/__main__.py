"""The daemon's process: `python -m hookd.daemon [FOLDER]`, where FOLDER is a project to open at once."""

import gc
import os
import sys

from hookd.daemon import footprint, logs
from hookd.daemon.instance import Instance
from hookd.errors import HookdError

_SWITCH_SECONDS = 0.001  # How long a prompt waits, at each step, for the interpreter while indexing has it.


def main(arguments: list[str]) -> int:
    os.umask(0o077)
    # The libraries' own threads would only compete with ours. They read these variables as they load.
    os.environ.update(OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false", LANCEDB_LOG="off")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    sys.setswitchinterval(_SWITCH_SECONDS)
    footprint.share_malloc_arenas()
    try:
        instance = Instance()
        logs.start()
        gc.disable()  # The imports make no garbage, and looking for it takes a third of their time.
        from hookd.daemon.lifecycle import run

        gc.freeze()
        gc.enable()
        run(instance, first_project=arguments[0] if arguments else "")
    except (HookdError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # Exit without waiting for threads, since one may be stuck in a library or on a dead mount.
    os._exit(main(sys.argv[1:]))
