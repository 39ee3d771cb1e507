"""hookd mcp."""

import gc
import os
from argparse import Namespace

from hookd.cli.parser import Commands


def register(commands: Commands) -> None:
    commands.add("mcp", serve, "Serve MCP on standard input and output, for Claude Code to run")


def serve(arguments: Namespace) -> None:
    gc.disable()  # importing the SDK makes many objects and no garbage
    from hookd.mcp.server import build_server

    server = build_server()
    gc.freeze()
    gc.enable()
    server.run()
    os._exit(0)  # the client has gone; Python would wait for threads that still await the daemon
