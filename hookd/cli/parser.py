"""How a command declares itself."""

import argparse
from collections.abc import Callable
from typing import NoReturn

Run = Callable[[argparse.Namespace], int | None]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"hookd: {message}; see {self.prog} --help\n")


class Commands:
    """The subcommands of one parser. With none given, it prints its help."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        parser.set_defaults(run=lambda _: parser.print_help())
        self._subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(self, name: str, run: Run, summary: str, *, json: bool = False) -> argparse.ArgumentParser:
        """`run` returns the exit code, or None for success. `json` is for commands that print data."""
        parser = self._subparsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        if json:
            parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def group(self, name: str, summary: str) -> "Commands":
        return Commands(self._subparsers.add_parser(name, help=summary, description=summary))


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)
