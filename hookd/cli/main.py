"""The entry point: gathers the commands, and turns every failure into one line."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from hookd import __version__
from hookd.cli.parser import Commands, Parser
from hookd.cli.terminal import complain
from hookd.errors import HookdError

# The modules of hookd.cli.commands, as `--help` lists them.
_SECTIONS = {
    "Records": ("search", "records", "why", "sync", "report", "validate", "evaluate"),
    "Memories": ("memories", "checkpoints", "transfer"),
    "Control": ("controls", "config", "lifecycle"),
    "Set-up": ("install", "doctor", "completions", "statusline", "mcp"),
}


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="hookd", description="Gives Claude Code your project's recorded decisions.")
    parser.add_argument("--version", action="version", version=f"hookd {__version__}")
    commands = Commands(parser)
    for section, modules in _SECTIONS.items():
        commands.begin_section(section)
        for module in modules:
            importlib.import_module(f"hookd.cli.commands.{module}").register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        code: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 0
    except HookdError as error:
        complain(str(error))
        return 1
    except OSError as error:
        complain(f"{error}; check the path, its permissions and the free space")
        return 1
    except KeyboardInterrupt:
        return 130
    return code or 0
