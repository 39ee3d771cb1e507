"""hookd install and hookd uninstall."""

import argparse

from hookd.cli.parser import Commands
from hookd.install import SCOPES

_SCOPE_HELP = (
    "user: all your projects (the default); project: this one, for everyone; local: this one, for you"
)


def register(commands: Commands) -> None:
    parser = commands.add("install", install, "Register the hooks and the MCP server, and fetch the model")
    parser.add_argument("--scope", choices=SCOPES, default="user", help=_SCOPE_HELP)
    parser = commands.add("uninstall", uninstall, "Remove the hooks and the MCP server; memories are kept")
    parser.add_argument("--scope", choices=SCOPES, default="user", help=_SCOPE_HELP)
    parser.add_argument("--purge", action="store_true", help="remove everything of hookd's, memories too")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask before purging")


def install(arguments: argparse.Namespace) -> None:
    from hookd.cli import installing

    installing.install(arguments.scope)


def uninstall(arguments: argparse.Namespace) -> None:
    from hookd.cli import installing

    if arguments.purge:
        installing.purge(confirmed=arguments.yes)
    else:
        installing.uninstall(arguments.scope)
