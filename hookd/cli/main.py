"""The entry point of the `hookd` command. It runs one command, and prints any failure as one line."""

import os
import sys
from collections.abc import Sequence

from hookd import __version__
from hookd.cli.commands import daemon, decisions, memories, recall, records, setup, statusline, transfer, why
from hookd.cli.parser import MainParser
from hookd.cli.terminal import complain
from hookd.errors import HookdError

# `hookd --help` lists the commands under these headings, in this order.
_HELP_SECTIONS = {
    "Records": ("search", "list", "show", "topics", "why", "sync", "report", "validate", "eval"),
    "Memories": ("remember", "edit", "forget", "checkpoint", "export", "import", "adopt"),
    "Control": ("pause", "resume", "mute", "unmute", "log", "config", "status", "start", "stop", "daemon"),
    "Set-up": ("install", "uninstall", "doctor", "completions", "statusline", "mcp"),
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        code: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output as it exits, and would report the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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


def build_parser() -> MainParser:
    parser = MainParser("hookd", "Gives Claude Code your project's recorded decisions.", _HELP_SECTIONS)
    parser.add_argument("--version", action="version", version=f"hookd {__version__}")
    for module in (records, recall, why, decisions, memories, transfer, daemon, statusline, setup):
        module.register(parser.commands)
    return parser
