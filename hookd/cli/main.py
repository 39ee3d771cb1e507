"""The entry point of the `hookd` command. It runs one command, and prints any failure as one line.

The commands are imported inside `main`, so that Ctrl-C is handled while they load too.
"""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hookd import __version__
from hookd.errors import HookdError

if TYPE_CHECKING:
    from hookd.cli.parser import MainParser

# `hookd --help` lists the commands under these headings, in this order.
_HELP_SECTIONS = {
    "Records": ("search", "list", "show", "topics", "why", "feedback", "sync", "report", "eval"),
    "Decisions": ("guards", "check", "decide", "audit", "validate"),
    "Memories": ("remember", "edit", "forget", "checkpoint", "export", "import", "adopt"),
    "Control": ("pause", "resume", "mute", "unmute", "log", "config", "status", "start", "stop", "daemon"),
    "Set-up": ("install", "uninstall", "doctor", "completions", "statusline", "mcp"),
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _replace_closed_streams()
        return _run(argv)
    except KeyboardInterrupt:
        return 130


def _run(argv: Sequence[str] | None) -> int:
    from hookd.cli.terminal import complain

    try:
        try:
            arguments = build_parser().parse_args(argv)
            return arguments.run(arguments) or 0
        finally:
            _flush_output()
    except BrokenPipeError:
        return 0
    except HookdError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error}; check the path, its permissions and the free space")
    return 1


def _replace_closed_streams() -> None:
    """Put /dev/null in the place of a standard stream that was closed, which Python leaves as None."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes standard output again as it exits, and would print the error a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def build_parser() -> "MainParser":
    from hookd.cli.commands import (
        check,
        daemon,
        decisions,
        feedback,
        guards,
        memories,
        recall,
        records,
        setup,
        statusline,
        transfer,
        why,
    )
    from hookd.cli.parser import MainParser

    parser = MainParser("hookd", "Gives Claude Code your project's recorded decisions.", _HELP_SECTIONS)
    parser.add_argument("--version", action="version", version=f"hookd {__version__}")
    parser.set_defaults(main_parser=parser)  # For `hookd completions`.
    modules = (
        records,
        recall,
        why,
        feedback,
        guards,
        check,
        decisions,
        memories,
        transfer,
        daemon,
        statusline,
        setup,
    )
    for module in modules:
        module.register(parser.commands)
    return parser
