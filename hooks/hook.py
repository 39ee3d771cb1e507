"""The script that an agent runs for each event: python -I -S hook.py EVENT [VIA [AGENT]].

Python compiles a script on every run, so the work is done in hookd/hook/relay.py, whose bytecode is cached.
"""

import posix
import sys

try:
    # The folder goes last on the path, so that nothing beside the package can shadow the standard library.
    sys.path.append(__file__.rpartition("/hooks/")[0].removesuffix("/hookd/bundled"))
    from hookd.hook.relay import relay

    relay(*sys.argv[1:])
finally:
    posix._exit(0)  # Succeed whatever happened, and skip the cost of shutting the interpreter down.
