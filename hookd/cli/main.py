"""The entry point: finds the commands, and turns every failure into one line."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from hookd import __version__
from hookd.cli import commands
from hookd.cli.parser import Commands, Parser
from hookd.cli.terminal import complain
from hookd.errors import HookdError


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="hookd", description="Gives Claude Code your project's recorded decisions.")
    parser.add_argument("--version", action="version", version=f"hookd {__version__}")
    registry = Commands(parser)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(registry)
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
