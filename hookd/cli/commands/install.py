"""hookd install and hookd uninstall."""

import argparse
import os

from hookd.cli.parser import Commands
from hookd.cli.terminal import say, styled

_SCOPES = ("user", "project", "local")
_SCOPE_HELP = (
    "user: all your projects (the default); project: this one, for everyone; local: this one, for you"
)


def register(commands: Commands) -> None:
    parser = commands.add("install", install, "register the hooks and the MCP server, and fetch the model")
    parser.add_argument("--scope", choices=_SCOPES, default="user", help=_SCOPE_HELP)
    parser = commands.add("uninstall", uninstall, "remove the hooks and the MCP server; memories are kept")
    parser.add_argument("--scope", choices=_SCOPES, default="user", help=_SCOPE_HELP)


def install(arguments: argparse.Namespace) -> None:
    from hookd import client
    from hookd.claude import preparation
    from hookd.claude.registration import Registration, write_launcher
    from hookd.claude.scopes import scope_named
    from hookd.settings.layers import load

    scope = scope_named(arguments.scope, os.fsdecode(client.here()))
    settings = load(scope.root).checked()
    registration = Registration(scope)
    registration.add(settings.surface)
    write_launcher()
    registration.save()
    say("Registered hookd in" if registration.changed else "hookd is already in", scope.settings_file)
    preparation.compile_bytecode()
    if settings.model.name and (fault := preparation.fetch_model()):
        say(styled("No model, so hookd matches by keyword only:", "yellow"), fault)


def uninstall(arguments: argparse.Namespace) -> None:
    from hookd import client
    from hookd.claude.registration import Registration
    from hookd.claude.scopes import scope_named

    registration = Registration(scope_named(arguments.scope, os.fsdecode(client.here())))
    registration.remove()
    registration.save()
    client.stop_daemon()
