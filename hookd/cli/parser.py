"""How a command declares itself."""

import argparse
from collections.abc import Callable
from typing import NoReturn

Run = Callable[[argparse.Namespace], int | None]


class Parser(argparse.ArgumentParser):
    sections: dict[str, dict[str, str]] | None = None  # the commands' summaries, under headings

    def error(self, message: str) -> NoReturn:
        if self.sections:
            message = message.partition(" (choose from")[0]
        self.exit(2, f"hookd: {message}; see {self.prog} --help\n")

    def format_help(self) -> str:
        if not self.sections:
            return super().format_help()
        lines = [self.format_usage(), self.description or ""]
        for heading, summaries in self.sections.items():
            lines += ["", heading, *(f"  {name:<13}{summary}" for name, summary in summaries.items())]
        return "\n".join([*lines, "", f"{self.prog} COMMAND --help says more.", ""])


class Commands:
    """The subcommands of one parser. With none given, it prints its help."""

    def __init__(self, parser: Parser) -> None:
        parser.set_defaults(run=lambda _: parser.print_help())
        self._parser = parser
        self._subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
        self._section: dict[str, str] = {}

    def begin_section(self, heading: str) -> None:
        self._section = {}
        self._parser.sections = (self._parser.sections or {}) | {heading: self._section}

    def add(self, name: str, run: Run, summary: str, *, json: bool = False) -> Parser:
        """`run` returns the exit code, or None for success. `json` is for commands that print data."""
        parser = self._add(name, summary)
        parser.set_defaults(run=run)
        if json:
            parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def group(self, name: str, summary: str) -> "Commands":
        return Commands(self._add(name, summary))

    def _add(self, name: str, summary: str) -> Parser:
        self._section[name] = summary
        return self._subparsers.add_parser(name, help=summary, description=summary)


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)
