"""What Claude Code runs: python -I -S hook.py EVENT [VIA].

Python compiles a script on every run, so the work is in hookd/relay.py, whose bytecode is kept.
"""

import posix
import sys

try:
    # Last, so that nothing beside the package can stand in for the standard library.
    sys.path.append(__file__.rpartition("/hooks/")[0].removesuffix("/hookd/bundled"))
    from hookd.relay import relay

    relay(*sys.argv[1:])
finally:
    posix._exit(0)  # whatever happened, and without the cost of shutting the interpreter down
