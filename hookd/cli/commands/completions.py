"""hookd completions."""

import argparse

from hookd.cli.parser import Commands


def register(commands: Commands) -> None:
    parser = commands.add("completions", completions, "Print a completion script for your shell")
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))


def completions(arguments: argparse.Namespace) -> None:
    import shtab

    from hookd.cli.main import build_parser

    print(shtab.complete(build_parser(), shell=arguments.shell))
