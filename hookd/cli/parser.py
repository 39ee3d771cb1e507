"""The argument parsers: how a command declares itself, and how help and usage errors are printed."""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from hookd.cli.details import DETAILS

EXIT_BAD_USAGE = 2  # Commands that exit 1 when they find something use this for any failure.

Run = Callable[[argparse.Namespace], int | None]


class Parser(argparse.ArgumentParser):
    """A parser that reports a usage error in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_BAD_USAGE, f"hookd: {message}; see {self.prog} --help\n")


class MainParser(Parser):
    """The parser of `hookd` itself. `sections` maps each heading of its help to the commands under it."""

    def __init__(self, prog: str, description: str, sections: Mapping[str, Sequence[str]]) -> None:
        super().__init__(prog=prog, description=description)
        self.commands = Commands(self)
        self._sections = sections

    def error(self, message: str) -> NoReturn:
        extra = message.partition("unrecognized arguments: ")[2].split()
        if any(map(os.path.lexists, extra)):
            message += "; if the shell expanded a pattern, put quotes around it"
        super().error(message.partition(" (choose from")[0])  # There are too many commands for one line.

    def format_help(self) -> str:
        lines = [self.format_usage(), self.description or ""]
        for heading, names in self._sections.items():
            lines += ["", heading, *(f"  {name:<13}{self.commands.summaries[name]}" for name in names)]
        return "\n".join([*lines, "", f"{self.prog} COMMAND --help says more.", ""])


class Commands:
    """The subcommands of one parser. If the user names none of them, the parser prints its help."""

    def __init__(self, parser: Parser) -> None:
        parser.set_defaults(run=lambda _: parser.print_help())
        self._subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", parser_class=Parser)
        self.summaries: dict[str, str] = {}

    def add(self, name: str, run: Run, summary: str, *, json: bool = False) -> Parser:
        """Add a command, and return its parser so that the caller can add arguments.

        `run` returns the exit code, or None for success. `json=True` gives the command a --json flag.
        """
        parser = self._add(name, summary)
        parser.set_defaults(run=run)
        if json:
            parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def group(self, name: str, summary: str, run: Run | None = None) -> "Commands":
        """Add a command that has subcommands of its own, such as `hookd checkpoint`.

        With `run`, the command also works without one, and takes --json.
        """
        parser = self._add(name, summary)
        commands = Commands(parser)
        if run:
            parser.set_defaults(run=run)
            parser.add_argument("--json", action="store_true", help="print JSON")
        return commands

    def _add(self, name: str, summary: str) -> Parser:
        self.summaries[name] = summary
        return self._subparsers.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=DETAILS.get(name),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)
