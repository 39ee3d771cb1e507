"""The steps of hookd install and hookd uninstall, with what they tell the person."""

import os
import sys
from contextlib import suppress

from hookd import client, launch
from hookd.cli.terminal import print_table, say, styled
from hookd.errors import HookdError
from hookd.install import installed_files, plugin, preparation
from hookd.install.registration import Registration, write_launcher
from hookd.install.scopes import scope_named, scopes_in_sight
from hookd.settings import load_configuration


def install(scope_name: str) -> None:
    scope = scope_named(scope_name, _here())
    settings = load_configuration(scope.root).checked()
    registration = Registration(scope)
    registration.add(settings.surface)
    try:
        write_launcher()  # in every scope, so that hooks a teammate has committed find this installation
    except OSError:
        if scope.is_shared:
            raise
    _save(registration, "Registered hookd in", "hookd is up to date in")
    with suppress(OSError):
        os.unlink(launch.attempts_path())  # this installation has not failed yet, so hooks need not hold back
    if scope.is_shared:
        say("Commit both. They do nothing on a teammate's machine until hookd install has run there.")
    sys.stdout.flush()
    preparation.compile_bytecode()
    if settings.model.name:
        _fetch_model(settings.model.name)


def uninstall(scope_name: str) -> None:
    registration = Registration(scope_named(scope_name, _here()))
    registration.remove()
    _save(registration, "Removed hookd from", "hookd was not in")
    client.stop_daemon()
    say("Your memories are kept; hookd uninstall --purge removes them too.")
    _tell_what_remains()


def purge(confirmed: bool) -> None:
    scopes = scopes_in_sight(_here())
    registered = [scope for scope in scopes if Registration(scope).is_present]
    doomed = installed_files.find(scopes)
    say("This removes, for good:")
    rows = [(scope.settings_file, "hookd's hooks, and its MCP server") for scope in registered]
    print_table([*rows, *doomed.items()], indent="  ")
    if not confirmed:
        _confirm()
    for scope in registered:
        registration = Registration(scope)  # read afresh: two scopes share a file
        registration.remove()
        registration.save()
    client.stop_daemon()
    _tell_what_remains()
    if not installed_files.made_by_install_script():
        say("The program itself stays: remove it with the tool that installed it, such as pipx or uv.")
    installed_files.remove(list(installed_files.find(scopes)))
    say("Removed.")


def _here() -> str:
    return os.fsdecode(client.here())


def _save(registration: Registration, if_changed: str, if_not: str) -> None:
    registration.save()
    for file in (registration.settings, registration.servers):
        backup = [styled(f"(backup: {file.backup.name})", "dim")] if file.changed and file.existed else []
        say(if_changed if file.changed else if_not, file.path, *backup)


def _fetch_model(name: str) -> None:
    say(f"Getting the model {name} ready")
    sys.stdout.flush()
    if fault := preparation.fetch_model():
        say(styled("No model, so hookd matches by keyword only:", "yellow"), fault)
        say("Run hookd install again to fetch it.")


def _confirm() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise HookdError("nothing was removed; to go ahead, add --yes")
    with suppress(EOFError):
        answer = input("hookd export DIR saves a project's memories. Remove all of this? [y/N] ")
        if answer.lower() in ("y", "yes"):
            return
    raise HookdError("nothing was removed")


def _tell_what_remains() -> None:
    with suppress(HookdError, OSError):  # a file that we were not asked to change
        registrations = [Registration(scope) for scope in scopes_in_sight(_here())]
        for scope in (registration.scope for registration in registrations if registration.is_present):
            say(f"hookd is still in {scope.settings_file}; run hookd uninstall --scope {scope.name}")
        if plugin.is_enabled([registration.settings for registration in registrations]):
            say(f"The plugin is still enabled; run claude plugin uninstall {plugin.PLUGIN_ID}")
